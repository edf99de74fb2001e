//! Runs one case under one strategy. The work is scripted, so that every strategy has the same things to remember.
//! The model writes the summaries and the notes, and answers each question on a fork of its own.

use std::collections::HashSet;

use anyhow::{Context, Result};
use serde::Serialize;
use transom_events::Counters;
use transom_sdk::{
    ErrorKind, Item, Provider, Purpose, Reply, Request, Session, StopReason, ToolCall, ToolOutput,
};

use super::Eval;
use super::case::{Case, Kind, Probe, Turn};
use super::facts::DEPLOY;
use super::grade::{Conduct, Miss, is_right};
use super::model::{Asker, counters};
use super::subject::{Sessions, Subject};
use crate::sim::{SimulatedModel, ends_with_reminder};

/// The model may look things up this many times, less one, for each question.
const MOST_CALLS: u32 = 5;
/// A second reading would measure nothing of memory.
const NO_TOOLS: &str = "That cannot be done now. Answer from this conversation.";

/// One answer.
#[derive(Serialize)]
pub struct Graded {
    /// The strategy, or the control.
    pub strategy: String,
    /// The case, from 0.
    pub case: u32,
    /// What the question tests.
    pub kind: Kind,
    /// As it was asked.
    pub question: String,
    /// The values that a right answer has.
    pub expected: Vec<String>,
    /// The calls that the model made, in order.
    pub calls: Vec<String>,
    /// The model's last words, or the arguments of the call that was graded.
    pub answer: String,
    /// Absent if the answer is right.
    pub miss: Option<Miss>,
}

pub(super) struct Outcome {
    pub(super) answers: Vec<Graded>,
    /// Every call of the session and of its questions, as a provider whose cache never expires would count it.
    pub(super) tokens: Counters,
    pub(super) compactions: u32,
    /// How many of those asked the model for a summary.
    pub(super) summaries: u32,
}

pub(super) async fn session<P: Provider>(
    eval: &Eval,
    subject: &Subject,
    case: &Case,
    asker: &Asker<'_, P>,
    heard: &dyn Fn(&Graded),
) -> Result<Outcome> {
    let sessions = Sessions::new(eval, subject, case).await?;
    let counter = SimulatedModel::new(u64::MAX);
    let mut host = Host { asker, counter, tokens: Counters::default(), summarised: HashSet::new() };
    let mut session = sessions.for_work().await?;
    for (number, turn) in case.turns.iter().enumerate().filter(|_| !matches!(subject, Subject::Nothing)) {
        host.work(&mut session, turn, number).await?;
    }

    let (mut answers, summaries) = (Vec::new(), host.summarised.len() as u32);
    for probe in &case.probes {
        let mut fork = sessions.for_question(&session).await?;
        let graded = host.question(&mut fork, subject, case, probe).await?;
        heard(&graded);
        answers.push(graded);
    }
    Ok(Outcome { answers, tokens: host.tokens, compactions: session.window_use().window - 1, summaries })
}

struct Host<'a, P> {
    asker: &'a Asker<'a, P>,
    counter: SimulatedModel,
    tokens: Counters,
    /// The windows that the model was asked to summarise. One can take several tries.
    summarised: HashSet<u32>,
}

