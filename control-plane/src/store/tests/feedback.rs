//! Where a value counts, and for how long it is kept.

use std::time::Duration;

use jiff::Timestamp;
use transom_events::{Arm, Counter, Metric};
use transom_flags::{Metrics, Unit};

use super::{NOW, STAGE, batch, ingest, on_both_engines, report, stage, steer};
use crate::change::Author;
use crate::rollout::{Command, OpenedStage, StageId};
use crate::store::{Feedback, FoldedBatch, SessionReport, Store};

on_both_engines!(
    a_value_counts_once_whether_it_or_its_session_comes_first,
    a_value_counts_in_the_last_stage_that_its_session_had_reached,
    a_rollout_by_user_sums_the_values_of_all_of_a_users_sessions,
    a_value_waits_seven_days_and_stays_as_long_as_its_session_or_its_user,
);

const PROMOTE: Command = Command::Promote { force: true, from: None };

/// From a session that has a user of its own.
fn value(session: &str, id: &str, value: f64) -> Feedback {
    Feedback {
        user: session.into(),
        known_as: vec![Some(session.into())],
        session: session.into(),
        metric: Metric::TASK_SUCCESS,
        id: id.to_owned(),
        value,
        newest_stage: None,
    }
}

async fn give(store: &Store, feedback: Vec<Feedback>) {
    let batch_id = crate::token::random_hex::<8>().unwrap();
    ingest(store, &[FoldedBatch { batch_id, feedback, ..FoldedBatch::default() }], NOW).await;
}

async fn hear(store: &Store, stage: OpenedStage, arm: Arm, session: &str, at: Timestamp) {
    let heard = SessionReport { stage, ..report(arm, session, &[(Counter::Turns, 1)]) };
    ingest(store, &[batch(&format!("{session} {}", stage.id.0), [heard])], at).await;
}

/// The units, the values and their total, in treatment and then in control.
async fn sums(store: &Store, stage: OpenedStage) -> [(u64, f64, f64); 2] {
    let evidence = store.evidence(&stage, &Metrics::default(), &[Metric::TASK_SUCCESS], &[]).await.unwrap();
    let plain = evidence.metrics["task_success"].plain.unwrap();
    [plain.treatment, plain.control].map(|sums| (sums.n, sums.x, sums.y))
}

async fn a_value_counts_once_whether_it_or_its_session_comes_first(store: Store) {
    steer(&store, Command::Start).await;
    give(&store, vec![value("early", "a", 1.0), value("early", "a", 0.25), value("unheard", "a", 1.0)]).await;
    hear(&store, stage(STAGE), Arm::Treatment, "early", NOW).await;
    hear(&store, stage(STAGE), Arm::Control, "late", NOW).await;
    for _ in 0..2 {
        give(&store, vec![value("late", "a", 1.0), value("late", "b", 0.5)]).await;
    }

    assert_eq!(sums(&store, stage(STAGE)).await, [(1, 1.0, 0.25), (1, 2.0, 1.5)]);
}

async fn a_value_counts_in_the_last_stage_that_its_session_had_reached(store: Store) {
    let (first, second) = (stage(STAGE), OpenedStage { number: 2, ..stage(StageId(3)) });
    steer(&store, Command::Start).await;
    for session in ["rated early", "rated late", "ended"] {
        hear(&store, first, Arm::Control, session, NOW).await;
    }
    give(&store, vec![value("rated early", "a", 0.25)]).await;
    steer(&store, PROMOTE).await;
    for session in ["rated early", "rated late"] {
        hear(&store, second, Arm::Treatment, session, NOW).await;
    }
    give(
        &store,
        vec![value("rated early", "a", 0.25), value("rated late", "a", 1.0), value("ended", "a", 0.5)],
    )
    .await;

    assert_eq!(sums(&store, first).await, [(0, 0.0, 0.0), (2, 2.0, 0.75)]);
    assert_eq!(sums(&store, second).await, [(1, 1.0, 1.0), (0, 0.0, 0.0)]);
}

async fn a_rollout_by_user_sums_the_values_of_all_of_a_users_sessions(store: Store) {
    let stage = OpenedStage { unit: Unit::User, ..stage(STAGE) };
    let of_user =
        |session| SessionReport { stage, user: Some("u".into()), ..report(Arm::Control, session, &[]) };
    ingest(&store, &[batch("b", ["one", "two"].map(of_user))], NOW).await;
    give(
        &store,
        ["one", "two"].map(|session| Feedback { session: session.into(), ..value("u", "a", 1.0) }).into(),
    )
    .await;

    assert_eq!(sums(&store, stage).await, [(0, 0.0, 0.0), (1, 2.0, 2.0)]);
}

async fn a_value_waits_seven_days_and_stays_as_long_as_its_session_or_its_user(store: Store) {
    let after = |days: u64| NOW + Duration::from_hours(24 * days);
    steer(&store, Command::Start).await;
    give(&store, ["in time", "too late", "forgotten"].map(|session| value(session, "a", 1.0)).into()).await;
    store.expire_feedback(after(6)).await.unwrap();
    hear(&store, stage(STAGE), Arm::Control, "in time", after(6)).await;
    hear(&store, stage(STAGE), Arm::Control, "forgotten", after(6)).await;
    store.expire_feedback(after(8)).await.unwrap();
    hear(&store, stage(STAGE), Arm::Control, "too late", after(8)).await;
    assert_eq!(sums(&store, stage(STAGE)).await[1], (2, 2.0, 2.0));

    let rows_forgotten = async |user| {
        let rows = store.rows_of_user(user).await.unwrap();
        store.forget_user(&rows, "", &Author::server("a reason"), NOW).await.unwrap().1.feedback_rows
    };
    assert_eq!([rows_forgotten("forgotten").await, rows_forgotten("too late").await], [1, 0]);
    store.forget_units(STAGE, after(40)).await.unwrap();
    store.expire_feedback(after(40)).await.unwrap();
    assert_eq!(rows_forgotten("in time").await, 0);
}
