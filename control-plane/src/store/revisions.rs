//! Reads and writes whole revisions.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::json;

use super::columns::{number, time};
use super::engine::sql::{self, Connection};
use super::{Store, StoreError, checks, ended, flags, rollouts, tokens};
use crate::change::{Author, Entry};
use crate::rollout::{Schedule, StageId};
use crate::state::State;

/// Names one revision. Its number alone would not do: a restored database uses numbers again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RevisionId {
    number: u64,
    made_at_ms: i64,
}

/// Which revision a [`State`] is, and which one last changed its definitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stored {
    pub(crate) revision: RevisionId,
    definitions: RevisionId,
}

/// Enough to tell whether there is anything new to read.
pub(crate) struct Head {
    pub(crate) revision: RevisionId,
    pub(crate) schedule: Schedule,
    /// By the database's clock.
    pub(crate) now: Timestamp,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Commit {
    Stored(Stored),
    /// The revision that this one follows is no longer the newest, and nothing was written.
    Superseded,
}

impl Store {
    pub(crate) async fn head(&self) -> Result<Head, StoreError> {
        let mut transaction = self.engine.read().await?;
        let db = &mut *transaction;
        Ok(Head {
            revision: newest(db).await?,
            schedule: checks::load_schedule(db).await?,
            now: self.engine.now(db).await?,
        })
    }

    /// The newest revision. Definitions can be large, so those of `known` are shared if they still hold.
    pub(crate) async fn load(&self, known: Option<(&State, Stored)>) -> Result<(State, Stored), StoreError> {
        let mut transaction = self.engine.read().await?;
        let db = &mut *transaction;
        let stored = Stored { revision: newest(db).await?, definitions: newest_definitions(db).await? };
        let mut state = State {
            revision: stored.revision.number,
            made_at: Timestamp::from_millisecond(stored.revision.made_at_ms).unwrap_or_default(),
            salt: sql::query_scalar("SELECT salt FROM deployment").fetch_one(&mut *db).await?,
            definitions: match known {
                Some((state, known)) if known.definitions == stored.definitions => state.definitions.clone(),
                _ => Arc::new(flags::load_definitions(db).await?),
            },
            defined_in: stored.definitions.number,
            kills: flags::load_kills(db).await?,
            progress: rollouts::load_progress(db).await?,
            ended: BTreeMap::new(),
            stages: rollouts::load_stages(db).await?,
            tokens: tokens::load(db).await?,
        };
        state.ended = ended::load(db, &state, known.map(|(state, _)| state)).await?;
        Ok((state, stored))
    }

    /// Writes the first revision, unless there is one.
    pub(crate) async fn seed(&self, state: &State, now: Timestamp) -> Result<(), StoreError> {
        let author = Author::server("a new database starts with the shipped flags");
        let entry = Entry::new("definitions.seed", "definitions", json!({}));
        let mut transaction = self.engine.write().await?;
        if claim(&mut *transaction, state.revision, &author, &entry, now).await? {
            let deployment = sql::query("INSERT INTO deployment (id, salt) VALUES (1, $1)");
            deployment.bind(&state.salt).execute(&mut *transaction).await?;
            flags::save_definitions(&mut *transaction, state).await?;
            transaction.commit().await?;
        }
        Ok(())
    }

    /// Writes the audit entry and all that differs between two consecutive revisions.
    pub(crate) async fn commit(
        &self,
        (before, mut stored): (&State, Stored),
        after: &State,
        author: &Author,
        entry: &Entry,
        now: Timestamp,
    ) -> Result<Commit, StoreError> {
        let mut transaction = self.engine.write().await?;
        let db = &mut *transaction;
        if newest(db).await? != stored.revision || !claim(db, after.revision, author, entry, now).await? {
            return Ok(Commit::Superseded);
        }
        stored.revision = RevisionId { number: after.revision, made_at_ms: now.as_millisecond() };
        if !Arc::ptr_eq(&before.definitions, &after.definitions) {
            flags::save_definitions(db, after).await?;
            stored.definitions = stored.revision;
        }
        save_differences(db, before, after).await?;
        self.engine.commit_and_notify(transaction).await?;
        Ok(Commit::Stored(stored))
    }
}

/// Stores a revision that differs from the last by its audit entry alone, and returns its number.
pub(super) async fn append(
    db: &mut Connection,
    author: &Author,
    entry: &Entry,
    now: Timestamp,
) -> sqlx::Result<u64> {
    loop {
        let revision = newest(db).await?.number + 1;
        if claim(db, revision, author, entry, now).await? {
            return Ok(revision);
        }
    }
}

async fn newest(db: &mut Connection) -> sqlx::Result<RevisionId> {
    mark(db, "SELECT revision, made_at FROM revisions ORDER BY revision DESC LIMIT 1").await
}

async fn newest_definitions(db: &mut Connection) -> sqlx::Result<RevisionId> {
    mark(
        db,
        "SELECT revision, made_at FROM revisions WHERE revision = (SELECT MAX(revision) FROM definitions)",
    )
    .await
}

async fn mark(db: &mut Connection, sql: &'static str) -> sqlx::Result<RevisionId> {
    let row = sql::query(sql).fetch_one(db).await?;
    Ok(RevisionId { number: number(&row, "revision")?, made_at_ms: time(&row, "made_at")?.as_millisecond() })
}

/// Reserves a revision's number, unless another replica has taken it.
async fn claim(
    db: &mut Connection,
    revision: u64,
    author: &Author,
    entry: &Entry,
    now: Timestamp,
) -> sqlx::Result<bool> {
    let inserted = sql::query(
        "INSERT INTO revisions (revision, made_at, author, action, subject, detail, why)
         VALUES ($1, $2, $3, $4, $5, $6, $7)
         ON CONFLICT (revision) DO NOTHING",
    )
    .bind(revision.cast_signed())
    .bind(now.as_millisecond())
    .bind(&author.name)
    .bind(entry.action)
    .bind(&entry.subject)
    .bind(entry.detail.to_string())
    .bind(author.why.as_deref())
    .execute(db)
    .await?;
    Ok(inserted.rows_affected() == 1)
}

async fn save_differences(db: &mut Connection, before: &State, after: &State) -> sqlx::Result<()> {
    flags::save_kills(db, &before.kills, &after.kills).await?;
    for (name, progress) in &after.progress {
        if before.progress.get(name) != Some(progress) {
            rollouts::save_progress(db, name, progress).await?;
        }
    }
    if let Some((rollout, stage)) = after.stages.by_id(StageId(after.revision.cast_signed())) {
        rollouts::save_stage(db, rollout, stage).await?;
    }
    for (hash, token) in &after.tokens {
        if before.tokens.get(hash) != Some(token) {
            tokens::save(db, hash, token).await?;
        }
    }
    Ok(())
}