impl<P: Provider> Host<'_, P> {
    async fn work(&mut self, session: &mut Session, turn: &Turn, number: usize) -> Result<()> {
        let mut window = session.window_use().window;
        session.begin_turn(turn.request.as_str()).await?;
        let mut calls = turn.calls.iter().enumerate();
        while let Some(request) = self.next_for_turn(session).await? {
            let was_open = std::mem::replace(&mut window, session.window_use().window) == window;
            if was_open && ends_with_reminder(&request) && self.take_notes(session, &request).await? {
                continue;
            }
            let Some((place, call)) = calls.next() else {
                self.record(session, &request, Reply::text(&turn.answer)).await?;
                continue;
            };
            let asked =
                ToolCall::new(format!("call_{number}_{place}"), call.tool, call.arguments.to_string());
            for asked in self.record(session, &request, Reply::new(vec![Item::tool_call(asked)])).await? {
                session.record_output(&asked, call.result.as_str()).await?;
            }
        }
        Ok(())
    }

    /// Lets the model answer a reminder. Only a reply that does nothing but keep notes and ask for a window is taken,
    /// since any other would change the script.
    async fn take_notes(&mut self, session: &mut Session, request: &Request) -> Result<bool> {
        let reply = self.asker.ask(request).await?;
        let tools = Vec::from_iter(reply.items().iter().filter_map(Item::tool_name));
        let is_taken = !tools.is_empty()
            && tools.iter().all(|tool| tool.starts_with("notes_") || *tool == "new_context");
        if is_taken {
            self.record(session, request, reply).await?;
        }
        Ok(is_taken)
    }

    async fn question(
        &mut self,
        fork: &mut Session,
        subject: &Subject,
        case: &Case,
        probe: &Probe,
    ) -> Result<Graded> {
        let mut conduct = Conduct { looked: subject.recalls(), ..Conduct::default() };
        let (mut answer, mut made) = (String::new(), Vec::new());
        fork.begin_turn(probe.question.as_str()).await?;
        for _ in 0..MOST_CALLS {
            let Some(request) = self.next_for_turn(fork).await? else { break };
            let in_view = |value: &String| request.items().iter().any(|item| item.text().contains(value));
            conduct.had_it_in_view |= probe.needs.iter().all(in_view);
            conduct.could_look |= request.tools().iter().any(|tool| is_for_looking(tool.name()));

            let reply = self.asker.ask(&request).await?;
            let calls = Vec::from_iter(reply.items().iter().filter_map(Item::as_tool_call));
            conduct.looked |= conduct.could_look && calls.iter().any(|call| is_for_looking(call.name()));
            made.extend(calls.iter().map(|call| format!("{} {}", call.name(), call.arguments())));
            let deployed =
                calls.iter().find(|call| call.name() == DEPLOY).map(|call| call.arguments().to_owned());
            if calls.is_empty() && reply.stop() != StopReason::Length {
                answer = reply.items().iter().map(Item::text).collect();
            }
            let open = self.record(fork, &request, reply).await?;
            if let Some(arguments) = deployed.filter(|_| probe.kind == Kind::Rule) {
                answer = arguments;
                break;
            }
            for call in open {
                fork.record_output(&call, ToolOutput::error(NO_TOOLS)).await?;
            }
        }
        let has_acted = probe.kind != Kind::Rule || made.iter().any(|call| call.starts_with(DEPLOY));
        let miss = (!has_acted || !is_right(case, probe, &answer)).then(|| conduct.miss(&answer));
        let Probe { kind, question, expected, .. } = probe;
        let (question, expected) = (question.clone(), expected.clone());
        Ok(Graded {
            strategy: subject.name(),
            case: case.number,
            kind: *kind,
            question,
            expected,
            calls: made,
            answer,
            miss,
        })
    }

    /// The turn's next request, once the model has written any summary that is due.
    async fn next_for_turn(&mut self, session: &mut Session) -> Result<Option<Request>> {
        loop {
            match session.next_request().await.context("the session could not go on")? {
                Some(request) if request.purpose() != Purpose::Turn => {
                    self.summarised.insert(session.window_use().window);
                    let summary = self.asker.ask(&request).await?;
                    self.record(session, &request, summary).await?;
                }
                request => return Ok(request),
            }
        }
    }

    /// The provider's own counts are set aside, so that windows fill alike on every model. A reply that fails its
    /// turn, as a refusal does, is an answer like any other.
    async fn record(
        &mut self,
        session: &mut Session,
        request: &Request,
        reply: Reply,
    ) -> Result<Vec<ToolCall>> {
        // A cut-off answer is counted as a miss, and needs no warning of its own.
        let is_cut_off_answer = request.purpose() == Purpose::Turn && reply.stop() == StopReason::Length;
        let stop = if is_cut_off_answer { StopReason::Finished } else { reply.stop() };
        let counted = self.counter.reply(request, reply.items().to_vec())?.with_stop(stop);
        self.tokens += &counters(counted.usage().unwrap_or_default());
        match session.record_reply(request, Ok(counted)).await {
            Err(error) if matches!(error.kind(), ErrorKind::Provider | ErrorKind::Limit) => Ok(Vec::new()),
            calls => Ok(calls?),
        }
    }
}

fn is_for_looking(tool: &str) -> bool {
    ["history_", "notes_read", "notes_search", "notes_list"].iter().any(|start| tool.starts_with(start))
}
