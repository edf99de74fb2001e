//! What a fleet reports. Each session has an agent of its own, and both arms behave alike.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use uuid::Uuid;
use xxhash_rust::xxh3::xxh3_128;

use super::Server;
use super::load::Load;

const FAILING_SHARE: f64 = 0.02;
const SESSIONS_A_BATCH: usize = 250;
const RUNAWAY_TURNS: usize = 100_000;

/// Batches of `turns` turns, each batch of one of `sessions` sessions.
pub(super) fn turns(turns: usize, sessions: usize) -> Load {
    Load::post("/v1/events", move |body| {
        let session = Session::numbered(fastrand::usize(..sessions));
        let kinds = [session.turn(false, 41_000), session.turn(true, 41_000)];
        let events = (0..turns).map(|_| kinds[usize::from(fastrand::f64() < FAILING_SHARE)].as_str());
        write_batch(body, &session.id, events);
        true
    })
}

/// Gives each session a row, with data for each guardrail of the shipped rollout.
pub(super) async fn store_sessions(server: &Server, token: &str, sessions: Range<usize>) -> Result<()> {
    store_stories(server, token, sessions, |number| number).await
}

/// Has one session of each arm go on and on, so that every guardrail must cap its weight.
pub(super) async fn store_runaways(server: &Server, token: &str) -> Result<()> {
    store_stories(server, token, 0..2 * RUNAWAY_TURNS, |number| number % 2).await
}

/// Reports 100 sessions in each arm on a model of their own, which fails every treated turn.
pub(super) async fn report_a_broken_model(server: &Server) -> Result<()> {
    let turn = |number| {
        let session = Session::numbered(number);
        session.turn(session.is_treated, 41_000).replace("m-1", "m-broken")
    };
    let events = Vec::from_iter((usize::MAX - 200..usize::MAX).map(turn));
    let mut body = Vec::new();
    write_batch(&mut body, "", events.iter().map(String::as_str));
    server.post("/v1/events", serde_json::from_slice(&body)?).await.map(drop)
}

async fn store_stories(
    server: &Server,
    token: &str,
    stories: Range<usize>,
    session_of: fn(usize) -> usize,
) -> Result<()> {
    let next = AtomicUsize::new(stories.start);
    let load = Load::post("/v1/events", move |body| {
        let first = next.fetch_add(SESSIONS_A_BATCH, Relaxed);
        let sessions = (first..stories.end.min(first + SESSIONS_A_BATCH)).map(session_of);
        let events: Vec<_> = sessions.flat_map(|number| Session::numbered(number).story()).collect();
        write_batch(body, "", events.iter().map(String::as_str));
        !events.is_empty()
    });
    load.token(token).connections(32).run_while(server.address, || true).await.map(drop)
}

fn write_batch<'a>(body: &mut Vec<u8>, agent: &str, events: impl Iterator<Item = &'a str>) {
    let agent = format!(r#"{{"id":"{agent}","version":"2.4.0","revision":5}}"#);
    body.extend(format!(r#"{{"batch_id":"{}","agent":{agent},"events":["#, Uuid::now_v7()).bytes());
    for (index, event) in events.enumerate() {
        if index > 0 {
            body.push(b',');
        }
        body.extend_from_slice(event.as_bytes());
    }
    body.extend(b"]}");
}

struct Session {
    id: String,
    /// The fields that all its events share.
    header: String,
    is_treated: bool,
}

impl Session {
    fn numbered(number: usize) -> Self {
        let hash = xxh3_128(&number.to_le_bytes());
        let (id, user) = (Uuid::from_u128(hash).to_string(), hash as u64);
        let (arm, strategy) = [("treatment", "fresh_window"), ("control", "summary")][number % 2];
        let header = [
            format!(r#""at":"2026-12-25T10:00:00Z","user":"{user:016x}","session":"{id}","window":2"#),
            format!(r#""strategy":"{strategy}","model":"m-1""#),
            format!(r#""assignments":[{{"rollout":"fresh-windows","attempt":1,"stage":3,"arm":"{arm}"}}]"#),
        ];
        Self { id, header: header.join(","), is_treated: arm == "treatment" }
    }

    fn event(&self, kind: &str, fields: &str) -> String {
        format!(r#"{{"type":"{kind}",{},{fields}}}"#, self.header)
    }

    fn turn(&self, failed: bool, input_tokens: u32) -> String {
        let fields = [
            &format!(r#""failed":{failed},"duration_ms":8200,"model_calls":4,"tool_calls":3"#),
            &format!(r#""repeated_calls":{},"overflows":0"#, u8::from(fastrand::f64() < 0.2)),
            &format!(r#""input_tokens":{input_tokens},"cached_tokens":38000"#),
            r#""cache_write_tokens":0,"output_tokens":900"#,
        ];
        self.event("turn", &fields.join(","))
    }

    fn story(&self) -> Vec<String> {
        let outcome = if fastrand::f64() < FAILING_SHARE { "failed" } else { "ok" };
        let mut events = vec![
            self.event(
                "compaction",
                &format!(r#""trigger":"auto","outcome":"{outcome}","tokens_before":90000"#),
            ),
            self.event("retrieval", &format!(r#""tool":"history_search","miss":{}"#, fastrand::f64() < 0.1)),
        ];
        // This puts the session among those worth reading too, which each look goes through.
        events.extend(self.is_treated.then(|| self.event("window_switch", r#""trigger":"auto""#)));
        events.push(self.turn(fastrand::f64() < FAILING_SHARE, fastrand::u32(40_000..200_000)));
        events
    }
}
