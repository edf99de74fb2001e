//! `HttpProvider` and its streams, against a server on loopback.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::{HeaderMap, StatusCode, header};
use serde_json::{Value, json};
use transom_sdk::{
    Agent, Api, Deltas, HttpProvider, Item, Model, Provider, Reply, Request, SessionEvent, StopReason,
    ToolCall, Usage,
};

use crate::support::*;

const KEY: &str = "key-for-the-mock";

/// The authorization and body of each request.
type Received = Arc<Mutex<Vec<(String, Value)>>>;

/// A server that always gives this answer.
async fn server(status: u16, content_type: &'static str, body: String) -> (HttpProvider, Received) {
    let received = Received::default();
    let log = received.clone();
    let answer = move |headers: HeaderMap, axum::Json(request): axum::Json<Value>| async move {
        log.lock().unwrap().push((headers[header::AUTHORIZATION].to_str().unwrap().to_owned(), request));
        let headers = [(header::CONTENT_TYPE, content_type), (header::RETRY_AFTER, "7")];
        (StatusCode::from_u16(status).unwrap(), headers, body)
    };
    (serve(Api::Chat, axum::routing::post(answer)).await, received)
}

async fn serve(api: Api, answer: axum::routing::MethodRouter) -> HttpProvider {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/v1/", listener.local_addr().unwrap());
    let routes = axum::Router::new().route("/v1/{*route}", answer);
    tokio::spawn(axum::serve(listener, routes).into_future());
    HttpProvider::new(api, &url).unwrap().key(KEY)
}

async fn streaming(chunks: &[Value], end: &str) -> (HttpProvider, Received) {
    let events: String = chunks.iter().map(|chunk| format!("data: {chunk}\n\n")).collect();
    server(200, "text/event-stream", events + end).await
}

pub fn delta(delta: Value) -> Value {
    json!({"choices": [{"delta": delta}]})
}

/// The request that follows a call of `read` with these arguments.
async fn request_after(arguments: &str) -> Request {
    let mut host = Host::new(plain).await;
    host.session.begin_turn("Fix it.").await.unwrap();
    let call = Item::tool_call(ToolCall::new("c-1", "read", arguments));
    let open = host.answer(Ok(Reply::new(vec![Item::assistant("Looking."), call]))).await.unwrap();
    host.session.record_output(&open[0], "fn main").await.unwrap();
    host.next_turn_request().await.unwrap().unwrap()
}

async fn complete(provider: &HttpProvider) -> Step {
    provider.complete(&request_after("{ }").await, &Deltas::ignored()).await
}

