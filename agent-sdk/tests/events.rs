//! What a session reports.

use serde_json::{Value, json};
use transom_sdk::{Reply, Trigger, Usage, estimate_tokens};
use xxhash_rust::xxh3::xxh3_64;

use crate::support::*;

/// The events so far, which the control plane's own parser must accept, without their times.
async fn reported(plane: &Plane, host: &Host) -> Vec<Value> {
    host.client.flush().await.unwrap();
    for (body, _) in &plane.world().batches {
        let receipt = transom_events::ReceivedBatch::parse(body.as_bytes()).unwrap().receipt(false);
        assert!(receipt.rejected.is_empty(), "{receipt:?}");
    }
    let mut events = plane.events();
    for event in events.iter_mut().map(|event| event.as_object_mut().unwrap()) {
        event.remove("at").unwrap().as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
        event.remove("duration_ms");
    }
    events
}

fn pick(events: &[Value], fields: &[&str]) -> Value {
    events.iter().map(|event| fields.iter().map(|field| event[field].clone()).collect::<Value>()).collect()
}

#[tokio::test]
async fn all_six_events_carry_their_fields_and_no_text() {
    let plane = Plane::start().await;
    plane.publish(rolled_out);
    let mut host = Host::on(&plane.client().await, agent(), |session| session.id("s-1")).await;
    let steps = then_done([
        read("src/early.rs", 10),
        read("src/late.rs", 10),
        call("notes_write_file", json!({"path": "plan", "text": "Go on"})),
        new_context(),
        call("history_search_contents", json!({"query": "walrus"})),
        call("notes_read_file", json!({"path": "missing"})),
        read("src/early.rs", 10),
    ]);
    let usage = |step: u64| Usage::new(1_000 + step, 10).with_cache(900, 5);
    let steps = steps.into_iter().zip(0..).map(|(reply, step)| Ok(reply?.with_usage(usage(step))));

    host.turn("Find the walrus.", steps).await;
    host.session.record_outcome(true).await.unwrap();

    let event = |window: u32, mut own: Value| {
        let shared = json!({
            "user": host.client.flags().opaque_user("u-17"), "session": "s-1", "window": window,
            "strategy": "fresh_window", "model": "m-1", "deployment": host.client.flags().deployment(),
            "assignments": [{"rollout": "fresh-windows", "attempt": 1, "stage": 5, "arm": "treatment"}],
        });
        own.as_object_mut().unwrap().extend(shared.as_object().unwrap().clone());
        own
    };
    let retrieval = |tool: &str, output: usize, hits: u32, first: bool| {
        let tokens = estimate_tokens(&host.outputs()[output].text());
        event(
            2,
            json!({
                "type": "retrieval", "tool": tool, "miss": hits == 0, "hits": hits, "tokens": tokens,
                "truncated": false, "first_in_window": first,
            }),
        )
    };
    let opening = host.requests_in(2)[0];
    let carried: u64 = opening.items()[1..].iter().map(|item| item.estimated_tokens()).sum();
    let expected = [
        event(1, json!({"type": "exposure"})),
        event(
            1,
            json!({
                "type": "compaction", "trigger": "model", "outcome": "ok", "summary_tokens": 0,
                "tokens_before": host.recorder.compactions()[0].tokens_before,
                "tokens_after": opening.estimated_tokens(), "identifiers_lost": 1,
            }),
        ),
        event(
            2,
            json!({"type": "window_switch", "trigger": "model", "notes_written": 1, "carried_tokens": carried}),
        ),
        retrieval("history_search_contents", 4, 1, true),
        retrieval("notes_read_file", 5, 0, false),
        event(
            1,
            json!({
                "type": "turn", "failed": false, "cancelled": false, "model_calls": 8, "tool_calls": 3, "repeated_calls": 1,
                "overflows": 0, "input_tokens": 8_028, "cached_tokens": 7_200, "cache_write_tokens": 40,
                "output_tokens": 80,
            }),
        ),
        event(2, json!({"type": "outcome", "success": true, "id": format!("{:x}.1", xxh3_64(b"s-1"))})),
    ];
    assert_eq!(reported(&plane, &host).await, expected);
    assert!(plane.world().batches.iter().all(|(body, _)| !body.contains("walrus") && !body.contains("u-17")));
}

#[tokio::test]
async fn only_a_replaying_client_marks_its_batches_as_replayed() {
    let plane = Plane::start().await;
    for builder in [plane.builder(), plane.builder().replayed()] {
        let host = Host::on(&builder.in_memory().build().await.unwrap(), agent(), plain).await;
        host.client.flush().await.unwrap();
    }

    let mark = |(body, _): &(String, bool)| body.parse::<Value>().unwrap()["agent"]["replayed"].as_bool();
    assert_eq!(plane.world().batches.iter().map(mark).collect::<Vec<_>>(), [None, Some(true)]);
}

#[tokio::test]
async fn a_turn_pays_for_its_summary_and_a_veto_is_reported() {
    let plane = Plane::start().await;
    let mut host = Host::on(&plane.client().await, agent(), plain).await;
    host.summaries.push_back(Ok(Reply::text(SUMMARY).with_usage(Usage::new(500, 77))));
    host.recorder.veto(&[Trigger::Manual]);

    host.turn("Fix it.", then_done([reads(2, 900), vec![overflow()]].concat())).await;
    host.compact().await;

    let fields = ["type", "strategy", "trigger", "outcome", "summary_tokens", "model_calls", "overflows"];
    let expected = json!([
        ["compaction", "summary", "overflow", "ok", 77, null, null],
        ["turn", "summary", null, null, null, 5, 1],
        ["compaction", "summary", "manual", "vetoed", 0, null, null],
    ]);
    assert_eq!(pick(&reported(&plane, &host).await[1..], &fields), expected);
}

#[tokio::test]
async fn assignments_change_with_the_window_and_a_turn_keeps_those_it_began_with() {
    let plane = Plane::start().await;
    let mut host = Host::on(&plane.client().await, agent(), plain).await;
    plane.publish(rolled_out);
    plane.reaches(&host.client).await;

    host.turn("Fix it.", then_done(reads(8, 900))).await;

    let treated = json!([{"rollout": "fresh-windows", "attempt": 1, "stage": 5, "arm": "treatment"}]);
    let expected =
        json!([["exposure", 1, []], ["compaction", 1, []], ["exposure", 2, treated], ["turn", 1, []]]);
    assert_eq!(pick(&reported(&plane, &host).await, &["type", "window", "assignments"]), expected);
}
