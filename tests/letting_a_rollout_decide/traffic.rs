//! Rollouts with one guardrail, and plain turns of one user to report to them.

use serde_json::Value;

use crate::support::{Server, Trial, assignment, turn};

const TURNS_IN_A_SESSION: usize = 10;

/// The first `failed` of them fail.
pub(super) fn turns(arm: &str, session: &str, count: usize, failed: usize) -> Vec<Value> {
    let mut turns = vec![turn(session, &[assignment("r", 1, arm)]); count];
    for (number, turn) in turns.iter_mut().enumerate() {
        (turn["model"], turn["failed"]) = ("m-1".into(), (number < failed).into());
    }
    turns
}

/// Sessions of ten turns, in each of which so many fail.
pub(super) fn sessions(arm: &str, count: usize, failed: usize) -> Vec<Value> {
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

    /// As `send`, for another rollout or stage than the first of `r`.
    pub(super) fn send_to(&self, rollout: &str, stage: u32, mut turns: Vec<Value>) {
        for turn in &mut turns {
            let assignment = &mut turn["assignments"][0];
            (assignment["rollout"], assignment["stage"]) = (rollout.into(), stage.into());
        }
        self.send(&turns);
    }
}
