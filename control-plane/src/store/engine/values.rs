//! Statements that insert many rows at once.

use std::fmt::Write;

use sqlx::{Database, Sqlite};

use super::sql::Connection;

const MOST_ROWS: usize = 64;
/// Each count of rows is a statement of its own to prepare and cache, so above this only powers of two are used.
const ANY_COUNT_UP_TO: usize = 8;

/// Splits `rows`, in order, into the rows of each statement.
pub(in crate::store) fn in_statements<T>(mut rows: &[T]) -> Vec<&[T]> {
    let mut statements = Vec::new();
    while !rows.is_empty() {
        let count = match rows.len() {
            few @ ..=ANY_COUNT_UP_TO => few,
            many => 1 << many.min(MOST_ROWS).ilog2(),
        };
        let (first, rest) = rows.split_at(count);
        statements.push(first);
        rows = rest;
    }
    statements
}

/// `($1,$2),($3,$4)` for two rows of two columns. SQLite gets `?` for each: the driver looks each `$1` up
/// by name, in a time that grows with their number.
pub(in crate::store) fn placeholders(db: &Connection, rows: usize, columns: usize) -> String {
    if db.name() == Sqlite::NAME {
        let row = format!("({})", vec!["?"; columns].join(","));
        return vec![row; rows].join(",");
    }
    let mut sql = String::from("($1");
    for bound in 1..rows * columns {
        let separator = if bound % columns == 0 { "),(" } else { "," };
        // Writing to a string cannot fail.
        let _ = write!(sql, "{separator}${}", bound + 1);
    }
    sql + ")"
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn any_number_of_rows_is_written_in_order_by_a_few_kinds_of_statement() {
        let mut counts = BTreeSet::new();
        for count in 0..300 {
            let rows = Vec::from_iter(0..count);
            assert_eq!(in_statements(&rows).concat(), rows);
            counts.extend(in_statements(&rows).iter().map(|rows| rows.len()));
        }
        assert_eq!(Vec::from_iter(counts), [1, 2, 3, 4, 5, 6, 7, 8, 16, 32, 64]);
    }
}
