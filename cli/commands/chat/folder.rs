//! The tools that `--dir` adds. They reach nothing outside that folder, by `..` or by a link.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use serde::Deserialize;
use serde_json::json;
use transom_lab::text_file;
use transom_sdk::{Tool, ToolCall, ToolOutput, ToolSpec};

const MAX_FILE_BYTES: u64 = 8 << 20;
const MAX_LISTED: usize = 500;

#[derive(Clone)]
pub(super) struct Folder(Arc<Path>);

pub(super) struct ReadFile(pub Folder);
pub(super) struct ListFiles(pub Folder);

#[derive(Deserialize)]
struct ReadArguments {
    path: String,
    start_line: Option<usize>,
    stop_line: Option<usize>,
}

#[derive(Deserialize)]
struct ListArguments {
    path: Option<String>,
}

impl Folder {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let path = fs::canonicalize(path)?;
        fs::read_dir(&path)?;
        Ok(Self(path.into()))
    }

    /// The folder's `AGENTS.md`, which need not exist yet, unless that is a link to somewhere else.
    pub(super) fn agents_file(&self) -> Option<PathBuf> {
        let path = self.0.join("AGENTS.md");
        (!path.is_symlink() || self.resolve("AGENTS.md").is_ok()).then_some(path)
    }

    /// Gives the same error for a path that is outside and one that is missing, so that neither can be
    /// probed.
    fn resolve(&self, path: &str) -> io::Result<PathBuf> {
        let inside = fs::canonicalize(self.0.join(path)).ok().filter(|found| found.starts_with(&self.0));
        inside.ok_or_else(|| io::Error::other("it is not in this folder; list_files shows what is"))
    }

    fn read(&self, arguments: &ReadArguments) -> io::Result<String> {
        let path = self.resolve(&arguments.path)?;
        let metadata = fs::metadata(&path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a file; use list_files on a folder"));
        }
        if metadata.len() > MAX_FILE_BYTES {
            return Err(io::Error::other("it is over the limit of 8 MiB"));
        }
        let text = text_file::read_lossy(&path)?;
        let lines = text.split_inclusive('\n').take(arguments.stop_line.unwrap_or(usize::MAX));
        Ok(lines.skip(arguments.start_line.unwrap_or(1).saturating_sub(1)).collect())
    }

    fn list(&self, path: &str) -> io::Result<String> {
        let walk = ignore::WalkBuilder::new(self.resolve(path)?).sort_by_file_name(Ord::cmp).build();
        let files = walk.flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        let names =
            files.filter_map(|file| Some(file.path().strip_prefix(&self.0).ok()?.display().to_string()));
        let mut names: Vec<String> = names.take(MAX_LISTED + 1).collect();
        if let Some(last) = names.get_mut(MAX_LISTED) {
            *last = "There are more: give the path of a folder.".to_owned();
        }
        Ok(if names.is_empty() { "There are no files.".to_owned() } else { names.join("\n") })
    }
}

impl Tool for ReadFile {
    fn spec(&self) -> ToolSpec {
        let line = json!({"type": "integer"});
        let properties = json!({"path": {"type": "string"}, "start_line": line, "stop_line": line});
        let parameters = json!({"type": "object", "properties": properties, "required": ["path"]});
        ToolSpec::new("read_file", "Read a file of the project, or some of its lines, from 1.", parameters)
    }

    async fn call(&self, call: &ToolCall) -> ToolOutput {
        let folder = self.0.clone();
        match call.parse::<ReadArguments>() {
            Ok(arguments) => blocking(arguments.path.clone(), move || folder.read(&arguments)).await,
            Err(mistake) => mistake,
        }
    }
}

impl Tool for ListFiles {
    fn spec(&self) -> ToolSpec {
        let parameters = json!({"type": "object", "properties": {"path": {"type": "string"}}});
        ToolSpec::new("list_files", "List the project's files, or those under one folder.", parameters)
    }

    async fn call(&self, call: &ToolCall) -> ToolOutput {
        let folder = self.0.clone();
        match call.parse::<ListArguments>().map(|arguments| arguments.path.unwrap_or_default()) {
            Ok(path) => blocking(path.clone(), move || folder.list(&path)).await,
            Err(mistake) => mistake,
        }
    }
}

async fn blocking(path: String, read: impl FnOnce() -> io::Result<String> + Send + 'static) -> ToolOutput {
    match tokio::task::spawn_blocking(read).await.unwrap_or_else(|error| Err(error.into())) {
        Ok(text) => text.into(),
        Err(error) => ToolOutput::error(format!("Cannot read `{path}`: {error}.")),
    }
}
