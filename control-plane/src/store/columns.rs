//! Reads the values that a column holds in a plainer form.

use std::time::Duration;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use sqlx::Row;
use sqlx::any::AnyRow;

pub(super) fn number<T>(row: &AnyRow, column: &str) -> sqlx::Result<T>
where
    T: TryFrom<i64, Error = std::num::TryFromIntError>,
{
    T::try_from(row.try_get::<i64, _>(column)?).map_err(|error| undecodable(column, error))
}

/// An enum, stored under its serde name.
pub(super) fn variant<T: DeserializeOwned>(row: &AnyRow, column: &str) -> sqlx::Result<T> {
    let name = serde_json::Value::String(row.try_get(column)?);
    serde_json::from_value(name).map_err(|error| undecodable(column, error))
}

pub(super) fn optional_json<T: DeserializeOwned>(row: &AnyRow, column: &str) -> sqlx::Result<Option<T>> {
    let json: Option<String> = row.try_get(column)?;
    json.map(|json| serde_json::from_str(&json).map_err(|error| undecodable(column, error))).transpose()
}

pub(super) fn milliseconds(duration: Duration) -> i64 {
    i64::try_from(duration.as_millis()).unwrap_or(i64::MAX)
}

pub(super) fn duration(row: &AnyRow, column: &str) -> sqlx::Result<Duration> {
    number(row, column).map(Duration::from_millis)
}

pub(super) fn time(row: &AnyRow, column: &str) -> sqlx::Result<Timestamp> {
    Timestamp::from_millisecond(row.try_get(column)?).map_err(|error| undecodable(column, error))
}

pub(super) fn optional_time(row: &AnyRow, column: &str) -> sqlx::Result<Option<Timestamp>> {
    let milliseconds: Option<i64> = row.try_get(column)?;
    milliseconds.map(|_| time(row, column)).transpose()
}

fn undecodable(column: &str, error: impl std::error::Error + Send + Sync + 'static) -> sqlx::Error {
    sqlx::Error::ColumnDecode { index: column.to_owned(), source: Box::new(error) }
}
