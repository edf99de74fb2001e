//! Scores that come late, early, twice, or wrong.

use serde_json::{Value, json};

use super::traffic::{SHORT_GATE, TWO_LONG_STAGES, definitions, score, send_paused, sessions, start};
use crate::support::{Home, Http, Server, Sidecar, Trial, assert_contains, eventually, on_both_databases};

const GUARD_CSAT: &str = r#"guardrails = [{ metric = "csat", margin = 0.5 }]"#;
const FIRST_SESSION: &str = "feedback --user user-of-treatment-0 --session treatment-0";

on_both_databases!(
    poor_scores_that_arrive_after_a_promotion_roll_it_back,
    a_repeated_score_counts_once_even_if_it_came_before_its_session,
    a_gate_that_waits_hears_the_scores_that_a_hasty_one_would_miss,
    harm_that_is_proven_after_completion_raises_an_alarm_and_stays_in_the_report,
);

fn treated_csat(trial: &Trial) -> Value {
    trial.settled()["arms"]["treatment"]["metrics"]["csat"].clone()
}

fn poor_scores_that_arrive_after_a_promotion_roll_it_back(database: &str) {
    let trial = start(database, &[TWO_LONG_STAGES, GUARD_CSAT]);
    trial.send(&sessions(0..200, "small", 1.0));
    trial.server.admin.ok("rollout promote r --force");
    assert_eq!(trial.settled()["stage"], 2);

    let survey = Http::with(&trial.server.token("survey", "agent"));
    score(&trial, &survey, "control", 0..120, [4, 5]);
    score(&trial, &survey, "treatment", 0..120, [1, 2]);
    let why = &trial.wait_for("r", "state", "rolled_back")["why"];
    assert_contains(why.as_str().unwrap(), "csat");
    assert_contains(why.as_str().unwrap(), "the sessions of stage 1");
}

fn a_repeated_score_counts_once_even_if_it_came_before_its_session(database: &str) {
    let trial = start(database, &[TWO_LONG_STAGES, GUARD_CSAT]);
    let admin = &trial.server.admin;
    assert_contains(
        &admin.ok(&format!("{FIRST_SESSION} --metric csat --value 1")).stdout,
        "waits seven days",
    );
    trial.send(&sessions(0..20, "small", 1.0));
    admin.ok("feedback --user user-of-treatment-1 --session treatment-1 --metric CSAT --value 5");
    assert_eq!(treated_csat(&trial), 3.0);

    for _ in 0..4 {
        assert_eq!(admin.json(&format!("{FIRST_SESSION} --metric csat --value 1"))["session_known"], true);
    }
    assert_eq!(treated_csat(&trial), 3.0);
    trial
        .server
        .deploy(&definitions(&[TWO_LONG_STAGES, GUARD_CSAT]).replace("metrics.csat", "metrics.CSAT"), &[]);
    admin.ok(&format!("{FIRST_SESSION} --metric csat --value 4"));
    trial.server.deploy(&definitions(&[TWO_LONG_STAGES, GUARD_CSAT]), &[]);
    assert_eq!(treated_csat(&trial), 4.5);
    admin.ok(&format!("{FIRST_SESSION} --metric csat --value 3 --id second-answer"));
    assert_eq!(treated_csat(&trial), 4.0);
}

fn a_gate_that_waits_hears_the_scores_that_a_hasty_one_would_miss(database: &str) {
    let trial = start(database, &[SHORT_GATE, GUARD_CSAT, "wait = '1h'"]);
    let survey = Http::with(&trial.server.token("survey", "agent"));
    send_paused(&trial, &sessions(0..300, "small", 1.0));
    score(&trial, &survey, "control", 0..300, [4, 5]);
    score(&trial, &survey, "treatment", 0..150, [4, 5]);
    trial.holds_for("awaiting_feedback");

    score(&trial, &survey, "treatment", 150..300, [1, 2]);
    assert_eq!(trial.wait_for("r", "state", "rolled_back")["stage"], 1);
}

