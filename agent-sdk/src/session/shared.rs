//! What all the sessions of a client have in common.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout_at};
use transom_flags::{Context, FlagSet, Value};

use crate::otel::Instruments;
use crate::remote::ControlPlane;
use crate::remote::outbox::Outbox;
use crate::remote::snapshots::Served;
use crate::store::Store;

/// The most warnings to remember. They can quote users' input, so their number has no other bound.
const MOST_WARNINGS: usize = 1_000;

#[derive(Debug)]
pub(crate) struct Shared {
    pub store: Store,
    pub instruments: Arc<Instruments>,
    /// The configured user, with the config's attributes and overrides.
    pub own_context: Context,
    /// The attributes that other users get too.
    pub attributes: Vec<(String, Value)>,
    /// Empty once a session has given them.
    pub config_warnings: Mutex<Vec<String>>,
    pub served: watch::Receiver<Served>,
    /// Until when a session may wait for fresh flags.
    pub deadline: Instant,
    pub plane: Option<ControlPlane>,
    pub outbox: Option<Arc<Outbox>>,
    pub warned: Mutex<HashSet<String>>,
    /// The client's background tasks, which end when this is dropped.
    pub _background: JoinSet<()>,
}

impl Shared {
    pub(crate) fn flags(&self) -> Arc<FlagSet> {
        self.served.borrow().flags.clone()
    }

    pub(crate) fn context_for(&self, user: &str) -> Context {
        if user == self.own_context.user() {
            return self.own_context.clone();
        }
        let inherit =
            |context: Context, (name, value): &(String, Value)| context.attribute(name, value.clone());
        self.attributes.iter().fold(Context::new(user), inherit)
    }

    /// Waits for the control plane's first answer, but only in the client's first half second.
    pub(crate) async fn wait_for_first_flags(&self) {
        let mut served = self.served.clone();
        let _ = timeout_at(self.deadline, served.wait_for(|served| served.settled)).await;
    }

    /// What was wrong with the config files. It concerns the process, so only one session says it.
    pub(crate) fn take_config_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.config_warnings.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// The control plane's new refusals that a person must cure. Only one session says each.
    pub(crate) fn take_refusals(&self) -> Vec<String> {
        self.plane.as_ref().map(ControlPlane::take_warnings).unwrap_or_default()
    }

    /// Whether `warning` has yet to be given for `user`.
    pub(crate) fn is_first_warning(&self, user: &str, warning: &str) -> bool {
        let mut warned = self.warned.lock().unwrap_or_else(PoisonError::into_inner);
        if warned.len() >= MOST_WARNINGS {
            warned.clear();
        }
        warned.insert(format!("{user}\n{warning}"))
    }
}
