//! Invented sessions, reported to a rollout that has the shipped guardrails.

use std::ops::Range;

use serde_json::{Value, json};

use crate::support::{Server, Trial, assignment};

/// A gate that nothing passes within a test, so that only harm can move the rollout.
pub(super) const LONG_GATE: &str = r#"[{ percent = 50, bake = "1h" }, { percent = 100 }]"#;
/// A gate that opens as soon as its guardrails are proven.
pub(super) const SHORT_GATE: &str = r#"[{ percent = 50, bake = "100ms" }, { percent = 100 }]"#;
const USERS: usize = 200;

/// The guardrails of the shipped plan, as its file has them.
pub(super) fn shipped_guardrails() -> &'static str {
    &transom_flags::SHIPPED[transom_flags::SHIPPED.find("guardrails = [").unwrap()..]
}

pub(super) fn start(database: &str, stages: &str) -> Trial {
    start_guarding(database, stages, shipped_guardrails())
}

pub(super) fn start_guarding(database: &str, stages: &str, guardrails: &str) -> Trial {
    let plan =
        format!("[rollouts.r]\nset.token_budget = true\nunit = 'session'\nstages = {stages}\n{guardrails}");
    Trial::new(Server::on(database), &plan, &["r"])
}

/// One session's events, and who reports them.
pub(super) struct Session {
    /// Both arms have a session of each number.
    pub(super) number: usize,
    pub(super) is_treated: bool,
    pub(super) user: String,
    pub(super) model: String,
    pub(super) assignment: Value,
    pub(super) events: Vec<Value>,
}

pub(super) fn turn(failed: bool) -> Value {
    json!({ "type": "turn", "failed": failed, "tool_calls": 2, "input_tokens": 10_000 })
}

pub(super) fn compaction(outcome: &str) -> Value {
    json!({ "type": "compaction", "trigger": "auto", "outcome": outcome })
}

/// A session of each number in each arm, after `edit`. Unedited, it has three turns, of which one in a
/// hundred fails, and one session in four compacts before its last.
pub(super) fn sessions(numbers: Range<usize>, mut edit: impl FnMut(&mut Session)) -> Vec<Value> {
    let mut random = fastrand::Rng::with_seed(numbers.start as u64);
    let mut events = Vec::new();
    for (number, is_treated) in numbers.flat_map(|number| [(number, true), (number, false)]) {
        let arm = if is_treated { "treatment" } else { "control" };
        let mut session = Session {
            number,
            is_treated,
            user: format!("u-{}", random.usize(..USERS)),
            model: "common".into(),
            assignment: assignment("r", 1, arm),
            events: (0..3).map(|_| turn(random.u8(..100) == 0)).collect(),
        };
        if number.is_multiple_of(4) {
            session.events.insert(2, compaction("ok"));
            session.events.insert(3, json!({ "type": "retrieval", "tool": "notes_read_file" }));
        }
        edit(&mut session);
        let header = json!({
            "at": "2026-12-25T10:00:00Z", "user": session.user, "session": format!("{arm}-{number}"), "window": 1,
            "strategy": "summary", "model": session.model, "assignments": [session.assignment],
        });
        for mut event in session.events {
            event.as_object_mut().unwrap().extend(header.as_object().unwrap().clone());
            events.push(event);
        }
    }
    events
}

impl Session {
    pub(super) fn set_in_turns(&mut self, field: &str, value: impl Into<Value>) {
        let value = value.into();
        self.events
            .iter_mut()
            .filter(|event| event["type"] == "turn")
            .for_each(|turn| turn[field] = value.clone());
    }

    pub(super) fn fail_if_treated(&mut self) {
        if self.is_treated {
            self.set_in_turns("failed", true);
        }
    }

    /// Adds 0.05 to treatment's `failed_turns`, too thinly for the tripwire.
    pub(super) fn harm_by_five_margins(&mut self) {
        if self.is_treated && self.number.is_multiple_of(10) {
            self.events[0]["failed"] = true.into();
            self.events[1]["failed"] = self.number.is_multiple_of(20).into();
        }
    }
}

/// Reports all of this before any verdict can move the rollout on.
pub(super) fn send_paused(trial: &Trial, events: &[Value]) {
    trial.server.admin.ok("rollout pause r");
    trial.send(events);
    // It may have been rolled back meanwhile.
    trial.server.admin.run("rollout resume r");
}

/// Waits for the rollback, and returns its words.
#[track_caller]
pub(super) fn rolled_back(trial: &Trial, reason: &str) -> String {
    let status = trial.wait_for("r", "state", "rolled_back");
    assert_eq!(status["reason"], reason, "{status}");
    status["why"].as_str().unwrap().to_owned()
}
