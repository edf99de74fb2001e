//! Nothing stops watching: not when a stage is over, and not when the rollout is.

use super::traffic::{Session, rolled_back, sessions, start};
use crate::support::{Trial, assert_contains, eventually, on_both_databases};

const TWO_STAGES: &str =
    r#"[{ percent = 50, bake = "1h" }, { percent = 50, bake = "1h" }, { percent = 100 }]"#;

on_both_databases!(
    sessions_of_an_earlier_stage_that_begin_to_fail_roll_it_back,
    a_stages_late_reports_can_still_breach_its_guardrail,
    a_holdback_rolls_back_when_treated_turns_fail,
    a_holdback_moves_on_after_its_bake_with_nothing_proven,
    a_completed_rollout_raises_one_alarm_and_goes_on_serving,
    a_stage_at_100_percent_raises_an_alarm_and_holds,
    sessions_from_before_completion_raise_an_alarm_too,
);

fn in_stage(stage: u32, edit: fn(&mut Session)) -> impl Fn(&mut Session) {
    move |session| {
        session.assignment["stage"] = stage.into();
        edit(session);
    }
}

/// Every session is treated, and fails.
fn everyone_fails(session: &mut Session) {
    session.assignment["arm"] = "treatment".into();
    session.set_in_turns("failed", true);
}

fn past_a_healthy_first_stage(database: &str, stages: &str) -> Trial {
    let trial = start(database, stages);
    trial.send(&sessions(0..150, |_| {}));
    trial.server.admin.ok("rollout promote r --force");
    trial
}

fn sessions_of_an_earlier_stage_that_begin_to_fail_roll_it_back(database: &str) {
    let trial = past_a_healthy_first_stage(database, TWO_STAGES);
    trial.send(&sessions(1_000..1_300, in_stage(2, |_| {})));
    assert_eq!(trial.settled()["state"], "running");

    trial.send(&sessions(0..150, Session::fail_if_treated));
    assert_contains(&rolled_back(&trial, "tripwire"), "These reports are from the sessions of stage 1.");
}

fn a_stages_late_reports_can_still_breach_its_guardrail(database: &str) {
    let trial = past_a_healthy_first_stage(database, TWO_STAGES);
    trial.settled();

    trial.send(&sessions(150..2_000, Session::harm_by_five_margins));
    assert_contains(&rolled_back(&trial, "guardrail_breached"), "the sessions of stage 1.");
    let detail = &trial.log().pop().unwrap()["detail"];
    assert_eq!([&detail["stage"], &detail["evidence"]["stage"]], [2, 1]);
}

fn with_a_holdback_of(bake: &str) -> String {
    format!(
        "[{{ percent = 50, bake = '1h' }}, {{ percent = 95, bake = '{bake}', holdback = true }}, {{ percent = 100 }}]"
    )
}

fn a_holdback_rolls_back_when_treated_turns_fail(database: &str) {
    let trial = past_a_healthy_first_stage(database, &with_a_holdback_of("1h"));
    let nineteen_to_one = |session: &mut Session| {
        session.fail_if_treated();
        if !session.is_treated && !session.number.is_multiple_of(19) {
            session.events.clear();
        }
    };
    trial.send(&sessions(1_000..1_400, in_stage(2, nineteen_to_one)));
    rolled_back(&trial, "tripwire");
}

fn a_holdback_moves_on_after_its_bake_with_nothing_proven(database: &str) {
    let trial = past_a_healthy_first_stage(database, &with_a_holdback_of("100ms"));
    trial.wait_for("r", "state", "completed");
    assert_eq!(trial.log().pop().unwrap()["detail"]["reason"], "holdback_baked");
}

fn a_completed_rollout_raises_one_alarm_and_goes_on_serving(database: &str) {
    let mut trial = past_a_healthy_first_stage(database, super::traffic::LONG_GATE);
    trial
        .send(&sessions(1_000..1_200, in_stage(2, |session| session.assignment["arm"] = "treatment".into())));
    assert!(trial.settled()["alarm"].is_null());

    trial.send(&sessions(2_000..2_850, in_stage(2, everyone_fails)));
    eventually("it raises an alarm", || trial.settled()["alarm"].as_object().cloned());
    trial.server.stop();
    trial.server.restart_elsewhere();
    trial.send(&sessions(3_000..3_100, in_stage(2, everyone_fails)));

    assert_eq!(trial.settled()["state"], "completed");
    assert_eq!(trial.actions(), ["rollout.start", "rollout.promote", "rollout.alarm"]);
    assert_contains(&trial.shown(""), "This may be harm or an outage, so nothing was rolled back.");
}

fn a_stage_at_100_percent_raises_an_alarm_and_holds(database: &str) {
    let stages = r#"[{ percent = 50, bake = "1h" }, { percent = 100, bake = "1h" }]"#;
    let trial = past_a_healthy_first_stage(database, stages);
    trial.send(&sessions(1_000..1_100, in_stage(2, everyone_fails)));
    trial.holds_for("alarm");
}

fn sessions_from_before_completion_raise_an_alarm_too(database: &str) {
    let trial = past_a_healthy_first_stage(database, super::traffic::LONG_GATE);
    trial.send(&sessions(0..150, Session::fail_if_treated));

    let status = eventually("it raises an alarm", || {
        Some(trial.settled()).filter(|status| status["alarm"].is_object())
    });
    assert_eq!(status["state"], "completed");
}
