//! Sessions of one turn each, whose users are named in the clear.

use std::ops::Range;

use serde_json::{Value, json};

use crate::support::{Http, Server, Trial, assignment, turn};

const DEFINITIONS: &str = r#"
[metrics.csat]
better = "higher"
range = [1, 5]

[prices]
small = { input = 1.0, output = 5.0 }
large = { input = 10.0, output = 50.0 }

[rollouts.r]
set.token_budget = true
unit = "session"
"#;
pub(super) const SHORT_GATE: &str = r#"stages = [{ percent = 50, bake = "100ms" }, { percent = 100 }]"#;
pub(super) const TWO_LONG_STAGES: &str =
    r#"stages = [{ percent = 50, bake = "1h" }, { percent = 50, bake = "1h" }, { percent = 100 }]"#;

pub(super) fn definitions(plan: &[&str]) -> String {
    format!("{DEFINITIONS}{}\n", plan.join("\n"))
}

pub(super) fn start(database: &str, plan: &[&str]) -> Trial {
    Trial::new(Server::on(database), &definitions(plan), &["r"])
}

/// A session of each number in each arm of stage 1. A control turn costs a cent, give or take a tenth.
pub(super) fn sessions(numbers: Range<u64>, treated_model: &str, treated_share_of_tokens: f64) -> Vec<Value> {
    let session = |number: u64, arm: &str, model: &str, share: f64| {
        let mut turn = turn(&format!("{arm}-{number}"), &[assignment("r", 1, arm)]);
        turn["user"] = format!("user-of-{arm}-{number}").into();
        turn["model"] = model.into();
        turn["input_tokens"] = (((9_000 + 500 * (number % 5)) as f64 * share) as u64).into();
        turn
    };
    let pair = |number| {
        [
            session(number, "treatment", treated_model, treated_share_of_tokens),
            session(number, "control", "small", 1.0),
        ]
    };
    numbers.flat_map(pair).collect()
}

/// Reports all of this before any verdict can move the rollout on.
pub(super) fn send_paused(trial: &Trial, events: &[Value]) {
    trial.server.admin.ok("rollout pause r");
    trial.send(events);
    trial.server.admin.run("rollout resume r");
}

/// Gives each of these sessions of an arm one of two scores, in turn.
pub(super) fn score(trial: &Trial, http: &Http, arm: &str, numbers: Range<u64>, scores: [u8; 2]) {
    for number in numbers {
        let (session, value) = (format!("{arm}-{number}"), scores[number as usize % 2]);
        let feedback = json!({ "user": format!("user-of-{session}"), "session": session, "metric": "csat", "value": value });
        assert_eq!(
            http.post(&trial.server.url, "/v1/feedback", &feedback).unwrap().body["value"],
            f64::from(value)
        );
    }
}

pub(super) fn row<'a>(report: &'a Value, metric: &str) -> &'a Value {
    report["metrics"].as_array().unwrap().iter().find(|row| row["metric"] == metric).unwrap()
}
