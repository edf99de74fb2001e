//! Forgetting a user leaves what would be there had they never reported.

use serde_json::Value;
use transom_events::Exclusion;

use super::*;
use crate::judge::tripwire::Newest;
use crate::rollout::Check;
use crate::store::engine::sql;
use crate::store::units;
use crate::wire::{Removed, SplitBy};

on_both_engines!(
    a_stage_by_session_is_as_if_they_had_never_reported,
    a_stage_by_user_is_as_if_they_had_never_reported,
    a_user_whom_release_0_1_stored_leaves_the_census,
    a_session_that_changed_models_leaves_its_arm_exact,
    a_final_check_stops_naming_them,
    a_failure_at_the_last_step_removes_nothing,
    counts_stay_exact_when_batches_arrive_meanwhile,
);

const TROUBLE: [(Counter, u64); 2] = [(Counter::Turns, 900), (Counter::FailedTurns, 800)];

async fn run(store: &Store, script: &'static str) {
    let mut transaction = store.engine.write().await.unwrap();
    sql::run_script(&mut *transaction, script).await.unwrap();
    transaction.commit().await.unwrap();
}

async fn start(store: &Store, unit: Unit) -> OpenedStage {
    steer(store, Command::Start).await;
    match unit {
        Unit::User => run(store, "UPDATE stages SET unit = 'user'").await,
        _ => run(store, "UPDATE stages SET unit = 'session'").await,
    }
    OpenedStage { unit, ..stage(STAGE) }
}

fn of_others(stage: OpenedStage, batch_id: &str) -> FoldedBatch {
    let session = |number: usize| {
        let arm = [Arm::Treatment, Arm::Control][number % 2];
        SessionReport { stage, ..report(arm, &format!("{batch_id}-{number}"), &[(Counter::Turns, 5)]) }
    };
    batch(batch_id, (0..40).map(session))
}

fn of_ada(stage: OpenedStage, arm: Arm, session: &str, model: &str) -> SessionReport {
    let mut report = SessionReport { stage, user: Some("ada".into()), ..report(arm, session, &TROUBLE) };
    report.progress.labels = Some(Labels { model: model.into(), version: "1".into() });
    if arm == Arm::Excluded {
        (report.reason, report.progress) = (Some(Exclusion::OptedOut), SessionProgress::default());
    }
    report
}

async fn try_to_forget_ada(store: &Store) -> Result<Removed, crate::store::StoreError> {
    let rows = store.rows_of_user("ada").await?;
    Ok(store.forget_user(&rows, "", &Author::server("a reason"), NOW).await?.1)
}

/// All that the judge and the tripwire read.
async fn seen(store: &Store, stage: &OpenedStage) -> Value {
    let evidence = store
        .evidence(stage, &Default::default(), &[Metric::FAILED_TURNS], &[Metric::FAILED_TURNS])
        .await
        .unwrap();
    let evidence = crate::rollout::Evidence { feedback_version: 0, ..evidence };
    let census = store.census(STAGE).await.unwrap();
    let Newest { sessions, .. } = store.newest_sessions(STAGE, true, None).await.unwrap();
    json!([evidence, format!("{:?}", census.all()), sessions.map(|sessions| sessions.len())])
}

async fn forget_a_busy_user(store: &Store, unit: Unit) -> Removed {
    let stage = start(store, unit).await;
    ingest(store, &[of_others(stage, "others")], NOW).await;
    let without_her = seen(store, &stage).await;

    let mut hers = Vec::from_iter((0..70).map(|n| of_ada(stage, Arm::Treatment, &format!("s{n}"), "m-0")));
    hers.push(of_ada(stage, Arm::Control, "c", "her-own-model"));
    hers.push(of_ada(stage, Arm::Excluded, "e", "m-0"));
    ingest(store, &[batch("hers", hers)], NOW).await;
    assert_ne!(seen(store, &stage).await, without_her);

    let removed = try_to_forget_ada(store).await.unwrap();
    assert_eq!(seen(store, &stage).await, without_her);
    assert_eq!(try_to_forget_ada(store).await.unwrap(), Removed::default());
    removed
}

async fn a_stage_by_session_is_as_if_they_had_never_reported(store: Store) {
    let removed = forget_a_busy_user(&store, Unit::Session).await;
    assert_eq!(
        removed,
        Removed { feedback_rows: 0, session_rows: 72, user_rows: 0, attempt_rows: 1, mentions: 0 }
    );
}

