//! Seeded batches, whole and damaged: nothing panics, and nothing is lost or counted twice.

#![cfg(test)]

use fastrand::Rng;
use serde_json::{Value, json};
use transom_events::{Counter, Counters, Event, ReceivedBatch};

const KINDS: [&str; 6] = ["exposure", "turn", "compaction", "window_switch", "retrieval", "outcome"];

fn event(rng: &mut Rng) -> Value {
    let input_tokens = if rng.bool() { u32::MAX } else { rng.u32(..) };
    json!({
        "type": KINDS[rng.usize(..KINDS.len())], "at": "2026-12-25T10:00:00Z", "user": "9f2c", "session": "s-1",
        "window": rng.u32(1..), "strategy": "summary",
        "assignments": [{"rollout": "r", "attempt": 1, "stage": rng.u32(1..), "arm": "control"}],
        "failed": rng.bool(), "miss": rng.bool(), "success": rng.bool(),
        "input_tokens": input_tokens, "cached_tokens": rng.u32(..=input_tokens),
    })
}

fn spoil(event: &mut Value, rng: &mut Rng) {
    let faults = [
        ("type", json!("unheard_of")),
        ("user", json!("")),
        ("session", json!("s".repeat(129))),
        ("model", json!("nul\u{0}")),
        ("window", json!(1_u64 << 32)),
        ("assignments", json!([[[]]])),
    ];
    let (field, value) = &faults[rng.usize(..faults.len())];
    event[field] = value.clone();
}

fn count(events: &[Event]) -> Counters {
    let mut counters = Counters::default();
    events.iter().for_each(|event| counters.record(&event.kind));
    counters
}

#[test]
fn just_the_spoilt_events_are_rejected_and_the_rest_add_up() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..200 {
        let mut sent: Vec<Value> = (0..rng.usize(..30)).map(|_| event(&mut rng)).collect();
        let spoilt: Vec<usize> = (0..sent.len()).filter(|_| rng.u8(..4) == 0).collect();
        spoilt.iter().for_each(|&index| spoil(&mut sent[index], &mut rng));

        let batch =
            ReceivedBatch::parse(json!({"batch_id": "b", "events": sent}).to_string().as_bytes()).unwrap();
        let receipt = batch.receipt(false);
        assert_eq!(receipt.rejected.iter().map(|it| it.index).collect::<Vec<_>>(), spoilt);
        assert_eq!(receipt.accepted + spoilt.len(), sent.len());

        let sum = |kind: &str, amount: fn(&Value) -> u64| -> u64 {
            let sound = (0..sent.len()).filter(|index| !spoilt.contains(index)).map(|index| &sent[index]);
            sound.filter(|event| event["type"] == kind).map(amount).sum()
        };
        let counters = count(&batch.events);
        assert_eq!(counters[Counter::Turns], sum("turn", |_| 1));
        assert_eq!(counters[Counter::FailedTurns], sum("turn", |it| (it["failed"] == true).into()));
        assert_eq!(counters[Counter::InputTokens], sum("turn", |it| it["input_tokens"].as_u64().unwrap()));
        assert_eq!(counters[Counter::Compactions], sum("compaction", |_| 1));
        assert_eq!(counters[Counter::WindowSwitches], sum("window_switch", |_| 1));
        assert_eq!(counters[Counter::RetrievalMisses], sum("retrieval", |it| (it["miss"] == true).into()));
        assert_eq!(counters[Counter::Successes], sum("outcome", |it| (it["success"] == true).into()));

        let (first, rest) = batch.events.split_at(rng.usize(..=batch.events.len()));
        let mut merged = count(rest);
        merged += &count(first);
        assert_eq!(merged, counters);
    }
}

#[test]
fn damaged_bytes_are_refused_whole_or_accounted_for_event_by_event() {
    const SCRAPS: [&[u8]; 10] = [b"", b"\"", b"},{", b"[", b"-", b"9", b"e9", b"\\u0000", b"\xff", b"null"];
    let mut rng = Rng::with_seed(2);
    let (mut refused, mut with_rejections) = (0, 0);
    for _ in 0..2_000 {
        let events: Vec<Value> = (0..3).map(|_| event(&mut rng)).collect();
        let mut body = json!({"batch_id": "b", "events": events}).to_string().into_bytes();
        for _ in 0..rng.usize(1..3) {
            let start = rng.usize(..body.len());
            let end = body.len().min(start + rng.usize(..3));
            body.splice(start..end, SCRAPS[rng.usize(..SCRAPS.len())].iter().copied());
        }
        let Ok(batch) = ReceivedBatch::parse(&body) else {
            refused += 1;
            continue;
        };
        // A number such as 1e999 is JSON that no `Value` can hold.
        if let Ok(sent) = serde_json::from_slice::<Value>(&body) {
            assert_eq!(batch.events.len() + batch.rejected.len(), sent["events"].as_array().unwrap().len());
        }
        let counters = count(&batch.events);
        assert!(counters[Counter::CachedTokens] <= counters[Counter::InputTokens]);
        with_rejections += usize::from(!batch.rejected.is_empty());
    }
    assert!(refused > 100 && with_rejections > 100, "{refused} refused, {with_rejections} with rejections");
}
