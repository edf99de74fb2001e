//! Creates a session, or finds the one to resume.

use std::sync::Arc;

use transom_events::{EventKind, MAX_ID_BYTES};
use transom_flags::{Context, FlagSet, Value};

use super::refresh::{attribution, prepare_setup};
use super::{Session, Shared};
use crate::agent::Agent;
use crate::compaction::STRATEGIES;
use crate::engine::brought;
use crate::engine::writer::Writer;
use crate::error::{Error, ErrorKind, Result};
use crate::item::{Item, check_sizes};
use crate::journal::Journal;
use crate::otel::Observer;
use crate::store::{SessionKey, no_such_session};
use crate::window::log::Record;
use crate::window::settings::Settings;

/// Whose session to open, and which.
#[derive(Clone, Debug)]
#[must_use]
pub struct SessionBuilder {
    pub(crate) shared: Arc<Shared>,
    pub(crate) agent: Agent,
    id: Option<String>,
    must_exist: bool,
    history: Vec<Item>,
    fork: Option<(String, u64)>,
    pub(crate) user: Option<String>,
    attributes: Vec<(String, Value)>,
    overrides: Vec<(String, Value)>,
}

impl SessionBuilder {
    pub(crate) fn new(shared: Arc<Shared>, agent: Agent) -> Self {
        Self {
            shared,
            agent,
            id: None,
            must_exist: false,
            history: Vec::new(),
            fork: None,
            user: None,
            attributes: Vec::new(),
            overrides: Vec::new(),
        }
    }

