//! A rollout moves, holds or rolls back on what agents report, with nobody at the wheel.

mod traffic;

use serde_json::json;

use self::traffic::{sessions, turns};
use crate::support::{Trial, assert_contains};

const QUICK: &str = r#"[{ percent = 50, bake = "1s" }, { percent = 100 }]"#;
const SLOW: &str = r#"[{ percent = 50, bake = "1h" }, { percent = 100 }]"#;

#[test]
fn a_harmless_rollout_completes_while_a_harmful_one_beside_it_is_rolled_back() {
    let trial = Trial::of_several(&["kind", "harsh"], QUICK);
    trial.send_to("kind", 1, [sessions("treatment", 100, 0), sessions("control", 100, 0)].concat());
    trial.send_to("harsh", 1, [sessions("treatment", 100, 2), sessions("control", 100, 0)].concat());

    assert_eq!(trial.wait_for("kind", "state", "completed")["percent"], 100.0);
    assert_eq!(trial.wait_for("harsh", "state", "rolled_back")["reason"], "guardrail_breached");
    let served = |flag| trial.server.admin.json(&format!("explain {flag} --user u"))["value"].clone();
    assert_eq!([served("kind"), served("harsh")], [true, false]);
}

#[test]
fn each_stage_is_judged_on_its_own_reports_and_each_move_is_logged_with_its_evidence() {
    let stages = r#"[{ percent = 20, bake = "1s" }, { percent = 50, bake = "1s" }, { percent = 100 }]"#;
    let trial = Trial::start(stages);
    trial.send(&[sessions("treatment", 18, 0), sessions("control", 72, 0)].concat());
    trial.wait_for("r", "stage", 2);
    trial.holds_for("too_little_traffic");
    trial.send_to("r", 2, [sessions("treatment", 100, 0), sessions("control", 100, 0)].concat());
    trial.wait_for("r", "state", "completed");

    let mut moves = trial.log();
    moves.retain(|entry| entry["author"] == "transom" && entry["action"] != "rollout.hold");
    let told = moves.iter().map(|entry| {
        let detail = &entry["detail"];
        json!([entry["action"], detail["stage"], detail["state"], detail["evidence"]["units"]["control"]])
    });
    let expected =
        [json!(["rollout.advance", 1, "running", 72]), json!(["rollout.complete", 2, "completed", 100])];
    assert_eq!(Vec::from_iter(told), expected);
    assert_eq!(moves[1]["detail"]["evidence"]["guardrails"][0]["status"], "passed");
}

#[test]
fn one_session_with_a_hundred_thousand_failed_turns_is_named_and_rolls_nothing_back() {
    let trial = Trial::start(SLOW);
    trial.send(&[sessions("treatment", 100, 0), sessions("control", 100, 0)].concat());
    trial.send(&turns("treatment", "runaway", 100_000, 100_000));

    let status = trial.settled();
    assert_eq!(status["arms"]["treatment"]["turns"], 101_000);
    assert_eq!([&status["state"], &status["guardrails"][0]["status"]], ["running", "open"]);
    assert_eq!(status["guardrails"][0]["dominated_by"]["unit"], "runaway");
    assert_contains(&trial.shown(""), "The treatment session `runaway` makes up 98% of the variance");
}

#[test]
fn an_arm_that_loses_a_third_of_its_units_holds_the_rollout_until_they_arrive() {
    let trial = Trial::start(QUICK);
    let mut treated = sessions("treatment", 600, 0);
    let lost = treated.split_off(treated.len() / 3 * 2);
    trial.send(&[sessions("control", 600, 0), treated].concat());

    let status = trial.holds_for("sample_ratio_mismatch");
    assert_eq!(status["guardrails"][0]["status"], "passed");
    assert_contains(&trial.shown(""), "Expected 50% treated, saw 40%");
    trial.send(&lost);
    trial.wait_for("r", "state", "completed");
}

