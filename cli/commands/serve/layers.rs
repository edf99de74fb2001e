//! Where `serve`'s options come from: a file, under variables, under flags. Every value stays text until
//! it is given its option's type, so a token of digits is not taken for a number.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use figment::Figment;
use figment::providers::{Env, Serialized};
use toml::de::{DeTable, DeValue};
use transom_flags::nearest_key;
use transom_lab::text_file;

use super::options::Options;
use crate::logging::LogFormat;

enum Source {
    File(PathBuf),
    Variables,
    Flags,
}

struct Layer {
    source: Source,
    values: BTreeMap<String, String>,
}

/// The weakest first.
pub(super) struct Layers {
    layers: Vec<Layer>,
    /// An error is kept for later, so that it can be reported in the log's format.
    file_error: Result<()>,
}

impl Layers {
    pub(super) fn read(file: Option<&Path>, flags: &Options) -> Self {
        let mut layers = Vec::new();
        let mut file_error = Ok(());
        if let Some(path) = file {
            let mut values = Vec::new();
            file_error = read_file(path, &mut values).with_context(|| format!("in {}", path.display()));
            layers.push(Layer::new(Source::File(path.to_owned()), values));
        }

        let known = fields(&Options::default());
        let variables = Env::prefixed("TRANSOM_");
        let variables = variables.iter().map(|(key, value)| (key.to_string(), value));
        layers.push(Layer::new(Source::Variables, variables.filter(|(key, _)| known.contains_key(key))));

        let flags = fields(flags).into_iter().filter_map(|(key, value)| Some((key, value?)));
        layers.push(Layer::new(Source::Flags, flags));
        Self { layers, file_error }
    }

    /// Known even when another option is wrong.
    pub(super) fn log_format(&self) -> LogFormat {
        let mut formats = self.layers.iter().filter_map(|it| it.figment().extract_inner("log_format").ok());
        formats.next_back().unwrap_or_default()
    }

    /// Where the value in force was set.
    pub(super) fn place_of(&self, key: &str) -> Option<String> {
        self.layers.iter().rfind(|layer| layer.values.contains_key(key)).map(|layer| layer.place_of(key))
    }

    /// A wrong value is refused even where another layer overrides it.
    pub(super) fn merge(self) -> Result<Options> {
        self.file_error?;
        let mut merged = Figment::new();
        for layer in &self.layers {
            layer.check()?;
            merged = merged.merge(layer.figment());
        }
        merged.extract().map_err(|error| anyhow!("{}", error.kind))
    }
}

impl Layer {
    /// An empty value is one that is not set.
    fn new(source: Source, values: impl IntoIterator<Item = (String, String)>) -> Self {
        let trimmed = values.into_iter().map(|(key, value)| (key, value.trim().to_owned()));
        Self { source, values: trimmed.filter(|(_, value)| !value.is_empty()).collect() }
    }

    fn figment(&self) -> Figment {
        Figment::from(Serialized::defaults(&self.values))
    }

    fn check(&self) -> Result<()> {
        let options: Options = self.figment().extract().map_err(|error| {
            let key = error.path.first().map(String::as_str).unwrap_or_default();
            anyhow!("{}: {}", self.place_of(key), error.kind)
        })?;
        match options.bad_secret() {
            Some((key, why)) => bail!("{}: {why}", self.place_of(key)),
            None => Ok(()),
        }
    }

    fn place_of(&self, key: &str) -> String {
        match &self.source {
            Source::File(path) => format!("`{key}` in {}", path.display()),
            Source::Variables => format!("TRANSOM_{}", key.to_uppercase()),
            Source::Flags => format!("--{}", key.replace('_', "-")),
        }
    }
}

/// Every option by its key, with its text if it is set.
fn fields(options: &Options) -> BTreeMap<String, Option<String>> {
    serde_json::to_value(options).and_then(serde_json::from_value).unwrap_or_default()
}

/// Adds what can be read to `values`, even if it then fails. No error quotes a line, which may hold a secret.
fn read_file(path: &Path, values: &mut Vec<(String, String)>) -> Result<()> {
    let text = text_file::read(path).context("cannot read the file")?;
    let (table, errors) = DeTable::parse_recoverable(&text);
    let mut faults = Vec::new();
    for error in errors {
        faults.push((error.span().unwrap_or_default().start, format!("invalid TOML: {}", error.message())));
    }
    let has_syntax_errors = !faults.is_empty();

    let known = fields(&Options::default());
    for (key, value) in table.get_ref() {
        let (offset, key) = (key.span().start, key.get_ref().to_string());
        match value.get_ref() {
            DeValue::String(text) if known.contains_key(&key) => values.push((key, text.to_string())),
            // What was recovered as a key may be part of a secret.
            _ if has_syntax_errors => {}
            _ if !known.contains_key(&key) => faults.push((offset, unknown_key(&key, known.keys()))),
            DeValue::Integer(_) => values.push((key, text.get(value.span()).unwrap_or_default().to_owned())),
            _ => faults.push((offset, format!("`{key}` takes text in quotes"))),
        }
    }
    let Some((offset, fault)) = faults.into_iter().min() else { return Ok(()) };
    let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
    bail!("line {line}: {fault}")
}

fn unknown_key<'a>(key: &str, known: impl Iterator<Item = &'a String>) -> String {
    let known: Vec<&str> = known.map(String::as_str).collect();
    match nearest_key(key, known.iter().copied()) {
        Some(near) => format!("unknown key `{key}`; did you mean `{near}`?"),
        None => format!("unknown key `{key}`; the keys are `{}`", known.join("`, `")),
    }
}
