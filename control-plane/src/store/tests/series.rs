use std::time::Duration;

use transom_events::{Counter, Strategy};

use super::{NOW, STAGE, ingest, on_both_engines, steer, turns};
use crate::activity::{ActivitySums, Group, Steps};
use crate::retention::Retention;
use crate::rollout::{Command, MonitoredTime};
use crate::store::{FoldedBatch, Store};
use crate::wire::Look;

const MINUTE: Duration = Duration::from_mins(1);
const DAY: Duration = Duration::from_hours(24);

on_both_engines!(
    activity_adds_up_alike_at_every_resolution_and_the_finest_goes_first,
    a_fifty_first_model_counts_as_other_until_the_next_hour,
    looks_thin_out_as_a_stage_ages_and_the_last_is_kept,
);

fn a_turn_of(model: &str, batch_id: &str) -> FoldedBatch {
    let group =
        Group { strategy: Strategy::Summary, model: model.into(), version: "1".into(), agent: "cli".into() };
    let mut sums = ActivitySums { sizes: [900, 100, 50], ..ActivitySums::default() };
    sums.counters[Counter::Turns] = 1;
    FoldedBatch { activity: [(group, sums)].into(), ..turns(batch_id, 0) }
}

/// The turns of each step that has any.
async fn turns_over(store: &Store, span: Duration, after: Duration, model: Option<&str>) -> Vec<u64> {
    let steps = Steps::over(span.as_secs(), NOW + after).unwrap();
    let (sums, ..) = store.activity(&steps, [model, None, None]).await.unwrap();
    let steps = sums.values().flat_map(|steps| steps.values());
    steps
        .inspect(|sums| assert_eq!(sums.sizes[0], 900 * sums.counters[Counter::Turns]))
        .map(|sums| sums.counters[Counter::Turns])
        .collect()
}

async fn activity_adds_up_alike_at_every_resolution_and_the_finest_goes_first(store: Store) {
    ingest(&store, &[a_turn_of("a", "1"), a_turn_of("b", "2")], NOW + MINUTE).await;
    ingest(&store, &[a_turn_of("a", "3"), a_turn_of("b", "2")], NOW + MINUTE * 20).await;

    let over = async |span, model| turns_over(&store, span, MINUTE * 21, model).await;
    assert_eq!(over(MINUTE * 5, None).await, [1]);
    assert_eq!(over(MINUTE * 60, None).await, [2, 1]);
    assert_eq!(over(DAY, Some("b")).await, [1]);
    assert_eq!(over(DAY * 30, None).await, [3]);
    assert!(over(DAY, Some("\0")).await.is_empty());

    Retention { store: store.clone(), units_kept: DAY }.pass(NOW + DAY).await.unwrap();
    assert!(over(MINUTE * 60, None).await.is_empty());
    assert_eq!(over(DAY, None).await, [2, 1]);
}

async fn a_fifty_first_model_counts_as_other_until_the_next_hour(store: Store) {
    let mut memory = crate::store::IngestMemory::default();
    let many: Vec<_> = (10..62).map(|number| a_turn_of(&format!("m{number}"), &number.to_string())).collect();
    store.ingest(many, &mut memory, (NOW, MonitoredTime::default())).await.unwrap();
    store
        .ingest(vec![a_turn_of("m61", "later")], &mut memory, (NOW + MINUTE * 60, MonitoredTime::default()))
        .await
        .unwrap();

    assert_eq!(turns_over(&store, DAY, MINUTE * 61, Some("other")).await, [2]);
    assert_eq!(turns_over(&store, DAY, MINUTE * 61, Some("m61")).await, [1]);
}

async fn looks_thin_out_as_a_stage_ages_and_the_last_is_kept(store: Store) {
    steer(&store, Command::Start).await;
    for minute in [1, 2, 3, 10_000, 10_001, 10_002] {
        let look = Look { at: minute.to_string(), stage: 1, guardrails: Vec::new() };
        store.save_look(STAGE, NOW + MINUTE * minute, &look).await.unwrap();
    }
    let looks = store.looks("fresh-windows", 1).await.unwrap();
    assert_eq!(Vec::from_iter(looks.iter().map(|look| look.at.as_str())), ["1", "2", "3", "10002"]);
    assert!(store.looks("fresh-windows", 2).await.unwrap().is_empty());
}
