//! Rollouts with one guardrail, and plain turns of one user to report to them.

use serde_json::json;

use crate::support::{Server, Trial};

const TURNS_IN_A_SESSION: usize = 10;

#[derive(Clone)]
pub(super) struct Turn {
    arm: &'static str,
    session: String,
    failed: bool,
}

pub(super) fn turns(arm: &'static str, session: &str, count: usize, failed: usize) -> Vec<Turn> {
    (0..count).map(|number| Turn { arm, session: session.to_owned(), failed: number < failed }).collect()
}

/// Sessions of ten turns, in each of which so many fail.
pub(super) fn sessions(arm: &'static str, count: usize, failed: usize) -> Vec<Turn> {
    (0..count).flat_map(|number| turns(arm, &format!("{arm}-{number}"), TURNS_IN_A_SESSION, failed)).collect()
}

/// Each rollout sets a flag of its own name, and guards `failed_turns`.
impl Trial {
    pub(super) fn start(stages: &str) -> Self {
        Self::of_several(&["r"], stages)
    }

    pub(super) fn of_several(names: &[&str], stages: &str) -> Self {
        let define = |name| {
            format!(
                r#"
                [flags.{name}]
                default = false
                [rollouts.{name}]
                set.{name} = true
                unit = "session"
                stages = {stages}
                guardrails = [{{ metric = "failed_turns", margin = 0.03 }}]
                "#
            )
        };
        Self::new(Server::start(), &names.iter().map(define).collect::<String>(), names)
    }

    pub(super) fn report(&self, turns: Vec<Turn>) {
        self.report_to("r", 1, turns);
    }

    /// In the order given. A check may come between two batches.
    pub(super) fn report_to(&self, rollout: &str, stage: u32, turns: Vec<Turn>) {
        let event = |turn: &Turn| {
            json!({
                "type": "turn", "at": "2026-12-25T10:00:00Z", "user": "u", "session": turn.session,
                "window": 1, "strategy": "summary", "model": "m-1", "failed": turn.failed,
                "assignments": [{ "rollout": rollout, "attempt": 1, "stage": stage, "arm": turn.arm }],
            })
        };
        self.send(&Vec::from_iter(turns.iter().map(event)));
    }
}
