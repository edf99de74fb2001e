//! One request's hold on a branch of a conversation.

use std::sync::Arc;

use transom_events::EventKind;

use super::cache::OwnSummary;
use super::{Arrival, Proxy, Work, is_built_in};
use crate::clock::now_ms;
use crate::engine::writer::Writer;
use crate::engine::{arrival, brought};
use crate::error::{Error, ErrorKind, Result};
use crate::item::Item;
use crate::journal::Journal;
use crate::model::ProviderError;
use crate::request::{Purpose, Reply, Request, StopReason, Usage};
use crate::session::{Session, SessionBuilder};
use crate::store::Conversation;
use crate::window::log::{Count, Record, Reflection};
use crate::window::reply;
use crate::window::report::{TurnEnd, milliseconds};

/// A branch, from a request's arrival until [`finish`](Self::finish), [`fail`](Self::fail) or
/// [`hang_up`](Self::hang_up).
#[derive(Debug)]
pub struct Branch {
    proxy: Proxy,
    session: Session,
    conversation: Conversation,
    is_managed: bool,
    opened_ms: i64,
    /// Set once the reply that the agent gets is being logged.
    last_reply: Option<LastReply>,
}

#[derive(Clone, Copy, Debug)]
struct LastReply {
    /// `None` if the turn goes on with the agent's next request.
    end: Option<TurnEnd>,
    output_tokens: u64,
}

impl Branch {
    pub(super) async fn open(
        proxy: Proxy,
        mut builder: SessionBuilder,
        mut journal: Journal,
        conversation: Conversation,
        mut arrival: Arrival,
        compacted: Option<OwnSummary>,
    ) -> Result<Self> {
        let proxied = arrival.proxied(journal.state.setup.is_managed());
        let is_managed = proxied.is_managed && arrival.can_be_managed && !arrival.stands_alone;
        let agent = Arc::make_mut(&mut builder.agent.0);
        // Only the agent can say when a turn has gone on for too long.
        (agent.proxied, agent.max_model_calls) = (Some(proxied), u32::MAX);
        Arc::make_mut(&mut journal.state.setup).follow_agent(&agent.model, proxied);
        if !proxied.is_managed {
            arrival.drop_native_forms();
        }
        let is_new = journal.state.last_item == 0 && !arrival.stands_alone;
        let (mut session, warnings) = builder.into_session(journal, &conversation.id, is_new);
        session.warn_once(warnings);

        let mut branch =
            Self { proxy, session, conversation, is_managed, opened_ms: now_ms(), last_reply: None };
        branch.take(arrival, compacted).await?;
        Ok(branch)
    }

    async fn take(&mut self, mut arrival: Arrival, compacted: Option<OwnSummary>) -> Result<()> {
        let (session, mut items) = (&mut self.session, std::mem::take(&mut arrival.items));
        if arrival.work == Work::NewTurn {
            if session.journal.state.carried.turn.is_some() {
                let ended = session.write(|writer| {
                    let rest = arrival::answer_round(writer, items);
                    arrival::end_parked_turn(writer);
                    rest
                });
                items = ended.await?;
            }
            if self.is_managed {
                session.reassign_if_due().await?
            } else {
                session.reassign_in_place().await?
            }
        }
        let (is_new, is_managed) = (session.was_created, self.is_managed);
        let taken = session.write(|writer| {
            match compacted {
                Some(own) => arrival::take_compaction(writer, &items, own.tokens, own.duration_ms),
                None => {
                    let rest = arrival::answer_round(writer, items);
                    match is_managed {
                        true => arrival::log_in_managed_window(writer, &rest, &arrival),
                        false => brought::log(writer, &rest),
                    }
                }
            }
            arrival::join_turn(writer, &arrival);
            writer.changes.marks = arrival.marks;
            if is_new {
                writer.report(EventKind::Exposure);
            }
        });
        taken.await
    }

    /// The id that its conversation is reported under.
    pub fn conversation(&self) -> &str {
        &self.conversation.id
    }

    /// If so, send the requests of [`next_request`](Self::next_request). Otherwise send the agent's own.
    pub fn is_managed(&self) -> bool {
        self.is_managed
    }

    /// As [`Session::next_request`]. Its instructions and tools are the session's alone, to add to the agent's.
    pub async fn next_request(&mut self) -> Result<Request> {
        self.session
            .next_request()
            .await?
            .ok_or_else(|| Error::new(ErrorKind::OutOfOrder, "the turn is over"))
    }

