use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use crate::token::Secret;

/// Agents take a stream that is silent for a few of these to be dead.
const HEARTBEAT_EVERY: Duration = Duration::from_secs(15);
const LONGEST_CLIENT_TIMEOUT: Duration = Duration::from_secs(3_600);
const MAX_STREAMS: usize = 20_000;

/// How to run a [`Server`](crate::Server).
///
/// Give it an [`admin_token`](Self::admin_token) or an [`admin_token_file`](Self::admin_token_file). With
/// neither, only the tokens already in the database work.
#[derive(Clone)]
#[must_use]
pub struct Settings {
    pub(crate) database: String,
    pub(crate) listen: SocketAddr,
    pub(crate) check_every: Duration,
    pub(crate) heartbeat_every: Duration,
    pub(crate) retain: Duration,
    pub(crate) client_timeout: Duration,
    pub(crate) max_streams: usize,
    pub(crate) admin_token: Option<Secret>,
    pub(crate) admin_token_file: Option<PathBuf>,
    pub(crate) webhook: Option<Secret>,
    pub(crate) public_url: Option<String>,
}

impl Settings {
    /// Keeps state in `database`, a `postgres://` URL, which any number of servers can share, or a SQLite
    /// file's path or `sqlite:` URL. The file and its folder are made if they are missing.
    pub fn new(database: impl Into<String>) -> Self {
        Self {
            database: database.into(),
            listen: SocketAddr::from((Ipv4Addr::LOCALHOST, 7070)),
            check_every: Duration::from_secs(60),
            heartbeat_every: HEARTBEAT_EVERY,
            retain: Duration::from_hours(30 * 24),
            client_timeout: Duration::from_secs(30),
            max_streams: MAX_STREAMS,
            admin_token: None,
            admin_token_file: None,
            webhook: None,
            public_url: None,
        }
    }

    /// The address to listen on; `127.0.0.1:7070` by default. Port 0 picks a free one.
    pub fn listen(mut self, address: SocketAddr) -> Self {
        self.listen = address;
        self
    }

    /// How often each rollout is judged; every minute by default.
    pub fn check_every(mut self, interval: Duration) -> Self {
        self.check_every = interval;
        self
    }

    /// How long the counters of each user or session outlive their stage; 30 days by default. A stage's
    /// totals are kept for good.
    pub fn retain(mut self, duration: Duration) -> Self {
        self.retain = duration;
        self
    }

    /// How long a client may take over a request's headers, over its body, or without reading any of a
    /// reply; 30 seconds by default. An idle connection, and the body of an `apply`, get four times as long.
    pub fn client_timeout(mut self, timeout: Duration) -> Self {
        self.client_timeout = timeout;
        self
    }

    /// An admin token that works for as long as the server runs with it. It is never stored.
    pub fn admin_token(mut self, token: impl Into<String>) -> Self {
        self.admin_token = Some(Secret::from(token.into()));
        self
    }

    /// Where to keep an admin token when [`admin_token`](Self::admin_token) is not set. Once the server
    /// is bound, this file holds a token that works, on one line, and only its owner can read it.
    pub fn admin_token_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.admin_token_file = Some(path.into());
        self
    }

    /// An HTTP or HTTPS URL to post to on a rollback, an approval needed, a stall, a completion and a
    /// kill. It is never stored or logged.
    pub fn webhook(mut self, url: impl Into<String>) -> Self {
        self.webhook = Some(Secret::from(url.into()));
        self
    }

    /// The address at which people open the console, for the links in notices. By default it is the one that the
    /// server listens on.
    pub fn public_url(mut self, url: impl Into<String>) -> Self {
        self.public_url = Some(url.into());
        self
    }

    pub(crate) fn check(&self) -> Result<(), &'static str> {
        if self.check_every.is_zero() {
            return Err("the time between checks must be above zero, such as 1m");
        }
        if self.client_timeout.is_zero() || self.client_timeout > LONGEST_CLIENT_TIMEOUT {
            return Err("the client timeout must be above zero and at most 1h");
        }
        if self.admin_token.as_ref().is_some_and(|token| !token.fits_a_header()) {
            return Err("the admin token must be printable ASCII without spaces, and not empty");
        }
        Ok(())
    }
}

impl fmt::Debug for Settings {
    /// Leaves out the token, the webhook, and the database, whose URL may hold a password.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Settings")
            .field("listen", &self.listen)
            .field("check_every", &self.check_every)
            .field("retain", &self.retain)
            .field("client_timeout", &self.client_timeout)
            .field("admin_token_file", &self.admin_token_file)
            .finish_non_exhaustive()
    }
}
