//! A stored session that follows a conversation held elsewhere.

use std::sync::Arc;

use transom_events::EventKind;

use super::reflect::{Memory, reflect};
use super::{Launch, Step, TurnEnd, handover};
use crate::client::{Client, now_ms};
use crate::error::{Error, ErrorKind, Result};
use crate::session::log::{Attribution, Record, Reflection};
use crate::session::setup::Setup;
use crate::session::state::State;
use crate::session::writer::{Changes, Writer};
use crate::store::{Database, SessionKey, TurnLock};
use crate::tool::{ToolCall, ToolOutput};

/// One conversation of a [`Launch`]. If its process dies in a turn, the next one reports that turn as failed.
#[derive(Debug)]
pub struct Mirror {
    client: Client,
    key: SessionKey,
    state: State,
    memory: Memory,
    /// A write has failed, so `state` is ahead of the store.
    stale: bool,
    _lock: TurnLock,
}

impl Mirror {
    /// `attribution` is for a mirror that has yet to be made.
    pub(super) async fn attach(launch: &Launch, origin: &str, attribution: Attribution) -> Result<Self> {
        let (client, setup) = (launch.client.clone(), launch.setup.clone());
        let origin = origin.to_owned();
        let open = move |database: &mut Database| {
            let key = find_or_create(database, &origin, attribution, setup)?;
            Ok((key, database.lock_turn(key)?, load(database, key)?))
        };
        let (key, _lock, (state, memory)) = client.0.store.run(open).await?;
        let mut mirror = Self { client, key, state, memory, stale: false, _lock };

        let attribution = launch.attribution(mirror.state.attribution.session.as_deref());
        let begin = |writer: &mut Writer<'_>, _: &mut Memory| {
            writer.end_turn(TurnEnd::Failed, writer.changes.at_ms);
            writer.state.setup = launch.setup.clone();
            writer.record(Record::Mirrored { what: Reflection::Relaunched { attribution } });
            writer.report(EventKind::Exposure);
        };
        mirror.write(begin).await?;
        Ok(mirror)
    }

    /// How far it has followed, as it was last told; 0 at first.
    pub fn bookmark(&self) -> u64 {
        self.state.lasting.bookmark
    }

    /// Stores the steps, their events and the bookmark, all or none.
    pub async fn record(&mut self, steps: &[Step], bookmark: u64) -> Result<()> {
        self.write(|writer, memory| reflect(writer, memory, steps.iter(), bookmark)).await
    }

    /// The same for steps that were taken under other flags or none. They join the history, unreported.
    pub async fn catch_up(&mut self, steps: &[Step], bookmark: u64) -> Result<()> {
        let steps = steps.iter().filter(|step| !matches!(step, Step::Spent(_)));
        let unreported = |writer: &mut Writer<'_>, memory: &mut Memory| {
            reflect(writer, memory, steps, bookmark);
            writer.changes.events.clear();
        };
        self.write(unreported).await
    }

    /// Runs a history or notes tool. It is reported with the [`Step::ToolAnswered`] of the same id.
    pub async fn call_tool(&mut self, call: &ToolCall) -> Result<ToolOutput> {
        let (key, asked) = (self.key, call.clone());
        let cap = self.state.budget(&self.state.setup.settings).tool_result();
        let answer = self.client.0.store.run(move |database| database.call_tool(key, &asked, cap)).await?;
        self.memory.retrievals.insert(call.id().to_owned(), answer.retrieval);
        Ok(answer.output)
    }

    /// What a fresh window is to start with, if one opens now.
    pub async fn handover(&self) -> Result<String> {
        let (key, since) = (self.key, self.state.lasting.turn.as_ref().map_or(0, |turn| turn.request));
        let last_item = self.state.last_item;
        let read =
            move |database: &mut Database| handover::Sources::read(&database.shelf(key), since, last_item);
        let sources = self.client.0.store.run(read).await?;
        if self.state.setup.offer.history {
            // While the model thinks, so that its first search need not wait.
            self.client.0.store.submit(move |database| drop(database.shelf(key).catch_up_index()));
        }
        Ok(handover::compose(&self.state, &sources))
    }

    async fn write(&mut self, change: impl FnOnce(&mut Writer<'_>, &mut Memory)) -> Result<()> {
        let key = self.key;
        if self.stale {
            let (state, memory) = self.client.0.store.run(move |database| load(database, key)).await?;
            self.state = State { setup: self.state.setup.clone(), ..state };
            self.memory.calls = memory.calls;
        }
        let mut writer = Writer::new(&mut self.state, now_ms());
        change(&mut writer, &mut self.memory);
        let changes = writer.changes;
        self.stale = true;
        self.client.0.store.run(move |database| database.append(key, &changes)).await?;
        self.stale = false;
        Ok(())
    }
}

fn load(database: &mut Database, key: SessionKey) -> Result<(State, Memory)> {
    let calls = database.shelf(key).last_windows_of_calls()?;
    Ok((database.load(key)?.state, Memory { calls, ..Memory::default() }))
}

/// A launch's first conversation takes the id that is reported, so that an operator can look it up.
fn find_or_create(
    database: &mut Database,
    origin: &str,
    attribution: Attribution,
    setup: Arc<Setup>,
) -> Result<SessionKey> {
    if let Some(key) = database.find_mirror(origin)? {
        return Ok(key);
    }
    let session = attribution.session.clone().unwrap_or_default();
    let id = if database.find(&session)?.is_none() { session } else { format!("{session}.{origin}") };
    let (changes, _) = Changes::first_window(id.as_str().into(), attribution, setup, now_ms());
    let created = database.create(&id, &Changes { origin: Some(origin.to_owned()), ..changes })?;
    created.ok_or_else(|| Error::new(ErrorKind::Conflict, "another process has just begun to follow it"))
}
