//! "Parsing alone": a bare server that checks each batch and answers, with no token, count or disk.

use anyhow::{Result, anyhow};
use axum::body::Bytes;
use axum::http::StatusCode;
use axum::routing::post;
use axum::serve::ListenerExt;
use axum::{Json, Router};
use serde_json::json;
use tokio::net::TcpListener;
use transom_events::{Receipt, ReceivedBatch};

use super::Server;

/// The argument that makes this program that server.
pub(crate) const COMMAND: &str = "serve-parser";

pub(super) fn start() -> Result<Server> {
    Server::spawn(std::process::Command::new(std::env::current_exe()?).arg(COMMAND))
}

/// On a runtime like the control plane's, with a thread for each core.
pub(crate) fn serve() -> Result<()> {
    let serving = std::thread::spawn(|| tokio::runtime::Runtime::new()?.block_on(listen()));
    serving.join().map_err(|_| anyhow!("the parser panicked"))?
}

async fn listen() -> Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    println!("{}", json!({"url": format!("http://{}", listener.local_addr()?)}));
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    Ok(axum::serve(listener, Router::new().route("/v1/events", post(parse))).await?)
}

async fn parse(body: Bytes) -> Result<Json<Receipt>, StatusCode> {
    let batch = ReceivedBatch::parse(&body).map_err(|_| StatusCode::BAD_REQUEST)?;
    Ok(Json(batch.receipt(false)))
}
