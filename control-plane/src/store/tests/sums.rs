use serde_json::Value;
use transom_events::{Arm, Counter, Counters, Metric};

use super::{NOW, STAGE, ingest, on_both_engines, stored_turns, turns};
use crate::judge::Sums;
use crate::rollout::{MetricEvidence, StageId};
use crate::store::Arrival::{Duplicate, First};
use crate::store::{IngestMemory, SplitKey, Store, Tally, UnitKey};
use crate::wire::SplitBy;

on_both_engines!(
    a_batch_that_is_twice_in_one_group_counts_once,
    writers_who_race_with_the_same_batches_count_each_once,
    replicas_share_a_stages_fifty_models,
    a_counter_saturates_rather_than_fail_its_group,
    sums_under_the_cap_match_the_vectors_and_leave_out_excluded_units,
    a_units_negative_total_counts_as_zero,
    a_unit_that_dominates_is_named_and_so_is_its_session,
    every_metric_can_be_summed_from_saturated_counters,
    metrics_summed_in_one_pass_equal_those_summed_alone,
);

async fn a_batch_that_is_twice_in_one_group_counts_once(store: Store) {
    let arrivals = ingest(&store, &[turns("a", 1), turns("b", 10), turns("a", 1)], NOW).await;
    assert_eq!(arrivals, [First, First, Duplicate]);
    assert_eq!(stored_turns(&store).await, 11);
}

async fn writers_who_race_with_the_same_batches_count_each_once(store: Store) {
    let write = async |seed: u64| {
        let batch = |number: u64| {
            let mut tally = turns(&number.to_string(), 1);
            tally.units.insert(
                UnitKey { stage: STAGE, arm: Arm::Control, unit: (number % 40).to_string() },
                Counters::default(),
            );
            tally
        };
        let mut batches: Vec<_> = (0..200).map(batch).collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut batches);
        for group in batches.chunks(25) {
            ingest(&store, group, NOW).await;
        }
    };
    futures_util::future::join_all((0..4).map(write)).await;
    assert_eq!(stored_turns(&store).await, 200);
}

