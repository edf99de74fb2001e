//! What the model says to the real Codex, on the test kit's server. It acts on the prompt alone, and keeps
//! its own counts. Codex writes these requests, so the kit's rules for ours are not applied to them.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use transom_test_kit::{Request, Response, Server};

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
    pub(super) server: Server,
    seen: Arc<Mutex<Seen>>,
}

impl Mock {
    pub(super) fn start() -> Self {
        let seen = Arc::<Mutex<Seen>>::default();
        let shared = seen.clone();
        let server =
            Server::start(&["/responses"], move |request| Some(answer(&mut shared.lock().unwrap(), request)));
        Self { server, seen }
    }

    pub(super) fn seen(&self) -> Seen {
        self.seen.lock().unwrap().clone()
    }
}

fn answer(seen: &mut Seen, Request { headers, body: request, .. }: Request) -> Response {
    let about: Value = headers["x-codex-turn-metadata"].parse().unwrap();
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
    Response::stream(&[
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": format!("r-{}", seen.requests.len()), "usage": usage}}),
    ])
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
