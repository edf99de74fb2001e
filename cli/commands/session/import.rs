//! `transom session import`, of an export or a transcript.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;
use tempfile::NamedTempFile;
use transom_lab::Transcript;
use transom_sdk::{Client, ErrorKind, ExportedSession, OnClash, SessionInfo};

use crate::output::{self, counted};

/// An export names itself within this many bytes, unless its keys have been sorted.
const OPENING_BYTES: u64 = 64;

#[derive(clap::Args)]
pub(crate) struct Import {
    /// An export, an agent's session file, or lists of messages; - for stdin
    file: PathBuf,
    /// If the store has another session of an exported one's id, add a suffix to that id
    #[arg(long)]
    keep_both: bool,
}

/// What tells an export from a transcript.
#[derive(Deserialize)]
struct Signature {
    transom_session: Option<u32>,
}

pub(super) async fn import(client: &Client, Import { file, keep_both }: Import) -> Result<Vec<SessionInfo>> {
    ensure!(!file.is_dir(), "{} is a folder; import its files one at a time", file.display());
    let cannot_import = || format!("cannot import {}", file.display());
    let copy = copy_of_pipe(&file).with_context(cannot_import)?;
    let path = copy.as_ref().map_or(file.as_path(), NamedTempFile::path);
    if is_export(path) {
        let on_clash = if keep_both { OnClash::KeepBoth } else { OnClash::Fail };
        return restore(client, path, on_clash).await.with_context(cannot_import);
    }
    let transcript = Transcript::read(path)?;
    transcript.warnings(&file).into_iter().for_each(output::warn);
    client.import(transcript.conversations).await.with_context(cannot_import)
}

/// Telling the format would use up a pipe's start.
fn copy_of_pipe(file: &Path) -> io::Result<Option<NamedTempFile>> {
    let mut pipe: Box<dyn Read> = match file {
        _ if file == Path::new("-") => Box::new(io::stdin()),
        _ if file.exists() && !file.is_file() => Box::new(File::open(file)?),
        _ => return Ok(None),
    };
    let mut copy = NamedTempFile::new()?;
    io::copy(&mut pipe, &mut copy)?;
    Ok(Some(copy))
}

fn is_export(file: &Path) -> bool {
    let opens_as_one = |text: BufReader<_>| {
        let mut opening = Vec::new();
        text.take(OPENING_BYTES).read_to_end(&mut opening).is_ok()
            && String::from_utf8_lossy(&opening).contains(r#""transom_session":"#)
    };
    let is_signed = |text| {
        let first = Signature::deserialize(&mut serde_json::Deserializer::from_reader(text));
        first.is_ok_and(|first| first.transom_session.is_some())
    };
    decoded(file).is_ok_and(opens_as_one) || decoded(file).is_ok_and(is_signed)
}

fn decoded(file: &Path) -> io::Result<BufReader<impl Read + use<>>> {
    Ok(BufReader::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(File::open(file)?)))
}

fn read_export(text: impl Read) -> Result<Vec<ExportedSession>> {
    #[derive(Deserialize)]
    struct Line {
        #[serde(default)]
        more: bool,
    }
    let lines = serde_json::Deserializer::from_reader(text).into_iter::<Box<serde_json::value::RawValue>>();
    let (mut sessions, mut last) = (Vec::new(), None);
    for line in lines {
        let line = line?;
        sessions.push(serde_json::from_str(line.get())?);
        last = Some(line);
    }
    if let Some(last) = last {
        anyhow::ensure!(
            !serde_json::from_str::<Line>(last.get())?.more,
            "its last line says that more follow"
        );
    }
    Ok(sessions)
}

async fn restore(client: &Client, file: &Path, on_clash: OnClash) -> Result<Vec<SessionInfo>> {
    let sessions = read_export(decoded(file)?).context("it is cut short or damaged, so export it again")?;
    let restored = client.restore(sessions, on_clash).await.map_err(|error| match error.kind() {
        ErrorKind::Conflict => anyhow!("{error}; --keep-both imports these under new ids"),
        _ => error.into(),
    })?;
    let known = restored.iter().filter(|session| !session.is_new).count();
    if known > 0 {
        output::note(format_args!("The store already had {} of these.", counted(known, "session")));
    }
    let ids: HashSet<String> = restored.into_iter().map(|session| session.id).collect();
    Ok(client.sessions().await?.into_iter().filter(|session| ids.contains(&session.id)).collect())
}
