//! What an apply or a revert changes, as those commands show it.

use anyhow::Result;
use serde_json::json;
use transom_control_plane::wire::Applied;
use transom_flags::LeftOut;

use crate::output::Output;

/// The options of a command that replaces the definitions.
#[derive(clap::Args)]
pub(crate) struct Safeguards {
    /// Show the difference and whom it moves, and change nothing; a viewer's token is enough
    #[arg(long)]
    pub(crate) dry_run: bool,
    /// Refuse unless this is still the newest revision, as --dry-run and export print it
    #[arg(long, value_name = "N")]
    pub(crate) expect_revision: Option<u64>,
}

pub(crate) fn report(applied: &Applied, dry_run: bool, output: Output) -> Result<()> {
    let Applied { revision, changed, difference, warnings, notices, .. } = applied;
    let result = json!({
        "revision": revision, "changed": changed, "dry_run": dry_run,
        "difference": difference, "warnings": warnings, "notices": notices,
    });
    output.result(&result, |_| {
        let outcome = match (changed, dry_run) {
            (false, _) => format!("No change: revision {revision} already has these definitions."),
            (true, false) => format!("Applied as revision {revision}."),
            (true, true) => format!(
                "Nothing was changed. To make just this change, use --expect-revision {revision} \
                 in place of --dry-run."
            ),
        };
        let mut paragraphs = Vec::from_iter(changed.then(|| difference.in_words(LeftOut::default())));
        paragraphs.extend((!notices.is_empty()).then(|| notices.join("\n")));
        paragraphs.push(outcome);
        paragraphs.join("\n\n")
    })
}
