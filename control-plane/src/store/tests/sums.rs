use transom_events::{Arm, Counter, Exclusion, Metric};
use transom_flags::Unit;

use super::{NOW, STAGE, batch, evidence, ingest, on_both_engines, report, stage, stored_turns, turns};
use crate::rollout::{MetricEvidence, MonitoredTime, OpenedStage};
use crate::store::Arrival::{Duplicate, First};
use crate::store::{IngestMemory, Labels, SessionReport, Store};
use crate::wire::SplitBy;

on_both_engines!(
    a_batch_that_is_twice_in_one_group_counts_once,
    writers_who_race_with_the_same_batches_count_each_once,
    replicas_share_a_stages_fifty_models,
    a_counter_saturates_rather_than_fail_its_group,
    excluded_units_are_counted_by_reason_and_never_summed,
    a_units_negative_total_counts_as_zero,
    a_unit_that_dominates_is_named_and_so_are_the_worst_sessions,
    every_metric_can_be_summed_from_saturated_counters,
    a_rollout_by_user_sums_each_users_sessions_as_one_unit,
    only_those_who_opt_out_after_being_treated_are_counted,
);

async fn a_batch_that_is_twice_in_one_group_counts_once(store: Store) {
    let arrivals = ingest(&store, &[turns("a", 1), turns("b", 10), turns("a", 1)], NOW).await;
    assert_eq!(arrivals, [First, First, Duplicate]);
    assert_eq!(stored_turns(&store).await, 11);
}

async fn writers_who_race_with_the_same_batches_count_each_once(store: Store) {
    let write = async |seed: u64| {
        let one_turn = |number: u64| report(Arm::Control, &(number % 40).to_string(), &[(Counter::Turns, 1)]);
        let mut batches: Vec<_> =
            (0..200).map(|number| batch(&number.to_string(), [one_turn(number)])).collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut batches);
        for group in batches.chunks(25) {
            ingest(&store, group, NOW).await;
        }
    };
    futures_util::future::join_all((0..4).map(write)).await;
    assert_eq!(stored_turns(&store).await, 200);
    assert_eq!(evidence(&store, &[]).await.arms.control.units, 40);
    assert_eq!(store.census(STAGE).await.unwrap().all().control.sessions(), 40);
}

async fn replicas_share_a_stages_fifty_models(store: Store) {
    let mut replicas = [IngestMemory::default(), IngestMemory::default()];
    for number in 0..60 {
        let model = format!("m-{number}");
        let mut tally = turns(&model, 1);
        tally.reports[0].progress.labels = Some(Labels { model: model.into(), version: "1".into() });
        store.ingest(vec![tally], &mut replicas[number % 2], (NOW, MonitoredTime::default())).await.unwrap();
    }
    let evidence = evidence(&store, &[]).await;
    assert_eq!(evidence.arms.control.counters[Counter::Turns], 60);
    let models = &evidence.splits[&SplitBy::Model];
    assert_eq!((models.len(), models["other"].control[Counter::Turns]), (51, 10));
}

async fn a_counter_saturates_rather_than_fail_its_group(store: Store) {
    for id in ["a", "b", "c", "d", "e"] {
        ingest(&store, &[turns(id, u64::MAX)], NOW).await;
    }
    assert_eq!(stored_turns(&store).await, 1 << 61);
}

/// A metric's evidence over treated sessions that each have these counters. They are named from 0.
async fn evidence_of(store: &Store, metric: &Metric, units: &[Vec<(Counter, u64)>]) -> MetricEvidence {
    let reports = (0..).zip(units).map(|(name, amounts)| report(Arm::Treatment, &name.to_string(), amounts));
    ingest(store, &[batch(&metric.name, reports)], NOW).await;
    evidence(store, std::slice::from_ref(metric)).await.metrics.remove(&*metric.name).unwrap()
}

fn excluded(session: &str, reason: Exclusion) -> SessionReport {
    let report = report(Arm::Excluded, session, &[(Counter::Turns, 9)]);
    SessionReport { reason: Some(reason), progress: Default::default(), ..report }
}

