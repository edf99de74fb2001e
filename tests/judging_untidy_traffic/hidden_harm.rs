//! Harm that an average over the stage does not show.

use serde_json::json;

use super::traffic::{
    LONG_GATE, SHORT_GATE, compaction, rolled_back, send_paused, sessions, start, start_guarding, turn,
};
use crate::support::{assert_contains, on_both_databases};

on_both_databases!(
    sessions_that_die_at_their_first_compaction_roll_it_back,
    agents_that_crash_after_a_compaction_hold_the_gate_and_then_roll_it_back,
    turns_that_hang_and_are_cancelled_roll_it_back_though_they_look_cheaper,
    compactions_that_all_fall_back_roll_it_back,
    compactions_that_fall_back_roll_it_back_where_control_never_compacts,
    crashes_hold_the_gate_for_a_person_where_control_never_compacts,
    one_small_model_that_fails_rolls_it_back_and_is_named,
    harm_that_starts_after_a_long_healthy_run_rolls_it_back,
    a_plan_that_leaves_out_guardrails_still_guards_failed_turns,
);

fn sessions_that_die_at_their_first_compaction_roll_it_back(database: &str) {
    let trial = start(database, SHORT_GATE);
    let traffic = sessions(0..2_500, |session| {
        session.events = vec![turn(false); 3];
        if session.number % 100 < 3 {
            session.events = vec![turn(false); 12];
            session.events.extend([compaction("ok"), turn(session.is_treated)]);
        }
    });
    send_paused(&trial, &traffic);
    assert_contains(&rolled_back(&trial, "tripwire"), "treated sessions that compacted");
}

fn agents_that_crash_after_a_compaction_hold_the_gate_and_then_roll_it_back(database: &str) {
    let trial = start(database, SHORT_GATE);
    let traffic = sessions(0..1_500, |session| {
        if session.is_treated && session.number.is_multiple_of(4) {
            session.events.pop();
        }
    });
    send_paused(&trial, &traffic);
    assert_contains(&rolled_back(&trial, "tripwire"), "went silent without ending the turn");

    let status = trial.wait_for("r", "state", "rolled_back");
    assert_eq!([&status["fired"]["metric"], &status["hurt"][0]["metric"]], ["went_silent"; 2]);
    assert_eq!(status["hurt"][0]["sessions"].as_array().unwrap().len(), 5, "{status}");
}

fn turns_that_hang_and_are_cancelled_roll_it_back_though_they_look_cheaper(database: &str) {
    let trial = start(database, SHORT_GATE);
    let traffic = sessions(0..500, |session| {
        if session.is_treated {
            session.events[0] = json!({ "type": "turn", "cancelled": true, "input_tokens": 2_500 });
        }
    });
    send_paused(&trial, &traffic);
    assert_contains(&rolled_back(&trial, "tripwire"), "`cancelled_turns`");
}

fn compactions_that_all_fall_back_roll_it_back(database: &str) {
    let trial = start(database, SHORT_GATE);
    let traffic = sessions(0..1_240, |session| {
        if session.is_treated && session.number.is_multiple_of(4) {
            session.events[2] = compaction("fallback");
        }
    });
    send_paused(&trial, &traffic);
    assert_contains(&rolled_back(&trial, "tripwire"), "`failed_compactions`");
}

fn compactions_that_fall_back_roll_it_back_where_control_never_compacts(database: &str) {
    let trial = start_guarding(database, SHORT_GATE, "");
    let traffic = sessions(0..100, |session| {
        session.events = vec![turn(false); 3];
        if session.is_treated {
            session.events.insert(1, compaction("fallback"));
        }
    });
    send_paused(&trial, &traffic);
    assert_contains(&rolled_back(&trial, "tripwire"), "`failed_compactions`");
}

fn crashes_hold_the_gate_for_a_person_where_control_never_compacts(database: &str) {
    let trial = start_guarding(database, SHORT_GATE, "");
    let traffic = sessions(0..500, |session| {
        session.events = vec![turn(false); 3];
        if session.is_treated && session.number.is_multiple_of(4) {
            session.events.push(compaction("ok"));
        }
    });
    send_paused(&trial, &traffic);
    // Well past 30 checks.
    trial.wait_for_age(5);
    trial.holds_for("awaiting_turns");
    assert_eq!(trial.actions().last().unwrap(), "rollout.hold");
}

fn one_small_model_that_fails_rolls_it_back_and_is_named(database: &str) {
    let trial = start(database, SHORT_GATE);
    let traffic = sessions(0..2_000, |session| {
        if session.number % 100 == 1 {
            session.model = "rare".into();
            session.fail_if_treated();
        }
    });
    send_paused(&trial, &traffic);
    assert_contains(&rolled_back(&trial, "tripwire"), "on the model `rare`");
}

fn harm_that_starts_after_a_long_healthy_run_rolls_it_back(database: &str) {
    let trial = start(database, LONG_GATE);
    trial.send(&sessions(0..8_000, |session| session.events.truncate(1)));
    assert_eq!(trial.settled()["reason"], "baking");

    trial.send(&sessions(8_000..8_100, |session| {
        session.events.truncate(1);
        session.fail_if_treated();
    }));
    assert_contains(
        &rolled_back(&trial, "tripwire"),
        "Of 100 treated sessions that reported last, 100 are hit by `failed_turns`",
    );
}

fn a_plan_that_leaves_out_guardrails_still_guards_failed_turns(database: &str) {
    let trial = start_guarding(database, SHORT_GATE, "");
    let traffic = sessions(0..300, |session| {
        let fails = session.is_treated || session.number.is_multiple_of(10);
        session.events = (0..10).map(|place| turn(place == 0 && fails)).collect();
    });
    send_paused(&trial, &traffic);
    assert_contains(&rolled_back(&trial, "guardrail_breached"), "; the limit is 1 pt.");
}
