//! Clients that no HTTP library would be, on bare sockets.

use std::time::Duration;

use serde_json::json;
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};
use tokio::time::{interval, timeout};

use crate::support::{ADMIN, PATIENCE, Plane, eventually, settings_in};

const BRIEF: Duration = Duration::from_millis(500);
const MIB: usize = 1 << 20;

async fn plane_with(client_timeout: Duration) -> Plane {
    let folder = TempDir::new().unwrap();
    Plane::run(settings_in(folder.path()).admin_token(ADMIN).client_timeout(client_timeout), folder).await
}

async fn begin(plane: &Plane, text: &str) -> TcpStream {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(4_096).unwrap();
    let mut stream = socket.connect(plane.address()).await.unwrap();
    stream.write_all(text.as_bytes()).await.unwrap();
    stream
}

fn head(route: &str, length: usize) -> String {
    format!("{route} HTTP/1.1\r\nauthorization: Bearer {ADMIN}\r\ncontent-length: {length}\r\n\r\n")
}

/// All that the server says before it closes the connection.
async fn last_words(mut stream: impl AsyncReadExt + Unpin) -> String {
    let mut text = String::new();
    timeout(PATIENCE, stream.read_to_string(&mut text)).await.expect("it stays open").unwrap();
    text
}

#[tokio::test]
async fn a_silent_or_idle_connection_is_closed_without_a_word() {
    let plane = plane_with(BRIEF).await;
    let (silent, idle) = (begin(&plane, "").await, begin(&plane, &head("GET /healthz", 0)).await);
    assert_eq!(last_words(silent).await, "");
    assert!(last_words(idle).await.ends_with("\r\n\r\nok\n"));
}

#[tokio::test]
async fn an_idle_connection_outlasts_the_time_for_headers() {
    let plane = plane_with(2 * BRIEF).await;
    let mut idle = begin(&plane, &head("GET /healthz", 0)).await;
    idle.readable().await.unwrap();
    last_words(begin(&plane, "").await).await;

    idle.write_all(b"GET /readyz HTTP/1.1\r\nconnection: close\r\n\r\n").await.unwrap();
    assert!(last_words(idle).await.ends_with("ready\n"));
}

#[tokio::test]
async fn a_trickle_of_headers_or_body_does_not_put_off_the_deadline() {
    let plane = plane_with(BRIEF).await;
    for (start, part) in
        [("GET /healthz HTTP/1.1\r\nx: ", "headers"), (&head("POST /v1/events", MIB), "body")]
    {
        let (reader, mut writer) = begin(&plane, start).await.into_split();
        let trickle = tokio::spawn(async move {
            let mut ticks = interval(BRIEF / 10);
            while writer.write_all(b"x").await.is_ok() {
                ticks.tick().await;
            }
        });
        let reply = last_words(reader).await;
        assert!(reply.starts_with("HTTP/1.1 408"), "{reply}");
        assert!(reply.contains(&format!("{part} did not arrive within the limit of 500ms")), "{reply}");
        trickle.abort();
    }
}

#[tokio::test]
async fn a_length_past_the_limit_is_refused_before_any_of_the_body_is_sent() {
    let plane = Plane::start().await;
    let reply = last_words(begin(&plane, &head("POST /v1/events", 4 * MIB + 1)).await).await;
    assert!(reply.starts_with("HTTP/1.1 413") && reply.contains("4 MiB"), "{reply}");
}

#[tokio::test]
async fn a_stream_that_nobody_reads_is_dropped() {
    let plane = plane_with(4 * BRIEF).await;
    plane.apply(&format!("[flags.long]\ndefault = \"{}\"", "x".repeat(5 * MIB))).await.ok();
    let stalled = begin(&plane, &head("GET /v1/stream", 0)).await;
    stalled.readable().await.unwrap();

    let is_dropped = async || plane.get("/metrics").await.text().contains("\ntransom_streams 0\n");
    eventually(async || is_dropped().await.then_some(())).await;
}

#[tokio::test]
async fn stalled_batches_keep_out_no_kill_and_give_way_to_a_prompt_batch() {
    // Long enough that only a full pool can end a stalled request while this test waits.
    let plane = plane_with(2 * PATIENCE).await;
    let almost_whole = head("POST /v1/events", 4 * MIB) + &" ".repeat(4 * MIB - 1);
    let mut stalled = Vec::new();
    for _ in 0..32 {
        stalled.push(begin(&plane, &almost_whole).await);
    }
    let refusal = eventually(async || {
        let reply = plane.report("b-1", &[]).await;
        if reply.status != 200 {
            return Some(reply);
        }
        // This batch may have taken the last bytes from one that was still arriving.
        stalled.push(begin(&plane, &almost_whole).await);
        None
    });
    refusal.await.refused(503, "overloaded", "128 MiB");
    plane.post("/v1/flags/token_budget/kill", json!({})).await.ok();

    eventually(async || (plane.report("b-2", &[]).await.status == 200).then_some(())).await;
    let reply = last_words(stalled.remove(0)).await;
    assert!(reply.starts_with("HTTP/1.1 408") && reply.contains("busy"), "{reply}");
}
