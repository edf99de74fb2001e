//! Moves sessions out of a store and into one. An export has a session on each line, as JSON.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;
use serde_json::json;
use tempfile::NamedTempFile;
use transom_lab::Transcript;
use transom_sdk::{Client, ErrorKind, ExportedSession, SessionInfo};

use super::with_cure;
use crate::output::{self, Output, counted};

/// What tells an export from a transcript.
#[derive(Deserialize)]
struct Signature {
    transom_session: Option<u32>,
}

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
    let folder = path.parent().unwrap_or(path);
    let mut draft = BufWriter::new(NamedTempFile::new_in(folder).with_context(cannot_write)?);
    let count =
        write_lines(client, &what, |line| draft.write_all(line.as_bytes()).with_context(cannot_write))
            .await?;
    let draft = draft.into_inner().map_err(io::Error::from).with_context(cannot_write)?;
    draft.as_file().sync_all().with_context(cannot_write)?;
    draft.persist(path).with_context(cannot_write)?;
    output.result(&json!({"file": path, "sessions": count}), |_| {
        format!("Wrote {} to {}.", counted(count, "session"), path.display())
    })
}

async fn write_lines(
    client: &Client,
    what: &Export,
    mut write: impl FnMut(&str) -> Result<()>,
) -> Result<usize> {
    let mut written = HashSet::new();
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
            write(&(serde_json::to_string(session)? + "\n"))?;
        }
    }
    Ok(written.len())
}

/// Oldest first.
async fn ids(client: &Client, what: &Export) -> Result<Vec<String>> {
    let (mut sessions, if_none) = match (&what.id, &what.user) {
        (Some(id), _) => return Ok(vec![id.clone()]),
        (None, Some(user)) => (client.sessions_of(user).await?, "that user owns no session here"),
        (None, None) => (client.sessions().await?, "the store has no sessions"),
    };
    ensure!(!sessions.is_empty(), if_none);
    sessions.sort_by_key(|session| session.created);
    Ok(sessions.into_iter().map(|session| session.id).collect())
}

pub(super) async fn import(client: &Client, file: &Path) -> Result<Vec<SessionInfo>> {
    ensure!(!file.is_dir(), "{} is a folder; import its files one at a time", file.display());
    let cannot_import = || format!("cannot import {}", file.display());
    if is_export(file) {
        return restore(client, file).await.with_context(cannot_import);
    }
    let transcript = Transcript::read(file)?;
    transcript.warnings(file).into_iter().for_each(output::warn);
    client.import(transcript.conversations).await.with_context(cannot_import)
}

/// A pipe is never taken for one, since looking would use up its start.
fn is_export(file: &Path) -> bool {
    let is_signed = |text| {
        let first = Signature::deserialize(&mut serde_json::Deserializer::from_reader(text));
        first.is_ok_and(|first| first.transom_session.is_some())
    };
    file.is_file() && decoded(file).is_ok_and(is_signed)
}

fn decoded(file: &Path) -> io::Result<impl Read> {
    Ok(BufReader::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(File::open(file)?)))
}

async fn restore(client: &Client, file: &Path) -> Result<Vec<SessionInfo>> {
    let sessions = serde_json::Deserializer::from_reader(decoded(file)?).into_iter::<ExportedSession>();
    let sessions: Vec<_> =
        sessions.collect::<Result<_, _>>().context("it is cut short or damaged, so export it again")?;
    let ids: HashSet<String> = sessions.iter().map(|session| session.id().to_owned()).collect();
    let known = client.restore(sessions).await?.into_iter().filter(|is_new| !is_new).count();
    if known > 0 {
        output::note(format_args!("The store already had {} of these.", counted(known, "session")));
    }
    Ok(client.sessions().await?.into_iter().filter(|session| ids.contains(&session.id)).collect())
}
