use std::time::Duration;

use transom_events::{Arm, Counter};

use super::{NOW, STAGE, batch, ingest, on_both_engines, report, steer, stored_turns, turns};
use crate::retention::Retention;
use crate::rollout::{Check, Command, Evidence, MonitoredTime};
use crate::store::Arrival::{Duplicate, First};
use crate::store::{AgentPresence, FoldedBatch, IngestMemory, Store};

const DAY: Duration = Duration::from_hours(24);
const HOUR: Duration = Duration::from_hours(1);

on_both_engines!(
    batch_ids_are_kept_for_eight_days,
    units_outlive_their_stage_by_thirty_days_and_its_totals_stay,
    an_earlier_stage_keeps_its_units_for_as_long_as_its_attempt_runs,
    the_fleet_is_each_agents_last_report,
);

async fn pass(store: &Store, after: Duration) {
    Retention { store: store.clone(), units_kept: DAY * 30 }.pass(NOW + after).await.unwrap();
}

async fn batch_ids_are_kept_for_eight_days(store: Store) {
    ingest(&store, &[turns("old", 1)], NOW).await;
    ingest(&store, &[turns("new", 1)], NOW + HOUR * 2).await;

    pass(&store, DAY * 8 + HOUR).await;
    assert_eq!(ingest(&store, &[turns("old", 1), turns("new", 1)], NOW).await, [First, Duplicate]);
}

async fn units_outlive_their_stage_by_thirty_days_and_its_totals_stay(store: Store) {
    steer(&store, Command::Start).await;
    let session = |number: u32| report(Arm::Control, &number.to_string(), &[(Counter::Turns, 1)]);
    ingest(&store, &[batch("many", (0..5_001).map(session))], NOW).await;
    steer(&store, Command::Pause).await;
    pass(&store, Duration::ZERO).await;
    steer(&store, Command::RollBack).await;

    pass(&store, DAY * 100).await;
    pass(&store, DAY * 130 - HOUR).await;
    assert_eq!(stored_turns(&store).await, 5_001);
    pass(&store, DAY * 130 + HOUR).await;
    assert_eq!(stored_turns(&store).await, 0);

    // Neither a late event nor a check that was under way disturbs the totals.
    ingest(&store, &[turns("late", 1)], NOW).await;
    store
        .save_check(STAGE, &Check { is_final: false, ..Check::last(NOW, Evidence::default()) })
        .await
        .unwrap();
    pass(&store, DAY * 132).await;
    assert_eq!(stored_turns(&store).await, 0);
    let totals = &store.checks().await.unwrap()[&STAGE].evidence.arms.control;
    assert_eq!((totals.units, totals.counters[Counter::Turns]), (5_001, 5_001));
}

async fn an_earlier_stage_keeps_its_units_for_as_long_as_its_attempt_runs(store: Store) {
    steer(&store, Command::Start).await;
    ingest(&store, &[turns("a", 7)], NOW).await;
    steer(&store, Command::Promote { force: true, from: None }).await;

    pass(&store, Duration::ZERO).await;
    pass(&store, DAY * 100).await;
    assert_eq!(stored_turns(&store).await, 7);
}

async fn the_fleet_is_each_agents_last_report(store: Store) {
    let mut memory = IngestMemory::default();
    let mut report = async |batch: &str, id: &str, version: Option<&str>, revision, after| {
        let sender = AgentPresence { id: id.into(), version: version.map(str::to_owned), revision };
        let tally = FoldedBatch { sender: Some(sender), ..turns(batch, 1) };
        store.ingest(vec![tally], &mut memory, (NOW + after, MonitoredTime::default())).await.unwrap();
    };
    report("1", "gone", None, None, Duration::ZERO).await;
    report("2", "steady", Some("1.0"), Some(4), Duration::ZERO).await;
    report("3", "steady", Some("1.0"), Some(4), HOUR).await;
    report("4", "moved", Some("0.9"), Some(3), HOUR).await;
    report("5", "moved", Some("1.0"), Some(4), HOUR).await;
    report("4", "moved", Some("0.9"), Some(3), HOUR).await;

    let fleet = async |since| {
        let groups = store.fleet(since).await.unwrap();
        (
            groups.iter().map(|group| group.agents).sum::<u64>(),
            Vec::from_iter(groups.into_iter().map(|group| (group.version, group.revision, group.agents))),
        )
    };
    let current = (Some("1.0".to_owned()), Some(4), 2);
    assert_eq!(fleet(NOW + HOUR).await, (2, vec![current.clone()]));
    assert_eq!(fleet(NOW).await, (3, vec![current.clone(), (None, None, 1)]));
    pass(&store, DAY * 7 + HOUR / 2).await;
    assert_eq!(fleet(NOW).await, (2, vec![current]));
}
