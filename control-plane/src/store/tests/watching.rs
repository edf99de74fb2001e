//! The counts that the store keeps for the tripwire, against those of a plain recount.

use std::time::Duration;

use transom_events::{Arm, Compaction, CompactionOutcome, Counter, EventKind, Trigger, Turn};

use super::{NOW, STAGE, batch, ingest, on_both_engines, report};
use crate::judge::PerArm;
use crate::judge::tripwire::{Census, Hits, Session, Sign, Slice, Tries};
use crate::rollout::MonitoredTime;
use crate::store::engine::sql;
use crate::store::{IngestMemory, Labels, SessionProgress, SessionReport, Store};

on_both_engines!(
    the_census_is_the_same_however_events_are_cut_into_batches,
    a_session_falls_silent_only_in_a_compactions_turn_and_recovers_when_that_ends,
    a_session_stays_with_the_model_on_which_it_went_wrong,
    the_newest_sessions_come_with_the_control_sessions_of_their_period,
);

fn turn(failed: bool, cancelled: bool) -> EventKind {
    let mut turn = Turn::default();
    (turn.failed, turn.cancelled) = (failed, cancelled);
    EventKind::Turn(turn)
}

fn compaction(trigger: Trigger, outcome: CompactionOutcome) -> EventKind {
    let mut compaction = Compaction::default();
    (compaction.trigger, compaction.outcome) = (trigger, outcome);
    EventKind::Compaction(compaction)
}

fn report_of(session: &str, model: &str, events: &[EventKind]) -> SessionReport {
    let (counters, tries) = Tries::sum(events);
    let labels = Some(Labels { model: model.into(), version: "1".into() });
    SessionReport {
        counters,
        progress: SessionProgress { tries, labels },
        ..report(Arm::Treatment, session, &[])
    }
}

async fn the_census_is_the_same_however_events_are_cut_into_batches(store: Store) {
    use CompactionOutcome::{Failed, Fallback, Ok, Vetoed};
    let mut random = fastrand::Rng::with_seed(13);
    let mut histories = vec![Vec::new(); 40];
    for group in 0..30 {
        let mut reports = Vec::new();
        for _ in 0..12 {
            let events = Vec::from_iter((0..random.usize(1..4)).map(|_| match random.u8(..3) {
                0 => {
                    let trigger = random.choice([Trigger::Auto, Trigger::Manual]).unwrap();
                    compaction(trigger, random.choice([Ok, Ok, Failed, Fallback, Vetoed]).unwrap())
                }
                _ => turn(random.u8(..4) == 0, random.u8(..4) == 0),
            }));
            let session = random.usize(..histories.len());
            reports.push(report_of(&session.to_string(), &format!("m-{}", session % 3), &events));
            histories[session].extend(events);
        }
        ingest(&store, &[batch(&group.to_string(), reports)], NOW).await;
    }

    let mut recounted = Census::default();
    for (session, events) in histories.iter().enumerate() {
        let (model, (_, tries)) = (format!("m-{}", session % 3), Tries::sum(events));
        Sign::ALL
            .into_iter()
            .for_each(|sign| recounted.add(Some((&model, "1")), true, sign, Hits::of(&tries, sign)));
    }
    assert_eq!(store.census(STAGE).await.unwrap(), recounted);
    assert!(recounted.all().treatment[Sign::FailedAfterCompaction].hit > 5);
}

async fn a_session_falls_silent_only_in_a_compactions_turn_and_recovers_when_that_ends(store: Store) {
    let minute = |minutes| MonitoredTime(Duration::from_mins(minutes));
    let hear = async |at, session: &str, events: &[EventKind]| {
        let group = vec![batch(&format!("{session}{at}"), [report_of(session, "m", events)])];
        store.ingest(group, &mut IngestMemory::default(), (NOW, minute(at))).await.unwrap();
    };
    let silent = async || {
        store.note_silence(STAGE, minute(10)).await.unwrap();
        store.census(STAGE).await.unwrap().all().treatment[Sign::Silent]
    };
    let auto = || compaction(Trigger::Auto, CompactionOutcome::Ok);
    hear(1, "finished", &[auto(), turn(false, false)]).await;
    hear(1, "by hand", &[compaction(Trigger::Manual, CompactionOutcome::Ok)]).await;
    hear(1, "lost", &[auto(), turn(false, false), auto()]).await;
    hear(20, "at work", &[auto()]).await;
    assert_eq!(silent().await, Hits { sessions: 3, hit: 1 });

    hear(2, "lost", &[turn(false, false)]).await;
    assert_eq!(silent().await, Hits { sessions: 3, hit: 0 });
}

async fn a_session_stays_with_the_model_on_which_it_went_wrong(store: Store) {
    for (model, failed) in [("first", false), ("broken", true), ("refuge", false)] {
        ingest(&store, &[batch(model, [report_of("s", model, &[turn(failed, false)])])], NOW).await;
    }
    let mut expected = Census::default();
    expected.add(Some(("broken", "1")), true, Sign::FailedTurns, Hits { sessions: 1, hit: 1 });
    expected.add(Some(("broken", "1")), true, Sign::CancelledTurns, Hits { sessions: 1, hit: 0 });
    assert_eq!(store.census(STAGE).await.unwrap(), expected);

    let size = PerArm { treatment: 1, control: 0 };
    let sessions = store.sessions_in(STAGE, &Slice::Model("broken".into()), size).await.unwrap();
    assert_eq!(sessions.treatment[0].tries.turns, 3);
}

async fn the_newest_sessions_come_with_the_control_sessions_of_their_period(store: Store) {
    // Each session's turns are its place in time. Every third is in control.
    let session = |place: u64| {
        let arm = if place.is_multiple_of(3) { Arm::Control } else { Arm::Treatment };
        report(arm, &place.to_string(), &[(Counter::Turns, place)])
    };
    for first in (1..=400).step_by(20) {
        ingest(&store, &[batch(&first.to_string(), (first..first + 20).map(session))], NOW).await;
    }
    // The first search trims the log, which must leave the second the same.
    for _ in 0..2 {
        let newest = store.newest_sessions(STAGE, true, None).await.unwrap();
        let span =
            |arm: Vec<Session>| (arm.len(), arm.iter().map(|session| session.tries.turns).min().unwrap());
        assert_eq!(newest.sessions.map(span), PerArm { treatment: (100, 251), control: (50, 252) });
        assert_eq!(span(newest.last_control), (100, 102));
    }
    assert!(store.newest_sessions(STAGE, true, Some(NOW)).await.unwrap().sessions.treatment.is_empty());
    let logged = sql::query_scalar::<i64>("SELECT COUNT(*) FROM recent_sessions");
    assert_eq!(logged.fetch_one(&mut *store.engine.read().await.unwrap()).await.unwrap(), 15);
}
