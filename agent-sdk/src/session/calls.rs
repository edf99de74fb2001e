//! A round of tool calls: the session answers its own, and hands the rest to the host.

use std::time::Instant;

use transom_events::EventKind;

use super::{Session, report};
use crate::error::{Error, ErrorKind, Result};
use crate::hooks::SessionEvent;
use crate::item::{Item, are_oversized};
use crate::request::Reply;
use crate::tool::{ToolCall, ToolOutput};
use crate::tools::{Answer, BuiltIn, context};

const TOO_LARGE: &str = "The result is over the limit of 16 MiB and was not kept. Ask for a smaller part.";

impl Session {
    /// Logs the output of a call that [`record_reply`](Self::record_reply) returned. Calls can be
    /// answered in any order. A large output is stored whole, and the model sees its head and tail.
    pub async fn record_output(&mut self, call: &ToolCall, output: impl Into<ToolOutput>) -> Result<()> {
        let output = Some(output.into()).filter(|output| !are_oversized(output.parts()));
        self.refresh().await?;
        let Some(item) = self.state.open_calls().find(|item| Some(item.id) == call.item).cloned() else {
            let message = format!("that call of `{}` is not waiting for an output", call.name());
            return Err(Error::new(ErrorKind::OutOfOrder, message));
        };
        self.store_answer(&item, output.unwrap_or_else(|| ToolOutput::error(TOO_LARGE)).into()).await
    }

    /// Answers the calls that are not the host's, and returns those that are.
    pub(super) async fn start_round(&mut self) -> Result<Vec<ToolCall>> {
        let mut hosts = Vec::new();
        for item in self.state.open_calls().cloned().collect::<Vec<_>>() {
            match handed_out(&item) {
                Some(call) if self.state.setup.is_host_tool(call.name()) => hosts.push(call),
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
        let mut answer = match self.state.setup.offer.tools().find(|tool| tool.name() == call.name()) {
            None => context::unknown(&self.state, call.name()),
            Some(tool) => {
                let span = self.observer.begin_tool(tool);
                let answer = self.run_built_in(tool, call).await;
                self.observer.finish_tool(span, &answer);
                answer?
            }
        };
        if let Some(retrieval) = &mut answer.retrieval {
            retrieval.tool = item.tool_name().unwrap_or_default().to_owned();
            retrieval.first_in_window = self.state.awaits_first_retrieval();
            retrieval.duration_ms = report::count(started.elapsed().as_millis() as u64);
        }
        self.store_answer(&item, answer).await
    }

    async fn run_built_in(&self, tool: BuiltIn, call: ToolCall) -> Result<Answer> {
        match tool {
            BuiltIn::NewContext => Ok(context::new_context(&self.state)),
            BuiltIn::GetContextRemaining => Ok(context::remaining(&self.state, &self.settings)),
            BuiltIn::Stored(tool) => {
                let (key, cap) = (self.key, self.state.budget(&self.settings).tool_result());
                self.client.0.store.run(move |database| tool.run(&call, &database.shelf(key), cap)).await
            }
        }
    }

    /// How many of the reply's host tool calls were made in an earlier window, and not yet in this one.
    pub(super) async fn count_repeated(&self, reply: &Reply) -> Result<u32> {
        let calls = reply.calls().filter(|call| self.state.setup.is_host_tool(call.name()));
        let mut fingerprints: Vec<i64> = calls.map(ToolCall::fingerprint).collect();
        let (key, window) = (self.key, self.state.window);
        if fingerprints.is_empty() || window == 1 {
            return Ok(0);
        }
        fingerprints.sort_unstable();
        fingerprints.dedup();
        self.client
            .0
            .store
            .run(move |database| database.shelf(key).count_repeated(&fingerprints, window))
            .await
    }

    async fn store_answer(&mut self, item: &Item, answer: Answer) -> Result<()> {
        let Answer { output, effect, note, retrieval } = answer;
        self.write(|writer| {
            writer.answer(item, output.clone(), effect);
            writer.changes.note = note;
            if let Some(retrieval) = retrieval {
                writer.report(EventKind::Retrieval(retrieval));
            }
        })
        .await?;
        if let Some(call) = handed_out(item) {
            self.notify(SessionEvent::ToolFinished { call, output });
        }
        Ok(())
    }
}

fn handed_out(item: &Item) -> Option<ToolCall> {
    let mut call = item.as_tool_call()?.clone();
    call.item = Some(item.id);
    Some(call)
}
