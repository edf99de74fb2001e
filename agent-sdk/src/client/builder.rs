//! Puts a [`Client`] together from the config and what the host sets.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::Instant;
use transom_events::AgentInfo;
use transom_flags::{Context, FlagSet};

use super::Client;
use super::upkeep::Upkeep;
use crate::config::Config;
use crate::error::Result;
use crate::otel::Instruments;
use crate::remote::ControlPlane;
use crate::remote::outbox::Outbox;
use crate::remote::snapshots::{Follower, Served};
use crate::secret::Secret;
use crate::session::Shared;
use crate::store::{Location, Spool, Store};
use crate::window::report::label;
use crate::window::settings::shipped_flags;

const FIRST_FLAGS: Duration = Duration::from_millis(500);

/// The settings of a [`Client`]. Each overrides the config file and the `TRANSOM_*` variables.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ClientBuilder {
    home: Option<PathBuf>,
    url: Option<String>,
    token: Option<Secret>,
    store: Option<Secret>,
    user: Option<String>,
    version: Option<String>,
    flags: Option<Arc<FlagSet>>,
    in_memory: bool,
    may_spill: bool,
    offline: bool,
    replayed: bool,
}

impl ClientBuilder {
    /// Keeps the config and all data in this folder, as `TRANSOM_HOME` does.
    pub fn home(mut self, folder: impl Into<PathBuf>) -> Self {
        self.home = Some(folder.into());
        self
    }

    /// The control plane's address.
    pub fn url(mut self, url: impl Into<String>) -> Self {
        self.url = Some(url.into());
        self
    }

    /// A token with the `agent` role.
    pub fn token(mut self, token: impl Into<String>) -> Self {
        self.token = Some(Secret::new(token));
        self
    }

    /// Keeps sessions in the database at this `postgres://` URL, for replicas to share. It needs the Cargo feature
    /// `postgres`.
    pub fn store(mut self, url: impl Into<String>) -> Self {
        self.store = Some(Secret::new(url));
        self
    }

    /// The user of sessions that name none.
    pub fn user(mut self, user: impl Into<String>) -> Self {
        self.user = Some(user.into());
        self
    }

    /// The host program's version. It is reported, and flags can target it as the attribute `version`.
    pub fn version(mut self, version: impl Into<String>) -> Self {
        self.version = Some(version.into());
        self
    }

    /// Replaces the built-in flags, which apply until a control plane has been heard from.
    pub fn flags(mut self, flags: FlagSet) -> Self {
        self.flags = Some(Arc::new(flags));
        self
    }

    /// Touches no file and reads no variable, for tests and simulations. Sessions end with the client,
    /// unless it is given a [`store`](Self::store).
    pub fn in_memory(mut self) -> Self {
        self.in_memory = true;
        self
    }

    /// As [`in_memory`](Self::in_memory), for a simulation that is too large for memory. Sessions go to a
    /// temporary file that has no name, and is gone when the client is.
    pub fn temporary(mut self) -> Self {
        self.may_spill = true;
        self.in_memory()
    }

    /// Leaves any control plane alone, for a program that only reads stored sessions. Its disk may be
    /// read-only.
    pub fn offline(mut self) -> Self {
        self.offline = true;
        self
    }

    /// Tells the control plane that its sessions are replayed transcripts, which cannot pass a rollout's gate.
    pub fn replayed(mut self) -> Self {
        self.replayed = true;
        self
    }

    /// Opens the store and starts following the control plane, without waiting for its answer.
    pub async fn build(self) -> Result<Client> {
        let config = match &self.home {
            _ if self.in_memory => None,
            Some(home) => Some(Config::load_from(home)?),
            None => Some(Config::load()?),
        };
        let config = config.as_ref();
        let token = self.token.clone().or_else(|| config?.token().map(Secret::new));
        let url = self.url.as_deref().or_else(|| config?.url()).filter(|_| !self.offline);
        let plane = url.map(|url| ControlPlane::new(url, token)).transpose()?;

        let reports = plane.as_ref().filter(|_| config.is_none_or(Config::telemetry));
        let spool = reports.map(|plane| Spool { url: plane.url.to_string(), filled: Arc::default() });
        let location = self.location(config);
        // One reader's setting must not delete the sessions of a whole fleet.
        let may_expire = !(self.offline && matches!(location, Location::Url(_)));
        let retain_days = config.filter(|_| may_expire).map_or(0, Config::retain_days);
        let store = Store::open(location, spool.clone()).await?;
        let upkeep = Upkeep { store: store.clone(), is_reporting: spool.is_some(), retain_days };
        upkeep.tidy(true).await;

        let flags = self.flags.clone().unwrap_or_else(|| shipped_flags().clone());
        let (publisher, served) = watch::channel(Served { flags, settled: plane.is_none() });
        let mut background = JoinSet::new();
        if config.is_some() || upkeep.is_reporting {
            background.spawn(upkeep.run());
        }
        let mut outbox = None;
        if let Some(plane) = plane.clone() {
            background.spawn(Follower::new(plane.clone(), store.clone(), publisher).await.run());
            if let Some(spool) = spool {
                let sender = Arc::new(Outbox::new(plane, store.clone(), self.agent(config)?, served.clone()));
                background.spawn(sender.clone().run(spool.filled));
                outbox = Some(sender);
            }
        }

        let mut attributes: Vec<_> = config.iter().flat_map(|config| config.attributes().clone()).collect();
        attributes.extend(self.version.clone().map(|version| ("version".to_owned(), version.into())));
        Ok(Client(Arc::new(Shared {
            store,
            instruments: Arc::new(Instruments::new()),
            own_context: self.own_context(config)?,
            attributes,
            config_warnings: config.map(|config| config.warnings().to_vec()).unwrap_or_default().into(),
            served,
            deadline: Instant::now() + FIRST_FLAGS,
            plane,
            outbox,
            warned: Default::default(),
            _background: background,
        })))
    }

    fn location(&self, config: Option<&Config>) -> Location {
        match (self.store.clone().or_else(|| config?.store().map(Secret::new)), config) {
            (Some(url), _) => Location::Url(url),
            (None, Some(config)) => {
                Location::Folder { path: config.data_dir().to_owned(), may_be_read_only: self.offline }
            }
            (None, None) => Location::Memory { may_spill: self.may_spill },
        }
    }

    fn own_context(&self, config: Option<&Config>) -> Result<Context> {
        let context = match (self.user.clone(), config) {
            (Some(user), Some(config)) => config.context(user),
            // A read-only client may be on a disk where no user id can be saved.
            (None, Some(config)) if self.offline => {
                config.context(config.user().unwrap_or_else(|_| random_id()))
            }
            (None, Some(config)) => config.context(config.user()?),
            (user, None) => Context::new(user.unwrap_or_else(random_id)),
        };
        Ok(match &self.version {
            Some(version) => context.attribute("version", version.as_str()),
            None => context,
        })
    }

    fn agent(&self, config: Option<&Config>) -> Result<AgentInfo> {
        let configured = || config?.attributes().get("version")?.as_str();
        let mut agent = AgentInfo::default();
        agent.id = label(&config.map_or_else(|| Ok(random_id()), |config| config.kept_id("agent-id"))?);
        agent.version = self.version.as_deref().or_else(configured).map(label);
        agent.replayed = self.replayed;
        Ok(agent)
    }
}

fn random_id() -> String {
    uuid::Uuid::new_v4().to_string()
}
