//! One connection to either database, which is all that the use cases know of it.
//!
//! Their SQL is what SQLite and PostgreSQL have in common. Parameters are `?1`, `?2` and so on, and
//! `IN (list ?2)` takes a list.

use std::borrow::Cow;

use super::SessionKey;
use super::failure::Failure;
use super::values::{Cell, FromRow, Value};

pub(super) type Outcome<T> = Result<T, Failure>;

/// What a transaction must have to itself. On SQLite, any write has the whole file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lock {
    /// It only adds rows, or changes one.
    Nothing,
    Session(SessionKey),
    /// The right to delete sessions, which changes their forks' parents.
    Deletion,
    /// The events that wait to be sent, and the cached flags.
    Spool,
}

pub(super) trait Database: Send {
    /// Without a lock the transaction only reads, and sees the store as of one moment.
    fn begin(&mut self, lock: Option<Lock>) -> Outcome<()>;
    /// Takes one more session's lock, within a transaction that has [`Lock::Deletion`].
    fn lock(&mut self, key: SessionKey) -> Outcome<()>;
    fn commit(&mut self) -> Outcome<()>;
    fn roll_back(&mut self);

    /// Gives the number of rows that it changed.
    fn execute(&mut self, statement: &str, values: &[Value<'_>]) -> Outcome<u64>;
    /// It may leave out the rows that follow the first `enough_bytes`.
    fn query(&mut self, select: &str, values: &[Value<'_>], enough_bytes: usize) -> Outcome<Vec<Vec<Cell>>>;
    /// Runs `INSERT INTO {table} VALUES (…) {ending}` for all the rows, in the way that is quickest.
    fn insert(&mut self, table: &str, rows: &[Vec<Value<'_>>], ending: &str) -> Outcome<()>;

    /// Lets other processes see that this one is alive, for as long as it has leases.
    fn show_life(&mut self) -> Outcome<()>;
    fn is_alive(&mut self, holder: &str) -> Outcome<bool>;

    /// Notes that a session is about to be deleted. `thoroughly` says that no fragment of its text may stay.
    fn will_erase(&mut self, key: SessionKey, thoroughly: bool) -> Outcome<()>;
    /// Whether a session with this id was deleted, and has yet to be erased.
    fn is_unerased(&mut self, id: &str) -> Outcome<bool>;
    /// Erases what was deleted, outside any transaction. False if a reader prevents that.
    fn erase(&mut self) -> Outcome<bool>;
    /// Leaves the store as a stopped program should, since the process may exit before this is dropped.
    fn prepare_for_exit(&mut self) -> Outcome<()>;
}

impl dyn Database + '_ {
    pub(super) fn transaction<T>(
        &mut self,
        lock: Option<Lock>,
        job: impl FnOnce(&mut dyn Database) -> Outcome<T>,
    ) -> Outcome<T> {
        let outcome = self.begin(lock).and_then(|()| job(self));
        outcome.and_then(|result| self.commit().map(|()| result)).inspect_err(|_| self.roll_back())
    }

    pub(super) fn rows<T: FromRow>(&mut self, select: &str, values: &[Value<'_>]) -> Outcome<Vec<T>> {
        self.page(select, values, usize::MAX)
    }

    pub(super) fn row<T: FromRow>(&mut self, select: &str, values: &[Value<'_>]) -> Outcome<Option<T>> {
        Ok(self.rows(select, values)?.into_iter().next())
    }

    pub(super) fn page<T: FromRow>(
        &mut self,
        select: &str,
        values: &[Value<'_>],
        enough_bytes: usize,
    ) -> Outcome<Vec<T>> {
        let rows = self.query(select, values, enough_bytes)?.into_iter().map(T::from_row);
        rows.collect::<Option<_>>().ok_or(Failure::WrongType)
    }

    /// The one number that `select` gives, or 0 for none.
    pub(super) fn number(&mut self, select: &str, values: &[Value<'_>]) -> Outcome<i64> {
        Ok(self.row::<Option<i64>>(select, values)?.flatten().unwrap_or(0))
    }
}

/// `statement`, with `IN (list ?N)` in a database's own words.
pub(super) fn with_lists<'a>(
    statement: &'a str,
    values: &[Value<'_>],
    words: impl Fn(usize) -> String,
) -> Cow<'a, str> {
    let lists = values.iter().zip(1..).filter(|(value, _)| value.is_list());
    lists.fold(statement.into(), |statement, (_, number)| {
        statement.replace(&format!("IN (list ?{number})"), &words(number)).into()
    })
}
