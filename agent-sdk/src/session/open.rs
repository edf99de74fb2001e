//! Creates a session, or finds the one to resume.

use transom_events::{EventKind, MAX_ID_BYTES, Strategy};
use transom_flags::{Context, Value};

use super::Session;
use super::log::Record;
use super::refresh::{attribution, prepare_setup};
use super::settings::Settings;
use super::writer::{Changes, Writer};
use crate::agent::Agent;
use crate::client::{Client, now_ms};
use crate::compaction::provider_can_compact;
use crate::error::{Error, ErrorKind, Result};
use crate::otel::Observer;
use crate::store::{Database, SessionKey};

/// Whose session to open, and which.
#[derive(Clone, Debug)]
#[must_use]
pub struct SessionBuilder {
    pub(crate) client: Client,
    pub(crate) agent: Agent,
    id: Option<String>,
    user: Option<String>,
    attributes: Vec<(String, Value)>,
    overrides: Vec<(String, Value)>,
}

impl SessionBuilder {
    pub(crate) fn new(client: Client, agent: Agent) -> Self {
        Self { client, agent, id: None, user: None, attributes: Vec::new(), overrides: Vec::new() }
    }

    /// Resumes the session with this id, or creates it. The id is reported, so put nothing private in it.
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.id = Some(id.into());
        self
    }

    /// On a server, the user that the session is for. The config file's overrides apply only to its own.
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

    /// Opens it. A turn that a crash left open is ended, and reported as failed.
    pub async fn open(self) -> Result<Session> {
        self.agent.0.check()?;
        let id = checked_id(self.id.clone())?;
        let context = self.context(&id);
        let Self { client, agent, .. } = self;
        client.settled().await;
        let flags = client.flags();
        let (settings, warnings) = Settings::read(&flags, &context);

        let setup = prepare_setup(&agent, settings.clone(), false).await?;
        let (changes, state) =
            Changes::first_window(id.as_str().into(), attribution(&flags, &context), setup, now_ms());
        let (key, stale) =
            client.0.store.run(move |database| create_or_find(database, &id, &changes)).await?;

        let observer = Observer::new(&client.0.instruments, &agent.0, &state.id);
        observer.read_flags(&flags, &context, &settings);
        let mut session = Session {
            client,
            agent,
            context,
            key,
            state,
            stale,
            lock: None,
            flags,
            settings,
            step: Default::default(),
            compacting: None,
            audience: Default::default(),
            observer,
            last_turn: None,
        };
        session.refresh().await?;
        let stored = session.state.attribution.clone();
        session.reassign_if_due().await?;
        let is_exposed = !session.state.attribution.counts_like(&stored);
        let announce = |writer: &mut Writer<'_>| {
            if writer.state.lasting.gauge.doubts_window() {
                writer.record(Record::Resumed);
            }
            if !is_exposed {
                writer.report(EventKind::Exposure);
            }
        };
        session.write(announce).await?;
        for warning in session.client.take_config_warnings() {
            session.warn(warning);
        }
        session.warn_once(warnings);
        Ok(session)
    }

    pub(crate) fn context(&self, id: &str) -> Context {
        let shared = &self.client.0;
        let (mut context, inherited) = match &self.user {
            Some(user) if user != shared.own_context.user() => {
                (Context::new(user), shared.attributes.as_slice())
            }
            _ => (shared.own_context.clone(), [].as_slice()),
        };
        for (name, value) in inherited.iter().chain(&self.attributes) {
            context = context.attribute(name, value.clone());
        }
        for (key, value) in &self.overrides {
            context = context.with_override(key, value.clone());
        }
        let model = &self.agent.0.model;
        if !provider_can_compact(model) {
            context = context.unable_to_follow("summary_mode", Some(Strategy::Provider.as_str().into()));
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

/// Returns the session's key, and whether it was there already.
fn create_or_find(database: &mut Database, id: &str, changes: &Changes) -> Result<(SessionKey, bool)> {
    if let Some(key) = database.create(id, changes)? {
        return Ok((key, false));
    }
    let deleted = || Error::new(ErrorKind::Conflict, "the session was deleted while it was being opened");
    Ok((database.find(id)?.ok_or_else(deleted)?, true))
}
