//! A proxy in front of a real control plane, which keeps the batches that pass and can reword a snapshot.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::State;
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use serde_json::Value;
use tokio::runtime::Runtime;

use crate::support::Server;

pub(super) struct Tap {
    pub(super) url: String,
    shared: Arc<Shared>,
    _runtime: Runtime,
}

struct Shared {
    server: String,
    http: reqwest::Client,
    reword: fn(String) -> String,
    batches: Mutex<Vec<Value>>,
}

impl Tap {
    pub(super) fn on(server: &Server) -> Self {
        Self::rewording(server, |snapshot| snapshot)
    }

    /// It has no stream, so agents poll it.
    pub(super) fn rewording(server: &Server, reword: fn(String) -> String) -> Self {
        let http = reqwest::Client::builder().no_proxy().build().unwrap();
        let shared = Arc::new(Shared { server: server.url.clone(), http, reword, batches: Mutex::default() });
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let routes = Router::new().route("/v1/snapshot", get(snapshot)).route("/v1/events", post(events));
        runtime.spawn(axum::serve(listener, routes.with_state(shared.clone())).into_future());
        Self { url, shared, _runtime: runtime }
    }

    fn batches(&self) -> Vec<Value> {
        self.shared.batches.lock().unwrap().clone()
    }

    pub(super) fn events(&self) -> Vec<Value> {
        self.batches().iter().flat_map(|batch| batch["events"].as_array().unwrap().clone()).collect()
    }
}

async fn snapshot(State(shared): State<Arc<Shared>>, headers: HeaderMap) -> (StatusCode, String) {
    let (status, body) = pass_on(shared.http.get(format!("{}/v1/snapshot", shared.server)), &headers).await;
    (status, (shared.reword)(body))
}

async fn events(State(shared): State<Arc<Shared>>, headers: HeaderMap, body: String) -> (StatusCode, String) {
    shared.batches.lock().unwrap().push(body.parse().unwrap());
    let request = shared.http.post(format!("{}/v1/events", shared.server));
    pass_on(request.header(CONTENT_TYPE, "application/json").body(body), &headers).await
}

async fn pass_on(request: reqwest::RequestBuilder, headers: &HeaderMap) -> (StatusCode, String) {
    let response = request.header(AUTHORIZATION, &headers[AUTHORIZATION]).send().await.unwrap();
    (response.status(), response.text().await.unwrap())
}
