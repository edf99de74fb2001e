//! What an apply or a revert changes, as those commands and the log show it.

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;
use transom_control_plane::wire::Applied;
use transom_flags::{Difference, Edit};

use crate::output::{Output, indented};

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

/// How many lines an audit entry had no room for.
#[derive(Default, Deserialize)]
pub(crate) struct LeftOut {
    edits: usize,
    moves: usize,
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
        let mut paragraphs = Vec::from_iter(changed.then(|| in_words(difference, &LeftOut::default())));
        paragraphs.extend((!notices.is_empty()).then(|| notices.join("\n")));
        paragraphs.push(outcome);
        paragraphs.join("\n\n")
    })
}

pub(crate) fn in_words(difference: &Difference, left_out: &LeftOut) -> String {
    let more = |count: usize| (count > 0).then(|| format!("and {count} more, too long for the log"));
    let mut lines = Vec::new();
    for Edit { kind, name, action, fields, .. } in &difference.edits {
        let sign = match action.as_str() {
            "added" => '+',
            "removed" => '-',
            _ => '~',
        };
        lines.push(format!("{sign} {kind} {name}"));
        lines.extend(fields.iter().map(|field| format!("    {field}")));
    }
    lines.extend(more(left_out.edits));

    let moves: Vec<String> =
        difference.moves.iter().map(|moved| format!("{moved:#}")).chain(more(left_out.moves)).collect();
    lines.push(if moves.is_empty() { "Whom it moves: nobody." } else { "Whom it moves:" }.to_owned());
    lines.extend(moves.iter().map(|moved| indented(moved, 4)));
    lines.join("\n")
}