async fn excluded_units_are_counted_by_reason_and_never_summed(store: Store) {
    let reports = [("a", Exclusion::NoEffect), ("b", Exclusion::NoEffect), ("a", Exclusion::Killed)];
    let reports = reports.map(|(session, reason)| excluded(session, reason));
    ingest(&store, &[batch("first", reports.clone()), turns("judged", 1)], NOW).await;
    ingest(&store, &[batch("again", reports)], NOW).await;

    assert_eq!(stored_turns(&store).await, 1);
    assert_eq!(
        evidence(&store, &[]).await.excluded,
        [(Exclusion::NoEffect, 2), (Exclusion::Killed, 1)].into()
    );
}

async fn a_units_negative_total_counts_as_zero(store: Store) {
    let unit = |switches, looks| vec![(Counter::WindowSwitches, switches), (Counter::FirstRetrievals, looks)];
    let seen = evidence_of(&store, &Metric::BLIND_WINDOWS, &[unit(2, 5), unit(2, 1)]).await;
    assert_eq!(seen.sums.treatment.rate(), Some(0.25));
}

async fn a_unit_that_dominates_is_named_and_so_are_the_worst_sessions(store: Store) {
    let unit = |failed| vec![(Counter::FailedTurns, failed), (Counter::Turns, 10)];
    let seen = evidence_of(&store, &Metric::FAILED_TURNS, &[unit(0), unit(0), unit(10), unit(0)]).await;
    assert_eq!(seen.outliers.treatment.map(|outlier| (outlier.unit, outlier.rate)), Some(("2".into(), 1.0)));

    ingest(&store, &[batch("b", [report(Arm::Treatment, "사용자 ' \\", &unit(3))])], NOW).await;
    assert_eq!(evidence(&store, &[]).await.sessions.failed, ["2", "사용자 ' \\"]);
}

async fn every_metric_can_be_summed_from_saturated_counters(store: Store) {
    let saturated: Vec<_> = Counter::ALL.iter().map(|&counter| (counter, u64::MAX)).collect();
    for metric in Metric::SHIPPED {
        let seen = evidence_of(&store, metric, &vec![saturated.clone(); 5]).await;
        assert_eq!(seen.sums.treatment.n, 5, "{metric:?}");
        assert!(seen.sums.treatment.rate().is_some(), "{metric:?}");
    }
}

async fn a_rollout_by_user_sums_each_users_sessions_as_one_unit(store: Store) {
    let stage = OpenedStage { unit: Unit::User, ..stage(STAGE) };
    let session = |(user, session): (&str, &str)| SessionReport {
        stage,
        user: Some(user.into()),
        ..report(Arm::Treatment, session, &[(Counter::Turns, 2)])
    };
    ingest(&store, &[batch("1", [("u", "main"), ("u", "side")].map(session))], NOW).await;
    ingest(&store, &[batch("2", [("u", "main"), ("v", "main"), ("v", "side")].map(session))], NOW).await;

    let evidence = store.evidence(&stage, &Default::default(), &[Metric::FAILED_TURNS], &[]).await.unwrap();
    let sums = evidence.metrics["failed_turns"].sums.treatment;
    assert_eq!((evidence.arms.treatment.units, sums.x, sums.xx), (2, 10.0, 36.0 + 16.0));
    assert_eq!(store.census(STAGE).await.unwrap().all().treatment.sessions(), 4);
}

async fn only_those_who_opt_out_after_being_treated_are_counted(store: Store) {
    let treated = |user| report(Arm::Treatment, user, &[]);
    let opted_out = |user| excluded(user, Exclusion::OptedOut);
    let first = [
        treated("stays"),
        treated("leaves later"),
        treated("leaves at once"),
        opted_out("leaves at once"),
        opted_out("never treated"),
        opted_out("joins later"),
        opted_out("joins at once"),
        treated("joins at once"),
    ];
    ingest(&store, &[batch("1", first)], NOW).await;
    let old_window = SessionReport { session: Some("another".into()), ..treated("leaves at once") };
    ingest(&store, &[batch("2", [opted_out("leaves later"), treated("joins later"), old_window])], NOW).await;

    let opt_outs = evidence(&store, &[]).await.opt_outs;
    assert_eq!((opt_outs.treated_users, opt_outs.opted_out), (5, 2));
}
