//! `transom mcp`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use transom_bridges::mcp;

use crate::output::{self, printable};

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
        return transom_bridges::codex::relay(socket).await;
    }
    mcp::serve_stored(args.session, refuse_imported, note_created).await
}

fn refuse_imported(id: &str) -> Result<()> {
    ensure!(!id.starts_with(IMPORTED), "there is no session {}; see `transom session list`", printable(id));
    Ok(())
}

fn note_created(id: &str) {
    output::note(format_args!("Made the session {}. It has no history.", printable(id)));
}
