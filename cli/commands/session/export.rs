//! `transom session export`. An export has a session on each line, as JSON. Every line but the last has
//! `"more": true`, so that an export which is cut between two lines can be told from a whole one.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use tempfile::{NamedTempFile, TempPath};
use transom_sdk::{Client, ErrorKind};

use super::{warn_of_others, with_cure};
use crate::output::{self, Output, counted};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").required(true).args(["id", "user", "all"]))]
pub(crate) struct Export {
    /// The session
    id: Option<String>,
    /// Export every session that this user owns
    #[arg(long, value_name = "ID")]
    user: Option<String>,
    /// Export the whole store
    #[arg(long)]
    all: bool,
    /// Write to this file, which only you can read, and not to stdout
    #[arg(long = "output", short = 'o', value_name = "FILE")]
    file: Option<PathBuf>,
}

pub(super) async fn export(client: &Client, what: Export, output: Output) -> Result<()> {
    let Some(path) = &what.file else {
        return write_lines(client, &what, output::print).await.map(drop);
    };
    let cannot_write = || format!("cannot write {}", path.display());
    let mut draft = Draft::for_file(path).with_context(cannot_write)?;
    let count =
        write_lines(client, &what, |line| draft.writer.write_all(line.as_bytes()).with_context(cannot_write))
            .await?;
    draft.finish().with_context(cannot_write)?;
    output.result(&json!({"file": path, "sessions": count}), |_| {
        format!("Wrote {} to {}.", counted(count, "session"), path.display())
    })
}

/// A file that appears whole or not at all. A pipe or a device is written as it is.
struct Draft {
    writer: BufWriter<File>,
    /// The temporary file, and the path that it will take.
    renaming: Option<(TempPath, PathBuf)>,
}

impl Draft {
    fn for_file(path: &Path) -> io::Result<Self> {
        if path.exists() && !path.is_file() {
            return Ok(Self { writer: BufWriter::new(File::create(path)?), renaming: None });
        }
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let (file, temporary) = NamedTempFile::new_in(target.parent().unwrap_or(&target))?.into_parts();
        Ok(Self { writer: BufWriter::new(file), renaming: Some((temporary, target)) })
    }

    fn finish(self) -> io::Result<()> {
        let file = self.writer.into_inner()?;
        let Some((temporary, target)) = self.renaming else { return Ok(()) };
        file.sync_all()?;
        Ok(temporary.persist(target)?)
    }
}

async fn write_lines(
    client: &Client,
    what: &Export,
    mut write: impl FnMut(&str) -> Result<()>,
) -> Result<usize> {
    let mut written = HashSet::new();
    let mut held: Option<String> = None;
    for id in ids(client, what).await? {
        if written.contains(&id) {
            continue;
        }
        let sessions = match client.export(&id).await {
            // It has been deleted since it was listed.
            Err(error) if error.kind() == ErrorKind::NotFound && what.id.is_none() => continue,
            exported => exported.map_err(with_cure)?,
        };
        for session in sessions.iter().filter(|session| written.insert(session.id().to_owned())) {
            if let Some(earlier) = held.replace(serde_json::to_string(session)?) {
                let fields = earlier.strip_suffix('}').context("a session is not a JSON object")?;
                write(&format!("{fields},\"more\":true}}\n"))?;
            }
        }
    }
    if let Some(last) = held {
        write(&(last + "\n"))?;
    }
    Ok(written.len())
}

/// Oldest first.
async fn ids(client: &Client, what: &Export) -> Result<Vec<String>> {
    let (mut sessions, if_none) = match (&what.id, &what.user) {
        (Some(id), _) => return Ok(vec![id.clone()]),
        (None, Some(user)) => {
            warn_of_others(client, user).await?;
            (client.sessions_of(user).await?, "that user owns no session here")
        }
        (None, None) => (client.sessions().await?, "the store has no sessions"),
    };
    ensure!(!sessions.is_empty(), if_none);
    sessions.sort_by_key(|session| session.created);
    Ok(sessions.into_iter().map(|session| session.id).collect())
}