    /// Takes the outcome of `request`. True if it is the reply that the agent waits for, and false if another
    /// request follows.
    pub async fn record_answer(
        &mut self,
        request: &Request,
        answer: Result<Reply, ProviderError>,
    ) -> Result<bool> {
        let mut reply = match answer {
            Ok(reply) if request.purpose == Purpose::Turn => reply,
            answer => return self.session.record_reply(request, answer).await.map(|_| false),
        };
        let is_ours = |item: &Item| item.as_tool_call().is_some_and(|call| is_built_in(call.name()));
        if matches!(reply.stop, StopReason::Length | StopReason::Refusal) && reply.items.iter().any(is_ours) {
            // The other items' native forms may hold those calls too.
            reply.items =
                reply.items.into_iter().filter(|item| !is_ours(item)).map(Item::without_native).collect();
        }
        let is_last = reply.calls().next().is_none() || reply.calls().any(|call| !is_built_in(call.name()));
        self.session.observer.finish_call(&Ok(reply.clone()));
        self.session.call = Default::default();
        self.session.keep_candidate().await?;
        let count = reply::judge_count(&self.session.journal.state, &reply);
        self.log_reply(reply::usage(request, &reply), count, reply, is_last).await?;
        self.session.start_round().await?;
        Ok(is_last)
    }

    /// Takes the reply to a request that went upstream as the agent wrote it.
    pub async fn record_seen(&mut self, mut reply: Reply) -> Result<()> {
        let state = &self.session.journal.state;
        let written = reply.items.iter().map(Item::estimated_tokens).sum();
        let (usage, count) = match reply::reported(&reply) {
            Some(usage) => (usage, Count::Reported),
            None => (Usage::new(state.size(), written), Count::Estimated),
        };
        if !state.setup.is_managed() {
            reply.items = arrival::without_native_forms(reply.items);
        }
        self.log_reply(usage, count, reply, true).await
    }

    /// The agent decides what becomes of a call that was cut off, so its calls are all logged.
    async fn log_reply(&mut self, usage: Usage, count: Count, mut reply: Reply, is_last: bool) -> Result<()> {
        if is_last {
            self.last_reply =
                Some(LastReply { end: arrival::end_after(&reply), output_tokens: usage.output_tokens });
        }
        if reply.stop == StopReason::Length {
            reply.stop = StopReason::Finished;
        }
        self.session.log_reply(reply, usage, count, |_| {}).await
    }

    /// Ends the request, and marks its reply with these keys. The turn ends too, unless it waits for the agent's
    /// tools.
    pub async fn finish(self, marks: Vec<u64>) -> Result<()> {
        let end = self.last_reply.and_then(|reply| reply.end);
        self.close(marks, |writer| match end {
            Some(end) => {
                if end == TurnEnd::Failed {
                    writer.note_error("the model refused, or gave no answer");
                }
                writer.end_turn(end, writer.changes.at_ms);
            }
            None => writer.record(Record::Parked { at_ms: writer.changes.at_ms, broke_off: None }),
        })
        .await
    }

    /// As `finish`, for a request by which the agent compacts its own history.
    pub async fn finish_compaction(self, marks: Vec<u64>) -> Result<()> {
        self.proxy.cache.keep_summary(OwnSummary {
            conversation: self.conversation.key(),
            tokens: self.last_reply.map_or(0, |reply| reply.output_tokens),
            duration_ms: milliseconds(self.opened_ms, now_ms()),
        });
        self.finish(marks).await
    }

    /// Ends a request that got an error. If the agent may try again, or compact, its turn stays open for a minute.
    pub async fn fail(self, error: &ProviderError, marks: Vec<u64>) -> Result<()> {
        let may_go_on = error.is_transient() || error.is_overflow();
        self.break_off(marks, |writer| {
            writer.note_error(&error.to_string());
            if error.is_overflow() {
                writer.record(Record::Mirrored { what: Reflection::Overflowed });
            }
            if may_go_on {
                writer
                    .record(Record::Parked { at_ms: writer.changes.at_ms, broke_off: Some(TurnEnd::Failed) });
            } else {
                writer.end_turn(TurnEnd::Failed, writer.changes.at_ms);
            }
        })
        .await
    }

    /// Ends a request whose agent has hung up. Its turn is cancelled unless the agent tries again within a minute.
    pub async fn hang_up(self, marks: Vec<u64>) -> Result<()> {
        let broke_off = Some(TurnEnd::Cancelled);
        self.break_off(marks, |writer| {
            writer.record(Record::Parked { at_ms: writer.changes.at_ms, broke_off })
        })
        .await
    }

    /// A retry goes on from here, unless that would give it a reply which the agent never got.
    async fn break_off(self, mut marks: Vec<u64>, change: impl FnOnce(&mut Writer<'_>)) -> Result<()> {
        if self.last_reply.is_some() {
            marks.clear();
        }
        self.close(marks, |writer| {
            writer.record(Record::Spent { usage: Usage::default() });
            change(writer);
        })
        .await
    }

    /// `change` is left out if the session has ended the turn itself.
    async fn close(mut self, marks: Vec<u64>, change: impl FnOnce(&mut Writer<'_>)) -> Result<()> {
        let session = &mut self.session;
        session.drop_compaction();
        if session.journal.needs_reload() {
            session.journal.reload().await?;
        }
        let closed = session.write(|writer| {
            if writer.state.carried.turn.is_some() {
                change(writer);
            }
            writer.changes.marks = marks;
        });
        closed.await?;
        session.journal.release().await;
        self.proxy.cache.keep(session.journal.history.key, session.journal.state.clone());
        Ok(())
    }
}
