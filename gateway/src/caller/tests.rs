//! Requests that only an agent's interactive screen makes.

use serde_json::json;

use super::*;

const CLAUDE: (&str, &str) = ("user-agent", "claude-cli/2.1.358");

fn read(api: Api, headers: &[(&'static str, &str)], json: &str) -> Caller {
    let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
    Caller::read(&headers.collect(), &Body::parse(api, json).unwrap(), false).unwrap()
}

#[test]
fn claude_codes_side_question_is_known_without_its_hints() {
    let purpose = |opening: &str| {
        let asking = [opening, "What is this?"].map(|text| json!({"type": "text", "text": text}));
        let messages = json!([
            {"role": "user", "content": "Hello."},
            {"role": "assistant", "content": "Hello."},
            {"role": "user", "content": asking},
        ]);
        read(Api::Anthropic, &[CLAUDE], &json!({"messages": messages}).to_string()).purpose
    };

    assert_eq!(purpose("<system-reminder>This is a side question.</system-reminder>"), Purpose::Side);
    assert_eq!(purpose("<system-reminder>It is Monday.</system-reminder>"), Purpose::Work);
}

#[test]
fn codexs_side_chat_is_its_parents_and_its_title_is_nobodys() {
    let of = |source: &str| {
        let about = json!({"thread_source": source, "forked_from_thread_id": "parent"}).to_string();
        let caller =
            read(Api::Responses, &[("session-id", "own"), (CODEX_METADATA, &about)], r#"{"input": "Hi."}"#);
        (caller.conversation.unwrap(), caller.purpose, caller.is_of_no_conversation)
    };

    assert_eq!(of("user"), ("own".into(), Purpose::Work, false));
    assert_eq!(of("tui_side_chat"), ("parent".into(), Purpose::Side, false));
    assert!(of("thread_title").2);
}

#[test]
fn a_model_that_is_newer_than_the_table_has_its_familys_least_window() {
    let claude_code = read(Api::Anthropic, &[CLAUDE], "{}");

    assert!(claude_code.usual_window("claude-opus-5-6").is_some_and(|window| window >= 200_000));
    assert_eq!(claude_code.usual_window("claude-unheard-of"), Some(200_000));
    assert_eq!(claude_code.usual_window("unheard-of"), None);
}
