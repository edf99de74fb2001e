//! Batches as agents send them, and the metrics that come out.

#![cfg(test)]

use serde_json::{Value, json};
use transom_events::{BatchError, Counters, Metric, ReceivedBatch, Scores, Strategy};

fn event(kind: &str, fields: Value) -> Value {
    let mut event = json!({
        "type": kind, "at": "2026-12-25T10:00:00Z", "user": "9f2c", "session": "s-1", "window": 2,
        "strategy": "fresh_window",
        "assignments": [{"rollout": "fresh-windows", "attempt": 1, "stage": 2, "arm": "treatment"}],
    });
    event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    event
}

fn receive(events: &[Value]) -> Result<ReceivedBatch, BatchError> {
    ReceivedBatch::parse(json!({"batch_id": "b-1", "events": events}).to_string().as_bytes())
}

fn metric(metric: Metric, events: &[Value]) -> Option<f64> {
    let mut counters = Counters::default();
    for event in receive(events).unwrap().events {
        counters.record(&event.kind);
    }
    metric.value(&counters, Scores::default(), 1)
}

#[test]
fn every_type_of_event_reads_back_as_it_was_written() {
    let sent = [
        event("exposure", json!({})),
        event("turn", json!({"model": "m-1", "failed": true, "input_tokens": 9, "cached_tokens": 3})),
        event("compaction", json!({"trigger": "auto", "outcome": "ok", "identifiers_lost": 4})),
        event("window_switch", json!({"trigger": "model", "notes_written": 2})),
        event("retrieval", json!({"tool": "history_read_item", "hits": 1})),
        event("outcome", json!({"success": true})),
    ];
    let first = receive(&sent).unwrap();
    let written: Vec<Value> = first.events.iter().map(|event| json!(event)).collect();

    assert_eq!(first.events.len(), 6);
    assert_eq!(receive(&written).unwrap(), first);
}

#[test]
fn a_newer_agents_fields_and_labels_are_accepted() {
    let newer = json!({"strategy": "telepathy", "trigger": "whim", "outcome": "odd", "mood": [1]});
    let batch = receive(&[event("compaction", newer)]).unwrap();

    assert_eq!(batch.events[0].strategy, Strategy::Other);
}

#[test]
fn a_bad_event_is_rejected_alone_and_says_why() {
    let cases = [
        (event("turn", json!({"input_tokens": 1, "cached_tokens": 2})), "over `input_tokens`"),
        (event("turn", json!({"output_tokens": 1_u64 << 32})), "below 2^32"),
        (event("turn", json!({"output_tokens": -1})), "below 2^32"),
        (event("turn", json!({"session": "s".repeat(129)})), "128 bytes"),
        (event("turn", json!({"user": "a\0b"})), "control character"),
        (event("turn", json!({"window": 0})), "counts from 1"),
        (event("outcome", json!({})), "`success`"),
        (event("greeting", json!({})), "`type` must be"),
        (json!(7), "an event"),
    ];
    for (bad, reason) in cases {
        let receipt = receive(&[event("exposure", json!({})), bad]).unwrap().receipt(false);

        assert_eq!((receipt.accepted, receipt.rejected[0].index), (1, 1));
        assert!(receipt.rejected[0].error.contains(reason), "{receipt:?} lacks {reason}");
    }
}

#[test]
fn a_batch_past_the_limit_is_refused_whole() {
    let events = vec![event("exposure", json!({})); 1_001];

    assert_eq!(receive(&events), Err(BatchError::TooManyEvents(1_001)));
}

#[test]
fn cost_prices_each_token_once() {
    let tokens =
        json!({"input_tokens": 1000, "cached_tokens": 500, "cache_write_tokens": 400, "output_tokens": 10});

    assert_eq!(metric(Metric::COST, &[event("turn", tokens)]), Some(100.0 + 50.0 + 500.0 + 50.0));
}

#[test]
fn a_fresh_window_without_a_retrieval_is_blind() {
    let switch = event("window_switch", json!({"trigger": "auto"}));
    let look = event("retrieval", json!({"first_in_window": true}));

    assert_eq!(metric(Metric::BLIND_WINDOWS, &[switch.clone(), look, switch]), Some(0.5));
    assert_eq!(metric(Metric::BLIND_WINDOWS, &[]), None);
}

#[test]
fn an_encrypted_summary_does_not_pass_for_one_that_lost_nothing() {
    let measured = event("compaction", json!({"outcome": "ok", "identifiers_lost": 6}));
    let encrypted = event("compaction", json!({"outcome": "ok"}));

    assert_eq!(metric(Metric::IDENTIFIERS_LOST, &[measured, encrypted]), Some(6.0));
}

#[test]
fn a_turn_that_reports_no_prompt_is_unpriced_unless_it_ended_before_one() {
    use transom_events::{Charge, Rates, Turn};

    let charge = |output_tokens, failed| {
        let mut turn = Turn::default();
        (turn.output_tokens, turn.failed) = (output_tokens, failed);
        Charge::of(&transom_events::EventKind::Turn(turn), Some(&Rates::IN_INPUT_TOKENS))
    };
    assert_eq!([charge(0, false), charge(900, false), charge(900, true)], [Charge::Unpriced; 3]);
    assert_eq!(charge(0, true), Charge::NONE);
}