fn harm_that_is_proven_after_completion_raises_an_alarm_and_stays_in_the_report(database: &str) {
    let plan = [r#"stages = [{ percent = 50, bake = "1h" }, { percent = 100 }]"#, GUARD_CSAT];
    let trial = start(database, &plan);
    trial.send(&sessions(0..60, "small", 1.0));
    trial.server.admin.ok("rollout promote r --force");
    let survey = Http::with(&trial.server.token("survey", "agent"));
    score(&trial, &survey, "control", 0..60, [5, 5]);
    score(&trial, &survey, "treatment", 0..60, [1, 1]);
    eventually("all the scores show", || {
        let csat = trial.settled()["last_comparison"]["guardrails"][0].clone();
        (csat["treatment"] == 1.0 && csat["status"] == "breached").then_some(())
    });
    assert_eq!(trial.actions(), ["rollout.start", "rollout.promote", "rollout.alarm"]);

    trial.server.deploy(&definitions(&[plan[0], "guardrails = []"]).replace("[1, 5]", "[0, 5]"), &[]);
    let report = trial.server.admin.json("rollout report r");
    assert_contains(report["headline"].as_str().unwrap(), "worse on `csat`");
    assert_eq!(super::traffic::row(&report, "csat")["difference"], -4.0);
    assert_contains(&report["story"].to_string(), "It raised an alarm on");
}

#[test]
fn bad_feedback_and_bad_definitions_name_their_cure_and_change_nothing() {
    let folder = Home::new();
    let plan = [TWO_LONG_STAGES, GUARD_CSAT];
    let trial = start(folder.path("plane.db").to_str().unwrap(), &plan);
    let admin = &trial.server.admin;
    trial.send(&sessions(0..20, "small", 1.0));
    for (words, cure) in [
        ("--metric cast --value 4", "did you mean `csat`"),
        ("--metric nps --value 4", "define it under [metrics]"),
        ("--metric csat --value 6", "is from 1 to 5"),
        ("--metric csat --value -1", "is from 1 to 5"),
        ("--metric cost --value 4", "takes no feedback"),
    ] {
        assert_contains(&admin.fails(&format!("{FIRST_SESSION} {words}")), cure);
    }
    assert_eq!(treated_csat(&trial), Value::Null);

    let before = admin.ok("export").stdout;
    for (old, new, cure) in [("[1, 5]", "[0, 10]", "roll"), ("input = 1.0", "input = -1.0", "0")] {
        admin.write("flags.toml", definitions(&plan).replace(old, new));
        assert_contains(&admin.fails("apply flags.toml"), cure);
    }
    assert_eq!(admin.ok("export").stdout, before);
}

#[test]
fn an_agents_own_score_and_a_later_one_from_elsewhere_are_the_same_score() {
    let stages =
        "stages = [{ cohort = 'staff', bake = '1h' }, { percent = 100 }]\n[cohorts.staff]\nusers = ['ann']";
    let trial = Trial::new(Server::start(), &definitions(&[GUARD_CSAT, stages]), &["r"]);
    let home = trial.server.home_of("ann", "agent");
    let mut sidecar = Sidecar::start(&home, "");
    let mut budget = || sidecar.call("evaluate_flag", json!({"key": "token_budget"}));
    eventually("the flags arrive", || (budget()["value"] == true).then_some(()));
    sidecar.open("s", json!({}));
    sidecar.begin("s", "Hello");
    sidecar.call("cancel_turn", json!({"session": "s"}));

    let refused = sidecar.refusal("record_metric", json!({"session": "s", "metric": "csat", "value": 9}));
    assert_contains(&refused, "is from 1 to 5");
    sidecar.call("record_metric", json!({"session": "s", "metric": "csat", "value": 2}));
    eventually("it is counted", || (treated_csat(&trial) == 2.0).then_some(()));
    home.ok("feedback --user ann --session s --metric csat --value 5");
    assert_eq!(treated_csat(&trial), 5.0);
}
