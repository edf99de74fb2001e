//! `transom session`: the sessions in this machine's store.

mod export;
mod import;
mod lost;
mod owners;
mod show;
mod timeline;

use std::time::SystemTime;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use clap::value_parser;
use serde::Serialize;
use serde_json::json;
use transom_sdk::{Archive, Client, ErrorKind, SessionInfo};

use self::owners::warn_of_others;
use crate::args::Global;
use crate::output::{Output, counted, table};
use crate::remote::warn_of_config;

const NO_SESSIONS: &str = "No sessions yet. `transom chat` and `transom session import` make them.";

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List them, the one last used first
    List {
        /// List only the sessions that this user owns
        #[arg(long, value_name = "ID")]
        user: Option<String>,
    },
    /// Store the sessions of an export, or each conversation of a transcript
    Import(import::Import),
    /// Print sessions whole, in the form that `import` reads
    Export(export::Export),
    /// Print a session's items window by window, with its flags and its turns' errors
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
    /// Delete a session or all of a user's, with their history and notes
    Delete {
        /// The session
        #[arg(required_unless_present = "user")]
        id: Option<String>,
        /// Delete every session that this user owns
        #[arg(long, value_name = "ID", conflicts_with = "id", value_parser = NonEmptyStringValueParser::new())]
        user: Option<String>,
    },
}

pub(crate) async fn run(command: Command, global: &Global) -> Result<()> {
    warn_of_config()?;
    let (client, output) = (Client::builder().offline().build().await?, global.output);
    match command {
        Command::List { user: None } => print_sessions(client.sessions().await?, NO_SESSIONS, output),
        Command::List { user: Some(user) } => {
            warn_of_others(&client, &user).await?;
            print_sessions(client.sessions_of(&user).await?, "That user owns no session here.", output)
        }
        Command::Import(what) => print_sessions(import::import(&client, what).await?, NO_SESSIONS, output),
        Command::Export(what) => export::export(&client, what, output).await,
        Command::Show { id, item } => show::run(&open(&client, &id).await?, &id, item, output).await,
        Command::Search { id, query, more, limit } => {
            show::search(&open(&client, &id).await?, &[vec![query], more].concat().join(" "), limit, output)
                .await
        }
        Command::Lost { id } => lost::run(&open(&client, &id).await?, &id, output).await,
        Command::Delete { id: None, user } => delete_owned(&client, &user.unwrap_or_default(), output).await,
        Command::Delete { id: Some(id), .. } => {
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

async fn delete_owned(client: &Client, user: &str, output: Output) -> Result<()> {
    let deleted = client.delete_sessions_of(user).await?;
    let unowned = warn_of_others(client, user).await?;
    output.result(&json!({"deleted": deleted, "without_owner": unowned}), |_| {
        format!("Deleted {}.", counted(deleted, "session"))
    })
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

fn print_sessions(sessions: Vec<SessionInfo>, if_none: &str, output: Output) -> Result<()> {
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
            return if_none.to_owned();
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