async fn replicas_share_a_stages_fifty_models(store: Store) {
    let mut replicas = [IngestMemory::default(), IngestMemory::default()];
    for number in 0..60 {
        let key =
            SplitKey { stage: STAGE, label: SplitBy::Model, value: format!("m-{number}"), arm: Arm::Control };
        let mut tally = turns(&key.value, 1);
        tally.splits = [(key, tally.units.pop_first().unwrap().1)].into();
        store.ingest(&[tally], &mut replicas[number % 2], NOW).await.unwrap();
    }
    let evidence = store.evidence(STAGE, &[]).await.unwrap();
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

/// A metric's evidence over units that each have an arm and some counters.
async fn evidence_of(store: &Store, metric: Metric, units: &[(Arm, Vec<(Counter, u64)>)]) -> MetricEvidence {
    let stage = StageId(metric as i64);
    let mut tally = Tally { batch_id: metric.to_string(), ..Tally::default() };
    for (number, (arm, amounts)) in units.iter().enumerate() {
        let key = UnitKey { stage, arm: *arm, unit: number.to_string() };
        let counters = tally.units.entry(key).or_default();
        for &(counter, amount) in amounts {
            counters[counter] = amount;
        }
    }
    ingest(store, &[tally], NOW).await;
    store.evidence(stage, &[metric]).await.unwrap().metrics.remove(&metric).unwrap()
}

async fn sums_under_the_cap_match_the_vectors_and_leave_out_excluded_units(store: Store) {
    let vectors: Value =
        serde_json::from_str(include_str!("../../../tests/data/decision-vectors.json")).unwrap();
    let vector = &vectors["aggregate"];
    let unit = |arm, y, x| (arm, vec![(Counter::FailedTurns, y), (Counter::Turns, x)]);
    let mut units = vec![unit(Arm::Excluded, 900, 1_000)];
    for arm in [Arm::Treatment, Arm::Control] {
        let rows: Vec<[f64; 2]> = serde_json::from_value(vector["rows"][arm.as_str()].clone()).unwrap();
        units.extend(rows.into_iter().map(|[y, x]| unit(arm, y as u64, x as u64)));
    }

    let seen = evidence_of(&store, Metric::FailedTurns, &units).await;
    assert_eq!(seen.broken, vector["broken"]);
    for (arm, sums) in [("treatment", seen.sums.treatment), ("control", seen.sums.control)] {
        let Sums { n, y, x, yy, xy, xx } = sums;
        let expected: [f64; 6] = serde_json::from_value(vector["sums"][arm].clone()).unwrap();
        for (found, expected) in [n as f64, y, x, yy, xy, xx].into_iter().zip(expected) {
            assert!((found - expected).abs() <= 1e-6 * expected, "{arm}: {sums:?}");
        }
    }
    // Of the treated units that have data, three weigh 4, 6 and 10, and the fourth weighs the cap.
    assert_eq!(seen.sums.treatment.x - 20.0, vector["cap"]);
}

async fn a_units_negative_total_counts_as_zero(store: Store) {
    let unit = |switches, looks| {
        (Arm::Treatment, vec![(Counter::WindowSwitches, switches), (Counter::FirstRetrievals, looks)])
    };
    let seen = evidence_of(&store, Metric::BlindWindows, &[unit(2, 5), unit(2, 1)]).await;
    assert_eq!(seen.sums.treatment.rate(), Some(0.25));
}

async fn a_unit_that_dominates_is_named_and_so_is_its_session(store: Store) {
    let unit = |failed| (Arm::Treatment, vec![(Counter::FailedTurns, failed), (Counter::Turns, 10)]);
    let seen = evidence_of(&store, Metric::FailedTurns, &[unit(0), unit(0), unit(10), unit(0)]).await;
    assert_eq!(seen.outliers.treatment.map(|outlier| (outlier.unit, outlier.rate)), Some(("2".into(), 1.0)));

    let mut tally = turns("b", 0);
    for (session, failed) in [("사용자", 2), ("mild", 1), ("fine", 0)] {
        tally.sessions.entry((STAGE, session.into())).or_default()[Counter::FailedTurns] = failed;
    }
    ingest(&store, &[tally], NOW).await;
    assert_eq!(store.evidence(STAGE, &[]).await.unwrap().sessions.failed, ["사용자", "mild"]);
}

async fn every_metric_can_be_summed_from_saturated_counters(store: Store) {
    let saturated: Vec<_> = Counter::ALL.iter().map(|&counter| (counter, u64::MAX)).collect();
    for &metric in Metric::ALL {
        let seen = evidence_of(&store, metric, &vec![(Arm::Treatment, saturated.clone()); 5]).await;
        assert_eq!(seen.sums.treatment.n, 5, "{metric}");
        assert!(seen.sums.treatment.rate().is_some(), "{metric}");
    }
}

async fn metrics_summed_in_one_pass_equal_those_summed_alone(store: Store) {
    let mut random = fastrand::Rng::with_seed(9);
    let mut tally = Tally { batch_id: "b".into(), ..Tally::default() };
    for unit in 0..200 {
        let arm = [Arm::Treatment, Arm::Control][unit % 2];
        let counters = tally.units.entry(UnitKey { stage: STAGE, arm, unit: unit.to_string() }).or_default();
        for &counter in Counter::ALL {
            counters[counter] = random.u64(..if unit == 0 { 100_000 } else { 4 });
        }
    }
    ingest(&store, &[tally], NOW).await;

    let together = store.evidence(STAGE, Metric::ALL).await.unwrap();
    assert_eq!((together.arms.treatment.units, together.arms.control.units), (100, 100));
    for metric in Metric::ALL {
        let alone = store.evidence(STAGE, &[*metric]).await.unwrap();
        assert_eq!(format!("{:?}", together.metrics[metric]), format!("{:?}", alone.metrics[metric]));
    }
}
