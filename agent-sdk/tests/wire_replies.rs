//! What a reply holds besides text and calls, streamed or whole, and why it stopped.

use serde_json::{Value, json};
use transom_sdk::{Api, Item, Reply, StopReason};

use crate::http_provider::{delta, outcome_of};
use crate::support::*;
use crate::wire_formats::{body, request};

fn decode(api: Api, body: &Value) -> Reply {
    api.decode(200, &body.to_string()).unwrap()
}

/// The reply's message in the request that follows it.
fn sent_back(api: Api, reply: &Reply) -> Value {
    let items = [&[Item::user("Hello.")], reply.items()].concat();
    body(api, &request(&items, json!({})))["messages"][1].take()
}

async fn streamed(deltas: impl IntoIterator<Item = Value>) -> Reply {
    let end = json!({"choices": [{"delta": {}, "finish_reason": "stop"}]});
    outcome_of(Api::Chat, &deltas.into_iter().map(delta).chain([end]).collect::<Vec<_>>()).await.unwrap()
}

#[tokio::test]
async fn fields_that_nobody_has_heard_of_go_back_on_a_message_and_its_call() {
    let id = "long/".repeat(30);
    let function = json!({"name": "read", "arguments": "{}", "hint": 1});
    let call = json!({"id": id, "type": "function", "function": function, "seal": {"key": "abc"}});
    let message = json!({
        "role": "assistant", "content": "Hi.", "musing": "Let me see.", "voice": "calm", "reasoning_content": "",
        "sources": [{"url": "a"}, {"url": "b"}], "tool_calls": [call],
    });
    let deltas = [
        json!({"role": "assistant", "musing": "Let me ", "voice": "calm", "channel": "analysis", "refusal": null}),
        json!({"musing": "see.", "voice": "calm", "reasoning_content": "", "sources": [{"url": "a"}]}),
        json!({"content": "Hi.", "sources": [{"url": "b"}], "annotations": []}),
        json!({"tool_calls": [{"index": 0, "id": id, "type": "function", "function": function}]}),
        json!({"tool_calls": [{"index": 0, "seal": {"key": "abc"}}]}),
    ];

    let whole = decode(Api::Chat, &json!({"choices": [{"message": message}]}));

    assert_eq!(sent_back(Api::Chat, &whole), message);
    assert_eq!(streamed(deltas).await, whole);
}

#[tokio::test]
async fn a_streamed_block_that_is_said_again_with_its_signature_is_kept_once() {
    let block =
        |text: &str, signature: &str| json!({"type": "thinking", "thinking": text, "signature": signature});
    let pieces =
        [block("So ", ""), block("So ", ""), block("So So ", "one"), block("Next", ""), block("", "two")];
    let deltas = pieces.map(|piece| json!({"thinking_blocks": [piece]}));

    let reply = streamed(deltas.into_iter().chain([json!({"content": "Hi."})])).await;

    assert_eq!(
        sent_back(Api::Chat, &reply)["thinking_blocks"],
        json!([block("So So ", "one"), block("Next", "two")])
    );
}

#[tokio::test]
async fn content_that_is_streamed_as_a_list_is_kept() {
    let text = |text: &str| json!({"type": "text", "text": text});
    let thinking = |words: &str| json!({"type": "thinking", "thinking": [text(words)]});
    let pieces =
        [json!(""), json!([thinking("A ")]), json!([thinking("greeting."), text("Hel")]), json!("lo.")];

    let reply = streamed(pieces.map(|content| json!({"content": content}))).await;

    assert_eq!(reply.items().iter().map(Item::text).collect::<Vec<_>>(), ["Hello."]);
    assert_eq!(sent_back(Api::Chat, &reply)["content"], json!([thinking("A greeting."), text("Hello.")]));
}

