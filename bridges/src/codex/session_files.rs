//! Codex's session files, as they were at the launch.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ignore::WalkBuilder;
use serde::Deserialize;
use serde_json::Value;
use transom_lab::codex::FileName;

use super::arguments::{Arguments, Resuming};

/// How far back to look for the thread that `--last` means.
const MAX_FILES_SEARCHED: usize = 500;

/// Keyed by file name, which holds the thread's id.
pub(super) struct SessionFiles(HashMap<OsString, FileInfo>);

struct FileInfo {
    path: PathBuf,
    bytes: u64,
    modified: SystemTime,
}

/// A file's first line.
#[derive(Deserialize)]
pub(super) struct SessionMeta {
    pub(super) id: String,
    #[serde(default)]
    cwd: PathBuf,
    /// A name, or an object for a subagent.
    #[serde(default)]
    source: Value,
}

impl SessionFiles {
    pub(super) fn list(home: &Path) -> Self {
        let entries =
            WalkBuilder::new(home.join("sessions")).standard_filters(false).follow_links(true).build();
        let listed = entries.flatten().filter(|entry| is_session_file(entry.path())).filter_map(|entry| {
            let (name, facts) = (entry.file_name().to_owned(), entry.metadata().ok()?);
            Some((
                name,
                FileInfo { path: entry.into_path(), bytes: facts.len(), modified: facts.modified().ok()? },
            ))
        });
        Self(listed.collect())
    }

    /// How much of the file was written before this launch.
    pub(super) fn bytes_before(&self, path: &Path) -> u64 {
        path.file_name().and_then(|name| self.0.get(name)).map_or(0, |listed| listed.bytes)
    }

    /// The id of the file that Codex is about to resume: its thread's, or that of the thread's last edit. At
    /// worst, a wrong guess excludes the thread from a rollout.
    pub(super) fn resumed_by(&self, arguments: &Arguments, folder: &Path) -> Option<String> {
        let thread = self.resumed_thread(arguments, folder)?;
        let names = self.0.values().filter_map(|listed| FileName::of(&listed.path));
        let newest = names.filter(|name| name.thread == thread).max();
        Some(newest.and_then(|name| name.edit).unwrap_or(thread))
    }

    fn resumed_thread(&self, arguments: &Arguments, folder: &Path) -> Option<String> {
        let (anywhere, interactive_only) = match arguments.resuming()? {
            Resuming::Thread(thread) => return Some(thread.to_lowercase()),
            Resuming::Last { anywhere, interactive_only } => (anywhere, interactive_only),
        };
        let mut files = Vec::from_iter(self.0.values());
        files.sort_by_key(|listed| std::cmp::Reverse(listed.modified));
        let threads =
            files.into_iter().take(MAX_FILES_SEARCHED).filter_map(|listed| SessionMeta::of(&listed.path));
        let mut eligible = threads
            .filter(|meta| meta.source.is_string() && !(interactive_only && meta.source == "exec"))
            .filter(|meta| anywhere || meta.cwd == folder);
        eligible.next().map(|meta| meta.id)
    }
}

impl SessionMeta {
    /// `None` until Codex has written the whole first line.
    pub(super) fn of(path: &Path) -> Option<Self> {
        let line = BufReader::new(File::open(path).ok()?).lines().next()?.ok()?;
        Self::deserialize(&serde_json::from_str::<Value>(&line).ok()?["payload"]).ok()
    }
}

pub(super) fn is_session_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("rollout-") && name.ends_with(".jsonl")
}
