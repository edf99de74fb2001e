//! Reads files such as `AGENTS.md`, off the runtime's threads.

use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, Result};
use crate::window::setup::ProjectFile;

/// Those of `paths` that exist.
pub(super) async fn read(paths: Vec<PathBuf>) -> Result<Vec<ProjectFile>> {
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let read = tokio::task::spawn_blocking(move || paths.iter().filter_map(|path| read_one(path)).collect());
    read.await
        .map_err(|error| Error::new(ErrorKind::Config, "cannot read the project files").because(error))?
}

fn read_one(path: &Path) -> Option<Result<ProjectFile>> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    match std::fs::read(path) {
        Ok(bytes) => Some(Ok((name, encoding_rs::UTF_8.decode(&bytes).0.into_owned()))),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => None,
        Err(error) => {
            Some(Err(Error::new(ErrorKind::Config, format!("cannot read {}", path.display())).because(error)))
        }
    }
}
