//! The files of a Codex thread whose prompts were edited.
//!
//! An edit leaves the old file as it is, and opens another with the same thread id. That file's
//! `history_base` says which earlier file it continues, and from where. After an edit of the first prompt
//! there is no `history_base`.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use serde_json::Value;

/// Codex keeps its files in `YYYY/MM/DD`.
const DATE_FOLDERS: usize = 3;

/// `rollout-TIME-THREAD.jsonl`, or `rollout-TIME-THREAD_EDIT.jsonl`. One thread's names sort oldest first,
/// since an edit's id begins with its time.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileName {
    /// The thread's id.
    pub thread: String,
    /// `None` for the thread's first file.
    pub edit: Option<String>,
}

impl FileName {
    /// `None` for a name that Codex did not give.
    pub fn of(path: &Path) -> Option<Self> {
        let stem = path.file_name()?.to_str()?.strip_prefix("rollout-")?.strip_suffix(".jsonl")?;
        let ids = stem.get("2026-01-01T00-00-00".len()..)?.strip_prefix('-')?;
        Some(match ids.split_once('_') {
            Some((thread, edit)) => Self { thread: thread.to_owned(), edit: Some(edit.to_owned()) },
            None => Self { thread: ids.to_owned(), edit: None },
        })
    }

    /// What a `history_base` calls the file.
    pub fn id(&self) -> &str {
        self.edit.as_deref().unwrap_or(&self.thread)
    }
}

/// The part of an earlier file that an edit kept.
#[derive(Debug)]
pub struct Base {
    /// That file's [id](FileName::id).
    pub id: String,
    /// How many of its bytes are kept.
    pub bytes: u64,
    /// `None` if it is gone, or belongs to the thread that this one was forked from.
    pub path: Option<PathBuf>,
}

type Thread = Vec<(FileName, PathBuf)>;

/// Finds the other files of a thread. It lists each folder once.
#[derive(Debug, Default)]
pub struct Edits {
    threads_by_folder: HashMap<PathBuf, HashMap<String, Thread>>,
}

impl Edits {
    /// The file of the last edit of `path`'s thread, if there was any.
    pub fn newest(&mut self, path: &Path) -> Option<PathBuf> {
        let (name, newest) = self.thread_of(path)?.into_iter().max()?;
        name.edit.is_some().then_some(newest)
    }

    /// What comes before `path` in its thread, oldest first.
    pub fn bases(&mut self, path: &Path) -> Vec<Base> {
        // A fork's first file has a `history_base` too, but its history starts at the fork.
        if FileName::of(path).is_none_or(|name| name.edit.is_none()) {
            return Vec::new();
        }
        let mut files = self.thread_of(path).unwrap_or_default();
        let mut bases = Vec::new();
        let mut next = history_base(path);
        while let Some((id, bytes)) = next {
            // Each file is taken out, so that a cycle ends.
            let found = files.iter().position(|(name, _)| name.id() == id);
            let path = found.map(|index| files.swap_remove(index).1);
            next = path.as_deref().and_then(history_base);
            bases.push(Base { id, bytes, path });
        }
        bases.reverse();
        bases
    }

    fn thread_of(&mut self, path: &Path) -> Option<Thread> {
        let name = FileName::of(path)?;
        let folder = std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?;
        let levels = if is_dated(&folder) { DATE_FOLDERS } else { 0 };
        let root = folder.ancestors().nth(levels)?;
        let threads = self.threads_by_folder.entry(root.to_owned()).or_insert_with(|| list(root, levels));
        threads.get(&name.thread).cloned()
    }
}

fn is_dated(folder: &Path) -> bool {
    let mut names = folder.iter().rev().take(DATE_FOLDERS);
    names.all(|name| name.to_string_lossy().parse::<u16>().is_ok())
}

fn list(root: &Path, levels: usize) -> HashMap<String, Thread> {
    let mut threads: HashMap<String, Thread> = HashMap::new();
    let entries = WalkBuilder::new(root).standard_filters(false).max_depth(Some(levels + 1)).build();
    for entry in entries.flatten() {
        if let Some(name) = FileName::of(entry.path()) {
            threads.entry(name.thread.clone()).or_default().push((name, entry.into_path()));
        }
    }
    threads
}

/// Despite its name, `thread_id` is a file's id.
fn history_base(path: &Path) -> Option<(String, u64)> {
    let line = BufReader::new(File::open(path).ok()?).lines().next()?.ok()?;
    let meta: Value = serde_json::from_str(&line).ok()?;
    let base = &meta["payload"]["history_base"];
    Some((base["thread_id"].as_str()?.to_owned(), base["end_byte_offset"].as_u64()?))
}
