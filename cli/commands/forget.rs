//! `transom forget`

use anyhow::Result;
use transom_control_plane::wire::{Forget, Forgotten, Removed};

use crate::args::{Change, Global};
use crate::output::{counted, printable};
use crate::remote::Remote;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The user's id, as agents are given it
    #[arg(long, value_name = "ID")]
    user: String,
    /// Do not hash the id: it is already what events carry, and what a rollout's status shows
    #[arg(long)]
    as_reported: bool,
    #[command(flatten)]
    change: Change,
}

pub(crate) async fn run(args: Args, global: &Global) -> Result<()> {
    let request = Forget { user: args.user, as_reported: args.as_reported, why: args.change.why };
    let forgotten: Forgotten = Remote::connect(global)?.post(&["users", "forget"], &request).await?;
    global.output.result(&forgotten, |forgotten| describe(forgotten, &request))
}

fn describe(forgotten: &Forgotten, request: &Forget) -> String {
    let Forgotten { revision, removed, listed_in, not_removed } = forgotten;
    let mut lines = Vec::new();
    if *removed == Removed::default() {
        lines.push("The control plane has no rows of that user.".to_owned());
        lines.push(format!("An id must match exactly, in letter case too. You gave {:?}.", request.user));
        if !request.as_reported {
            lines.push(
                "If your agents make their own events, give the id in those, with --as-reported.".to_owned(),
            );
        }
    } else {
        lines.push("Removed, and taken out of each stage's counts:".to_owned());
        lines
            .push(format!("  {} of their sessions' counters", counted(removed.session_rows as usize, "row")));
        lines.push(format!("  {} of their own counters", counted(removed.user_rows as usize, "row")));
        lines.push(format!("  {} of their feedback", counted(removed.feedback_rows as usize, "row")));
        lines.push(format!("  their place in {}", counted(removed.attempt_rows as usize, "attempt")));
        lines.push(format!("  their ids in {}", counted(removed.mentions as usize, "stored check")));
    }
    lines.push(format!("Revision {revision} records this, without the id."));

    lines.push("\nNot removed:".to_owned());
    for cohort in listed_in {
        lines.push(format!("  The id in the cohort {}: take it out, and apply the file.", printable(cohort)));
    }
    lines.extend(not_removed.iter().map(|sentence| format!("  {}", printable(sentence))));
    lines.join("\n")
}
