//! A model that answers at once, with one word and one call.

use std::convert::Infallible;
use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::response::IntoResponse;
use axum::routing::post;
use axum::serve::ListenerExt;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::{RwLock, RwLockWriteGuard};

pub(super) const FIRST_TOKEN: &str = "Reading.";

pub(super) struct Provider {
    pub url: String,
    gate: Arc<RwLock<()>>,
}

pub(super) fn call_id() -> String {
    format!("toolu_{:024x}", fastrand::u64(..))
}

impl Provider {
    pub(super) async fn start() -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let provider = Self { url: format!("http://{}", listener.local_addr()?), gate: Arc::default() };
        let routes = Router::new().route("/v1/messages", post(answer)).layer(DefaultBodyLimit::disable());
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        tokio::spawn(axum::serve(listener, routes.with_state(provider.gate.clone())).into_future());
        Ok(provider)
    }

    /// Each reply stops after its first token until the guard is dropped.
    pub(super) async fn hold(&self) -> RwLockWriteGuard<'_, ()> {
        self.gate.write().await
    }
}

async fn answer(State(gate): State<Arc<RwLock<()>>>, body: Bytes) -> impl IntoResponse {
    let message = json!({
        "id": "msg_1", "type": "message", "role": "assistant", "model": "claude-sonnet-4-5", "content": [],
        "usage": {"input_tokens": body.len() / 4, "output_tokens": 1},
    });
    let opening = events([
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": FIRST_TOKEN}}),
    ]);
    let ending = async move {
        drop(gate.read().await);
        let call = json!({"type": "tool_use", "id": call_id(), "name": "read", "input": {}});
        events([
            json!({"type": "content_block_stop", "index": 0}),
            json!({"type": "content_block_start", "index": 1, "content_block": call}),
            json!({"type": "content_block_stop", "index": 1}),
            json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 9}}),
            json!({"type": "message_stop"}),
        ])
    };
    let parts = stream::iter([opening]).chain(stream::once(ending)).map(Ok::<_, Infallible>);
    ([("content-type", "text/event-stream")], Body::from_stream(parts))
}

fn events(events: impl IntoIterator<Item = Value>) -> String {
    let written = |event: Value| format!("event: {}\ndata: {event}\n\n", crate::home::text(&event["type"]));
    events.into_iter().map(written).collect()
}
