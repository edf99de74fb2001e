//! `transom session`: the sessions stored on this machine.

mod lost;
mod show;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use clap::value_parser;
use serde::Serialize;
use serde_json::json;
use transom_lab::Transcript;
use transom_sdk::{Archive, Client, ErrorKind, SessionInfo};

use crate::args::Global;
use crate::output::{self, Output, table};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List them, the one last used first
    List,
    /// Store each conversation of a transcript as a session
    Import {
        /// A Claude Code, Codex or OpenClaw session, or lists of Chat or Anthropic messages
        file: PathBuf,
    },
    /// Print a session's items, window by window
    Show {
        /// The session
        id: String,
        /// Print only this item, whole
        #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
        item: Option<u64>,
    },
    /// Search a session's history, as its model would
    Search {
        /// The session
        id: String,
        /// Any text: a question, a few keywords, a name or part of one
        #[arg(allow_hyphen_values = true)]
        query: String,
        /// More words of the query
        #[arg(hide = true)]
        more: Vec<String>,
        /// The most hits to print
        #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
        limit: u32,
    },
    /// List the identifiers that each compaction lost, and whether that mattered
    Lost {
        /// The session
        id: String,
    },
    /// Delete a session, with its history and notes
    Delete {
        /// The session
        id: String,
    },
}

pub(crate) async fn run(command: Command, global: &Global) -> Result<()> {
    let (client, output) = (Client::builder().offline().build().await?, global.output);
    match command {
        Command::List => print_sessions(client.sessions().await?, output),
        Command::Import { file } => print_sessions(import(&client, &file).await?, output),
        Command::Show { id, item } => show::run(&open(&client, &id).await?, &id, item, output).await,
        Command::Search { id, query, more, limit } => {
            show::search(&open(&client, &id).await?, &[vec![query], more].concat().join(" "), limit, output)
                .await
        }
        Command::Lost { id } => lost::run(&open(&client, &id).await?, &id, output).await,
        Command::Delete { id } => {
            client.delete(&id).await.map_err(with_cure)?;
            output.result(&json!({"id": id, "deleted": true}), |_| format!("Deleted {id}."))
        }
    }
}

async fn open(client: &Client, id: &str) -> Result<Archive> {
    client.archive(id).await.map_err(with_cure)
}

fn with_cure(error: transom_sdk::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::NotFound => anyhow::anyhow!("{error}; `transom session list` shows those there are"),
        _ => error.into(),
    }
}

async fn import(client: &Client, file: &Path) -> Result<Vec<SessionInfo>> {
    ensure!(!file.is_dir(), "{} is a folder; import its files one at a time", file.display());
    let transcript = Transcript::read(file)?;
    transcript.warnings(file).into_iter().for_each(output::warn);
    client.import(transcript.conversations).await.with_context(|| format!("cannot import {}", file.display()))
}

#[derive(Serialize)]
struct SessionRow {
    id: String,
    owner: Option<String>,
    model: String,
    items: u64,
    windows: u32,
    created_at: String,
    updated_at: String,
}

fn print_sessions(sessions: Vec<SessionInfo>, output: Output) -> Result<()> {
    let listed = |SessionInfo { id, owner, model, items, windows, created, updated, .. }| SessionRow {
        id,
        owner,
        model,
        items,
        windows,
        created_at: rfc3339(created),
        updated_at: rfc3339(updated),
    };
    let sessions: Vec<SessionRow> = sessions.into_iter().map(listed).collect();
    output.result(&json!({"sessions": sessions}), |_| {
        if sessions.is_empty() {
            return "No sessions yet. `transom chat` and `transom session import` make them.".to_owned();
        }
        let row = |session: &SessionRow| {
            let SessionRow { id, owner, model, items, windows, updated_at, .. } = session;
            let owner = owner.clone().unwrap_or_else(|| "no owner".to_owned());
            [id.clone(), model.clone(), items.to_string(), windows.to_string(), updated_at.clone(), owner]
        };
        table(["SESSION", "MODEL", "ITEMS", "WINDOWS", "LAST USED", "OWNER"], sessions.iter().map(row))
    })
}

fn rfc3339(time: SystemTime) -> String {
    jiff::Timestamp::try_from(time).map(|time| format!("{time:.0}")).unwrap_or_default()
}
