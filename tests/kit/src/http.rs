//! Requests and responses as plain values, and a server that carries them over loopback.

use std::collections::HashMap;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::Value;
use tokio::sync::oneshot;

/// A POST to a provider.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The path after `/v1`, such as `/messages`.
    pub route: &'static str,
    /// The headers, by their names in lower case.
    pub headers: HashMap<String, String>,
    /// The JSON body.
    pub body: Value,
}

impl Request {
    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }
}

/// A provider's answer.
pub struct Response {
    /// The HTTP status.
    pub status: u16,
    /// JSON, or server-sent events.
    pub body: String,
    content_type: &'static str,
}

impl Response {
    /// An answer that is not streamed.
    pub fn whole(status: u16, body: &Value) -> Self {
        Self { status, body: body.to_string(), content_type: "application/json" }
    }

    /// A stream with only a `data` line for each event.
    pub fn stream(events: &[Value]) -> Self {
        Self::events(events, false)
    }

    /// Anthropic's clients skip an event that is not named. A string, such as `[DONE]`, goes without quotes.
    pub(crate) fn events(events: &[Value], are_named: bool) -> Self {
        let mut body = String::new();
        for event in events {
            if let Some(name) = event["type"].as_str().filter(|_| are_named) {
                body.extend(["event: ", name, "\n"]);
            }
            let data = event.as_str().map_or_else(|| event.to_string(), str::to_owned);
            body.extend(["data: ", data.as_str(), "\n\n"]);
        }
        Self { status: 200, body, content_type: "text/event-stream" }
    }
}

/// An HTTP server on a free loopback port, until it is dropped. It has its own thread, so blocking and
/// async tests can both use it.
pub struct Server {
    url: String,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    /// Serves `routes` under `/v1`. A request for which `handler` gives `None` is never answered.
    pub fn start(
        routes: &[&'static str],
        handler: impl Fn(Request) -> Option<Response> + Send + Sync + 'static,
    ) -> Self {
        let (handler, mut router) = (Arc::new(handler), Router::new());
        for &route in routes {
            let handler = handler.clone();
            let answer = move |headers: HeaderMap, Json(body): Json<Value>| async move {
                let headers = headers
                    .iter()
                    .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()))
                    .collect();
                let Response { status, body, content_type } = match handler(Request { route, headers, body })
                {
                    Some(response) => response,
                    None => std::future::pending().await,
                };
                (StatusCode::from_u16(status).unwrap(), [("content-type", content_type)], body)
            };
            router = router.route(&format!("/v1{route}"), post(answer));
        }

        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let (stop, stopped) = oneshot::channel();
        let thread = thread::spawn(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener).unwrap();
                tokio::spawn(axum::serve(listener, router).into_future());
                let _ = stopped.await;
            });
        });
        Self { url, running: Some((stop, thread)) }
    }

    /// The base URL, which ends in `/v1`.
    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