    /// Resumes the session with this id, or creates it. The id is reported, so put nothing private in it.
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.id = Some(id.into());
        self
    }

    /// Never creates the session. If the store has none with its [`id`](Self::id), opening fails as
    /// [not found](ErrorKind::NotFound).
    pub fn resume(mut self) -> Self {
        self.must_exist = true;
        self
    }

    /// The conversation so far, for a session that is new. One that exists already keeps its own.
    /// [`Api::items`](crate::Api::items) reads a provider's messages.
    pub fn history(mut self, items: Vec<Item>) -> Self {
        self.history = items;
        self
    }

    /// On a server, the user that the session is for. The first user named owns it, and opening it in
    /// another's name is [forbidden](ErrorKind::Forbidden). The config file's overrides apply only to its own
    /// user.
    pub fn user(mut self, user: impl Into<String>) -> Self {
        self.user = Some(user.into());
        self
    }

    /// Adds an attribute that flags can target.
    pub fn attribute(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.attributes.push((name.into(), value.into()));
        self
    }

    /// Sets a flag as the user's own choice. If that is refused, a warning says why.
    pub fn flag(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.overrides.push((key.into(), value.into()));
        self
    }

    /// Makes it a new session that begins as `parent` was when it had logged `item`. It shares the parent's
    /// items and notes up to there, and from then on neither sees the other's. A turn that was open at that
    /// item is over in the fork. In a rollout, a fork counts as its parent.
    pub fn fork(mut self, parent: impl Into<String>, item: u64) -> Self {
        self.fork = Some((parent.into(), item));
        self
    }

    /// Opens it. A turn that a crash left open is ended, and reported as failed. A parked one stays open.
    pub async fn open(self) -> Result<Session> {
        self.check()?;
        let id = checked_id(self.id.clone())?;
        self.shared.wait_for_first_flags().await;
        let flags = self.shared.flags();
        let (journal, was_created) = self.journal(&id, &flags).await?;
        let unsent =
            brought::unsent_instructions(&self.history, &journal.state.setup).filter(|_| was_created);
        let unit = journal.state.attribution.session.clone().unwrap_or(id);
        let (mut session, mut warnings) = self.into_session(journal, &unit, was_created);
        warnings.extend(unsent);
        session.refresh().await?;
        let stored = session.journal.state.attribution.clone();
        session.reassign_if_due().await?;
        let is_exposed = !session.journal.state.attribution.counts_like(&stored);
        let announce = |writer: &mut Writer<'_>| {
            if writer.state.carried.calibration.doubts_window() {
                writer.record(Record::Resumed);
            }
            if !is_exposed {
                writer.report(EventKind::Exposure);
            }
        };
        session.write(announce).await?;
        for warning in session.shared.take_config_warnings() {
            session.warn(warning);
        }
        session.warn_once(warnings);
        Ok(session)
    }

    /// The session around `journal`, and what is wrong with its flags. They are evaluated for the id `unit`.
    pub(super) fn into_session(
        self,
        journal: Journal,
        unit: &str,
        was_created: bool,
    ) -> (Session, Vec<String>) {
        let (flags, context) = (self.shared.flags(), self.context(unit));
        let (settings, warnings) = Settings::read(&flags, &context);
        let Self { shared, agent, .. } = self;
        let observer = Observer::new(&shared.instruments, &agent.0, &journal.state.id);
        observer.read_flags(&flags, &context, &settings);
        let session = Session {
            shared,
            agent,
            context,
            journal,
            suits_agent: false,
            flags,
            settings,
            call: Default::default(),
            compacting: None,
            trial: None,
            listeners: Default::default(),
            observer,
            last_turn: None,
            was_created,
        };
        (session, warnings)
    }

    fn check(&self) -> Result<()> {
        let refuse = |message| Err(Error::new(ErrorKind::Config, message));
        if self.must_exist && self.id.is_none() {
            return refuse("give the id of the session to resume");
        }
        if self.fork.is_some() && (self.must_exist || !self.history.is_empty()) {
            return refuse(
                "a fork is a new session with its parent's history; leave out `resume` and `history`",
            );
        }
        check_sizes(&self.history)?;
        self.agent.0.check()
    }

    /// Also says whether the session is new.
    async fn journal(&self, id: &str, flags: &FlagSet) -> Result<(Journal, bool)> {
        let (store, context) = (&self.shared.store, self.context(id));
        // Refuse an agent that could open no window now, even if its session already has one.
        let setup = prepare_setup(&self.agent, Settings::read(flags, &context).0, false).await?;
        if let Some((parent, item)) = &self.fork {
            self.find_own(parent).await?;
            return Ok((Journal::fork(store, id, parent, *item).await?, true));
        }
        let begin = |writer: &mut Writer<'_>| {
            writer.changes.owner.clone_from(&self.user);
            brought::log(writer, &self.history);
        };
        if !self.must_exist
            && let Some(journal) =
                Journal::create(store, id, attribution(flags, &context), setup, begin).await?
        {
            return Ok((journal, true));
        }
        Ok((Journal::open(store, self.find_own(id).await?).await?, false))
    }

    /// Checks the owner before anything of the session is read or changed.
    async fn find_own(&self, id: &str) -> Result<SessionKey> {
        let store = &self.shared.store;
        let key = store.find(id).await?.ok_or_else(|| no_such_session(id))?;
        match &self.user {
            Some(user) if !store.admit(key, user).await? => {
                Err(Error::new(ErrorKind::Forbidden, format!("the session `{id}` is another user's")))
            }
            _ => Ok(key),
        }
    }

    pub(super) fn user_id(&self) -> &str {
        self.user.as_deref().unwrap_or(self.shared.own_context.user())
    }

    pub(crate) fn context(&self, id: &str) -> Context {
        let mut context = self.shared.context_for(self.user_id());
        for (name, value) in &self.attributes {
            context = context.attribute(name, value.clone());
        }
        for (key, value) in &self.overrides {
            context = context.with_override(key, value.clone());
        }
        let model = &self.agent.0.model;
        for unsuited in STRATEGIES.iter().filter(|row| !(row.suits_model)(model)) {
            context = context.unable_to_follow("summary_mode", Some(unsuited.strategy.as_str().into()));
        }
        context.session(id).attribute("model", model.name.as_str())
    }
}

fn checked_id(id: Option<String>) -> Result<String> {
    let id = id.unwrap_or_else(|| uuid::Uuid::now_v7().to_string());
    if id.is_empty() || id.len() > MAX_ID_BYTES || id.contains(char::is_control) {
        return Err(Error::new(
            ErrorKind::Limit,
            format!("a session's id is one line of 1 to {MAX_ID_BYTES} bytes"),
        ));
    }
    Ok(id)
}
