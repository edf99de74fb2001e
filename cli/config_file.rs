//! Edits `[features]` in the user's `config.toml`, and leaves the rest as its owner wrote it.
//!
//! A flag is set there in one of three ways: `KEY = …` under `[features]`, `enabled = …` under
//! `[features.KEY]`, or `KEY = …` under another feature's table.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use toml_edit::{Decor, DocumentMut, Item, RawString, Table, TableLike, Value};
use transom_flags::same_key;
use transom_lab::text_file;

const ENABLED: &str = "enabled";

pub(crate) struct ConfigFile {
    path: PathBuf,
    document: DocumentMut,
    /// The document's text before any edit.
    unedited: String,
    crlf: bool,
}

/// Whether a key, as the file spells it, names the flag in hand.
pub(crate) type IsFlag<'a> = &'a dyn Fn(&str) -> bool;

impl ConfigFile {
    /// A missing file is an empty one.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let text = match text_file::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        // The parser's full message quotes a line, which may be the token's.
        let invalid = |error: toml_edit::TomlError| anyhow!("{}: {}", path.display(), error.message());
        let document: DocumentMut = text.parse().map_err(invalid)?;
        Ok(Self {
            path: path.to_owned(),
            unedited: document.to_string(),
            document,
            crlf: text.contains("\r\n"),
        })
    }

    /// Changes every line that sets the flag, or else adds one: in the table of `companion` if that has one.
    pub(crate) fn set(
        &mut self,
        key: &str,
        is_flag: IsFlag<'_>,
        companion: Option<&str>,
        on: bool,
    ) -> Result<()> {
        if !self.document.contains_key("features") {
            self.start_features(key, companion);
        }
        let path = self.path.display();
        let features = self.document["features"].as_table_like_mut();
        let features = features.with_context(|| format!("{path}: `features` must be a table; remove it"))?;

        let mut found = false;
        visit_settings(features, is_flag, &mut |table, name| {
            if let Some(value) = table.get_mut(name).and_then(Item::as_value_mut) {
                let decor = value.decor().clone();
                *value = Value::from(on);
                *value.decor_mut() = decor;
                found = true;
            }
        });
        if found {
            return Ok(());
        }
        let value = toml_edit::value(on);
        if let Some(own) = feature_table(features, is_flag) {
            own.insert(ENABLED, value);
        } else if let Some(host) =
            feature_table(features, &|name| companion.is_some_and(|key| same_key(key, name)))
        {
            host.insert(key, value);
        } else {
            features.insert(key, value);
        }
        Ok(())
    }

    /// Removes every line that sets the flag, and the tables that are then empty. Comments stay.
    pub(crate) fn unset(&mut self, is_flag: IsFlag<'_>) {
        let Some(features) = self.document.get_mut("features").and_then(Item::as_table_like_mut) else {
            return;
        };
        let mut orphans = String::new();
        let mut removed = false;
        visit_settings(features, is_flag, &mut |table, name| {
            orphans += &remove_keeping_comments(table, name);
            removed = true;
        });
        if !removed {
            return;
        }
        let spent = features.iter().filter(|(_, item)| is_spent(item));
        for name in spent.map(|(name, _)| name.to_owned()).collect::<Vec<_>>() {
            orphans += &remove_keeping_comments(features, &name);
        }
        if is_spent(&self.document["features"]) {
            orphans += &remove_keeping_comments(self.document.as_table_mut(), "features");
        }
        let trailing = orphans + text_of(Some(self.document.trailing()));
        self.document.set_trailing(trailing);
    }

    /// Replaces the file in one step, if it was edited. True if it was.
    pub(crate) fn save(&self) -> Result<bool> {
        let mut text = self.document.to_string();
        if text == self.unedited {
            return Ok(false);
        }
        if self.crlf {
            text = text.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        replace_file(&self.path, &text).with_context(|| format!("cannot write {}", self.path.display()))?;
        Ok(true)
    }

    /// Appends a first table for the flag, below any comments that end the file.
    fn start_features(&mut self, key: &str, companion: Option<&str>) {
        let mut above = text_of(Some(self.document.trailing())).trim_end().to_owned();
        if !above.is_empty() {
            above += "\n\n";
        } else if !self.document.is_empty() {
            above += "\n";
        }
        self.document.set_trailing("");

        let mut own = Table::new();
        own.decor_mut().set_prefix(above);
        let mut features = Table::new();
        features.set_implicit(true);
        features.insert(companion.unwrap_or(key), Item::Table(own));
        self.document.insert("features", Item::Table(features));
    }
}

/// Calls `visit` with the table and the key of each line that sets the flag.
fn visit_settings(
    features: &mut dyn TableLike,
    is_flag: IsFlag<'_>,
    visit: &mut dyn FnMut(&mut dyn TableLike, &str),
) {
    for feature in keys(features) {
        let Some(table) = features.get_mut(&feature).and_then(Item::as_table_like_mut) else {
            if is_flag(&feature) {
                visit(features, &feature);
            }
            continue;
        };
        for name in keys(table) {
            let flag = if name.eq_ignore_ascii_case(ENABLED) { &feature } else { &name };
            if is_flag(flag) {
                visit(table, &name);
            }
        }
    }
}

fn keys(table: &dyn TableLike) -> Vec<String> {
    table.iter().map(|(key, _)| key.to_owned()).collect()
}

fn feature_table<'a>(features: &'a mut dyn TableLike, is_flag: IsFlag<'_>) -> Option<&'a mut dyn TableLike> {
    let mut named = features.iter_mut().filter(|(name, _)| is_flag(name));
    named.find_map(|(_, item)| item.as_table_like_mut())
}

/// An empty table with no comment on its header.
fn is_spent(item: &Item) -> bool {
    let commented =
        |decor: &Decor| [decor.prefix(), decor.suffix()].iter().any(|raw| text_of(*raw).contains('#'));
    item.as_table_like().is_some_and(TableLike::is_empty)
        && !item.as_table().map(Table::decor).is_some_and(commented)
}

/// The comments above and beside the entry pass to the next line, or are returned if there is none.
fn remove_keeping_comments(table: &mut dyn TableLike, name: &str) -> String {
    let above = table.key(name).and_then(|key| key.leaf_decor().prefix());
    let beside = table.get(name).and_then(Item::as_value).and_then(|value| value.decor().suffix());
    let lines = text_of(above).lines().chain(text_of(beside).lines()).map(str::trim);
    let comments: String = lines.filter(|line| !line.is_empty()).map(|line| format!("{line}\n")).collect();

    let next = table.iter().skip_while(|(key, _)| *key != name).skip(1).find(|(_, item)| item.is_value());
    let next = next.map(|(key, _)| key.to_owned());
    table.remove(name);
    let Some(mut next) = next.and_then(|next| table.key_mut(&next)) else {
        return comments;
    };
    let prefix = comments + text_of(next.leaf_decor().prefix());
    next.leaf_decor_mut().set_prefix(prefix);
    String::new()
}

fn text_of(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}

/// Writes the file in one step, keeping its permissions and any link to it. A new file is private.
fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    let path = if path.exists() { fs::canonicalize(path)? } else { path.to_owned() };
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    if let Ok(existing) = fs::metadata(&path) {
        if existing.permissions().readonly() {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is marked read-only"));
        }
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}
