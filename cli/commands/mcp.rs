//! `transom mcp`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use transom_sdk::{Agent, Archive, Client, ErrorKind, Model, ToolCall, ToolOutput};

use crate::mcp::{self, Sessions};
use crate::output::{self, printable};

/// Stands as the model of a session that holds only notes.
const MODEL: (&str, u64) = ("mcp", 1_000_000);
/// Only `transom session import` makes such an id, so one that is unknown is mistyped.
const IMPORTED: &str = "imported-";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The session whose history and notes to serve; a new id creates one
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Pass the protocol on to the `transom codex` that listens here
    #[arg(long, hide = true, conflicts_with = "session")]
    bridge: Option<PathBuf>,
}

pub(crate) async fn run(args: Args) -> Result<()> {
    #[cfg(unix)]
    if let Some(socket) = &args.bridge {
        return crate::codex::relay(socket).await;
    }
    let client = Client::builder().offline().build().await?;
    let stored = Stored { client, chosen: args.session, own: format!("mcp-{}", uuid::Uuid::now_v7()) };
    if let Some(id) = &stored.chosen {
        stored.open(id).await?;
    }
    mcp::serve(Archive::tool_specs(), stored, rmcp::transport::stdio()).await
}

/// Unless one was chosen, each thread or process has a session of its own, made by its first call.
struct Stored {
    client: Client,
    chosen: Option<String>,
    own: String,
}

impl Stored {
    async fn open(&self, id: &str) -> Result<Archive> {
        match self.client.archive(id).await {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                ensure!(
                    !id.starts_with(IMPORTED),
                    "there is no session {}; see `transom session list`",
                    printable(id)
                );
                self.client.session(&Agent::new(Model::new(MODEL.0, MODEL.1))).id(id).open().await?;
                output::note(format_args!("Made the session {}. It has no history.", printable(id)));
                Ok(self.client.archive(id).await?)
            }
            found => Ok(found?),
        }
    }
}

impl Sessions for Stored {
    async fn call(&self, thread: Option<&str>, call: &ToolCall) -> Result<ToolOutput> {
        let threads = thread.map(|thread| format!("mcp-{thread}"));
        let id = self.chosen.as_ref().or(threads.as_ref()).unwrap_or(&self.own);
        Ok(self.open(id).await?.call_tool(call).await?)
    }
}
