//! Input past each limit, sent to a server with little memory: each is refused by name, and the next good
//! request succeeds.

mod capped;

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use self::capped::{CAP_MIB, Capped, MIB};
use crate::support::{assert_contains, eventually, turn};

const EVENTS: &str = "POST /v1/events";
const OFREP: &str = "POST /ofrep/v1/evaluate/flags";
const KILL: &str = "POST /v1/flags/token_budget/kill";

fn turn_with(field: &str, value: Value) -> Value {
    let mut turn = turn("s-1", &[]);
    turn[field] = value;
    turn
}

fn batch(events: Vec<Value>) -> Value {
    json!({ "batch_id": "b-1", "events": events })
}

fn repeated(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

fn nested(open: &str, close: &str) -> String {
    format!("{}1{}", open.repeat(100_000), close.repeat(100_000))
}

/// Other systems take `ulimit -d` and may not enforce it.
#[cfg(target_os = "linux")]
#[test]
fn the_cap_is_in_force() {
    assert!(Capped::with_memory(1).is_none());
}

#[test]
fn a_batch_that_is_too_big() {
    let server = Capped::start();
    let too_many = batch(vec![turn_with("window", json!(1)); 1_001]);
    server.refuses(server.send(EVENTS, too_many), 413, "1,000 events");
    server.refuses(server.send(EVENTS, " ".repeat(4 * MIB + 1)), 413, "4 MiB");
    server.refuses(
        server.send(EVENTS, json!({ "batch_id": "b".repeat(129), "events": [] })),
        400,
        "128 bytes",
    );

    let mut unannounced = server.begin(EVENTS, "transfer-encoding: chunked\r\n");
    let chunk = format!("{MIB:x}\r\n{}\r\n", " ".repeat(MIB));
    (0..2 * CAP_MIB).for_each(|_| unannounced.write_all(chunk.as_bytes()).unwrap());
    server.refuses(server.reply_on(unannounced), 413, "4 MiB");
}

#[test]
fn a_gzip_bomb() {
    let mut member = GzEncoder::new(Vec::new(), Compression::best());
    member.write_all(&vec![b' '; MIB]).unwrap();
    let bomb = member.finish().unwrap().repeat(8 * CAP_MIB);
    assert!(bomb.len() < 4 * MIB);

    let server = Capped::start();
    server.refuses(server.send_with(EVENTS, "content-encoding: gzip\r\n", &bomb), 413, "4 MiB after gunzip");
}

#[test]
fn an_event_past_a_limit_is_rejected_alone() {
    let server = Capped::start();
    let assignment =
        |index| json!({ "rollout": format!("r{index}"), "attempt": 1, "stage": 1, "arm": "control" });
    for (field, value, limit) in [
        ("user", json!("u".repeat(129)), "128 bytes"),
        ("session", json!("s".repeat(MIB)), "128 bytes"),
        ("assignments", (0..33).map(assignment).collect(), "32 assignments"),
        ("input_tokens", json!(1_u64 << 32), "2^32"),
        ("cached_tokens", json!(1), "over `input_tokens`"),
    ] {
        let reply = server.send(EVENTS, batch(vec![turn_with(field, value), turn_with("window", json!(1))]));
        assert_contains(&reply.body, r#""accepted":1,"#);
        server.refuses(reply, 200, limit);
    }
}

#[test]
fn deep_nesting() {
    let server = Capped::start();
    for deep in [nested("[", "]"), nested("{\"a\":", "}")] {
        for (route, shape) in [
            (EVENTS, r#"{"batch_id": "b-1", "events": [DEEP]}"#),
            (OFREP, r#"{"context": {"targetingKey": "u-1", "a": DEEP}}"#),
            ("POST /v1/flags/token_budget/explain", r#"{"user": "u-1", "attributes": {"a": DEEP}}"#),
            (KILL, r#"{"why": DEEP}"#),
        ] {
            server.refuses(server.send(route, shape.replace("DEEP", &deep)), 400, "64 levels");
        }
    }
    for deep in [nested("[", "]"), nested("{a=", "}")] {
        server.refuses(server.apply(&format!("[flags.a]\ndefault = {deep}")), 422, "recurs");
    }
    server.refuses(server.apply(&format!("[{}a]", "a.".repeat(100_000))), 422, "recurs");
}

#[test]
fn definitions_past_a_limit() {
    let server = Capped::start();
    let flags = repeated(1_001, |index| format!("[flags.f{index}]\ndefault = false\n"));
    let stages = repeated(21, |index| format!("{{ percent = {} }},", 80 + index));
    let ids = repeated(250_001, |index| format!("'u{index}',"));
    for (toml, limit) in [
        ("#".repeat(16 * MIB + 1), "16 MiB"),
        (format!("a = {}", "[".repeat(15 * MIB)), "at most"),
        (format!("[cohorts.c]\nusers = [{}]", "1,".repeat(7 * MIB)), "at most"),
        (flags, "1000 flags"),
        (format!("[rollouts.r]\nset = {{ token_budget = true }}\nstages = [{stages}]"), "20 stages"),
        (format!("[cohorts.c]\nusers = [{ids}]"), "250000 ids"),
    ] {
        server.refuses(server.apply(&toml), 422, limit);
    }
    server.refuses(server.send("PUT /v1/definitions", " ".repeat(32 * MIB + 1)), 413, "32 MiB");
}

#[test]
fn a_33rd_serving_rollout() {
    let server = Capped::start();
    let plan =
        "[flags.fN]\ndefault = false\n[rollouts.rN]\nset = { fN = true }\nstages = [{ percent = 100 }]\n";
    assert_eq!(server.apply(&repeated(33, |index| plan.replace('N', &index.to_string()))).status, 200);
    let start = |index| server.send(&format!("POST /v1/rollouts/r{index}/start"), "");
    (0..32).for_each(|index| assert_eq!(start(index).status, 200));
    server.refuses(start(32), 409, "32 rollouts");
}

#[test]
fn other_requests_that_are_too_big() {
    let server = Capped::start();
    for route in [OFREP, KILL] {
        server.refuses(server.send(route, " ".repeat(MIB + 1)), 413, "1 MiB");
    }
    let entries = repeated(1_000, |index| format!("\"a{index}\": 1,"));
    let context = format!(r#"{{"context": {{{entries} "targetingKey": "u-1"}}}}"#);
    server.refuses(server.send(OFREP, context), 400, "1000 entries");
    server.refuses(server.send(KILL, json!({ "why": "y".repeat(2_001) })), 400, "2000 bytes");

    let header = |bytes| format!("x-padding: {}\r\n", "x".repeat(bytes));
    assert_eq!(server.send_with("GET /healthz", &header(31 << 10), b"").status, 200);
    server.refuses(server.send_with("GET /healthz", &header(32 << 10), b""), 431, "32 KiB");
    server.refuses(server.send_with("GET /healthz", &header(16 * MIB), b""), 431, "32 KiB");
    server.refuses(server.send(&format!("GET /{}", "x".repeat(MIB)), ""), 431, "32 KiB");
}

#[test]
fn more_large_bodies_at_once_than_fit_in_memory() {
    let server = Capped::start();
    let mut body = batch(Vec::new()).to_string().into_bytes();
    body.resize(4 * MIB, b' ');
    let senders = (0..CAP_MIB / 3).map(|_| {
        let mut stream = server.begin(EVENTS, &format!("content-length: {}\r\n", body.len()));
        stream.write_all(&body[..body.len() - 1]).unwrap();
        stream
    });
    let senders: Vec<_> = senders.collect();
    assert_eq!(server.send(KILL, "").status, 200);

    let replies = senders.into_iter().map(|mut stream| {
        stream.write_all(b" ").unwrap();
        server.reply_on(stream)
    });
    let replies: Vec<_> = replies.collect();
    assert!(replies.iter().all(|reply| [200, 408, 503].contains(&reply.status)));
    server.refuses(replies.into_iter().find(|reply| reply.status == 503).unwrap(), 503, "128 MiB");
}

#[test]
fn more_connections_than_the_server_may_open_files() {
    let server = Capped::under("-n 64").unwrap();
    let connections: Vec<_> = (0..80).map(|_| server.connect()).collect();
    let warnings = || server.log().matches("cannot accept connections").count();
    eventually("the server runs out of files", || (warnings() > 0).then_some(()));

    drop(connections);
    server.still_works();
    assert_eq!(warnings(), 1);
}

#[test]
fn a_refusal_is_logged_at_debug_level_with_nothing_that_the_client_wrote() {
    let server = Capped::start();
    assert_eq!(server.send("GET /v1/rollouts/private-name?private-query", "").status, 400);
    let log = server.log();
    let line = log.lines().find(|line| line.contains("/v1/rollouts/{name}")).unwrap();
    for part in ["DEBUG", "GET", "400", "duration_ms", "env:TRANSOM_ADMIN_TOKEN"] {
        assert_contains(line, part);
    }
    assert!(!log.contains("private-") && !log.contains("the-admin-token") && !log.contains("WARN"), "{log}");
}