#[tokio::test]
async fn a_request_is_encoded_and_its_streamed_reply_put_together() {
    let fragment = |fragment: Value| delta(json!({"tool_calls": [fragment]}));
    let usage =
        json!({"prompt_tokens": 90, "completion_tokens": 9, "prompt_tokens_details": {"cached_tokens": 64}});
    let chunks = [
        delta(json!({"content": "Two "})),
        delta(json!({"content": "more."})),
        fragment(json!({"index": 0, "id": "a", "function": {"name": "read", "arguments": "{\"n\""}})),
        fragment(json!({"index": 1, "id": "b", "function": {"name": "read", "arguments": "{}"}})),
        fragment(json!({"index": 0, "function": {"arguments": ":1}"}})),
        json!({"choices": [{"delta": {}, "finish_reason": "tool_calls"}]}),
        json!({"choices": [], "usage": usage}),
    ];
    let (provider, received) = streaming(&chunks, "data: [DONE]\n\n").await;

    let reply = complete(&provider).await;

    let call = |id, arguments| Item::tool_call(ToolCall::new(id, "read", arguments));
    let items = vec![Item::assistant("Two more."), call("a", r#"{"n":1}"#), call("b", "{}")];
    assert_eq!(reply, Ok(Reply::new(items).with_usage(Usage::new(90, 9).with_cache(64, 0))));
    let body = json!({
        "model": "m-1", "max_tokens": 1_000, "stream": true, "stream_options": {"include_usage": true},
        "tools": [{"type": "function", "function": {
            "name": "read", "description": "Reads a file.", "parameters": {"type": "object"},
        }}],
        "messages": [
            {"role": "system", "content": "You fix bugs."},
            {"role": "user", "content": "Fix it."},
            {"role": "assistant", "content": "Looking.", "tool_calls": [
                {"id": "c-1", "type": "function", "function": {"name": "read", "arguments": "{ }"}},
            ]},
            {"role": "tool", "tool_call_id": "c-1", "content": "fn main"},
        ],
    });
    assert_eq!(*received.lock().unwrap(), [(format!("Bearer {KEY}"), body)]);
}

#[tokio::test]
async fn text_reaches_a_managed_turn_piece_by_piece() {
    let chunks = ["Hé", "llo"].map(|text| delta(json!({"content": text})));
    let agent =
        Agent::new(Model::new("m-1", WINDOW)).provider(streaming(&chunks, "data: [DONE]\n\n").await.0);
    let mut session = client().await.session(&agent).open().await.unwrap();
    let (mut turn, mut pieces) = (session.turn("Hi."), Vec::new());

    while let Some(SessionEvent::Text { delta, .. }) = turn.next().await.unwrap() {
        pieces.push(delta);
    }

    assert_eq!(pieces, ["Hé", "llo"]);
}

#[tokio::test]
async fn a_server_that_does_not_stream_is_understood() {
    let body = json!({"choices": [{"message": {"content": "Hi"}, "finish_reason": "length"}]});
    let (provider, _) = server(200, "application/json", body.to_string()).await;

    assert_eq!(complete(&provider).await, Ok(Reply::text("Hi").with_stop(StopReason::Length)));
}

#[tokio::test]
async fn a_stream_that_breaks_off_or_ends_in_an_error_gives_no_reply() {
    let start = delta(json!({"content": "Hal"}));
    let error = json!({"error": {"code": "context_length_exceeded", "message": "Too long"}});

    assert!(complete(&streaming(&[start.clone(), error], "").await.0).await.unwrap_err().is_overflow());
    assert!(complete(&streaming(&[start], "").await.0).await.unwrap_err().is_transient());
}

#[tokio::test]
async fn errors_are_sorted_and_never_hold_the_key() {
    let cases = [
        (400, json!({"error": {"message": "This model's maximum context length is 8000"}}), (true, false)),
        (429, json!({"error": {"message": "Slow down"}}), (false, true)),
        (429, json!({"error": {"code": "insufficient_quota"}}), (false, false)),
        (502, json!("<html>Bad gateway</html>"), (false, true)),
        (401, json!({"error": format!("Incorrect key {KEY}")}), (false, false)),
        (200, json!({"hello": "world"}), (false, false)),
    ];

    for (status, body, kind) in cases {
        let (provider, _) = server(status, "application/json", body.to_string()).await;
        let error = complete(&provider).await.unwrap_err();
        assert_eq!((error.is_overflow(), error.is_transient()), kind, "{body}");
        assert_eq!(error.retry_after(), Some(Duration::from_secs(7)));
        assert!(!format!("{error:?} {provider:?}").contains(KEY));
    }
}

#[tokio::test]
async fn malformed_arguments_go_back_as_json_that_a_server_can_parse() {
    for (written, sent) in [("", "{}"), (r#"{"pa"#, r#"{"malformed_arguments":"{\"pa"}"#)] {
        let body: Value = serde_json::from_str(&Api::Chat.encode(&request_after(written).await)).unwrap();

        assert_eq!(body["messages"][2]["tool_calls"][0]["function"]["arguments"], sent);
    }
}

pub async fn outcome_of(api: Api, events: &[Value]) -> Step {
    let events: String = events.iter().map(|event| format!("data: {event}\n\n")).collect();
    let answer = ([(header::CONTENT_TYPE, "text/event-stream")], events);
    complete(&serve(api, axum::routing::post(answer)).await).await
}

#[tokio::test]
async fn an_error_in_a_stream_is_sorted_like_any_other() {
    let too_long = json!({"code": "context_length_exceeded", "message": "No."});
    let overflows = [
        json!({"type": "response.failed", "response": {"error": too_long}}),
        json!({"type": "error", "error": too_long}),
        json!({"type": "error", "code": "context_length_exceeded", "message": "No."}),
    ];
    for event in overflows {
        assert!(outcome_of(Api::Responses, &[event]).await.unwrap_err().is_overflow());
    }
    for (kind, may_pass) in [("overloaded_error", true), ("invalid_request_error", false)] {
        let event = json!({"type": "error", "error": {"type": kind, "message": "No."}});
        assert_eq!(outcome_of(Api::Anthropic, &[event]).await.unwrap_err().is_transient(), may_pass);
    }
}

#[tokio::test]
async fn a_streamed_compaction_block_gains_no_field_and_an_empty_one_is_no_item() {
    let cases = [
        (json!("So far."), vec![json!({"type": "compaction", "content": "So far."})]),
        (json!(null), vec![]),
    ];
    for (content, expected) in cases {
        let delta = json!({"type": "compaction_delta", "content": content, "encrypted_content": null});
        let events = [
            json!({"type": "content_block_start", "index": 0, "content_block": {"type": "compaction", "content": null}}),
            json!({"type": "content_block_delta", "index": 0, "delta": delta}),
            json!({"type": "message_delta", "delta": {"stop_reason": "compaction"}}),
        ];

        let reply = outcome_of(Api::Anthropic, &events).await.unwrap();

        let native = |item: &Item| serde_json::from_str(item.native().unwrap().json()).unwrap();
        assert_eq!(reply.items().iter().map(native).collect::<Vec<Value>>(), expected);
        assert_eq!(reply.stop(), StopReason::Compaction);
    }
}

#[tokio::test]
async fn headers_say_whether_and_when_to_try_again() {
    let dated = [("date", "Fri, 25 Dec 2026 10:00:00 GMT"), ("retry-after", "Fri, 25 Dec 2026 10:00:30 GMT")];
    let cases = [
        (429, [("retry-after-ms", "250"), ("retry-after", "9")], true, Some(250)),
        (429, dated, true, Some(30_000)),
        (500, [("x-should-retry", "false"), ("retry-after", "soon")], false, None),
        (400, [("x-should-retry", "true"), ("retry-after", "-1")], true, None),
    ];
    for (status, headers, may_pass, wait_ms) in cases {
        let answer = (StatusCode::from_u16(status).unwrap(), headers, "No.");

        let error = complete(&serve(Api::Anthropic, axum::routing::post(answer)).await).await.unwrap_err();

        assert_eq!(
            (error.is_transient(), error.retry_after()),
            (may_pass, wait_ms.map(Duration::from_millis))
        );
    }
}

#[tokio::test]
async fn a_stream_that_stalls_is_given_up() {
    let silence = || async {
        let body = axum::body::Body::from_stream(futures_util::stream::pending::<std::io::Result<String>>());
        ([(header::CONTENT_TYPE, "text/event-stream")], body)
    };
    let provider = serve(Api::Responses, axum::routing::post(silence)).await;

    let error = complete(&provider.idle_timeout(Duration::from_millis(10))).await.unwrap_err();

    assert!(error.is_transient() && error.to_string().contains("sent nothing"), "{error}");
}

#[tokio::test]
async fn chat_completions_is_never_asked_to_compact() {
    let (provider, received) = streaming(&[], "data: [DONE]\n\n").await;
    let request =
        crate::wire_formats::request(&[Item::user("Hi.")], json!({"purpose": "provider_compaction"}));

    let error = provider.complete(&request, &Deltas::ignored()).await.unwrap_err();

    assert!(!error.is_transient() && received.lock().unwrap().is_empty());
}
