//! One suite for both engines. It holds what cannot be arranged over HTTP: races, and the passing of days.

mod keeping;
mod revisions;
mod series;
mod sums;

use jiff::Timestamp;
use serde_json::json;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use transom_events::{Arm, Counter, Counters, Metric};

use super::{Arrival, Commit, IngestMemory, SplitKey, Store, Tally, UnitKey};
use crate::change::{self, Author, Entry};
use crate::rollout::{Command, StageId, Watched};
use crate::state::State;
use crate::token::random_hex;
use crate::wire::SplitBy;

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
        change::steer(state, "fresh-windows", command, &author, None, Watched::default()).unwrap();
    })
    .await
}

fn turns(batch_id: &str, turns: u64) -> Tally {
    let key = UnitKey { stage: STAGE, arm: Arm::Control, unit: "u".into() };
    let mut counters = Counters::default();
    counters[Counter::Turns] = turns;
    let split = SplitKey { stage: STAGE, label: SplitBy::Model, value: "m-0".into(), arm: Arm::Control };
    let (units, splits) = ([(key, counters.clone())].into(), [(split, counters)].into());
    Tally { batch_id: batch_id.into(), units, splits, ..Tally::default() }
}

async fn ingest(store: &Store, group: &[Tally], now: Timestamp) -> Vec<Arrival> {
    store.ingest(group, &mut IngestMemory::default(), now).await.unwrap()
}

/// By the units' own rows.
async fn stored_turns(store: &Store) -> u64 {
    let evidence = store.evidence(STAGE, &[Metric::FailedTurns]).await.unwrap();
    evidence.metrics[&Metric::FailedTurns].sums.control.x as u64
}
