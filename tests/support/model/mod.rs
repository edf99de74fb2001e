//! A mock model on all three APIs. It shares no code with the SDK's codecs, and is as strict as a real server.

mod anthropic;
mod asked;
mod chat;
mod responses;
mod whole;

use std::sync::{Arc, Mutex};

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

pub(crate) use asked::Asked;

/// The values of `--api`.
pub(crate) const APIS: [&str; 3] = ["chat", "responses", "anthropic"];

pub(crate) enum Answer {
    /// To a request for the provider's compaction, this is what its block holds.
    Say(String),
    Call(&'static str, Value),
    /// Says this much, and the stream ends.
    BreakOff(String),
    /// Refuses the key, and quotes it.
    RefuseKey,
    /// Never answers.
    Hang,
}

type Mind = dyn Fn(&Asked) -> Answer + Send + Sync;

/// One API as the mock speaks it.
struct Wire {
    read: fn(&mut Asked, &Value, &HeaderMap) -> Result<(), &'static str>,
    write: fn(&Asked, &Answer) -> Vec<Value>,
    too_long: fn() -> Value,
}

pub(crate) struct MockModel {
    url: String,
    shared: Arc<Shared>,
    _runtime: Runtime,
}

struct Shared {
    window: usize,
    truncates: bool,
    mind: Box<Mind>,
    asked: Mutex<Vec<Asked>>,
    refusals: Mutex<Vec<String>>,
}

impl MockModel {
    pub(crate) fn start(window: usize, mind: impl Fn(&Asked) -> Answer + Send + Sync + 'static) -> Self {
        Self::serve(window, false, Box::new(mind))
    }

    /// As Ollama does, it drops the oldest messages of a prompt that is too long, and says nothing.
    pub(crate) fn truncating(window: usize, mind: impl Fn(&Asked) -> Answer + Send + Sync + 'static) -> Self {
        Self::serve(window, true, Box::new(mind))
    }

    fn serve(window: usize, truncates: bool, mind: Box<Mind>) -> Self {
        let (asked, refusals) = Default::default();
        let shared = Arc::new(Shared { window, truncates, mind, asked, refusals });
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let router = Router::new().route("/v1/{*route}", post(answer)).with_state(shared.clone());
        runtime.spawn(axum::serve(listener, router).into_future());
        Self { url, shared, _runtime: runtime }
    }

    /// It ends in `/v1`.
    pub(crate) fn url(&self) -> &str {
        &self.url
    }

    /// The options that point `chat` at it.
    pub(crate) fn options(&self) -> String {
        self.options_for("chat", self.shared.window)
    }

    pub(crate) fn options_for(&self, api: &str, window: usize) -> String {
        format!("--api {api} --base-url {} --model mock --context-window {window}", self.url)
    }

    /// Every request so far. None may have been refused.
    #[track_caller]
    pub(crate) fn asked(&self) -> Vec<Asked> {
        assert_eq!(self.refusals(), Vec::<String>::new());
        self.shared.asked.lock().unwrap().clone()
    }

    pub(crate) fn refusals(&self) -> Vec<String> {
        self.shared.refusals.lock().unwrap().clone()
    }
}

async fn answer(
    State(shared): State<Arc<Shared>>,
    Path(route): Path<String>,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Response {
    let wire = match route.as_str() {
        "chat/completions" => chat::WIRE,
        "responses" | "responses/compact" => responses::WIRE,
        "messages" => anthropic::WIRE,
        _ => return StatusCode::NOT_FOUND.into_response(),
    };
    let refuse = |why: &str, error: Value| {
        shared.refusals.lock().unwrap().push(why.to_owned());
        (StatusCode::BAD_REQUEST, Json(json!({"error": error}))).into_response()
    };
    let mut asked = Asked { is_for_block: route == "responses/compact", ..Asked::default() };
    if let Err(why) = (wire.read)(&mut asked, &body, &headers).and_then(|()| asked.check()) {
        return refuse(why, json!({"type": "invalid_request_error", "message": why}));
    }
    if shared.truncates {
        asked.truncate(shared.window);
    }
    if asked.tokens() > shared.window {
        return refuse("too long", (wire.too_long)());
    }
    shared.asked.lock().unwrap().push(asked.clone());

    let events = match (shared.mind)(&asked) {
        Answer::Hang => std::future::pending().await,
        Answer::RefuseKey => {
            let error = json!({"error": {"message": format!("Incorrect key: {}", asked.key)}});
            return (StatusCode::UNAUTHORIZED, Json(error)).into_response();
        }
        Answer::Say(text) if route == "responses/compact" => {
            return Json(responses::compacted(&asked, &text)).into_response();
        }
        Answer::BreakOff(text) => {
            let mut events = (wire.write)(&asked, &Answer::Say(text));
            events.truncate(events.len() - 3);
            events
        }
        answer => (wire.write)(&asked, &answer),
    };
    if body["stream"] != true {
        return Json(whole::answer(&route, &events)).into_response();
    }
    let data = |event: &Value| event.as_str().map_or_else(|| event.to_string(), str::to_owned);
    let stream: String = events.iter().map(|event| format!("data: {}\n\n", data(event))).collect();
    ([("content-type", "text/event-stream")], stream).into_response()
}

fn require(rule: bool, or_else: &'static str) -> Result<(), &'static str> {
    if rule { Ok(()) } else { Err(or_else) }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).map_or("", |value| value.to_str().unwrap())
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A string, or the text of a list of parts.
fn text(content: &Value) -> String {
    let parts = || list(content).iter().filter_map(|part| part["text"].as_str()).collect();
    content.as_str().map_or_else(parts, str::to_owned)
}
