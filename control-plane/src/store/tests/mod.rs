//! One suite for both engines. It holds what cannot be arranged over HTTP: races, and the passing of days.

mod feedback;
mod forgetting;
mod keeping;
mod revisions;
mod series;
mod signing_in;
mod sums;
mod watching;

use jiff::Timestamp;
use serde_json::json;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use transom_events::{Arm, Counter, Counters, Metric};
use transom_flags::{Metrics, SessionKey, Unit};

use super::{Arrival, Commit, FoldedBatch, IngestMemory, Labels, SessionProgress, SessionReport, Store};
use crate::change::{self, Author, Entry};
use crate::judge::tripwire::Tries;
use crate::rollout::{Command, Evidence, MonitoredTime, OpenedStage, StageId, worth_naming};
use crate::state::State;
use crate::token::random_hex;

const NOW: Timestamp = Timestamp::UNIX_EPOCH;
/// The stage that the second revision opens, if that starts a rollout.
const STAGE: StageId = StageId(2);

/// Makes each of these functions of a seeded store into two tests.
macro_rules! on_both_engines {
    ($($story:ident),+ $(,)?) => {
        mod on_sqlite {
            $(#[tokio::test]
            async fn $story() {
                let folder = tempfile::TempDir::new().unwrap();
                super::$story(crate::store::tests::seeded(folder.path().join("db").to_str().unwrap()).await).await;
            })+
        }

        mod on_postgres {
            $(#[tokio::test]
            #[ignore = "needs PostgreSQL: run it under .ci/postgres"]
            async fn $story() {
                super::$story(crate::store::tests::seeded(&crate::store::tests::new_schema().await).await).await;
            })+
        }
    };
}
use on_both_engines;

async fn new_schema() -> String {
    let url = std::env::var("POSTGRES_URL").expect("POSTGRES_URL is not set; use .ci/postgres");
    let schema = format!("test_{}", random_hex::<8>().unwrap());
    let mut db = PgConnection::connect(&url).await.unwrap();
    sqlx::query(AssertSqlSafe(format!("CREATE SCHEMA {schema}"))).execute(&mut db).await.unwrap();
    format!("{url}?options=-csearch_path%3D{schema}")
}

async fn seeded(database: &str) -> Store {
    let store = Store::open(database).await.unwrap();
    store.seed(&State::seed("salt".into()), NOW).await.unwrap();
    store
}

/// Stores the next revision, and returns it.
async fn change(store: &Store, edit: impl FnOnce(&mut State)) -> State {
    let (before, stored) = store.load(None).await.unwrap();
    let mut after = before.clone();
    after.revision += 1;
    edit(&mut after);
    let (author, entry) = (Author::server("a reason"), Entry::new("test", "subject", json!({})));
    let commit = store.commit((&before, stored), &after, &author, &entry, NOW).await.unwrap();
    assert!(matches!(commit, Commit::Stored(_)));
    after
}

async fn steer(store: &Store, command: Command) -> State {
    let author = Author::server("a reason");
    change(store, |state| {
        change::steer(state, "fresh-windows", command, &author, None, MonitoredTime::default()).unwrap();
    })
    .await
}

/// The stage with this id, of a rollout by session.
fn stage(id: StageId) -> OpenedStage {
    let (unit, session_key) = (Unit::Session, SessionKey::UserAndSession);
    OpenedStage { id, first_of_attempt: id, attempt: 1, number: 1, unit, session_key }
}

/// Of a session that has a user of its own.
fn report(arm: Arm, session: &str, amounts: &[(Counter, u64)]) -> SessionReport {
    let mut counters = Counters::default();
    amounts.iter().for_each(|&(counter, amount)| counters[counter] = amount);
    let labels = Some(Labels { model: "m-0".into(), version: "1".into() });
    SessionReport {
        stage: stage(STAGE),
        arm,
        reason: None,
        user: Some(session.into()),
        session: Some(session.into()),
        agent: "cli".into(),
        agent_id: None,
        progress: SessionProgress { tries: Tries::counted_in(&counters), labels },
        counters,
        is_replayed: false,
    }
}

fn batch(batch_id: &str, reports: impl IntoIterator<Item = SessionReport>) -> FoldedBatch {
    FoldedBatch {
        batch_id: batch_id.into(),
        reports: reports.into_iter().collect(),
        ..FoldedBatch::default()
    }
}

fn turns(batch_id: &str, turns: u64) -> FoldedBatch {
    batch(batch_id, [report(Arm::Control, "s", &[(Counter::Turns, turns)])])
}

async fn ingest(store: &Store, group: &[FoldedBatch], now: Timestamp) -> Vec<Arrival> {
    store.ingest(group.to_vec(), &mut IngestMemory::default(), (now, MonitoredTime::default())).await.unwrap()
}

async fn evidence(store: &Store, metrics: &[Metric]) -> Evidence {
    store.evidence(&stage(STAGE), &Metrics::default(), metrics, &worth_naming(metrics)).await.unwrap()
}

/// By the units' own rows.
async fn stored_turns(store: &Store) -> u64 {
    evidence(store, &[Metric::FAILED_TURNS]).await.metrics["failed_turns"].sums.control.x as u64
}
