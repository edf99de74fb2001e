//! The loop, on each API.

use serde_json::{Value, json};

use crate::support::{APIS, Answer, Asked, Home, MockModel, Sidecar, assert_contains, filler};

const WINDOW: usize = 4_000;

fn tools() -> Value {
    json!([{"name": "look", "description": "Looks.", "parameters": {"type": "object"}}])
}

fn curious(asked: &Asked) -> Answer {
    if asked.is_for_block || asked.is_for_summary() {
        Answer::Say("The user sent several paragraphs.".into())
    } else if asked.last("user").is_some() {
        Answer::Call("look", json!({}))
    } else {
        Answer::Say("Seen.".into())
    }
}

/// Runs turns of the session `s` until a window has ended, and then one more.
fn talk(sidecar: &mut Sidecar, model: &MockModel) {
    let http = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
    for turn in 0..100 {
        let is_last = !sidecar.told("outcome").is_empty();
        let (mut request, mut said) = (sidecar.begin("s", filler(turn, 400)), String::new());
        while let Some(route) = request["route"].as_str() {
            let mut post = http.post(format!("{}{route}", model.url())).json(&request["body"]);
            for (name, value) in request["headers"].as_object().unwrap() {
                post = post.header(name, value.as_str().unwrap());
            }
            let response = post.send().unwrap();
            // Indented, as OpenAI sends it.
            let (status, body) =
                (response.status().as_u16(), format!("{:#}", response.json::<Value>().unwrap()));
            let answer = json!({"session": "s", "request": request["id"], "status": status, "body": body});
            let reply = sidecar.call("record_reply", answer);
            said += reply["text"].as_str().unwrap();
            for call in reply["calls"].as_array().unwrap() {
                sidecar.call("record_output", json!({"session": "s", "call": call, "output": "A wall."}));
            }
            request = sidecar.call("next_request", json!({"session": "s"}));
        }
        assert_eq!(said, "Seen.");
        if is_last {
            return;
        }
    }
    panic!("the window never filled");
}

#[test]
fn an_overflow_is_recovered_from_on_each_api() {
    for api in APIS {
        let (home, model) = (Home::new(), MockModel::start(WINDOW, curious));
        let mut sidecar = Sidecar::start(&home, "");
        sidecar.open("s", json!({"api": api, "base_url": model.url(), "tools": tools()}));

        talk(&mut sidecar, &model);

        assert_eq!(sidecar.told("trigger")[0], "overflow", "{api}");
        assert_eq!(sidecar.told("status")[..2], ["started", "completed"], "{api}");
        assert!(model.refusals().iter().all(|why| why == "too long"), "{:?}", model.refusals());
    }
}

