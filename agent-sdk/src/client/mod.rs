//! The one object that a process shares: flags, the store and the way to the control plane.

mod builder;
mod sessions;

use std::collections::HashSet;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout, timeout_at};
use transom_flags::{Context, FlagSet, Snapshot};

use crate::agent::Agent;
use crate::error::Result;
use crate::otel::Instruments;
use crate::remote::outbox::Outbox;
use crate::remote::snapshots::Served;
use crate::session::SessionBuilder;
use crate::store::Store;
pub use builder::ClientBuilder;

const LAST_FLUSH: Duration = Duration::from_secs(1);
/// Warnings can name users' input, so the memory of them is bounded.
const MOST_WARNINGS: usize = 1_000;

/// Make one for the process, and clone it freely. It serves one user or thousands.
///
/// It needs a Tokio runtime with IO and time enabled.
#[derive(Clone, Debug)]
pub struct Client(pub(crate) Arc<Shared>);

#[derive(Debug)]
pub(crate) struct Shared {
    pub store: Store,
    pub instruments: Arc<Instruments>,
    /// The configured user, with the config's attributes and overrides.
    pub own_context: Context,
    /// The attributes that other users get too.
    pub attributes: Vec<(String, transom_flags::Value)>,
    /// Empty once a session has given them.
    config_warnings: Mutex<Vec<String>>,
    served: watch::Receiver<Served>,
    /// Until when a session may wait for fresh flags.
    patience: Instant,
    outbox: Option<Arc<Outbox>>,
    warned: Mutex<HashSet<String>>,
    /// Dropping it ends them.
    _background: JoinSet<()>,
}

impl Client {
    /// Starts from the config file and the `TRANSOM_*` variables.
    pub fn builder() -> ClientBuilder {
        ClientBuilder::default()
    }

    /// Prepares a new session of `agent`, or one to resume.
    pub fn session(&self, agent: &Agent) -> SessionBuilder {
        SessionBuilder::new(self.clone(), agent.clone())
    }

    /// The flags as they are now, for evaluating the host's own.
    ///
    /// ```
    /// use transom_sdk::Client;
    /// use transom_sdk::flags::{Definitions, FlagSet, Value};
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let definitions: Definitions = "[flags.retries]\ndefault = 3".parse()?;
    /// let (snapshot, lists) = definitions.snapshot().build();
    /// let client = Client::builder().flags(FlagSet::compile(&snapshot, &lists)).in_memory().build().await?;
    ///
    /// let (flags, context) = (client.flags(), client.context());
    /// let retries = flags.evaluate("retries", &context).ok_or("unknown flag")?;
    /// assert_eq!(retries.value(), &Value::Integer(3));
    /// # Ok(())
    /// # }
    /// ```
    pub fn flags(&self) -> Arc<FlagSet> {
        self.0.served.borrow().flags.clone()
    }

    /// The client's own user, with the attributes and overrides of their config, to evaluate flags for.
    pub fn context(&self) -> Context {
        self.0.own_context.clone()
    }

    /// Sends every spooled event now, and says so if the control plane does not take them.
    pub async fn flush(&self) -> Result<()> {
        match &self.0.outbox {
            Some(outbox) => outbox.drain().await,
            // Cancelled turns may still be on their way to the store.
            None => self.0.store.run(|_| Ok(())).await,
        }
    }

    /// Makes a last try at sending events, for at most a second. What is left goes with the next
    /// process. Drop any session that is in the middle of a turn first, so that it counts as cancelled.
    pub async fn close(self) {
        let _ = timeout(LAST_FLUSH, self.flush()).await;
    }

    /// Waits for the control plane's first answer, but only in the client's first half second.
    pub(crate) async fn settled(&self) {
        let mut served = self.0.served.clone();
        let _ = timeout_at(self.0.patience, served.wait_for(|served| served.settled)).await;
    }

    /// What was wrong with the config files. It concerns the process, so only one session says it.
    pub(crate) fn take_config_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.0.config_warnings.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Whether `warning` has yet to be given for `user`.
    pub(crate) fn is_news(&self, user: &str, warning: &str) -> bool {
        let mut warned = self.0.warned.lock().unwrap_or_else(PoisonError::into_inner);
        if warned.len() >= MOST_WARNINGS {
            warned.clear();
        }
        warned.insert(format!("{user}\n{warning}"))
    }
}

/// The flags of an agent that has never heard from a control plane.
pub(crate) fn shipped_flags() -> &'static Arc<FlagSet> {
    static SHIPPED: LazyLock<Arc<FlagSet>> =
        LazyLock::new(|| Arc::new(FlagSet::compile(&Snapshot::shipped(), &[])));
    &SHIPPED
}

pub(crate) fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
