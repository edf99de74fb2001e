//! Turns that pass between sidecars, and very many turns in one.

use serde_json::json;

use crate::support::{Home, Sidecar};

#[test]
fn a_parked_turn_survives_its_sidecar_and_can_then_be_forked() {
    let home = Home::new();
    let tools = json!({"tools": [{"name": "look", "description": "Looks.", "parameters": {}}]});
    let mut first = Sidecar::start(&home, "");
    first.open("s", tools.clone());
    let request = first.begin("s", "What is there?");
    let call = json!({"id": "c", "type": "function", "function": {"name": "look", "arguments": "{}"}});
    let body = json!({"choices": [{"message": {"role": "assistant", "tool_calls": [call]}}]});
    first.call("record_reply", json!({"session": "s", "request": request["id"], "body": body}));
    first.call("park", json!({"session": "s"}));
    first.call("close", json!({"session": "s", "failed": true}));
    drop(first);

    let mut second = Sidecar::start(&home, "");
    second.open("s", tools);
    let calls = second.call("open_calls", json!({"session": "s"}));
    second.call("record_output", json!({"session": "s", "call": calls[0], "output": "A wall."}));
    let request = second.call("next_request", json!({"session": "s"}));
    assert_eq!(request["body"]["messages"][2]["content"], "A wall.");

    second.open("fork", json!({"fork": {"session": "s", "item": 1}}));
    let messages = second.begin("fork", "Guess.")["body"]["messages"].to_string();
    assert!(messages.contains("What is there?") && !messages.contains("A wall."), "{messages}");
}

#[cfg(target_os = "linux")]
#[test]
fn more_turns_can_be_open_than_files() {
    let home = Home::new();
    let mut sidecar = Sidecar::start(&home, "");
    sidecar.limit_open_files(1_024);
    for session in (0..1_100).map(|number| number.to_string()) {
        sidecar.open(&session, json!({}));
        sidecar.call("begin_turn", json!({"session": session, "input": "Hello."}));
    }
}
