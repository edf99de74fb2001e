//! What a control plane and the log know of a host, however it ends.

use serde_json::json;

use super::busy;
use crate::support::{Home, Server, Sidecar, assert_contains, eventually};

const FLAGS: &str = r#"
[cohorts.staff]
users = ["u-1"]

[flags.summary_mode]
default = "summary"
rules = [
  { match = [{ attribute = "version", version_at_least = "2.5.0" }, { attribute = "plan", in = ["pro"] }], value = "incremental" },
]

[rollouts.r]
set = { token_budget = true }
unit = "session"
stages = [{ cohort = "staff", bake = "1d" }, { percent = 50, bake = "1d" }, { percent = 100 }]
guardrails = [{ metric = "failed_turns", margin = 0.01 }]
"#;

fn under_a_rollout() -> (Server, Home, Sidecar) {
    let server = Server::with(FLAGS, &["r"]);
    let home = server.home_of("u-1", "agent");
    let mut sidecar = Sidecar::start(&home, "--agent-version 2.6.0");
    eventually("the flags arrive", || (sidecar.strategy(json!({})) == "fresh_window").then_some(()));
    (server, home, sidecar)
}

#[test]
fn flags_see_each_sessions_user_attributes_and_choices_and_the_hosts_version() {
    let (_server, _home, mut sidecar) = under_a_rollout();

    assert_eq!(sidecar.strategy(json!({"user": "u-2"})), "summary");
    assert_eq!(sidecar.strategy(json!({"user": "u-2", "attributes": {"plan": "pro"}})), "incremental");
    assert_eq!(sidecar.strategy(json!({"user": "u-2", "flags": {"token_budget": true}})), "fresh_window");
}

#[test]
fn the_turn_of_a_host_that_dies_is_kept_and_reported_as_failed() {
    let (server, home, mut sidecar) = under_a_rollout();
    sidecar.open("s", json!({}));
    sidecar.send("begin_turn", json!({"session": "s", "input": "Last words"}));
    sidecar.write(r#"{"jsonrpc":"2.0","id":1,"meth"#);

    sidecar.hang_up();

    assert_eq!(sidecar.exit_code(), Some(0));
    let mut next = Sidecar::start(&home, "");
    next.open("s", json!({}));
    assert_contains(&next.begin("s", "Go on")["body"].to_string(), "Last words");
    eventually("the failure is counted", || {
        let status = server.admin.json("rollout status r");
        (status["arms"]["treatment"]["turns"] == 1 && status["guardrails"][0]["treatment"] == 1.0)
            .then_some(())
    });
}

/// Whether a turn that is waiting to retry counts as failed after `end`, which must end the sidecar.
fn fails_the_turn(end: impl FnOnce(&mut Sidecar)) -> bool {
    let home = Home::new();
    let mut sidecar = Sidecar::start(&home, "");
    sidecar.open("s", json!({}));
    let request = sidecar.begin("s", "Hello");
    sidecar.call("record_reply", busy("s", &request));
    end(&mut sidecar);
    assert_eq!(sidecar.exit_code(), Some(0));
    sidecar.read_to_the_end();
    assert_ne!(sidecar.told("cancelled").last(), sidecar.told("failed").last());
    sidecar.told("failed").last().unwrap() == true
}

#[test]
fn a_shutdown_cancels_and_no_wait_holds_up_the_exit() {
    assert!(!fails_the_turn(|sidecar| assert!(sidecar.call("shutdown", json!({})).is_null())));
    assert!(fails_the_turn(|sidecar| {
        sidecar.send("next_request", json!({"session": "s"}));
        sidecar.hang_up();
    }));
}

#[cfg(unix)]
#[test]
fn a_signal_leaves_the_sidecar_running_and_excuses_only_the_turn_that_it_fell_in() {
    use rustix::process::Signal;

    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let interrupt = |sidecar: &mut Sidecar, other: &str| {
            sidecar.signal(signal);
            sidecar.open(other, json!({}));
            // A runtime that is never idle looks for signals only once in 61 steps.
            for _ in 0..61 {
                sidecar.call("window_use", json!({"session": other}));
            }
        };
        assert!(!fails_the_turn(|sidecar| {
            interrupt(sidecar, "one");
            sidecar.begin("s", "Something else");
            interrupt(sidecar, "two");
            sidecar.hang_up();
        }));
        assert!(fails_the_turn(|sidecar| {
            interrupt(sidecar, "one");
            sidecar.begin("s", "Something else");
            sidecar.hang_up();
        }));
    }
}

#[test]
fn a_session_can_be_opened_as_soon_as_its_host_is_dead_and_no_sooner() {
    let home = Home::new();
    let (mut old, mut new) = (Sidecar::start(&home, ""), Sidecar::start(&home, ""));
    old.open("s", json!({}));
    old.begin("s", "Last words");
    let open = json!({"session": "s", "api": "chat", "model": "mock", "context_window": 8_000});
    assert_contains(&new.refusal("open", open), "conflict");

    old.hang_up();
    new.open("s", json!({}));

    assert_contains(&new.begin("s", "Go on")["body"].to_string(), "Last words");
}

#[test]
fn a_host_can_fail_a_turn_that_waits_to_retry_and_go_on() {
    let home = Home::new();
    let mut sidecar = Sidecar::start(&home, "");
    sidecar.open("s", json!({}));
    let request = sidecar.begin("s", "Hello");
    sidecar.call("record_reply", busy("s", &request));

    sidecar.send("next_request", json!({"session": "s"}));
    sidecar.send("fail_turn", json!({"session": "s"}));

    assert_eq!([0; 2].map(|_| sidecar.answer()["id"].clone()), ["next_request", "fail_turn"]);
    assert_eq!(sidecar.told("failed"), [true]);
    assert_eq!(sidecar.begin("s", "Again")["purpose"], "turn");
}
