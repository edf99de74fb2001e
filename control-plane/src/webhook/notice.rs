//! Which entries of the audit log people are told of, and in what words.

use serde::Serialize;

use super::plain_text::plain_text;
use crate::wire::AuditEntry;

/// The body of a post: a Slack message, with the audit entry's fields beside it.
#[derive(Debug, Serialize)]
pub(super) struct Notice<'a> {
    text: String,
    /// Slack's switch for reading `text` as markup.
    mrkdwn: bool,
    event: Event,
    /// A link to the report of a rollout that has completed.
    #[serde(skip_serializing_if = "Option::is_none")]
    report: Option<String>,
    #[serde(flatten)]
    entry: &'a AuditEntry,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Event {
    Rollback,
    Alarm,
    ApprovalNeeded,
    Stall,
    Completion,
    Kill,
}

impl<'a> Notice<'a> {
    pub(super) fn of(entry: &'a AuditEntry, public_url: &str) -> Option<Self> {
        let event = Event::of(entry)?;
        let mut text =
            plain_text(&format!("{} {}", event.headline(entry), entry.why.as_deref().unwrap_or("")));
        // A rollout's name has only characters that are safe in a URL.
        let (home, name, attempt) =
            (public_url.trim_end_matches('/'), &entry.subject, &entry.detail["attempt"]);
        let report =
            (event == Event::Completion).then(|| format!("{home}/#/report/{name}?attempt={attempt}"));
        text.extend(report.iter().map(|link| format!(" Its report: {link}")));
        Some(Self { text, mrkdwn: false, event, report, entry })
    }
}

impl Event {
    fn of(AuditEntry { action, detail, .. }: &AuditEntry) -> Option<Self> {
        match action.as_str() {
            "flag.kill" => Some(Self::Kill),
            "rollout.rollback" => Some(Self::Rollback),
            "rollout.alarm" => Some(Self::Alarm),
            "rollout.hold" if detail["reason"] == "awaiting_approval" => Some(Self::ApprovalNeeded),
            "rollout.hold" if detail["reason"] == "awaiting_feedback" => None,
            "rollout.hold" => Some(Self::Stall),
            // A person's `promote` or `start` can complete a rollout too.
            _ if action.starts_with("rollout.") && detail["state"] == "completed" => Some(Self::Completion),
            _ => None,
        }
    }

    fn headline(self, AuditEntry { subject, author, detail, .. }: &AuditEntry) -> String {
        match self {
            Self::Rollback => format!("The rollout {subject} was rolled back by {author}."),
            Self::Alarm => format!("The rollout {subject} has raised an alarm."),
            Self::ApprovalNeeded => {
                format!("The rollout {subject} needs approval: `transom rollout promote {subject}` gives it.")
            }
            Self::Stall => format!("The rollout {subject} has stalled."),
            Self::Completion => match detail["overrode"].as_str() {
                Some(hold) => format!(
                    "The rollout {subject} was completed by {author}, who forced it past the hold {hold}."
                ),
                None => format!("The rollout {subject} was completed by {author}."),
            },
            Self::Kill => format!("The flag {subject} was killed by {author}."),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_needs_attention_or_ends_a_rollout_is_told() {
        let cases = [
            ("flag.kill", json!({}), Some(Event::Kill)),
            ("flag.revive", json!({}), None),
            ("rollout.start", json!({ "state": "running" }), None),
            ("rollout.advance", json!({ "state": "running" }), None),
            ("rollout.rollback", json!({ "state": "rolled_back" }), Some(Event::Rollback)),
            ("rollout.alarm", json!({ "state": "completed" }), Some(Event::Alarm)),
            ("rollout.hold", json!({ "reason": "awaiting_approval" }), Some(Event::ApprovalNeeded)),
            ("rollout.hold", json!({ "reason": "cannot_finish" }), Some(Event::Stall)),
            ("rollout.complete", json!({ "state": "completed" }), Some(Event::Completion)),
            ("rollout.promote", json!({ "state": "completed" }), Some(Event::Completion)),
            ("rollout.promote", json!({ "state": "running" }), None),
        ];
        for (action, detail, expected) in cases {
            let entry = json!({
                "revision": 2, "at": "", "author": "olga", "action": action, "subject": "s", "detail": detail,
            });
            assert_eq!(Event::of(&serde_json::from_value(entry).unwrap()), expected, "{action} {detail}");
        }
    }
}
