//! One audit entry, in words.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use transom_control_plane::wire::{AuditEntry, EntryEvidence, RolloutState};

use crate::commands::rollout::metrics::judged;
use crate::output::indented;

/// The fields of a `detail` that are put in words of their own.
const DESCRIBED_FIELDS: [&str; 9] =
    ["attempt", "stage", "state", "from", "to", "evidence", "tripped", "difference", "left_out"];

/// What an entry about a rollout says of its progress.
#[derive(Deserialize)]
struct Move {
    attempt: u32,
    from: Position,
    to: Position,
}

#[derive(Deserialize, PartialEq)]
struct Position {
    state: RolloutState,
    stage: u32,
}

/// A heading, and under it what changed, why, and on what evidence.
pub(crate) fn describe(entry: &AuditEntry) -> String {
    let AuditEntry { revision, at, author, action, subject, why, detail, written } = entry;
    let at = at.parse().map_or_else(|_| at.clone(), |at: Timestamp| format!("{at:.0}"));
    let body = [
        Move::deserialize(detail).ok().map(|moved| moved.in_words()),
        other_facts(detail),
        why.as_ref().map(|why| format!("why: {why}")),
        written.as_ref().and_then(|written| written.changes.clone()),
        written.as_ref().and_then(|written| written.evidence.as_ref()).map(evidence),
    ];
    let mut lines = vec![format!("#{revision}  {at}  {action} {subject}, by {author}")];
    lines.extend(body.iter().flatten().map(|part| indented(part, 4)));
    lines.join("\n")
}

fn evidence(EntryEvidence { saw, guardrails, goal }: &EntryEvidence) -> String {
    let tables = judged(goal.as_ref().filter(|goal| goal.lower.is_some()), guardrails);
    Vec::from_iter([format!("saw: {saw}")].into_iter().chain(tables)).join("\n")
}

impl Move {
    fn in_words(&self) -> String {
        let Self { attempt, from, to } = self;
        if from == to {
            format!("attempt {attempt}: still {}", to.in_words())
        } else {
            format!("attempt {attempt}: {} -> {}", from.in_words(), to.in_words())
        }
    }
}

impl Position {
    fn in_words(&self) -> String {
        match self.state {
            RolloutState::Planned => "planned".to_owned(),
            RolloutState::RolledBack => "rolled back".to_owned(),
            state => format!("{state} at stage {}", self.stage),
        }
    }
}

/// Whatever else the action recorded, so that an action of a newer server shows too.
fn other_facts(detail: &Value) -> Option<String> {
    let fields = detail.as_object()?.iter().filter(|(name, _)| !DESCRIBED_FIELDS.contains(&name.as_str()));
    let fact = |(name, value)| Some(format!("{name}: {}", words(value)?));
    joined(fields.filter_map(fact), ", ")
}

fn words(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        Value::Array(values) => joined(values.iter().filter_map(words), "; "),
        other => Some(other.to_string()),
    }
}

fn joined(parts: impl Iterator<Item = String>, separator: &str) -> Option<String> {
    let parts: Vec<_> = parts.collect();
    (!parts.is_empty()).then(|| parts.join(separator))
}
