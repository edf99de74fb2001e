//! Catches a session up with the store, the agent and the flags.

use std::sync::Arc;

use transom_events::Trigger;
use transom_flags::{Context, FlagSet};

use super::budget::Budget;
use super::log::{Attribution, Cause, Record};
use super::report::TurnEnd;
use super::settings::Settings;
use super::setup::Setup;
use super::state::State;
use super::writer::Writer;
use super::{Session, project_files};
use crate::agent::Agent;
use crate::client::now_ms;
use crate::compaction::unfold;
use crate::error::{Error, ErrorKind, Result};
use crate::store::{Database, Loaded, SessionKey};

impl Session {
    /// The one cure for a cancel, a crash, a failed write and a second writer: go on from the store.
    pub(super) async fn refresh(&mut self) -> Result<()> {
        self.follow_flags();
        if !self.stale {
            return Ok(());
        }
        self.drop_compaction();
        self.step = Default::default();
        let (key, in_turn) = (self.key, self.lock.is_some());
        self.state = self.client.0.store.run(move |database| resume(database, key, in_turn)).await?;
        if self.state.lasting.turn.is_none() {
            self.lock = None;
            self.observer.stop_turn(TurnEnd::Cancelled, &self.state.lasting.tally);
        }

        let agent = &self.agent.0;
        if !self.state.setup.has_model_of(agent) || !self.state.setup.has_tools_of(agent) {
            self.reopen_plain(false).await?;
        }
        self.stale = false;
        Ok(())
    }

    /// Opens a window with the same conversation and none of a provider's blocks. `refused` says that
    /// the provider has just refused one.
    pub(super) async fn reopen_plain(&mut self, refused: bool) -> Result<()> {
        let keeps_history = self.state.keeps_history(&self.settings);
        let setup = prepare_setup(&self.agent, self.settings.clone(), keeps_history).await?;
        let folded = unfold::folded(&self.state, &setup);
        let mut logged = Vec::new();
        if let Some((covers, tokens)) = folded {
            let key = self.key;
            let read = move |database: &mut Database| database.shelf(key).newest_steps(covers, tokens);
            logged = self.client.0.store.run(read).await?;
        }
        let (slots, attribution) = (unfold::plain_window(&self.state, &setup, &logged), self.attribution());
        let asked_by_host = self.state.asked.filter(|&trigger| trigger == Trigger::Manual);
        self.write(|writer| {
            writer.state.lasting.gauge.block_refused |= refused && folded.is_some();
            writer.state.lasting.keeps_history = keeps_history;
            writer.open_window(Cause::Change, attribution, setup, slots);
            if let Some(trigger) = asked_by_host {
                writer.record(Record::CompactionAsked { trigger });
            }
        })
        .await
    }

    pub(super) fn follow_flags(&mut self) {
        let flags = self.client.flags();
        if !Arc::ptr_eq(&flags, &self.flags) {
            let (settings, warnings) = Settings::read(&flags, &self.context);
            self.observer.read_flags(&flags, &self.context, &settings);
            (self.flags, self.settings) = (flags, settings);
            self.warn_once(warnings);
        }
    }

    /// What a window would open with now. `fresh` says that it would be a fresh window.
    pub(super) async fn next_setup(&self, fresh: bool) -> Result<Arc<Setup>> {
        let keeps_history = self.state.lasting.keeps_history || (fresh && self.state.setup.offer.notes);
        prepare_setup(&self.agent, self.settings.clone(), keeps_history).await
    }

    pub(super) fn attribution(&self) -> Attribution {
        attribution(&self.flags, &self.context)
    }

    pub(super) fn warn_once(&mut self, warnings: Vec<String>) {
        for warning in warnings {
            if self.client.is_news(self.context.user(), &warning) {
                self.warn(warning);
            }
        }
    }
}

pub(crate) fn attribution(flags: &FlagSet, context: &Context) -> Attribution {
    Attribution {
        user: flags.opaque_user(context.user()),
        assignments: flags.assignments(context),
        deployment: Some(flags.deployment()),
        session: None,
    }
}

/// Reads the project files, and checks that the window would have room for a conversation.
pub(super) async fn prepare_setup(
    agent: &Agent,
    settings: Settings,
    keeps_history: bool,
) -> Result<Arc<Setup>> {
    let files = project_files::read(agent.0.project_files.clone()).await?;
    let setup = Setup::new(&agent.0, &files, settings, keeps_history);
    let limit = Budget::new(&setup, &setup.settings, &Default::default()).limit;
    if setup.tokens < limit {
        return Ok(Arc::new(setup));
    }
    let message = format!(
        "the instructions, project files and tools take about {} tokens, and only {limit} fit in a window of {}; \
         shorten them or use a larger window",
        setup.tokens, setup.model.context_window
    );
    Err(Error::new(ErrorKind::ContextFull, message))
}

/// Ends and reports the turns of processes that have died. Most such sessions are never opened again.
pub(crate) fn end_crashed_turns(database: &mut Database) -> Result<()> {
    for key in database.sessions_in_a_turn()? {
        // One that is running elsewhere, or cannot be read, is left as it is.
        let _ = resume(database, key, false);
    }
    Ok(())
}

/// Loads the state. An open turn that is not ours is either running elsewhere or has crashed.
fn resume(database: &mut Database, key: SessionKey, in_turn: bool) -> Result<State> {
    let Loaded { mut state, updated_ms } = database.load(key)?;
    if state.lasting.turn.is_some() && !in_turn {
        let _lock = database.lock_turn(key)?;
        end_turn(database, key, &mut state, TurnEnd::Failed, updated_ms)?;
    }
    Ok(state)
}

pub(super) fn end_turn(
    database: &mut Database,
    key: SessionKey,
    state: &mut State,
    end: TurnEnd,
    ended_ms: i64,
) -> Result<()> {
    let mut writer = Writer::new(state, now_ms());
    writer.end_turn(end, ended_ms);
    database.append(key, &writer.changes)
}
