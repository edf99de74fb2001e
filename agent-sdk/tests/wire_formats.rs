//! Each API's JSON, to and from items.

use serde_json::{Value, json};
use transom_sdk::{Api, Item, Native, OpaqueKind, Part, Request, StopReason, ToolCall, ToolOutput, Usage};

pub const APIS: [Api; 3] = [Api::Chat, Api::Responses, Api::Anthropic];
const IMAGE: &str = "data:image/png;base64,AAAA";

/// A turn's request for these items, but for `changes` to its fields.
pub fn request(items: &[Item], changes: Value) -> Request {
    let mut request = json!({
        "id": "r", "session": "s", "purpose": "turn", "model": "m", "instructions": "", "items": items,
        "tools": [], "max_output_tokens": 100, "estimated_tokens": 10, "timeout_ms": 1_000,
    });
    request.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    serde_json::from_value(request).unwrap()
}

pub fn body(api: Api, request: &Request) -> Value {
    serde_json::from_str(&api.encode(request)).unwrap()
}

/// What is left of `items` once they are sent, and read back as a recording.
pub fn as_sent(api: Api, items: &[Item]) -> Vec<Item> {
    let body = body(api, &request(items, json!({})));
    let messages = body.get("messages").unwrap_or(&body["input"]).as_array().unwrap();
    messages.iter().flat_map(|message| api.items(message).unwrap()).collect()
}

fn call(id: &str, arguments: &str) -> Item {
    Item::tool_call(ToolCall::new(id, "read", arguments))
}

fn output(id: &str, output: impl Into<ToolOutput>) -> Item {
    Item::tool_output(id, "", output.into())
}