async fn a_stage_by_user_is_as_if_they_had_never_reported(store: Store) {
    let removed = forget_a_busy_user(&store, Unit::User).await;
    assert_eq!(
        removed,
        Removed { feedback_rows: 0, session_rows: 71, user_rows: 3, attempt_rows: 1, mentions: 0 }
    );
}

async fn a_user_whom_release_0_1_stored_leaves_the_census(store: Store) {
    let stage = start(&store, Unit::User).await;
    ingest(&store, &[of_others(stage, "others")], NOW).await;
    let without_her = seen(&store, &stage).await;

    let mut released = SessionReport { session: None, ..of_ada(stage, Arm::Treatment, "", "m-0") };
    let mut transaction = store.engine.write().await.unwrap();
    crate::store::splits::add(&mut *transaction, &[released.clone()]).await.unwrap();
    released.progress.labels = None;
    units::add(&mut *transaction, &[released], None).await.unwrap();
    transaction.commit().await.unwrap();
    ingest(&store, &[batch("since", [of_ada(stage, Arm::Treatment, "s", "m-0")])], NOW).await;

    try_to_forget_ada(&store).await.unwrap();
    assert_eq!(seen(&store, &stage).await, without_her);
}

async fn a_session_that_changed_models_leaves_its_arm_exact(store: Store) {
    let stage = start(&store, Unit::Session).await;
    let hers = ["m-1", "m-0"].map(|model| of_ada(stage, Arm::Treatment, "s", model));
    ingest(&store, &[of_others(stage, "others"), batch("hers", hers)], NOW).await;

    try_to_forget_ada(&store).await.unwrap();
    let Evidence { arms, splits, .. } = evidence(&store, &[]).await;
    assert_eq!((arms.treatment.units, arms.treatment.counters[Counter::Turns]), (20, 100));
    assert_eq!(Vec::from_iter(splits[&SplitBy::Model].keys()), ["m-0"]);
}

async fn a_final_check_stops_naming_them(store: Store) {
    let stage = start(&store, Unit::Session).await;
    let hers = batch("hers", [of_ada(stage, Arm::Treatment, "ada's session", "m-0")]);
    ingest(&store, &[of_others(stage, "others"), hers], NOW).await;
    store.save_check(STAGE, &Check::last(NOW, evidence(&store, Metric::SHIPPED).await)).await.unwrap();
    store.forget_units(STAGE, NOW).await.unwrap();
    let stored = async || json!(store.check(STAGE).await.unwrap()).to_string();
    assert!(stored().await.contains("ada"));

    assert_eq!(try_to_forget_ada(&store).await.unwrap(), Removed { mentions: 1, ..Removed::default() });
    assert!(!stored().await.contains("ada"));
}

async fn a_failure_at_the_last_step_removes_nothing(store: Store) {
    let stage = start(&store, Unit::Session).await;
    ingest(&store, &[batch("hers", [of_ada(stage, Arm::Treatment, "s", "m-0")])], NOW).await;
    let with_her = seen(&store, &stage).await;

    run(&store, "ALTER TABLE revisions RENAME COLUMN why TO broken").await;
    try_to_forget_ada(&store).await.unwrap_err();
    assert_eq!(seen(&store, &stage).await, with_her);
}

async fn counts_stay_exact_when_batches_arrive_meanwhile(store: Store) {
    let stage = start(&store, Unit::User).await;
    let reporting = async {
        for number in 0..20 {
            let mut batch = of_others(stage, &format!("b{number}"));
            batch.reports.push(of_ada(stage, Arm::Treatment, &format!("s{}", number % 3), "m-0"));
            ingest(&store, &[batch], NOW).await;
        }
    };
    let forgetting = async || {
        for _ in 0..10 {
            try_to_forget_ada(&store).await.unwrap();
        }
    };
    tokio::join!(reporting, forgetting(), forgetting());
    try_to_forget_ada(&store).await.unwrap();

    let treated = store
        .evidence(&stage, &Default::default(), &[], &[Metric::FAILED_TURNS])
        .await
        .unwrap()
        .arms
        .treatment;
    assert_eq!((treated.units, treated.counters[Counter::Turns]), (400, 2_000));
    assert_eq!(store.census(STAGE).await.unwrap().all().treatment.sessions(), 400);
}
