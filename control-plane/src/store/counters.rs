//! The tables of running counters, and the one statement that adds to any of them.

use std::sync::LazyLock;

use sqlx::{AnyConnection, AssertSqlSafe};
use transom_events::{Counter, Counters};

use super::engine::{in_statements, placeholders};
use crate::activity::SIZES;

/// Counters stop here, so that adding two of them cannot overflow and fail a whole group.
const COUNTER_CEILING: i64 = 1 << 61;

/// What tells that a session is worth reading.
pub(crate) const SIGNS: &[Counter] =
    &[Counter::FailedTurns, Counter::RepeatedCalls, Counter::WindowSwitches, Counter::FirstRetrievals];

pub(super) static UNITS: LazyLock<Table<2>> =
    LazyLock::new(|| Table::new("unit_counters", "stage_id", ["arm", "unit"], Counter::ALL, &[]));
pub(super) static SPLITS: LazyLock<Table<3>> =
    LazyLock::new(|| Table::new("split_counters", "stage_id", ["label", "value", "arm"], Counter::ALL, &[]));
pub(super) static SESSIONS: LazyLock<Table<1>> =
    LazyLock::new(|| Table::new("session_signs", "stage_id", ["session"], SIGNS, &[]));
pub(super) static ACTIVITY: LazyLock<Table<4>> = LazyLock::new(|| {
    Table::new("activity", "starts_at", ["resolution", "strategy", "model", "version"], Counter::ALL, &SIZES)
});

/// A table whose key is a number and `KEYS` columns of text.
pub(super) struct Table<const KEYS: usize> {
    counters: &'static [Counter],
    width: usize,
    /// The statement, before and after its rows.
    insert: String,
    on_conflict: String,
}

/// A row's key, what to add to its counters, and what to add to any more columns that its table has.
pub(super) type Addition<'a, const KEYS: usize> = (i64, [&'a str; KEYS], &'a Counters, &'a [u64]);
pub(super) const NO_MORE: &[u64] = &[];

impl<const KEYS: usize> Table<KEYS> {
    fn new(
        name: &str,
        number: &str,
        keys: [&str; KEYS],
        counters: &'static [Counter],
        more: &[&str],
    ) -> Self {
        let keys = [&[number], &keys[..]].concat();
        let columns: Vec<_> =
            counters.iter().map(|counter| counter.as_str()).chain(more.iter().copied()).collect();
        let additions: Vec<_> = columns.iter().map(|column| saturating_addition(name, column)).collect();
        let width = keys.len() + columns.len();
        let (keys, columns) = (keys.join(", "), columns.join(", "));
        Self {
            counters,
            width,
            insert: format!("INSERT INTO {name} ({keys}, {columns})"),
            on_conflict: format!("ON CONFLICT ({keys}) DO UPDATE SET {}", additions.join(", ")),
        }
    }

    /// No key may come twice. Give them in order, so that two writers cannot deadlock.
    pub(super) async fn add(
        &self,
        db: &mut AnyConnection,
        rows: Vec<Addition<'_, KEYS>>,
    ) -> sqlx::Result<()> {
        for rows in in_statements(&rows) {
            let values = placeholders(db, rows.len(), self.width);
            let sql = format!("{} VALUES {values} {}", self.insert, self.on_conflict);
            let mut query = sqlx::query(AssertSqlSafe(sql));
            for &(number, keys, counters, more) in rows {
                query = query.bind(number);
                for key in keys {
                    query = query.bind(key);
                }
                for amount in
                    self.counters.iter().map(|&counter| counters[counter]).chain(more.iter().copied())
                {
                    query = query.bind(i64::try_from(amount).unwrap_or(i64::MAX).min(COUNTER_CEILING));
                }
            }
            query.execute(&mut *db).await?;
        }
        Ok(())
    }
}

fn saturating_addition(table: &str, column: &str) -> String {
    let sum = format!("{table}.{column} + excluded.{column}");
    format!("{column} = CASE WHEN {sum} < {COUNTER_CEILING} THEN {sum} ELSE {COUNTER_CEILING} END")
}
