//! One `config.toml`, read and checked.

use std::io;
use std::path::Path;

use transom_flags::Value;

use super::Layer;
use crate::error::{Error, ErrorKind, Result};

const KEYS: [&str; 8] =
    ["url", "token", "store", "user", "attributes", "telemetry", "retain_days", "features"];

#[derive(Default)]
pub(super) struct ConfigFile {
    pub layer: Layer,
    pub overrides: Vec<(String, Value)>,
    pub warnings: Vec<String>,
    /// A setting that was written among the flags.
    misplaced: Option<String>,
}

impl ConfigFile {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let bytes = match std::fs::read(path) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            Err(error) => {
                return Err(
                    Error::new(ErrorKind::Config, format!("cannot read {}", path.display())).because(error)
                );
            }
        };
        let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
        let mut file = Self::parse(&text).map_err(|error| located(path, &text, &error))?;
        // Refuse a misplaced setting rather than ignore it, since it may be `telemetry = false`.
        if let Some(key) = &file.misplaced {
            let message =
                format!("{}: `{key}` is under [features]; move it to the top of the file", path.display());
            return Err(Error::new(ErrorKind::Config, message));
        }
        for warning in &mut file.warnings {
            *warning = format!("{}: {warning}", path.display());
        }
        Ok(file)
    }

    fn parse(text: &str) -> Result<Self, toml::de::Error> {
        let mut file = Self { layer: toml::from_str(text)?, ..Self::default() };
        for (key, value) in toml::from_str::<toml::Table>(text)? {
            match (key.as_str(), value) {
                ("features", toml::Value::Table(features)) => file.read_features(features),
                ("features", _) => file.warnings.push("`features` is ignored: it must be a table".into()),
                (key, _) if KEYS.contains(&key) => {}
                (key, _) => file.warnings.push(unknown_key(key)),
            }
        }
        Ok(file)
    }

    fn read_features(&mut self, features: toml::Table) {
        for (feature, value) in features {
            let toml::Value::Table(settings) = value else {
                self.set_flag(feature, value);
                continue;
            };
            for (key, value) in settings {
                let flag = if key.eq_ignore_ascii_case("enabled") { feature.clone() } else { key };
                self.set_flag(flag, value);
            }
        }
    }

    fn set_flag(&mut self, flag: String, value: toml::Value) {
        // A line added to the end of the file lands in its last table.
        if KEYS.contains(&flag.as_str()) {
            self.misplaced = Some(flag);
            return;
        }
        let kind = value.type_str();
        match value.try_into::<Value>() {
            Ok(value) => self.overrides.push((flag, value)),
            Err(_) => self.warnings.push(format!(
                "`{flag}` is ignored: a flag takes a boolean, a number or a string, not this {kind}"
            )),
        }
    }
}

fn unknown_key(key: &str) -> String {
    let lowercase = key.to_lowercase();
    match KEYS.iter().find(|known| strsim::damerau_levenshtein(known, &lowercase) <= 2) {
        Some(near) => format!("`{key}` is ignored: did you mean `{near}`?"),
        None => {
            format!("`{key}` is ignored: the settings are {}; a flag goes under [features]", KEYS.join(", "))
        }
    }
}

/// An error that gives only the position. toml's own message quotes the line, which may hold the token.
fn located(path: &Path, text: &str, error: &toml::de::Error) -> Error {
    let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
    let line = before.matches('\n').count() + 1;
    let column = before.chars().rev().take_while(|&character| character != '\n').count() + 1;
    let message = error.message().replace("expected u32", "expected a whole number");
    Error::new(ErrorKind::Config, format!("{}:{line}:{column}: {message}", path.display()))
}
