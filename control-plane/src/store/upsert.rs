//! The one statement that adds to running sums, in any table.

use sqlx::AssertSqlSafe;
use sqlx::any::AnyRow;
use transom_events::{Counter, Counters};

use super::engine::sql::{self, Connection};
use super::engine::{in_statements, placeholders};

/// Sums stop here, so that adding two of them cannot overflow and fail a whole group.
const CEILING: i64 = 1 << 61;

pub(super) type Statement = sql::Query<AnyRow>;

/// Inserts rows, or else updates those that have their keys. Columns are bound in the order of their naming.
pub(super) struct Upsert {
    table: &'static str,
    key: String,
    columns: Vec<&'static str>,
    updates: Vec<String>,
    ending: String,
}

impl Upsert {
    pub(super) fn new(table: &'static str, key: &[&'static str]) -> Self {
        Self { table, key: key.join(", "), columns: key.to_vec(), updates: Vec::new(), ending: String::new() }
    }

    /// Columns that only a new row takes.
    pub(super) fn initial(mut self, columns: &[&'static str]) -> Self {
        self.columns.extend(columns);
        self
    }

    pub(super) fn replacing(self, columns: &[&'static str]) -> Self {
        columns.iter().fold(self, |upsert, column| upsert.setting(column, &format!("excluded.{column}")))
    }

    pub(super) fn adding(self, columns: &[&'static str]) -> Self {
        columns.iter().fold(self, |upsert, column| {
            let sum = format!("{}.{column} + excluded.{column}", upsert.table);
            upsert.setting(column, &format!("CASE WHEN {sum} < {CEILING} THEN {sum} ELSE {CEILING} END"))
        })
    }

    /// Every [`Counter`], which [`bind_counters`] binds.
    pub(super) fn adding_counters(self) -> Self {
        self.adding(&Vec::from_iter(Counter::ALL.iter().map(|counter| counter.as_str())))
    }

    /// A column that a row which is there already takes from this expression.
    pub(super) fn setting(mut self, column: &'static str, expression: &str) -> Self {
        self.columns.push(column);
        self.updates.push(format!("{column} = {expression}"));
        self
    }

    /// A `WHERE` or a `RETURNING` clause.
    pub(super) fn ending(self, clause: &str) -> Self {
        Self { ending: clause.to_owned(), ..self }
    }

    /// Writes the rows. Keys must be unique, and sorted so that two writers cannot deadlock.
    pub(super) async fn run<T>(
        &self,
        db: &mut Connection,
        rows: &[T],
        bind: impl Fn(Statement, &T) -> Statement,
    ) -> sqlx::Result<Vec<AnyRow>> {
        let Self { table, key, columns, updates, ending } = self;
        let mut returned = Vec::new();
        for rows in in_statements(rows) {
            let sql = format!(
                "INSERT INTO {table} ({}) VALUES {} ON CONFLICT ({key}) DO UPDATE SET {} {ending}",
                columns.join(", "),
                placeholders(db, rows.len(), columns.len()),
                updates.join(", "),
            );
            let statement = rows.iter().fold(sql::query(AssertSqlSafe(sql)), &bind);
            returned.extend(statement.fetch_all(&mut *db).await?);
        }
        Ok(returned)
    }
}

pub(super) fn bind_counters(statement: Statement, counters: &Counters) -> Statement {
    Counter::ALL.iter().fold(statement, |statement, &counter| statement.bind(amount(counters[counter])))
}

pub(super) fn amount(amount: u64) -> i64 {
    i64::try_from(amount).unwrap_or(i64::MAX).min(CEILING)
}
