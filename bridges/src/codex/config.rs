//! The user's Codex config, which is only ever read.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use figment::Figment;
use figment::providers::Serialized;
use serde::Deserialize;
use transom_lab::text_file;

use super::arguments::Arguments;
use super::keys::{COMPACT_LIMIT, NOTES_SERVER, TOKEN_BUDGET};

const MACHINE_WIDE: &str = "/etc/codex/config.toml";

#[derive(Default)]
pub(super) struct CodexConfig {
    pub(super) home: PathBuf,
    /// Where Codex will work.
    pub(super) folder: PathBuf,
    layers: Figment,
}

impl CodexConfig {
    /// A file that cannot be read counts as empty: Codex will say what is wrong with it.
    pub(super) fn read(arguments: &Arguments) -> Result<Self> {
        let named = env::var_os("CODEX_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let home =
            named.or_else(|| Some(env::home_dir()?.join(".codex"))).context("there is no home folder")?;
        let folder = Path::new(arguments.value("--cd").unwrap_or("."));
        let folder = folder.canonicalize().with_context(|| format!("cannot find {}", folder.display()))?;

        let mut files = vec![PathBuf::from(MACHINE_WIDE)];
        files.extend((!arguments.has("--ignore-user-config")).then(|| home.join("config.toml")));
        files.extend(arguments.value("--profile").map(|name| home.join(format!("{name}.config.toml"))));
        // Trust is read before the project's files are, so that a project cannot trust itself.
        let own = Self { layers: layers_of(&files), ..Self::default() }.with_settings_of(arguments);
        files.extend(trusted_configs(&folder, &own.layers.extract_inner("projects").unwrap_or_default()));
        Ok(Self { home, folder, layers: layers_of(&files) }.with_settings_of(arguments))
    }

    /// As in Codex, a value that is not TOML is a string.
    pub(super) fn with_settings_of(mut self, arguments: &Arguments) -> Self {
        for (key, text) in arguments.settings() {
            let value = text.parse().unwrap_or_else(|_| toml::Value::from(text));
            self.layers = self.layers.merge(Serialized::default(&key, value));
        }
        self
    }

    pub(super) fn model(&self) -> Option<String> {
        self.text("model")
    }

    pub(super) fn text(&self, key: &str) -> Option<String> {
        self.layers.extract_inner(key).ok()
    }

    pub(super) fn window(&self) -> Option<u64> {
        self.layers
            .extract_inner::<u32>("model_context_window")
            .ok()
            .filter(|&tokens| tokens > 0)
            .map(u64::from)
    }

    pub(super) fn compact_limit(&self) -> Option<u64> {
        self.layers.extract_inner(COMPACT_LIMIT).ok()
    }

    /// The user's own choice for or against fresh windows.
    pub(super) fn token_budget(&self) -> Option<bool> {
        let switch = |key: &str| self.layers.extract_inner(key).ok();
        switch(TOKEN_BUDGET).or_else(|| switch(&format!("{TOKEN_BUDGET}.enabled")))
    }

    pub(super) fn sets(&self, key: &str) -> bool {
        self.layers.contains(key)
    }

    /// Codex would merge our `notes` server with the user's server of that name.
    pub(super) fn has_own_notes_server(&self) -> bool {
        self.sets(&format!("mcp_servers.{NOTES_SERVER}"))
    }

    /// Names a key that stops Codex from starting, since Codex's own error does not.
    pub(super) fn warning(&self) -> Option<String> {
        let key = format!("{TOKEN_BUDGET}.use_history_notes_history");
        let cure = "remove it from Codex's config, and run `transom opt in`";
        self.sets(&key).then(|| format!("Codex does not start with `{key}`: {cure}"))
    }
}

fn layers_of(files: &[PathBuf]) -> Figment {
    let tables = files.iter().filter_map(|file| text_file::read(file).ok()?.parse::<toml::Table>().ok());
    tables.fold(Figment::new(), |layers, table| layers.merge(Serialized::defaults(table)))
}

/// An entry of `projects`, in the user's config.
#[derive(Deserialize)]
struct Project {
    trust_level: Option<String>,
}

/// The config files of trusted folders, from the root of the repository down to `folder`. A folder with no
/// entry in `projects` is trusted if the root is.
fn trusted_configs(folder: &Path, projects: &HashMap<PathBuf, Project>) -> Vec<PathBuf> {
    let level = |folder: &Path| projects.get(folder)?.trust_level.as_deref();
    let root = folder.ancestors().find(|up| up.join(".git").exists()).unwrap_or(folder);
    let inherited = level(root).or_else(|| level(&main_checkout(root)?));

    let folders = folder.ancestors().take_while(|up| up.starts_with(root));
    let trusted = folders.filter(|up| level(up).or(inherited) == Some("trusted"));
    let mut configs = Vec::from_iter(trusted.map(|up| up.join(".codex/config.toml")));
    configs.reverse();
    configs
}

/// A linked worktree's `.git` is a file that says `gitdir: MAIN/.git/worktrees/NAME`.
fn main_checkout(root: &Path) -> Option<PathBuf> {
    let link = fs::read_to_string(root.join(".git")).ok()?;
    let own = root.join(link.strip_prefix("gitdir:")?.trim());
    let worktrees = own.parent().filter(|parent| parent.ends_with("worktrees"))?;
    worktrees.parent()?.parent()?.canonicalize().ok()
}