#[test]
fn no_traffic_never_completes_a_rollout_and_only_force_moves_it() {
    let trial = Trial::start(r#"[{ percent = 50, bake = "100ms" }, { percent = 100 }]"#);
    // Thirty bakes: past every rule that gives up waiting.
    trial.wait_for_age(3);
    trial.holds_for("too_little_traffic");
    assert_contains(&trial.server.admin.fails("rollout promote r"), "--force");

    trial.server.admin.ok("rollout promote r --force");
    assert_eq!(trial.actions(), ["rollout.start", "rollout.hold", "rollout.promote"]);
    let detail = &trial.log()[2]["detail"];
    assert_eq!([&detail["overrode"], &detail["state"]], ["too_little_traffic", "completed"]);
}

#[test]
fn a_harmful_rollout_is_rolled_back_while_paused_and_stays_so_until_it_is_started() {
    let mut trial = Trial::start(SLOW);
    trial.server.admin.ok("rollout pause r");
    trial.send(&[sessions("control", 100, 0), sessions("treatment", 100, 2)].concat());
    trial.wait_for("r", "state", "rolled_back");

    trial.server.stop();
    trial.server.restart();
    let status = trial.settled();
    assert_eq!([&status["state"], &status["reason"]], ["rolled_back", "guardrail_breached"]);
    assert_contains(&trial.shown(""), "`failed_turns` is worse by 20 pt (");
    trial.send(&sessions("treatment", 900, 0));
    let guardrail = &trial.settled()["guardrails"][0];
    assert_eq!(json!([guardrail["status"], guardrail["treatment"]]), json!(["breached", 0.2]));
    assert_contains(&trial.server.admin.fails("rollout resume r"), "start it again");

    trial.server.admin.ok("rollout start r");
    let status = trial.settled();
    assert_eq!(json!([status["attempt"], status["reason"]]), json!([2, "baking"]));
}

#[test]
fn a_proven_stage_waits_for_its_approval_and_guardrails_act_meanwhile() {
    let stages = r#"[{ percent = 50, bake = "1s", approve = true }, { percent = 100 }]"#;
    let trial = Trial::of_several(&["r", "turned"], stages);
    for rollout in ["r", "turned"] {
        trial.send_to(rollout, 1, [sessions("treatment", 100, 0), sessions("control", 100, 0)].concat());
        trial.wait_for(rollout, "reason", "awaiting_approval");
    }
    trial.send_to("turned", 1, sessions("treatment", 100, 4));
    trial.wait_for("turned", "state", "rolled_back");

    trial.holds_for("awaiting_approval");
    assert_eq!(trial.server.admin.json("rollout promote r")["state"], "completed");
    let log = trial.log();
    assert_eq!(log.iter().filter(|entry| entry["detail"]["reason"] == "awaiting_approval").count(), 1);
    assert!(log.last().unwrap()["detail"]["overrode"].is_null());
}

#[test]
fn a_restart_mid_stage_keeps_its_reports_and_does_not_repeat_a_hold() {
    let mut trial = Trial::start(QUICK);
    trial.send(&sessions("control", 5, 0));
    trial.holds_for("too_little_traffic");

    trial.server.stop();
    trial.server.restart();
    assert_eq!(trial.holds_for("too_little_traffic")["arms"]["control"]["turns"], 50);
    assert_eq!(trial.actions(), ["rollout.start", "rollout.hold"]);
    trial.send(&[sessions("treatment", 100, 0), sessions("control", 100, 0)].concat());
    trial.wait_for("r", "state", "completed");
}

#[test]
fn a_stage_keeps_its_age_across_a_restart_and_gains_none_while_the_server_is_down() {
    let witness = Trial::start(SLOW);
    let mut trial = Trial::start(SLOW);
    trial.wait_for_age(1);
    trial.settled();
    trial.server.stop();
    witness.wait_for_age(witness.age() + 4);

    trial.server.restart();
    let age = trial.age();
    assert!((1..=witness.age() - 3).contains(&age), "{age}");
}

#[test]
fn status_shows_intervals_a_forecast_sessions_to_read_and_a_split() {
    let trial = Trial::start(r#"[{ percent = 50, bake = "2s" }, { percent = 100 }]"#);
    let unlucky = ["treatment", "control"].map(|arm| turns(arm, &format!("unlucky-{arm}"), 10, 1));
    trial.send(&[sessions("treatment", 23, 0), sessions("control", 23, 0), unlucky.concat()].concat());

    let status = trial.wait_for("r", "reason", "collecting");
    assert!(status["forecast"]["more_units"].as_u64().unwrap() > 0);
    let shown = trial.shown("--by model");
    assert_contains(&shown, "failed_turns 0.417% 0.417% 0 -3.83 pt to +3.42 pt 3 pt open");
    assert_contains(&shown, "failed_turns 10% unlucky-treatment m-1");
    assert_contains(&shown, "m-1 turns 240 240 m-1 failed_turns 0.417% 0.417%");
    assert_contains(&trial.shown("--by version"), "2.4.0 turns 240 240");
}
