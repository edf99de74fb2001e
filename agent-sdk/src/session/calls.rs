//! A round of tool calls: the session answers its own, and hands the rest to the host.

use std::time::{Duration, Instant};

use super::Session;
use crate::agent::SessionEvent;
use crate::compaction;
use crate::error::{Error, ErrorKind, Result};
use crate::item::{Item, are_oversized};
use crate::item::{ToolCall, ToolOutput};
use crate::model::BuiltIn;
use crate::tools::{Answer, context};
use crate::window::report;

const MOST_RACES: u32 = 64;
const TOO_LARGE: &str = "The result is over the limit of 16 MiB and was not kept. Ask for a smaller part.";

impl Session {
    /// Logs the output of a call that [`record_reply`](Self::record_reply) returned. Calls can be
    /// answered in any order. A large output is stored whole, and the model sees its head and tail.
    pub async fn record_output(&mut self, call: &ToolCall, output: impl Into<ToolOutput>) -> Result<()> {
        let output = Some(output.into()).filter(|output| !are_oversized(output.parts()));
        let output = output.unwrap_or_else(|| ToolOutput::error(TOO_LARGE));
        let mut races_lost = 0;
        loop {
            self.refresh_with_parked_turn().await?;
            let (item, was_parked) = (self.open_call(call)?, self.journal.is_parked());
            match self.store_answer(&item, output.clone().into(), Duration::ZERO).await {
                // Workers may answer a parked turn's calls at the same moment.
                Err(error)
                    if was_parked && error.kind() == ErrorKind::Conflict && races_lost < MOST_RACES =>
                {
                    races_lost += 1;
                }
                stored => return stored,
            }
        }
    }

    /// Every session numbers its items from 1, so the number alone could match another session's call.
    fn open_call(&self, call: &ToolCall) -> Result<Item> {
        let is_it = |item: &&Item| {
            let is_alike = |open: &ToolCall| (open.id(), open.name()) == (call.id(), call.name());
            Some(item.id) == call.item && item.as_tool_call().is_some_and(is_alike)
        };
        self.journal.state.open_calls().find(is_it).cloned().ok_or_else(|| {
            let name = call.name();
            let message = format!("that call of `{name}` is not waiting for an output; its turn may be over");
            Error::new(ErrorKind::OutOfOrder, message)
        })
    }

    /// Answers the calls that are not the host's, and returns those that are.
    pub(super) async fn start_round(&mut self) -> Result<Vec<ToolCall>> {
        let mut hosts = Vec::new();
        for item in self.journal.state.open_calls().cloned().collect::<Vec<_>>() {
            match handed_out(&item) {
                Some(call) if self.journal.state.setup.is_host_tool(call.name()) => hosts.push(call),
                _ => self.answer_built_in(item).await?,
            }
        }
        for call in &hosts {
            self.notify(SessionEvent::ToolStarted { call: call.clone() });
        }
        Ok(hosts)
    }

    pub(super) async fn answer_built_in(&mut self, item: Item) -> Result<()> {
        let Some(call) = handed_out(&item) else { return Ok(()) };
        self.notify(SessionEvent::ToolStarted { call: call.clone() });
        let started = Instant::now();
        let answer = match self.journal.state.setup.offer.tools().find(|tool| tool.name() == call.name()) {
            None => context::unknown(&self.journal.state, call.name()),
            Some(tool) => {
                let span = self.observer.begin_tool(tool);
                let answer = self.run_built_in(tool, call).await;
                self.observer.finish_tool(span, &answer);
                answer?
            }
        };
        self.store_answer(&item, answer, started.elapsed()).await
    }

    async fn run_built_in(&self, tool: BuiltIn, call: ToolCall) -> Result<Answer> {
        match tool {
            BuiltIn::NewContext => Ok(context::new_context(&self.journal.state)),
            BuiltIn::GetContextRemaining => Ok(context::remaining(&self.journal.state, &self.settings)),
            BuiltIn::Stored(tool) => {
                let cap = compaction::budget(&self.journal.state, &self.settings).tool_result();
                tool.run(call, &self.journal.history, cap).await
            }
        }
    }

    /// How many of the reply's host tool calls were made in an earlier window, and not yet in this one.
    pub(super) async fn count_repeated(&self, reply: &[Item]) -> Result<u32> {
        let state = &self.journal.state;
        let calls = reply.iter().filter_map(Item::as_tool_call);
        let calls = Vec::from_iter(calls.filter(|call| state.setup.is_host_tool(call.name())));
        if state.since == 1 {
            return Ok(0);
        }
        let mut past = self.journal.past_calls(&calls).await?;
        Ok(calls.into_iter().map(|call| u32::from(past.is_repeat(call, state.since))).sum())
    }

    async fn store_answer(&mut self, item: &Item, answer: Answer, took: Duration) -> Result<()> {
        let Answer { output, effect, note, retrieval } = answer;
        self.resume_if_last_call().await?;
        self.write(|writer| {
            if let Some(retrieval) = retrieval {
                let tool = item.tool_name().unwrap_or_default();
                writer.report_retrieval(tool, retrieval, report::count(took.as_millis() as u64));
            }
            writer.answer(item, output.clone(), effect);
            writer.changes.note = note;
        })
        .await?;
        if let Some(call) = handed_out(item) {
            self.notify(SessionEvent::ToolFinished { call, output });
        }
        Ok(())
    }
}

pub(super) fn handed_out(item: &Item) -> Option<ToolCall> {
    let mut call = item.as_tool_call()?.clone();
    call.item = Some(item.id);
    Some(call)
}
