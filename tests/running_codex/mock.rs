//! A Responses server for the real Codex. Its model acts on the prompt alone, and it keeps its own counts.

use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::HeaderMap;
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

pub(super) const WINDOW: u64 = 40_000;
pub(super) const TASK: &str = "Which port does the service use?";
pub(super) const NOTE_IT: &str = "Jot that down.";
pub(super) const SUMMARY: &str = "The settings name port 8417.";

#[derive(Clone, Default)]
pub(super) struct Seen {
    pub(super) requests: Vec<Value>,
    pub(super) input_tokens: u64,
    pub(super) summaries: u64,
    pub(super) searches: u64,
}

pub(super) struct Mock {
    pub(super) url: String,
    seen: Arc<Mutex<Seen>>,
    _runtime: Runtime,
}

impl Mock {
    pub(super) fn start() -> Self {
        let (seen, runtime) = (Arc::<Mutex<Seen>>::default(), Runtime::new().unwrap());
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let router = Router::new().route("/v1/responses", post(answer)).with_state(seen.clone());
        runtime.spawn(axum::serve(listener, router).into_future());
        Self { url, seen, _runtime: runtime }
    }

    pub(super) fn seen(&self) -> Seen {
        self.seen.lock().unwrap().clone()
    }
}

async fn answer(
    State(seen): State<Arc<Mutex<Seen>>>,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> ([(&'static str, &'static str); 1], String) {
    let mut seen = seen.lock().unwrap();
    let about: Value = serde_json::from_slice(headers["x-codex-turn-metadata"].as_bytes()).unwrap();
    let is_summary = about["request_kind"] == "compaction";
    let mut item = if is_summary { say(SUMMARY) } else { next_step(&request) };
    // Reading the file fills the window.
    let input_tokens =
        if item["name"] == "exec_command" { 2 * WINDOW } else { 1_000 + seen.requests.len() as u64 };
    item["call_id"] = format!("call-{}", seen.requests.len()).into();

    seen.summaries += u64::from(is_summary);
    seen.searches += u64::from(item["name"] == "history_search_contents");
    seen.input_tokens += input_tokens;
    seen.requests.push(request);
    let usage = json!({"input_tokens": input_tokens, "output_tokens": 50, "total_tokens": input_tokens + 50});
    let events = [
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": format!("r-{}", seen.requests.len()), "usage": usage}}),
    ];
    ([("content-type", "text/event-stream")], events.map(|event| format!("data: {event}\n\n")).concat())
}

fn next_step(request: &Value) -> Value {
    let prompt = request["input"].to_string();
    let last = request["input"].as_array().unwrap().last().unwrap().to_string();
    let call = |name, arguments: Value| json!({"type": "function_call", "name": name, "arguments": arguments.to_string()});
    if prompt.contains("8417") {
        say("It is 8417.")
    } else if last.contains(NOTE_IT) {
        let mut write = call("notes_write_file", json!({"path": "plan", "text": "Ask before renaming."}));
        write["namespace"] = "mcp__notes".into();
        write
    } else if last.contains(TASK) {
        call("exec_command", json!({"cmd": "cat settings.txt", "login": false}))
    } else if prompt.contains(TASK) && !prompt.contains("function_call_output") && offers_notes(request) {
        let mut search = call("history_search_contents", json!({"query": "listen_port"}));
        search["namespace"] = "mcp__notes".into();
        search
    } else {
        say("I do not know.")
    }
}

pub(super) fn offers_notes(request: &Value) -> bool {
    request.to_string().contains(r#""name":"notes_write_file""#)
}

fn say(text: &str) -> Value {
    json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
}
