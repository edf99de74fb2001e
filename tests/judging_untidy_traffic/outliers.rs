//! One user or one turn that would outweigh the fleet.

use serde_json::{Value, json};

use super::traffic::{SHORT_GATE, Session, rolled_back, send_paused, sessions, start, turn};
use crate::support::{Server, Trial, assert_contains, eventually, on_both_databases};

on_both_databases!(
    a_ci_users_trivial_sessions_do_not_dilute_harm,
    a_user_who_fails_in_both_arms_hides_no_harm_and_is_named,
    one_enormous_turn_does_not_hide_a_doubled_cost,
    one_enormous_turn_does_not_hold_a_harmless_change,
    one_member_of_staff_with_a_wrong_key_rolls_nothing_back,
    users_who_give_their_sessions_one_name_are_separate_units,
);

/// One user's sessions of one turn each, and then the fleet's, with harm at five times the margin.
fn harm_beside(trial: &Trial, user: &str, each_arm: usize, failed: bool) {
    let flood = sessions(10_000..10_000 + each_arm, |session| {
        (session.user, session.events) = (user.to_owned(), vec![turn(failed)]);
    });
    send_paused(trial, &[flood, sessions(0..2_000, Session::harm_by_five_margins)].concat());
}

fn a_ci_users_trivial_sessions_do_not_dilute_harm(database: &str) {
    let trial = start(database, SHORT_GATE);
    harm_beside(&trial, "ci", 6_000, false);
    assert_contains(&rolled_back(&trial, "guardrail_breached"), "`failed_turns` is worse by");
}

fn a_user_who_fails_in_both_arms_hides_no_harm_and_is_named(database: &str) {
    let trial = start(database, SHORT_GATE);
    harm_beside(&trial, "wrong-key", 3_000, true);
    rolled_back(&trial, "guardrail_breached");

    assert_eq!(trial.settled()["scaled_down"][0]["user"], "wrong-key");
    assert_contains(&trial.shown(""), "the user `wrong-key` counts for");
}

fn with_an_enormous_turn(treated_tokens: u64) -> Vec<Value> {
    sessions(0..2_500, |session| {
        if session.is_treated {
            session.set_in_turns("input_tokens", treated_tokens);
        } else if session.number == 0 {
            session.events[0]["input_tokens"] = 100_000_000.into();
        }
    })
}

fn one_enormous_turn_does_not_hide_a_doubled_cost(database: &str) {
    let trial = start(database, SHORT_GATE);
    send_paused(&trial, &with_an_enormous_turn(20_000));
    assert_contains(&rolled_back(&trial, "guardrail_breached"), "`cost` is worse by");
    assert_eq!(trial.settled()["scaled_down"][0]["session"], "control-0");
}

fn one_enormous_turn_does_not_hold_a_harmless_change(database: &str) {
    let trial = start(database, SHORT_GATE);
    send_paused(&trial, &with_an_enormous_turn(10_000));
    trial.wait_for("r", "state", "completed");
}

fn one_member_of_staff_with_a_wrong_key_rolls_nothing_back(database: &str) {
    let definitions = "
        cohorts.staff.users = ['s-0', 's-1', 's-2', 's-3', 's-4']
        [rollouts.r]
        set.token_budget = true
        unit = 'session'
        stages = [{ cohort = 'staff', bake = '1h' }, { percent = 50, bake = '1h' }, { percent = 100 }]";
    let trial = Trial::new(Server::on(database), definitions, &["r"]);
    let staff = |has_control: bool, broken: usize| {
        move |session: &mut Session| {
            if session.is_treated {
                session.user = format!("s-{}", session.number % 5);
                session.set_in_turns("failed", session.number % 5 < broken);
            } else if !has_control {
                session.events.clear();
            }
        }
    };
    for (numbers, has_control) in [(0..100, false), (100..200, true)] {
        trial.send(&sessions(numbers, staff(has_control, 1)));
        assert_eq!(trial.settled()["state"], "running");
    }
    trial.send(&sessions(200..300, staff(true, 4)));
    rolled_back(&trial, "tripwire");
}

fn users_who_give_their_sessions_one_name_are_separate_units(database: &str) {
    let trial = start(database, super::traffic::LONG_GATE);
    let mut events =
        sessions(0..20, |session| session.user = format!("{}-{}", session.is_treated, session.number));
    events.iter_mut().for_each(|event| event["session"] = "main".into());
    trial.send(&events);

    eventually("each is a unit", || {
        let arms = &trial.settled()["arms"];
        (json!([arms["treatment"]["units"], arms["control"]["units"]]) == json!([20, 20])).then_some(())
    });
}