#[tokio::test]
async fn calls_that_come_without_ids_are_told_apart_and_keep_their_signatures() {
    let function = json!({"name": "read", "arguments": json!({"path": "a.rs", "tokens": 1}).to_string()});
    let call = |seal: &str| json!({"tool_calls": [{"id": "", "function": function, "extra_content": seal}]});
    let mut host = Host::new(plain).await;

    host.turn("Fix it.", then_done([Ok(streamed([call("one"), call("two")]).await)])).await;

    let sent = body(Api::Chat, host.last_request());
    let calls = sent["messages"][2]["tool_calls"].as_array().unwrap();
    assert_eq!(calls.iter().map(|call| &call["extra_content"]).collect::<Vec<_>>(), ["one", "two"]);
    assert!(calls.iter().all(|call| call["id"].as_str().unwrap().len() == 9), "{sent}");
}

#[tokio::test]
async fn citations_and_a_calls_other_fields_go_back_to_anthropic() {
    let citation = json!({"type": "char_location", "cited_text": "Seven."});
    let call = json!({"type": "tool_use", "id": "read:0", "name": "read", "input": {}, "caller": {"type": "direct"}});
    let content = json!([{"type": "text", "text": "It is 7.", "citations": [citation]}, call]);
    let add =
        |index: u8, delta: Value| json!({"type": "content_block_delta", "index": index, "delta": delta});
    let events = [
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}),
        add(0, json!({"type": "citations_delta", "citation": citation})),
        add(0, json!({"type": "text_delta", "text": "It is 7."})),
        json!({"type": "content_block_start", "index": 1, "content_block": call}),
        add(1, json!({"type": "input_json_delta", "partial_json": "{}"})),
        json!({"type": "message_stop"}),
    ];

    let whole = decode(Api::Anthropic, &json!({"content": content}));

    assert_eq!(sent_back(Api::Anthropic, &whole)["content"], content);
    assert_eq!(outcome_of(Api::Anthropic, &events).await.unwrap(), whole);
}

#[test]
fn a_refusal_and_a_pause_are_known_however_a_server_spells_them() {
    use StopReason::{Finished, Length, Paused, Refusal};
    let chat = |mut choice: Value| {
        choice["message"]["content"] = "So".into();
        (Api::Chat, json!({"choices": [choice]}))
    };
    let refusing =
        json!({"type": "message", "role": "assistant", "content": [{"type": "refusal", "refusal": "No."}]});
    let filtered =
        json!({"output": [], "status": "incomplete", "incomplete_details": {"reason": "content_filter"}});
    let exactly = json!({"native_finish_reason": "pause_turn"});
    let cases = [
        ((Api::Anthropic, json!({"content": [], "stop_reason": "refusal"})), Refusal),
        ((Api::Anthropic, json!({"content": [], "stop_reason": "pause_turn"})), Paused),
        ((Api::Responses, json!({"output": [refusing], "status": "completed"})), Refusal),
        ((Api::Responses, filtered), Refusal),
        (chat(json!({"finish_reason": "content_filter"})), Refusal),
        (chat(json!({"finish_reason": "stop", "message": {"refusal": "No."}})), Refusal),
        (chat(json!({"finish_reason": "stop", "native_finish_reason": "refusal"})), Refusal),
        (chat(json!({"finish_reason": "length", "provider_specific_fields": exactly})), Paused),
        (chat(json!({"finish_reason": "tool_calls", "native_finish_reason": "MAX_TOKENS"})), Length),
        (chat(json!({"finish_reason": "stop", "native_finish_reason": "completed"})), Finished),
    ];

    for ((api, body), stop) in cases {
        assert_eq!(decode(api, &body).stop(), stop, "{body}");
    }
}

#[test]
fn a_paused_turn_goes_back_to_anthropic_with_the_assistant_last() {
    let search = json!({"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {}});
    let reply = decode(Api::Anthropic, &json!({"content": [search], "stop_reason": "pause_turn"}));

    let sent = body(Api::Anthropic, &request(&[&[Item::user("Look.")], reply.items()].concat(), json!({})));

    assert_eq!(
        sent["messages"].as_array().unwrap()[1..],
        [json!({"role": "assistant", "content": [search]})]
    );
}
