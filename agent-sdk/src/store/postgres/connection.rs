//! One connection, which is opened when it is needed and again when it is lost.

use std::error::Error as _;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use futures_util::TryStreamExt;
use tokio::runtime::Runtime;
use tokio_postgres::Client;
use tokio_postgres::error::SqlState;

use super::address::Address;
use super::cells::{cells, parameter};
use crate::store::database::Outcome;
use crate::store::failure::Failure;
use crate::store::values::{Cell, Value};

/// It includes the wait for a lock, and for a pooler's connection.
const LONGEST_BEGIN: Duration = Duration::from_secs(20);
const LONGEST_STATEMENT: Duration = Duration::from_mins(2);
/// After a server has not answered, use cases fail at once for this long, so that they do not queue up.
const PAUSE_AFTER_SILENCE: Duration = Duration::from_secs(3);
const UNREACHABLE: &str = "check that it is running, can be reached from here, and allows your `sslmode`";

pub(super) struct Connection {
    pub address: Arc<Address>,
    pub outages: Arc<Outages>,
    open: Option<Open>,
}

/// Dropping the runtime closes the socket.
struct Open {
    client: Client,
    runtime: Runtime,
}

/// When any of a store's connections last failed, and whether by silence.
#[derive(Default)]
pub(super) struct Outages(Mutex<Option<(Instant, bool)>>);

impl Outages {
    pub(super) fn last_was_within(&self, time: Duration) -> bool {
        self.last().is_some_and(|(at, _)| at.elapsed() < time)
    }

    fn last(&self) -> Option<(Instant, bool)> {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note(&self, is_silence: bool) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some((Instant::now(), is_silence));
    }
}

impl Connection {
    pub(super) fn new(address: &Arc<Address>, outages: &Arc<Outages>) -> Self {
        Self { address: address.clone(), outages: outages.clone(), open: None }
    }

    /// A connection that was closed while it lay idle is replaced, since nothing has been done on it yet.
    pub(super) fn begin(&mut self, script: &str) -> Outcome<()> {
        if self.open.is_some() {
            let begun = self.wait(LONGEST_BEGIN, async |client| client.batch_execute(script).await);
            if self.open.is_some() {
                return begun;
            }
        }
        self.open = Some(self.connect()?);
        self.wait(LONGEST_BEGIN, async |client| client.batch_execute(script).await)
    }

    pub(super) fn run_script(&mut self, script: &str) -> Outcome<()> {
        self.wait(LONGEST_STATEMENT, async |client| client.batch_execute(script).await)
    }

    pub(super) fn roll_back(&mut self) {
        if self.run_script("ROLLBACK").is_err() {
            self.open = None;
        }
    }

    pub(super) fn execute(&mut self, statement: &str, values: &[Value<'_>]) -> Outcome<u64> {
        self.run(statement, values, usize::MAX).map(|(_, changed)| changed)
    }

    pub(super) fn query(
        &mut self,
        select: &str,
        values: &[Value<'_>],
        enough_bytes: usize,
    ) -> Outcome<Vec<Vec<Cell>>> {
        self.run(select, values, enough_bytes).map(|(rows, _)| rows)
    }

    fn run(
        &mut self,
        statement: &str,
        values: &[Value<'_>],
        enough_bytes: usize,
    ) -> Outcome<(Vec<Vec<Cell>>, u64)> {
        self.wait(LONGEST_STATEMENT, async |client| {
            let stream = client.query_typed_raw(statement, values.iter().copied().map(parameter)).await?;
            let (mut stream, mut rows, mut bytes) = (std::pin::pin!(stream), Vec::new(), 0);
            while bytes < enough_bytes
                && let Some(row) = stream.try_next().await?
            {
                bytes += row.raw_size_bytes();
                rows.push(cells(&row)?);
            }
            Ok((rows, stream.rows_affected().unwrap_or(0)))
        })
    }

    /// Drops the connection unless it is known to be sound.
    fn wait<T>(
        &mut self,
        longest: Duration,
        work: impl AsyncFnOnce(&Client) -> Result<T, tokio_postgres::Error>,
    ) -> Outcome<T> {
        let Open { client, runtime } = self.open.as_ref().ok_or_else(silence)?;
        let error = match runtime.block_on(async { tokio::time::timeout(longest, work(client)).await }) {
            Ok(Ok(result)) => return Ok(result),
            Ok(Err(error)) if error.as_db_error().is_some_and(|error| error.severity() == "ERROR") => {
                return Err(error.into());
            }
            Ok(Err(error)) => Some(error),
            Err(_) => None,
        };
        self.open = None;
        self.outages.note(error.is_none());
        Err(error.map_or_else(silence, Failure::from))
    }

    fn connect(&self) -> Outcome<Open> {
        if self
            .outages
            .last()
            .is_some_and(|(at, was_silence)| was_silence && at.elapsed() < PAUSE_AFTER_SILENCE)
        {
            return Err(silence());
        }
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let Address { config, tls, longest_connect, .. } = &*self.address;
        let connecting = async { tokio::time::timeout(*longest_connect, config.connect(tls.clone())).await };
        match runtime.block_on(connecting) {
            Ok(Ok((client, connection))) => {
                runtime.spawn(connection);
                Ok(Open { client, runtime })
            }
            Ok(Err(error)) => {
                let kind = error.source().and_then(|cause| cause.downcast_ref()).map(io::Error::kind);
                self.outages.note(kind == Some(io::ErrorKind::TimedOut));
                Err(error.into())
            }
            Err(_) => {
                self.outages.note(true);
                Err(silence())
            }
        }
    }
}

fn silence() -> Failure {
    Failure::Unusable(UNREACHABLE, "it does not answer".into())
}

/// Of a server's error only the first line is kept, since the detail may quote a row.
impl From<tokio_postgres::Error> for Failure {
    fn from(error: tokio_postgres::Error) -> Self {
        let Some(refusal) = error.as_db_error() else { return Self::Unusable(UNREACHABLE, error.into()) };
        let cure = match *refusal.code() {
            SqlState::INVALID_PASSWORD | SqlState::INVALID_AUTHORIZATION_SPECIFICATION => {
                "check the user, the password and `sslmode` in `store`"
            }
            SqlState::INVALID_CATALOG_NAME => "create that database first",
            SqlState::INSUFFICIENT_PRIVILEGE => "let its user create a schema, or give it one that it owns",
            SqlState::READ_ONLY_SQL_TRANSACTION => "it is read-only, so name the primary",
            SqlState::TOO_MANY_CONNECTIONS => {
                "it has no connection to spare, so raise its limit or use a pooler"
            }
            SqlState::DISK_FULL => "its disk is full",
            SqlState::LOCK_NOT_AVAILABLE => "another program has it locked",
            _ => "try again, and see its log if this lasts",
        };
        Self::Unusable(cure, refusal.message().into())
    }
}
