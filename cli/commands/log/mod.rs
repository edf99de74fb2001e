//! `transom log`

mod entry;

use anyhow::Result;
use transom_control_plane::wire::{AuditPage, AuditQuery};

pub(super) use self::entry::describe;
use crate::args::Global;
use crate::output;
use crate::remote::Remote;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only the entries about this rollout, flag or token, or about `definitions` or `users`
    subject: Option<String>,
    /// Only this rollout's history: its own entries, and the kills of its flags
    #[arg(long, value_name = "NAME", conflicts_with = "subject")]
    rollout: Option<String>,
    /// The most entries to show
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// Only the entries older than this revision
    #[arg(long, value_name = "REVISION")]
    before: Option<u64>,
}

pub(crate) async fn run(args: Args, global: &Global) -> Result<()> {
    let log = fetch(&Remote::connect(global)?, args).await?;
    global.output.result(&log, |log| {
        if log.entries.is_empty() {
            return "No entry matches.".to_owned();
        }
        log.entries.iter().map(describe).collect::<Vec<_>>().join("\n\n")
    })?;
    if let Some(revision) = log.next_before.filter(|_| !global.output.json) {
        output::note(format_args!("There are older entries: add --before {revision}."));
    }
    Ok(())
}

/// As many of the server's pages as the limit takes, joined into one.
async fn fetch(remote: &Remote, Args { subject, rollout, limit, before }: Args) -> Result<AuditPage> {
    let mut query = AuditQuery { subject, rollout, before, limit: None };
    let mut newer = Vec::new();
    loop {
        let wanted = limit.saturating_sub(newer.len() as u32);
        query.limit = Some(wanted.min(AuditQuery::MAX_LIMIT));
        let mut page: AuditPage = remote.query(&["audit"], &query).await?;
        page.entries.splice(..0, newer);
        if page.next_before.is_none() || page.entries.len() >= limit as usize {
            return Ok(page);
        }
        (query.before, newer) = (page.next_before, page.entries);
    }
}
