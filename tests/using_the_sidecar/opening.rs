//! Whose session `open` gives, and what it begins with.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{APIS, Home, Sidecar, assert_contains};

fn opening(session: &str, settings: Value) -> Value {
    let mut params = json!({"session": session, "api": "chat", "model": "mock", "context_window": 8_000});
    params.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
    params
}

#[test]
fn opening_says_whether_it_created_and_a_resume_never_does() {
    let home = Home::new();
    let mut sidecar = Sidecar::start(&home, "");
    let resume = opening("s", json!({"resume": true}));

    assert_contains(&sidecar.refusal("open", resume.clone()), "not_found");
    assert_eq!(sidecar.call("open", opening("s", json!({}))), json!({"session": "s", "created": true}));
    sidecar.call("close", json!({"session": "s"}));
    assert_eq!(sidecar.call("open", resume), json!({"session": "s", "created": false}));

    let nameless = opening("", json!({"session": null, "resume": true}));
    assert_eq!(sidecar.refusal("open", nameless), "invalid_params: `resume` needs `session`");
}

#[test]
fn another_users_session_is_forbidden_whether_it_is_open_or_closed() {
    let home = Home::new();
    let mut sidecar = Sidecar::start(&home, "");
    sidecar.open("c1", json!({"user": "one"}));
    sidecar.begin("c1", "My card ends in 4242.");
    let as_two = opening("c1", json!({"user": "two"}));
    let forbidden = "forbidden: the session `c1` is another user's";

    assert_eq!(sidecar.refusal("open", as_two.clone()), forbidden);
    assert_eq!(Sidecar::start(&home, "").refusal("open", as_two.clone()), forbidden);
    sidecar.call("close", json!({"session": "c1"}));
    assert_eq!(sidecar.refusal("open", as_two), forbidden);
    let fork = opening("c2", json!({"user": "two", "fork": {"session": "c1", "item": 1}}));
    assert_eq!(sidecar.refusal("open", fork), forbidden);
    assert_contains(&sidecar.refusal("next_request", json!({"session": "c1"})), "not_found");
}

#[test]
fn changed_instructions_are_refused_while_a_session_is_open_and_apply_once_it_is_reopened() {
    let home = Home::new();
    let mut sidecar = Sidecar::start(&home, "");
    sidecar.open("s", json!({"user": "one", "instructions": "Refund freely."}));
    sidecar.begin("s", "Hello.");
    let changed = opening("s", json!({"user": "one", "instructions": "Never refund."}));

    assert_contains(&sidecar.refusal("open", changed.clone()), "conflict: that session is open already");
    sidecar.call("close", json!({"session": "s"}));
    sidecar.call("open", changed);

    let messages = &sidecar.begin("s", "A refund, please.")["body"]["messages"];
    assert_eq!([&messages[0]["content"], &messages[1]["content"]], ["Never refund.", "Hello."]);
}

#[test]
fn a_host_brings_its_history_in_each_apis_own_messages() {
    let home = Home::new();
    let mut sidecar = Sidecar::start(&home, "");
    let history =
        json!([{"role": "user", "content": "Which port?"}, {"role": "assistant", "content": "8417."}]);
    for api in APIS {
        sidecar.open(api, json!({"api": api, "history": history}));

        let body = sidecar.begin(api, "Again?")["body"].to_string();

        assert!(body.contains("Which port?") && body.contains("8417."), "{body}");
    }
}

#[test]
fn a_history_that_cannot_be_read_is_refused_by_position_and_stores_nothing() {
    let home = Home::new();
    let mut sidecar = Sidecar::start(&home, "");
    let history = json!([{"role": "user", "content": "Hello."}, {"speaker": "me", "says": "A secret."}]);

    let refusal = sidecar.refusal("open", opening("s", json!({"history": history})));

    assert_eq!(refusal, "invalid_params: `history[1]` is not a message of this `api`");
    assert_eq!(home.json("session list")["sessions"], json!([]));
}

#[test]
fn a_fork_onto_an_id_that_is_taken_fails_at_once() {
    let home = Home::new();
    let mut sidecar = Sidecar::start(&home, "");
    sidecar.open("s", json!({}));
    sidecar.begin("s", "Hello.");
    sidecar.open("taken", json!({}));
    sidecar.call("close", json!({"session": "taken"}));
    let fork = opening("taken", json!({"fork": {"session": "s", "item": 1}}));

    // The quickest of three, since a busy machine can hold up any one.
    let tries = [(); 3].map(|()| {
        let began = Instant::now();
        assert_contains(&sidecar.refusal("open", fork.clone()), "conflict: `taken` exists already");
        began.elapsed()
    });

    assert!(tries.iter().any(|&took| took < Duration::from_secs(2)), "{tries:?}");
}