#[test]
fn parallel_calls_and_a_tools_image_reach_each_api() {
    let shot = vec![Part::Text("A shot.".into()), Part::Image(IMAGE.into())];
    let calls = [Item::user("Look."), Item::assistant("Looking."), call("a", "{}"), call("b", r#"{"n":1}"#)];
    let items = [&calls[..], &[output("a", shot), output("b", "Two.")]].concat();

    assert_eq!(as_sent(Api::Responses, &items), items);
    assert_eq!(as_sent(Api::Anthropic, &items), items);
    assert_eq!(as_sent(Api::Chat, &items)[4..6], [output("a", "A shot."), output("b", "Two.")]);
    let chat = body(Api::Chat, &request(&items, json!({})));
    assert_eq!(chat["messages"][4]["content"][1], json!({"type": "image_url", "image_url": {"url": IMAGE}}));
    let source = json!({"type": "base64", "media_type": "image/png", "data": "AAAA"});
    let anthropic = body(Api::Anthropic, &request(&items, json!({})));
    assert_eq!(anthropic["messages"][2]["content"][0]["content"][1]["source"], source);
}

#[test]
fn reasoning_goes_back_byte_for_byte_and_only_to_its_issuer() {
    let reasoning = r#"{"type": "reasoning",  "summary":[], "encrypted_content":"secret\u0041"}"#;
    let thinking = r#"{"type": "thinking",  "thinking":"", "signature":"secret\u0041"}"#;
    let field = r#""reasoning_content":"secret""#;
    let said = r#"{"type":"message","role":"assistant","content":"Hi."}"#;
    let answers = [
        (field, format!(r#"{{"choices":[{{"message":{{"content":"Hi.",{field}}}}}]}}"#)),
        (reasoning, format!(r#"{{"output":[{reasoning},{said}]}}"#)),
        (thinking, format!(r#"{{"content":[{thinking},{{"type":"text","text":"Hi."}}]}}"#)),
    ];

    for (issuer, (bytes, answer)) in APIS.into_iter().zip(answers) {
        let reply = issuer.decode(200, &answer).unwrap();
        let next =
            request(&[&[Item::user("One.")], reply.items(), &[Item::user("Two.")]].concat(), json!({}));

        assert!(issuer.encode(&next).contains(bytes), "{issuer:?}");
        for api in APIS {
            let sent = api.encode(&next);
            assert_eq!((sent.contains("Hi."), sent.contains("secret")), (true, api == issuer), "{sent}");
        }
    }
}

#[test]
fn a_chat_native_form_cannot_repeat_its_messages_fields() {
    let native = Native::new("chat", r#"{"role": "user", "content": "Other.", "reasoning": "Hm."}"#);
    let items = [Item::user("One."), Item::opaque(OpaqueKind::Reasoning, native), Item::assistant("Hi.")];

    let sent = Api::Chat.encode(&request(&items, json!({})));
    assert!(sent.contains(r#"{"role":"assistant","content":"Hi.","reasoning":"Hm."}"#), "{sent}");
}

#[test]
fn repeated_ids_are_replaced_and_a_longer_request_keeps_the_same_ones() {
    let round = [call("functions.read:0", ""), output("functions.read:0", "Read.")];
    let items = [&[Item::user(" ")][..], &round, &round, &round].concat();

    for api in APIS {
        let sent = as_sent(api, &items);

        let ids: Vec<&str> = sent.iter().filter_map(Item::as_tool_call).map(ToolCall::id).collect();
        assert!(ids[0] != ids[1] && ids[1] != ids[2] && ids[0] != ids[2], "{ids:?}");
        assert_eq!(ids[0] == "functions.read:0", api == Api::Chat);
        assert_eq!(sent[5..], [call(ids[2], "{}"), output(ids[2], "Read.")]);
        assert_eq!(sent[..5], as_sent(api, &items[..5]));
        assert_eq!(sent[0], Item::user("(empty)"));
    }
}

#[test]
fn anthropic_is_asked_to_compact_in_the_way_that_its_block_allows() {
    let block =
        |json: Value| Item::opaque(OpaqueKind::Compaction, Native::new("anthropic", json.to_string()));
    let signed = block(json!({"type": "compaction", "content": "So far.", "signature": "s"}));
    let unsigned = block(json!({"type": "compaction", "content": "So far."}));
    let (compact, threshold) =
        (json!({"purpose": "provider_compaction"}), json!({"compaction_threshold": 60_000}));
    let cases = [
        (Item::user("Hi."), json!({}), None, false, None),
        (Item::user("Hi."), compact, Some("compact-2026-09-04"), true, None),
        (Item::user("Hi."), threshold.clone(), Some("compact-2026-01-12"), false, Some(60_000)),
        (signed, threshold, Some("compact-2026-09-04"), false, None),
        (unsigned, json!({}), Some("compact-2026-01-12"), false, Some(1_000_000)),
    ];

    for (first, changes, beta, on_demand, trigger) in cases {
        let next = (!on_demand).then(|| Item::user("Go on."));
        let items: Vec<Item> = [first, Item::assistant("Hello.")].into_iter().chain(next).collect();
        let request = request(&items, changes);

        let (headers, body) = (Api::Anthropic.headers(&request), body(Api::Anthropic, &request));

        assert_eq!(
            headers.iter().find(|(name, _)| *name == "anthropic-beta").map(|(_, value)| &**value),
            beta
        );
        assert_eq!(body.get("compaction").is_some(), on_demand);
        assert_eq!(body["context_management"]["edits"][0]["trigger"]["value"].as_u64(), trigger);
        assert_eq!(body["messages"].as_array().unwrap().last().unwrap()["role"], "user");
    }
}

#[test]
fn usage_includes_cached_tokens_and_a_compactions_own() {
    let usage = |api: Api, body: Value| api.decode(200, &body.to_string()).unwrap().usage().unwrap();
    let expected = Usage::new(100, 7).with_cache(60, 30);
    let details = json!({"cached_tokens": 60, "cache_write_tokens": 30});
    let openai = json!({"input_tokens": 100, "output_tokens": 7, "input_tokens_details": details});
    let anthropic = json!({
        "type": "compaction", "input_tokens": 10, "output_tokens": 7,
        "cache_read_input_tokens": 60, "cache_creation_input_tokens": 30,
    });
    let compacted = json!({"input_tokens": 0, "output_tokens": 0, "iterations": [anthropic]});

    assert_eq!(usage(Api::Responses, json!({"output": [], "usage": openai})), expected);
    assert_eq!(usage(Api::Anthropic, json!({"content": [], "usage": anthropic})), expected);
    assert_eq!(usage(Api::Anthropic, json!({"content": [], "usage": compacted})), expected);
}

#[test]
fn a_response_that_reaches_its_cap_is_cut_off() {
    let body =
        json!({"output": [], "status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}});

    assert_eq!(Api::Responses.decode(200, &body.to_string()).unwrap().stop(), StopReason::Length);
}

#[test]
fn half_an_emoji_and_an_old_style_call_are_read() {
    let body = r#"{"choices": [{"message": {"content": "\ud83e\udd80 \\ud83d \ud83d",
        "function_call": {"name": "read", "arguments": "{}"}}}]}"#;

    let reply = Api::Chat.decode(200, body).unwrap();

    assert_eq!(reply.items(), [Item::assistant("🦀 \\ud83d \u{FFFD}"), call("", "{}")]);
}

#[test]
fn a_recorded_result_that_is_a_bare_object_is_kept_as_its_json() {
    let items = Api::Chat.items(&json!({"role": "tool", "content": {"rows": 3}})).unwrap();

    assert_eq!(items[0].text(), r#"{"rows":3}"#);
}
