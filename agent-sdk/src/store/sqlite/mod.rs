//! The store as one SQLite file.

mod erase;
mod holders;
mod open;

use std::sync::Arc;

use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{CachedStatement, Connection, ErrorCode, ToSql, params_from_iter};

use super::SessionKey;
use super::cases::Leases;
use super::database::{Database, Lock, Outcome, with_lists};
use super::failure::{Failure, UNWRITABLE};
use super::values::{Cell, Value};
use holders::Holders;
use open::OpenFiles;

pub(super) struct Sqlite {
    connection: Connection,
    files: OpenFiles,
    holders: Holders,
    is_writing: bool,
}

impl Sqlite {
    fn new(connection: Connection, folder: Option<&std::path::Path>, leases: &Arc<Leases>) -> Self {
        let files = folder.map(OpenFiles::in_folder).unwrap_or_default();
        Self { connection, files, holders: Holders::new(folder, leases), is_writing: false }
    }

    fn prepare(&self, statement: &str, values: &[Value<'_>]) -> rusqlite::Result<CachedStatement<'_>> {
        let list = |number| format!("IN (SELECT value FROM json_each(?{number}))");
        self.connection.prepare_cached(&with_lists(statement, values, list))
    }

    fn check_files_if_writing(&self) -> Outcome<()> {
        if self.is_writing { self.files.check() } else { Ok(()) }
    }
}

impl Database for Sqlite {
    /// A write takes its lock at once. A transaction that reads first fails outright if another process writes
    /// meanwhile, whatever the busy timeout.
    fn begin(&mut self, lock: Option<Lock>) -> Outcome<()> {
        self.is_writing = lock.is_some();
        self.check_files_if_writing()?;
        self.execute(if self.is_writing { "BEGIN IMMEDIATE" } else { "BEGIN" }, &[]).map(drop)
    }

    fn lock(&mut self, _: SessionKey) -> Outcome<()> {
        Ok(())
    }

    fn commit(&mut self) -> Outcome<()> {
        self.execute("COMMIT", &[])?;
        self.check_files_if_writing()
    }

    fn roll_back(&mut self) {
        let _ = self.execute("ROLLBACK", &[]);
    }

    fn execute(&mut self, statement: &str, values: &[Value<'_>]) -> Outcome<u64> {
        Ok(self.prepare(statement, values)?.execute(params_from_iter(values))? as u64)
    }

    fn query(&mut self, select: &str, values: &[Value<'_>], enough_bytes: usize) -> Outcome<Vec<Vec<Cell>>> {
        let mut select = self.prepare(select, values)?;
        let (columns, mut found) = (select.column_count(), select.query(params_from_iter(values))?);
        let (mut rows, mut bytes) = (Vec::new(), 0);
        while bytes < enough_bytes
            && let Some(row) = found.next()?
        {
            let cells: Vec<Cell> =
                (0..columns).map(|column| cell(row.get_ref(column)?)).collect::<Outcome<_>>()?;
            bytes += cells.iter().map(Cell::bytes).sum::<usize>();
            rows.push(cells);
        }
        Ok(rows)
    }

    fn insert(&mut self, table: &str, rows: &[Vec<Value<'_>>], ending: &str) -> Outcome<()> {
        let Some(first) = rows.first() else { return Ok(()) };
        let parameters = vec!["?"; first.len()].join(", ");
        let mut insert = self.prepare(&format!("INSERT INTO {table} VALUES ({parameters}) {ending}"), &[])?;
        Ok(rows.iter().try_for_each(|row| insert.execute(params_from_iter(row)).map(drop))?)
    }

    fn show_life(&mut self) -> Outcome<()> {
        Ok(self.holders.lock_own_file()?)
    }

    fn is_alive(&mut self, holder: &str) -> Outcome<bool> {
        Ok(self.holders.is_alive(holder)?)
    }

    fn will_erase(&mut self, key: SessionKey, thoroughly: bool) -> Outcome<()> {
        self.remember_deletion(key, thoroughly)
    }

    fn is_unerased(&mut self, id: &str) -> Outcome<bool> {
        Ok(self.connection.prepare("SELECT 1 FROM erasures WHERE id = ?1")?.exists([id])?)
    }

    fn erase(&mut self) -> Outcome<bool> {
        self.erase_deleted()
    }

    fn prepare_for_exit(&mut self) -> Outcome<()> {
        self.holders.remove_file_if_idle();
        self.empty_the_log().map(drop)
    }
}

impl ToSql for Value<'_> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        match self {
            Self::Integer(integer) => integer.to_sql(),
            Self::Boolean(boolean) => boolean.to_sql(),
            Self::Text(text) => text.to_sql(),
            Self::Bytes(bytes) => bytes.to_sql(),
            Self::Integers(list) => Ok(serde_json::json!(list).to_string().into()),
            Self::Texts(list) => Ok(serde_json::json!(list).to_string().into()),
        }
    }
}

fn cell(value: ValueRef<'_>) -> Outcome<Cell> {
    Ok(match value {
        ValueRef::Null => Cell::Null,
        ValueRef::Integer(integer) => Cell::Integer(integer),
        ValueRef::Text(text) => Cell::Text(str::from_utf8(text).map_err(|_| Failure::WrongType)?.to_owned()),
        ValueRef::Blob(bytes) => Cell::Bytes(bytes.to_vec()),
        ValueRef::Real(_) => return Err(Failure::WrongType),
    })
}

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        let cure = match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => return Self::Damaged(error.into()),
            Some(ErrorCode::DiskFull) => "its disk is full",
            Some(ErrorCode::DatabaseBusy) => "another program has it locked",
            _ => UNWRITABLE,
        };
        Self::Unusable(cure, error.into())
    }
}
