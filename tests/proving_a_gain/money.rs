//! Dollars, goals and the report.

use serde_json::Value;

use super::traffic::{SHORT_GATE, row, send_paused, sessions, start};
use crate::support::{assert_contains, on_both_databases};

const GUARD_COST: &str = r#"guardrails = [{ metric = "cost", relative_margin = 0.1 }]"#;
const GUARD_DOLLARS: &str = r#"guardrails = [{ metric = "dollars", relative_margin = 0.1 }]"#;
const SAVE_A_TWENTIETH: &str = r#"goal = { metric = "dollars", relative_gain = 0.05 }"#;

on_both_databases!(
    a_dearer_model_is_rolled_back_on_dollars,
    a_dearer_model_cannot_pass_on_its_tokens_alone,
    a_model_without_a_price_is_not_free,
    a_change_that_saves_nothing_holds_at_its_goal,
    a_proven_saving_completes_and_is_reported_for_good,
);

fn a_dearer_model_is_rolled_back_on_dollars(database: &str) {
    let trial = start(database, &[SHORT_GATE, GUARD_DOLLARS]);
    send_paused(&trial, &sessions(0..300, "large", 0.9));

    let status = trial.wait_for("r", "state", "rolled_back");
    assert_eq!([&status["reason"], &status["guardrails"][0]["metric"]], ["guardrail_breached", "dollars"]);
    assert_contains(&trial.shown("--by model"), "large dollars_per_turn $0.0900 -");
    let report = trial.server.admin.json("rollout report r");
    assert_eq!([&row(&report, "dollars")["verdict"], &row(&report, "cost")["verdict"]], ["worse", "better"]);
    assert_contains(report["headline"].as_str().unwrap(), "The change adds 800% to the bill");
}

fn a_dearer_model_cannot_pass_on_its_tokens_alone(database: &str) {
    let trial = start(database, &[SHORT_GATE, GUARD_COST]);
    send_paused(&trial, &sessions(0..300, "large", 0.9));
    assert_contains(trial.holds_for("models_differ")["why"].as_str().unwrap(), "`dollars`");
}

fn a_model_without_a_price_is_not_free(database: &str) {
    let trial = start(database, &[SHORT_GATE, GUARD_DOLLARS]);
    send_paused(&trial, &sessions(0..300, "homegrown", 1.0));

    let status = trial.holds_for("guardrail_no_data");
    assert_eq!(status["unpriced"]["homegrown"], 300);
    assert_contains(status["why"].as_str().unwrap(), "homegrown");
    assert_eq!(trial.server.admin.json("rollout report r")["dollars"], Value::Null);
}

fn a_change_that_saves_nothing_holds_at_its_goal(database: &str) {
    let trial = start(database, &[SHORT_GATE, GUARD_COST, SAVE_A_TWENTIETH]);
    send_paused(&trial, &sessions(0..500, "small", 1.0));

    let status = trial.holds_for("goal_missed");
    assert_eq!([&status["goal"]["status"], &status["guardrails"][0]["status"]], ["missed", "passed"]);
}

fn a_proven_saving_completes_and_is_reported_for_good(database: &str) {
    let trial = start(database, &[SHORT_GATE, GUARD_COST, SAVE_A_TWENTIETH]);
    let admin = &trial.server.admin;
    assert_contains(&admin.ok("rollout report r").stdout, "Too little has been compared");
    send_paused(&trial, &sessions(0..500, "small", 0.8));
    trial.wait_for("r", "state", "completed");
    assert_eq!(trial.settled()["last_comparison"]["goal"]["status"], "passed");
    assert_contains(&trial.shown(""), "The last stage with a control was stage 1.");

    let mut unpriced = sessions(500..900, "homegrown", 1.0);
    unpriced.retain(|turn| turn["model"] == "homegrown");
    unpriced.iter_mut().for_each(|turn| turn["assignments"][0]["stage"] = 2.into());
    trial.send(&unpriced);

    // The plan gives way to a default, as it does when a rollout is cleaned up.
    trial.server.deploy("flags.token_budget.default = true", &[]);
    let report = admin.json("rollout report r");
    let saved =
        ["lower", "estimate", "upper"].map(|key| report["dollars"]["saved_so_far"][key].as_f64().unwrap());
    // 500 turns, at a fifth of a cent less.
    assert!(saved[0] < 1.0 && (saved[1] - 1.0).abs() < 1e-6 && 1.0 < saved[2], "{saved:?}");
    let text = admin.ok("rollout report r").stdout;
    for sentence in [
        "The change saves 20% of the bill",
        "Saved so far: $1.00",
        "`homegrown` are left out",
        "Lost: nothing",
    ] {
        assert_contains(&text, sentence);
    }
    assert_contains(&admin.fails("rollout report r --attempt 2"), "has no attempt 2");
}
