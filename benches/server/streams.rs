//! The time from sending a kill to each open stream's having read the whole new snapshot.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::task::JoinSet;

use super::{Database, Server};
use crate::times::{Times, spread};

const KILLS: usize = 5;

pub(crate) async fn run() -> Result<()> {
    let most = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most })?;
    for count in [1_000, 10_000] {
        for database in Database::of_each_kind()? {
            let server = Server::start(&database)?;
            let mut streams = open(&server, count).await?;
            let mut kills = Vec::new();
            for _ in 0..KILLS {
                kills.push(time_change(&server, "kill", &mut streams).await?);
                time_change(&server, "revive", &mut streams).await?;
            }
            let p99 = spread(kills.iter().map(|times| times.percentile(99)), 0);
            let memory = server.peak_megabytes()?;
            println!("{database:<10} {count:>6} streams: p99 {p99} ms, peak memory {memory:.0} MB");
        }
    }
    Ok(())
}

async fn open(server: &Server, count: usize) -> Result<Vec<TcpStream>> {
    let token = server.new_token("agent").await?;
    let request =
        format!("GET /v1/stream HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}\r\n\r\n");
    let mut streams = Vec::new();
    for _ in 0..count {
        let mut stream = TcpStream::connect(server.address).await.context("check the limit on open files")?;
        stream.write_all(request.as_bytes()).await?;
        streams.push(read_snapshot(stream).await?.0);
    }
    Ok(streams)
}

async fn time_change(server: &Server, verb: &str, streams: &mut Vec<TcpStream>) -> Result<Times> {
    let readers = JoinSet::from_iter(streams.drain(..).map(read_snapshot));
    let sent = Instant::now();
    server.post(&format!("/v1/flags/token_budget/{verb}"), json!({"why": "load"})).await?;
    let mut times = Times::default();
    for read in readers.join_all().await {
        let (stream, at) = read?;
        times.push(at - sent);
        streams.push(stream);
    }
    Ok(times)
}

async fn read_snapshot(mut stream: TcpStream) -> Result<(TcpStream, Instant)> {
    let mut bytes = Vec::with_capacity(8 << 10);
    // A blank line ends an event, and CRLF its chunk. Heartbeats are read past.
    while !(bytes.ends_with(b"\n\n\r\n") && str::from_utf8(&bytes)?.contains("event: snapshot")) {
        ensure!(stream.read_buf(&mut bytes).await? > 0, "the server closed a stream");
    }
    Ok((stream, Instant::now()))
}
