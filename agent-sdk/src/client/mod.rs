//! The one object that a process shares: flags, the store and the way to the control plane.

mod builder;
mod sessions;
mod upkeep;

use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;
use transom_flags::{Context, FlagSet};

use crate::agent::Agent;
use crate::error::Result;
use crate::session::proxy::Proxy;
use crate::session::{SessionBuilder, Shared};
pub use builder::ClientBuilder;

const LAST_FLUSH: Duration = Duration::from_secs(1);

/// Make one for the process, and clone it freely. It serves one user or thousands.
///
/// It needs a Tokio runtime with IO and time enabled.
#[derive(Clone, Debug)]
pub struct Client(Arc<Shared>);

impl Client {
    /// Starts from the config file and the `TRANSOM_*` variables.
    pub fn builder() -> ClientBuilder {
        ClientBuilder::default()
    }

    /// Prepares a new session of `agent`, or one to resume.
    pub fn session(&self, agent: &Agent) -> SessionBuilder {
        SessionBuilder::new(self.0.clone(), agent.clone())
    }

    /// For a program that stands between other agents and their models.
    pub fn proxy(&self) -> Proxy {
        Proxy::new(self.0.clone())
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
        self.0.flags()
    }

    /// The client's own user, with the attributes and overrides of their config, to evaluate flags for.
    pub fn context(&self) -> Context {
        self.0.own_context.clone()
    }

    /// As [`context`](Self::context), for any user. Others get the config's attributes, and not its overrides.
    pub fn context_for(&self, user: &str) -> Context {
        self.0.context_for(user)
    }

    /// Waits for fresh flags as a session does: only in the client's first half second.
    pub async fn wait_for_flags(&self) {
        self.0.wait_for_first_flags().await;
    }

    /// The control plane's refusals that a person must cure, and that no session has yet warned of. A host
    /// that only evaluates flags has no other way to hear of them.
    pub fn take_warnings(&self) -> Vec<String> {
        self.0.take_refusals()
    }

    /// Sends every spooled event now, and says so if the control plane does not take them.
    pub async fn flush(&self) -> Result<()> {
        match &self.0.outbox {
            Some(outbox) => outbox.drain().await,
            // Cancelled turns may still be on their way to the store.
            None => self.0.store.settle().await,
        }
    }

    /// Makes a last try at sending events, for at most a second. What is left goes with the next
    /// process. Drop any session that is in the middle of a turn first, so that it counts as cancelled.
    pub async fn close(self) {
        let tidying = self.0.store.prepare_for_exit();
        let _ = timeout(LAST_FLUSH, async { tokio::join!(tidying, self.flush()) }).await;
    }
}
