mod codex_edits;
mod other_tools;
mod sessions;

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use transom_sdk::{Item, Source};

use super::Transcript;

fn said(role: &str, content: &str) -> Value {
    json!({"role": role, "content": content})
}

fn sources(text: &str) -> Vec<Vec<Source>> {
    let conversations = Transcript::parse(text).unwrap().conversations;
    conversations.iter().map(|items| items.iter().map(Item::source).collect()).collect()
}

/// Each item as its source, its tool if it has one, and its text.
fn outline(items: &[Item]) -> Vec<String> {
    let line = |item: &Item| match item.tool_name() {
        Some(tool) => format!("{:?} {tool}: {}", item.source(), item.text()),
        None => format!("{:?}: {}", item.source(), item.text()),
    };
    items.iter().map(line).collect()
}

fn only_conversation(text: &str) -> Vec<Item> {
    let [items] = Transcript::parse(text).unwrap().conversations.try_into().unwrap();
    items
}

#[test]
fn a_message_list_is_found_wherever_it_is_kept() {
    let (question, answer) = (said("user", "Why?"), said("assistant", "Because."));
    let list = json!([question, answer]);
    let once = [
        list.to_string(),
        format!("{question}\r\n{answer}\r\n"),
        json!({"log": list}).to_string(),
        json!({"messages": list.to_string()}).to_string(),
    ];
    for text in once {
        assert_eq!(sources(&text), [[Source::User, Source::Model]], "{text}");
    }
    let run = json!({"prompt": [question], "traj": list});
    let twice =
        [json!([run, run]).to_string(), format!("{run}\n{run}"), json!({"runs": [list, list]}).to_string()];
    for text in twice {
        assert_eq!(sources(&text), [[Source::User, Source::Model]; 2], "{text}");
    }
}

#[test]
fn output_recorded_as_the_user_becomes_a_result_but_a_persons_answer_does_not() {
    let with_answer = |answer| {
        let command = said("assistant", "Try this.\n```bash\nls\n```");
        let list = json!([said("user", "Go"), command, said("user", answer), command, said("user", "a.txt")]);
        sources(&list.to_string()).concat()
    };
    let (user, model, tool) = (Source::User, Source::Model, Source::Tool);
    assert_eq!(with_answer("<returncode>0</returncode>"), [user, model, tool, model, tool]);
    assert_eq!(with_answer("That worked."), [user, model, user, model, user]);
}

#[test]
fn an_anthropic_list_keeps_its_system_prompt_and_its_results_get_their_tools_name() {
    let call = json!({"type": "tool_use", "id": "1", "name": "ls", "input": {}});
    let result = json!({"type": "tool_result", "tool_use_id": "1", "content": "a.txt"});
    let messages = [
        said("user", "Go"),
        json!({"role": "assistant", "content": [call]}),
        json!({"role": "user", "content": [result]}),
    ];
    let [request, call, result] = &messages;
    let document =
        json!({"system": [{"type": "text", "text": "Be brief."}], "history": messages}).to_string();
    let lines = format!("{}\n{request}\n{call}\n{result}", json!({"system": "Be brief."}));
    for text in [document, lines] {
        let expected = ["Instructions: Be brief.", "User: Go", "Model ls: {}", "Tool ls: a.txt"];
        assert_eq!(outline(&only_conversation(&text)), expected);
    }
}

#[test]
fn each_plain_message_is_one_item_even_if_it_is_empty() {
    let blocks = json!([{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]);
    let contents = [json!(""), Value::Null, json!([]), blocks];
    for (role, source) in [("user", "User"), ("assistant", "Model")] {
        let list: Vec<_> = contents.iter().map(|content| json!({"role": role, "content": content})).collect();
        let expected = ["", "", "", "a\nb"].map(|text| format!("{source}: {text}"));
        assert_eq!(outline(&only_conversation(&json!(list).to_string())), expected);
    }
}

#[test]
fn a_timestamp_is_kept_however_it_is_written() {
    let expected = SystemTime::UNIX_EPOCH + Duration::from_secs(1_700_000_000);
    let written =
        ["2023-11-14T22:13:20Z", "2023-11-15T03:43:20.000+05:30", "2023-11-14 22:13:20", "1700000000"];
    let numbers = [json!(1_700_000_000), json!(1_700_000_000.0), json!(1_700_000_000_000_u64)];
    for at in written.map(Value::from).into_iter().chain(numbers) {
        let dated = |role, content| json!({"role": role, "content": content, "timestamp": at});
        let list = json!([dated("assistant", "```bash\nls\n```"), dated("user", "OBSERVATION: a.txt")]);
        let times: Vec<_> = only_conversation(&list.to_string()).iter().map(Item::timestamp).collect();
        assert_eq!(times, [Some(expected); 2], "{at}");
    }
}

#[test]
fn only_lone_surrogates_are_replaced() {
    let text = r#"{"role": "user", "content": "\ud83d \ud83d\ude00 \\ud83d \ude00"}"#;
    let transcript = Transcript::parse(text).unwrap();
    assert_eq!(transcript.conversations[0][0].text(), "\u{fffd} \u{1f600} \\ud83d \u{fffd}");
    assert_eq!(transcript.repaired, 2);
}

#[test]
fn codex_context_is_not_the_users_and_its_own_summary_is_left_out() {
    let transcript = Transcript::parse(include_str!("../../../tests/transcripts/codex.jsonl")).unwrap();
    let items = &transcript.conversations[0];
    let texts = |source| {
        let from_source = items.iter().filter(|item| item.source() == source);
        from_source.map(|item| item.text().into_owned()).collect::<Vec<_>>()
    };
    assert_eq!(texts(Source::User), ["Which port do we listen on?", "<b>Move</b> it to 9090."]);
    assert_eq!(texts(Source::Instructions).len(), 3);
    assert_eq!(texts(Source::Tool), ["port = 8080", "Done"]);
    assert!(!texts(Source::Model).concat().contains("So far"));
    assert_eq!(transcript.skipped, 1);
}

#[test]
fn a_broken_line_costs_only_itself_wherever_it_is() {
    let (whole, half) = (said("user", "Go"), r#"{"role": "assistant", "content":"#);
    let text = format!("{half}\n{whole}\n{half}\n{whole}\n404 not found\n{whole}\n{half}");
    let transcript = Transcript::parse(&text).unwrap();
    assert_eq!((transcript.conversations[0].len(), transcript.skipped), (3, 4));
}

#[test]
fn the_insides_of_a_broken_document_are_not_taken_for_records() {
    let whole = said("user", "Go");
    let error = Transcript::parse(&format!("[\n  {whole}\n  {whole}\n]")).unwrap_err();
    assert!(error.to_string().contains("line 3 column 3"), "{error}");
}

#[test]
fn a_log_that_only_quotes_some_messages_is_not_a_conversation() {
    let quote = json!({"type": "snapshot", "data": {"messages": [said("user", "Go")]}});
    let other = json!({"type": "note", "message": said("user", "Go")});
    assert!(Transcript::parse(&format!("{other}\n{quote}\n{other}")).is_err());
}

#[test]
fn lines_gathered_into_an_array_read_the_same() {
    let lines = include_str!("../../../tests/transcripts/codex.jsonl");
    assert_eq!(sources(&format!("[{}]", lines.trim().replace('\n', ","))), sources(lines));
}
