//! `session`: importing, reading, searching and deleting what is stored on this machine.

use serde_json::{Value, json};

use crate::support::{Answer, Chat, Home, MockModel, assert_contains};

fn import(home: &Home) -> String {
    let call = json!({"id": "c", "function": {"name": "grep", "arguments": "{\"for\": \"retry\"}"}});
    let messages = json!([
        {"role": "user", "content": "Why does the upload fail?", "timestamp": "2026-03-01T10:00:00+01:00"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "\x1b[2Jsrc/retry_policy.rs: MAX_TRIES = 0"},
        {"role": "assistant", "content": "It never retries."},
    ]);
    home.write("talk.json", messages.to_string());
    let imported = home.json("session import talk.json");
    assert_eq!(imported["sessions"][0]["items"], 4);
    imported["sessions"][0]["id"].as_str().unwrap().to_owned()
}

fn ids(home: &Home) -> Vec<Value> {
    home.json("session list")["sessions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|session| session["id"].clone())
        .collect()
}

#[test]
fn a_transcript_is_imported_once_and_can_be_read_and_searched() {
    let home = Home::new();
    let id = import(&home);

    assert_eq!((import(&home), ids(&home)), (id.clone(), vec![json!(id)]));
    assert_eq!(home.json(&format!("session show {id}"))["items"][0]["timestamp"], "2026-03-01T09:00:00Z");
    assert_eq!(
        home.ok(&format!("session show {id} --item 3")).stdout,
        "[2Jsrc/retry_policy.rs: MAX_TRIES = 0\n"
    );
    assert_contains(&home.fails(&format!("session show {id} --item 5")), "last item is 4");
    let hit = &home.json(&format!("session search {id} X_TRI --limit 1"))["hits"][0];
    assert_eq!((&hit["item"], &hit["window"], &hit["tool_name"]), (&json!(3), &json!(1), &json!("grep")));
    assert_eq!(home.json(&format!("session search {id} giraffe")), json!({"hits": [], "miss": true}));
}

#[test]
fn a_file_with_no_conversation_imports_nothing() {
    let home = Home::new();
    home.write("other.json", r#"{"name": "package"}"#);

    assert_contains(&home.fails("session import other.json"), "Claude Code");
    assert_eq!(ids(&home), Vec::<Value>::new());
}

#[test]
fn a_deleted_session_leaves_no_text_in_the_store() {
    let home = Home::new();
    let id = import(&home);

    home.ok(&format!("session delete {id}"));

    assert_contains(&home.fails(&format!("session show {id}")), "transom session list");
    for file in
        home.path("").read_dir().unwrap().map(Result::unwrap).filter(|file| file.file_name() != "talk.json")
    {
        let bytes = std::fs::read(file.path()).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains("MAX_TRIES"), "{file:?}");
    }
}

/// Mentions two names, compacts, and has the model use one of them again.
fn lost_after_a_compaction(home: &Home, options: &str) -> Value {
    let mut chat = Chat::start(home, &format!("{options} --session s"));
    for line in ["Begin.", "Wait.", "/compact", "Go on."] {
        chat.say(line);
    }
    chat.leave();
    home.json("session lost s")["compactions"][0].clone()
}

fn namer() -> MockModel {
    MockModel::start(8_000, |asked| match asked.last("user") {
        Some(said) if said.ends_with("Go on.") => Answer::Say("Back to parse_header.".into()),
        Some("Wait.") => Answer::Say("Waiting.".into()),
        _ => Answer::Say("I read src/old_name.rs and parse_header.".into()),
    })
}

#[test]
fn lost_names_what_vanished_what_was_needed_again_and_whether_search_finds_it() {
    let (home, model) = (Home::new(), namer());
    home.ok("opt in");

    let compaction = lost_after_a_compaction(&home, &model.options());

    let expected = json!([
        {"name": "parse_header", "kept": false, "used_again": 7, "found_by_search": true},
        {"name": "src/old_name.rs", "kept": false, "used_again": null, "found_by_search": true},
    ]);
    assert_eq!((&compaction["strategy"], &compaction["lost"]), (&json!("fresh_window"), &expected));
    assert_contains(
        &home.ok("session lost s").stdout,
        "lost 2 of 2 identifiers; 1 used again; search finds 2",
    );
}

#[test]
fn a_summary_that_keeps_the_names_loses_none() {
    let (home, model) = (Home::new(), namer());

    let compaction = lost_after_a_compaction(&home, &model.options());

    assert_eq!((&compaction["identifiers"], &compaction["lost"]), (&json!(2), &json!([])));
}

#[test]
fn what_an_encrypted_block_keeps_is_unknown() {
    let (home, model) = (Home::new(), namer());
    home.write("config.toml", "features.summary_mode = 'provider'");
    let options = format!("{} --provider-compaction", model.options_for("responses", 8_000));

    let compaction = lost_after_a_compaction(&home, &options);

    assert_eq!((&compaction["contents"], &compaction["lost"]), (&json!("unknown"), &Value::Null));
    assert_contains(&home.ok("session lost s").stdout, "by provider: unknown");
}
