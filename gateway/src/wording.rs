//! The words by which clients give away that a message is their own. A wording that is missed here changes how
//! turns are counted, and never what a model is sent.

use crate::wire::entry::{Entry, Kind};

/// Only the start of a message is searched, unless its client adds the words to the end of another.
const OPENING_BYTES: usize = 600;

fn opens_with(entry: &Entry<'_>, wordings: &[&str]) -> bool {
    let has_one = |piece: &str| {
        let opening = &piece[..piece.floor_char_boundary(OPENING_BYTES)];
        wordings.iter().any(|wording| opening.contains(wording))
    };
    has_one(entry.json) || (entry.json.len() > OPENING_BYTES && entry.pieces().into_iter().any(has_one))
}

pub(crate) fn asks_for_compaction(entry: &Entry<'_>) -> bool {
    entry.fields.text("type") == "compaction_trigger"
        || entry.json.contains("CRITICAL: Respond with TEXT ONLY") // Claude Code
        || opens_with(entry, &["You are performing a CONTEXT CHECKPOINT COMPACTION", "Context Extraction Assistant"])
}

/// opencode says so in its instructions.
pub(crate) fn sets_up_compaction(instructions: &str) -> bool {
    instructions.contains("You are a context summarization agent")
}

/// Claude Code's `/btw`, which it words as a reminder, and its recap for a user who comes back.
pub(crate) fn is_side_question(entry: &Entry<'_>) -> bool {
    entry.kind != Kind::Result
        && opens_with(entry, &["This is a side question", "The user stepped away and is coming back"])
}

/// Whether it stands for the conversation before the client's own compaction.
pub(crate) fn is_summary(entry: &Entry<'_>) -> bool {
    let wordings = [
        "This session is being continued from a previous conversation", // Claude Code
        "Another language model started to solve this problem",         // Codex
        "Here is a summary of the conversation to date",                // LangChain
    ];
    opens_with(entry, &wordings)
        || (entry.json.len() < OPENING_BYTES && entry.text() == "What did we do so far?") // opencode
}

/// The same, in the form that only the provider can read.
pub(crate) fn is_sealed_summary(entry: &Entry<'_>) -> bool {
    matches!(entry.fields.raw("type"), r#""compaction""# | r#""compaction_summary""#)
}

/// What opencode says in the user's name after its compaction.
pub(crate) fn is_nudge(entry: &Entry<'_>) -> bool {
    opens_with(entry, &["Continue if you have next steps"])
}

/// Whether it says that the user stopped the turn.
pub(crate) fn is_interruption(entry: &Entry<'_>) -> bool {
    opens_with(
        entry,
        &["[Request interrupted by user", "<turn_aborted>", "Tool execution aborted", "aborted by user"],
    )
}

/// What Claude Code and opencode leave of an old result.
pub(crate) fn is_cleared(entry: &Entry<'_>) -> bool {
    entry.json.len() < OPENING_BYTES && entry.json.contains("tool result content cleared")
}
