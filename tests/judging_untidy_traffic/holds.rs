//! Evidence that proves less than it seems to holds the gate, and the status says why.

use serde_json::json;

use super::traffic::{SHORT_GATE, send_paused, sessions, start, start_guarding};
use crate::support::{assert_contains, on_both_databases};

on_both_databases!(
    users_who_opt_out_hold_the_gate_and_are_counted,
    a_failing_model_without_control_holds_the_gate_and_is_named_though_fifty_came_before_it,
    a_margin_on_an_amount_that_nobody_reports_has_no_data,
    the_headline_begins_with_harm_that_is_not_yet_proven,
    assignments_of_another_deployment_count_for_nothing,
);

fn users_who_opt_out_hold_the_gate_and_are_counted(database: &str) {
    let trial = start(database, SHORT_GATE);
    let leaving = sessions(5_000..5_020, |session| {
        session.user = format!("u-{}", session.number - 5_000);
        (session.assignment["arm"], session.assignment["reason"]) = ("excluded".into(), "opted_out".into());
    });
    send_paused(&trial, &[sessions(0..3_000, |_| {}), leaving].concat());

    let status = trial.holds_for("users_opting_out");
    assert!(status["guardrails"].as_array().unwrap().iter().all(|guardrail| guardrail["status"] == "passed"));
    assert_eq!(status["opt_outs"], json!({ "treated_users": 200, "opted_out": 20 }));
    assert_eq!(status["excluded"], json!({ "opted_out": 40 }));
    assert_contains(&trial.shown(""), "Of 200 users who were treated, 20 have since opted out");
    assert_eq!(trial.log().last().unwrap()["detail"]["reason"], "users_opting_out");
    assert_contains(&trial.server.admin.fails("rollout promote r"), "--force");
}

fn a_failing_model_without_control_holds_the_gate_and_is_named_though_fifty_came_before_it(database: &str) {
    let trial = start(database, SHORT_GATE);
    let fleet = sessions(0..3_000, |session| session.model = format!("m-{}", session.number % 60));
    let rare = sessions(3_000..3_006, |session| {
        if session.is_treated {
            session.model = "rare".into();
            session.fail_if_treated();
        }
    });
    send_paused(&trial, &[fleet, rare].concat());

    trial.holds_for("suspect_slice");
    assert_contains(&trial.shown(""), "Of 6 treated sessions on the model `rare`, 6 are hit");
}

fn a_margin_on_an_amount_that_nobody_reports_has_no_data(database: &str) {
    let guardrails = "guardrails = [{ metric = 'latency', margin = 500 }, { metric = 'cost', margin = 500 }]";
    let trial = start_guarding(database, SHORT_GATE, guardrails);
    send_paused(&trial, &sessions(0..100, |session| session.set_in_turns("input_tokens", 0)));

    let guardrails = &trial.holds_for("guardrail_no_data")["guardrails"];
    assert_eq!([&guardrails[0]["status"], &guardrails[1]["status"]], ["no_data"; 2]);
}

fn the_headline_begins_with_harm_that_is_not_yet_proven(database: &str) {
    let trial =
        start_guarding(database, SHORT_GATE, "guardrails = [{ metric = 'task_success', margin = 0.05 }]");
    let traffic = sessions(0..10, |session| {
        let successes = if session.is_treated { [0, 4, 0, 4, 0, 4, 0, 4, 0, 3][session.number] } else { 4 };
        session.events.extend((0..4).map(|task| json!({ "type": "outcome", "success": task < successes })));
    });
    send_paused(&trial, &traffic);

    trial.wait_for_age(1);
    let why = trial.settled()["why"].as_str().unwrap().to_owned();
    assert!(why.starts_with("`task_success` is worse by 5"), "{why}");
    assert_contains(&why, "over the limit of 5 pt, though not yet proven.");
}

fn assignments_of_another_deployment_count_for_nothing(database: &str) {
    let trial = start(database, SHORT_GATE);
    let mut staging = sessions(0..100, |session| session.fail_if_treated());
    staging.iter_mut().for_each(|event| event["deployment"] = "0123456789abcdef".into());
    trial.send(&staging);

    assert_eq!(trial.holds_for("too_little_traffic")["arms"]["treatment"]["units"], 0);
}
