//! Sends requests down many connections, each the next as soon as the last is answered.
//!
//! It writes HTTP by hand, because a real client would take more of the shared cores than the server does.

use std::io::Write;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::task::JoinSet;

use crate::times::Times;

/// Writes a request's body, or returns `false` if there are no more.
type WriteBody = dyn Fn(&mut Vec<u8>) -> bool + Send + Sync;

#[derive(Clone)]
pub(super) struct Load {
    head: String,
    write_body: Arc<WriteBody>,
    connections: usize,
    pause: Duration,
}

pub(super) struct Answered {
    pub(super) times: Times,
    took: Duration,
}

impl Answered {
    pub(super) fn per_second(&self) -> f64 {
        self.times.count() as f64 / self.took.as_secs_f64()
    }
}

impl Load {
    pub(super) fn get(path: &str) -> Self {
        let head = format!("GET {path} HTTP/1.1\r\nhost: localhost\r\n");
        Self { head, write_body: Arc::new(|_| true), connections: 1, pause: Duration::ZERO }
    }

    pub(super) fn post(path: &str, body: impl Fn(&mut Vec<u8>) -> bool + Send + Sync + 'static) -> Self {
        let head = format!("POST {path} HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n");
        Self { head, write_body: Arc::new(body), ..Self::get(path) }
    }

    pub(super) fn token(self, token: &str) -> Self {
        Self { head: format!("{}authorization: Bearer {token}\r\n", self.head), ..self }
    }

    pub(super) fn connections(self, connections: usize) -> Self {
        Self { connections, ..self }
    }

    /// Has each connection wait between an answer and its next request.
    pub(super) fn pausing(self, pause: Duration) -> Self {
        Self { pause, ..self }
    }

    pub(super) async fn run_for(&self, address: SocketAddr, duration: Duration) -> Result<Answered> {
        let end = Instant::now() + duration;
        self.run_while(address, move || Instant::now() < end).await
    }

    /// Fails on any status but 200.
    pub(super) async fn run_while(
        &self,
        address: SocketAddr,
        goes_on: impl Fn() -> bool + Clone + Send + 'static,
    ) -> Result<Answered> {
        let mut streams = Vec::new();
        for _ in 0..self.connections {
            streams.push(TcpStream::connect(address).await?);
        }
        let began = Instant::now();
        let senders = streams.into_iter().map(|stream| self.clone().converse(stream, goes_on.clone()));
        let mut times = Times::default();
        for sent in JoinSet::from_iter(senders).join_all().await {
            times.append(sent?);
        }
        Ok(Answered { times, took: began.elapsed() })
    }

    async fn converse(self, mut stream: TcpStream, goes_on: impl Fn() -> bool) -> Result<Times> {
        stream.set_nodelay(true)?;
        let (mut body, mut buffer, mut times) = (Vec::new(), Vec::new(), Times::default());
        while goes_on() && (self.write_body)(&mut body) {
            write!(buffer, "{}content-length: {}\r\n\r\n", self.head, body.len())?;
            buffer.append(&mut body);
            let sent = Instant::now();
            stream.write_all(&buffer).await?;
            buffer.clear();
            while !is_whole_reply(&buffer)? {
                ensure!(stream.read_buf(&mut buffer).await? > 0, "the server hung up");
            }
            buffer.clear();
            times.push(sent.elapsed());
            if !self.pause.is_zero() {
                tokio::time::sleep(self.pause).await;
            }
        }
        Ok(times)
    }
}

fn is_whole_reply(bytes: &[u8]) -> Result<bool> {
    let mut headers = [httparse::EMPTY_HEADER; 16];
    let mut reply = httparse::Response::new(&mut headers);
    let httparse::Status::Complete(head_bytes) = reply.parse(bytes)? else {
        return Ok(false);
    };
    ensure!(reply.code == Some(200), "the server answered {}", String::from_utf8_lossy(bytes));
    let length = reply.headers.iter().find(|header| header.name == "content-length");
    let length: usize = str::from_utf8(length.context("a reply has no length")?.value)?.parse()?;
    Ok(bytes.len() >= head_bytes + length)
}
