//! A user's settings: where they live, and how their layers combine.

mod file;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use figment::Figment;
use figment::providers::{Env, Serialized};
use serde::{Deserialize, Serialize};
use transom_flags::{Context, Value};

use crate::error::{Error, ErrorKind, Result};
use crate::secret::Secret;
use file::ConfigFile;

const MACHINE_FILE: &str = "/etc/transom/config.toml";

/// The settings in force. Each layer overrides those before it: defaults, `/etc/transom/config.toml`,
/// the user's `config.toml`, then `TRANSOM_*` variables.
#[derive(Clone, Debug)]
pub struct Config {
    layer: Layer,
    overrides: Vec<(String, Value)>,
    warnings: Vec<String>,
    file: PathBuf,
    data_dir: PathBuf,
}

/// What one file sets, or all the layers together.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Layer {
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    token: Option<Secret>,
    #[serde(skip_serializing_if = "Option::is_none")]
    store: Option<Secret>,
    #[serde(skip_serializing_if = "Option::is_none")]
    user: Option<String>,
    attributes: BTreeMap<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    telemetry: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    retain_days: Option<u32>,
}

impl Config {
    /// Reads the settings from the platform's config folder, or from `TRANSOM_HOME` if that is set.
    /// A missing file is an empty one.
    pub fn load() -> Result<Self> {
        if let Some(home) = std::env::var_os("TRANSOM_HOME").filter(|home| !home.is_empty()) {
            return Self::load_from(home);
        }
        let (Some(config), Some(data)) = (dirs::config_dir(), dirs::data_local_dir()) else {
            return Err(Error::new(ErrorKind::Config, "this user has no home folder; set TRANSOM_HOME"));
        };
        Self::read(config.join("transom").join("config.toml"), data.join("transom"))
    }

    /// Reads the settings as if `TRANSOM_HOME` were `home`.
    pub fn load_from(home: impl Into<PathBuf>) -> Result<Self> {
        let home = home.into();
        Self::read(home.join("config.toml"), home)
    }

    fn read(file: PathBuf, data_dir: PathBuf) -> Result<Self> {
        let mut layers = Figment::new();
        let mut overrides = Vec::new();
        let mut warnings = Vec::new();
        for path in [Path::new(MACHINE_FILE), &file] {
            let contents = ConfigFile::read(path)?;
            layers = layers.merge(Serialized::defaults(contents.layer));
            overrides.extend(contents.overrides);
            warnings.extend(contents.warnings);
        }
        let layer = with_variables(layers).extract_lossy().map_err(|error| {
            let variable = error.path.join("_").to_uppercase();
            Error::new(ErrorKind::Config, format!("TRANSOM_{variable}: {}", error.kind))
        })?;
        Ok(Self { layer, overrides, warnings, file, data_dir })
    }

    /// The control plane's address. Without one, the SDK runs alone on built-in flags.
    pub fn url(&self) -> Option<&str> {
        filled(self.layer.url.as_deref())
    }

    /// The token for the control plane.
    pub fn token(&self) -> Option<&str> {
        filled(self.layer.token.as_ref().map(Secret::expose))
    }

    /// The URL of the database that holds the sessions, if they are not in the data folder.
    pub(crate) fn store(&self) -> Option<&str> {
        filled(self.layer.store.as_ref().map(Secret::expose))
            .filter(|store| !store.eq_ignore_ascii_case("local"))
    }

    /// The user's id, if a file or a variable names one.
    pub fn named_user(&self) -> Option<&str> {
        filled(self.layer.user.as_deref())
    }

    /// The user's id: the named one, or else a random one that is made on first use and kept.
    pub fn user(&self) -> Result<String> {
        self.named_user().map_or_else(|| self.kept_id("user-id"), |user| Ok(user.to_owned()))
    }

    /// The attributes that flags can target.
    pub(crate) fn attributes(&self) -> &BTreeMap<String, Value> {
        &self.layer.attributes
    }

    /// The flags that `[features]` sets, as written. Of two for one flag, the later wins.
    pub fn overrides(&self) -> &[(String, Value)] {
        &self.overrides
    }

    /// A context for `user`, with these settings' attributes and overrides.
    pub fn context(&self, user: impl Into<String>) -> Context {
        let mut context = Context::new(user);
        for (name, value) in self.attributes() {
            context = context.attribute(name, value.clone());
        }
        for (key, value) in self.overrides() {
            context = context.with_override(key.clone(), value.clone());
        }
        context
    }

    /// Whether events are reported. Flags are followed either way.
    pub fn telemetry(&self) -> bool {
        self.layer.telemetry.unwrap_or(true)
    }

    /// Days that an idle session is kept, or 0 for ever.
    pub fn retain_days(&self) -> u32 {
        self.layer.retain_days.unwrap_or(0)
    }

    /// One sentence for each thing in the files that was ignored.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The user's `config.toml`, whether or not it exists.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// The folder for sessions and other data, whether or not it exists.
    pub fn data_dir(&self) -> &Path {
        &self.data_dir
    }

    /// The random id in the data folder's file `name`. Processes that race to make it agree on one.
    pub(crate) fn kept_id(&self, name: &str) -> Result<String> {
        let path = self.data_dir.join(name);
        let make_and_read = || {
            if !path.exists() {
                std::fs::create_dir_all(&self.data_dir)?;
                let mut draft = tempfile::NamedTempFile::new_in(&self.data_dir)?;
                writeln!(draft, "{}", uuid::Uuid::new_v4())?;
                draft.as_file().sync_all()?;
                // Losing the race is fine, and any other failure shows in the read below.
                let _ = draft.persist_noclobber(&path);
            }
            std::fs::read_to_string(&path)
        };
        let id = make_and_read().map_err(|error| {
            let message =
                format!("cannot keep an id in {}; set TRANSOM_HOME to a writable folder", path.display());
            Error::new(ErrorKind::Store, message).because(error)
        })?;
        Ok(id.trim().to_owned())
    }
}

/// Variables are merged as text: figment's own parsing would read the user `007` as the number 7.
fn with_variables(layers: Figment) -> Figment {
    let variables =
        Env::prefixed("TRANSOM_").only(&["url", "token", "store", "user", "telemetry", "retain_days"]);
    let set = variables.iter().filter(|(_, value)| !value.is_empty());
    set.fold(layers, |layers, (key, value)| layers.merge(Serialized::default(key.as_str(), value)))
}

fn filled(text: Option<&str>) -> Option<&str> {
    text.map(str::trim).filter(|text| !text.is_empty())
}