#[test]
fn a_providers_block_goes_back_to_it_and_to_no_other() {
    for api in ["responses", "anthropic"] {
        let (home, model) = (Home::new(), MockModel::start(WINDOW, curious));
        let mut sidecar = Sidecar::start(&home, "");
        let mut settings = json!({
            "api": api, "context_window": WINDOW, "tools": tools(),
            "provider_compaction": "on_demand", "flags": {"summary_mode": "provider"},
        });
        sidecar.open("s", settings.clone());

        talk(&mut sidecar, &model);
        assert!(model.asked().last().unwrap().has_block(), "{api}");

        sidecar.call("close", json!({"session": "s"}));
        settings["base_url"] = "http://127.0.0.1:1/v1".into();
        sidecar.open("s", settings);
        assert!(!sidecar.begin("s", "Again")["body"].to_string().contains(r#""type":"compaction""#), "{api}");
    }
}

#[test]
fn a_server_that_is_not_openais_gets_the_older_fields() {
    let home = Home::new();
    let mut sidecar = Sidecar::start(&home, "");
    sidecar.open("own", json!({"max_output_tokens": 99}));
    sidecar.open("other", json!({"max_output_tokens": 99, "base_url": "http://127.0.0.1:1/v1"}));

    assert_eq!(sidecar.begin("own", "Hello")["body"]["max_completion_tokens"], 99);
    let plain =
        json!({"model": "mock", "max_tokens": 99, "messages": [{"role": "user", "content": "Hello"}]});
    assert_eq!(sidecar.begin("other", "Hello")["body"], plain);
}

#[test]
fn instructions_rules_files_images_and_a_tools_failure_reach_the_model() {
    let home = Home::new();
    home.write("AGENTS.md", "Use tabs.");
    let mut sidecar = Sidecar::start(&home, "");
    let settings = json!({
        "api": "anthropic", "context_window": 100_000, "tools": tools(),
        "instructions": "Fix bugs.", "pinned": ["Never push."], "project_files": ["AGENTS.md"],
    });
    sidecar.open("s", settings);
    let image = json!({"image": "data:image/png;base64,AAAA"});
    let request = sidecar.begin("s", json!([{"text": "What is this?"}, image]));
    let body = json!({"content": [{"type": "tool_use", "id": "t", "name": "look", "input": {}}]});
    let answer = json!({"session": "s", "request": request["id"], "body": body});
    let call = sidecar.call("record_reply", answer.clone())["calls"][0].clone();
    assert_contains(&sidecar.refusal("record_reply", answer), "out_of_order");

    let output = json!([{"text": "Too dark."}, image]);
    sidecar.call("record_output", json!({"session": "s", "call": call, "output": output, "is_error": true}));

    let body = &sidecar.call("next_request", json!({"session": "s"}))["body"];
    for words in ["Fix bugs.", "Never push.", "Use tabs."] {
        assert_contains(&body["system"].to_string(), words);
    }
    assert_eq!(body["messages"][0]["content"][1]["source"]["data"], "AAAA");
    let result = &body["messages"][2]["content"][0];
    assert_eq!((&result["is_error"], &result["content"][1]["type"]), (&json!(true), &json!("image")));
}

#[test]
fn a_failed_connection_fails_the_turn_once_its_retries_are_spent() {
    let home = Home::new();
    let mut sidecar = Sidecar::start(&home, "");
    sidecar.open("s", json!({"retries": 1}));
    let refused = |request: Value| json!({"session": "s", "request": request["id"], "error": "refused"});

    let request = sidecar.begin("s", "Hello");
    assert_eq!(sidecar.call("record_reply", refused(request)), json!({"text": "", "calls": []}));
    let request = sidecar.call("next_request", json!({"session": "s"}));

    assert_eq!(sidecar.refusal("record_reply", refused(request)), "provider: the model call failed: refused");
    assert_eq!(sidecar.told("failed"), [true]);
}

#[test]
fn a_block_made_at_a_threshold_is_not_shown_and_goes_back_with_its_beta() {
    let home = Home::new();
    let mut sidecar = Sidecar::start(&home, "");
    let settings = json!({
        "api": "anthropic", "context_window": 200_000,
        "provider_compaction": "at_threshold", "flags": {"summary_mode": "provider"},
    });
    sidecar.open("s", settings);
    let request = sidecar.begin("s", "Hello");
    let body = json!({"content": [{"type": "text", "text": filler(0, 2_000)}]});
    sidecar.call("record_reply", json!({"session": "s", "request": request["id"], "body": body}));
    let request = sidecar.begin("s", "Go on");
    assert!(request["body"]["context_management"].is_object());

    let block = json!({"type": "compaction", "content": "The user said hello."});
    let body = json!({"content": [block], "stop_reason": "compaction"});
    let reply = sidecar.call("record_reply", json!({"session": "s", "request": request["id"], "body": body}));

    assert_eq!(reply, json!({"text": "", "calls": []}));
    let request = sidecar.call("next_request", json!({"session": "s"}));
    assert_eq!(request["headers"]["anthropic-beta"], "compact-2026-01-12");
    assert_eq!(request["body"]["messages"][0]["content"][0], block);
}

#[test]
fn a_hosts_error_is_told_without_its_secrets() {
    let home = Home::new();
    let mut sidecar = Sidecar::start(&home, "");
    sidecar.open("s", json!({}));
    let key = format!("sk-proj-{}", "a1".repeat(16));
    let error = format!("no http://u:hunter2@127.0.0.1/v1?key=abc&b=c (url: /v1?key=abc) for {key}. Why?");
    let request = sidecar.begin("s", "Hello");

    sidecar.call("record_reply", json!({"session": "s", "request": request["id"], "error": error}));

    let clean = "s: no http://127.0.0.1/v1 (url: /v1) for [redacted]. Why?";
    assert_contains(sidecar.told("message")[0].as_str().unwrap(), clean);
}

#[test]
fn another_spelling_of_the_same_server_keeps_the_window() {
    let home = Home::new();
    let mut sidecar = Sidecar::start(&home, "");
    for (api, url, window) in [
        ("chat", None, 1),
        ("chat", Some("https://api.openai.com/v1/"), 1),
        ("anthropic", None, 2),
        ("anthropic", Some("https://api.anthropic.com"), 2),
        ("anthropic", Some("https://api.anthropic.com:443/v1"), 2),
        ("anthropic", Some("http://127.0.0.1:1/v1"), 3),
        ("anthropic", Some("http://127.0.0.1:1/v1/"), 3),
    ] {
        sidecar.open("s", json!({"api": api, "base_url": url}));
        assert_eq!(sidecar.call("window_use", json!({"session": "s"}))["window"], window, "{url:?}");
        sidecar.call("close", json!({"session": "s"}));
    }
}
