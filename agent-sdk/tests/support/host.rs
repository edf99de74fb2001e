//! A host with its own loop and a scripted model. It checks every request that it is given.

use std::collections::VecDeque;

use serde_json::{Value, json};
use transom_sdk::{
    Agent, Client, Error, Item, Model, Purpose, Request, Session, SessionBuilder, SessionEvent, ToolCall,
    ToolOutput, estimate_tokens,
};

use super::checks::{Sent, check};
use super::{Recorder, Step, block, call, file, model, on_store_under_test, read_spec, say, then_done};

/// With the shipped flags: a reminder at 6,000, the trigger at 7,000, and no prompt past 7,500.
/// A round's results take at most 2,000, and a built-in tool's 1,000.
pub const WINDOW: u64 = 8_000;
/// What the model says to a summary request, unless `Host::summaries` holds something else.
pub const SUMMARY: &str = "So far each abc was read, from top to end.";

pub async fn client() -> Client {
    on_store_under_test(Client::builder(), fastrand::u64(..)).in_memory().build().await.unwrap()
}

pub fn agent() -> Agent {
    agent_of(model(WINDOW))
}

pub fn agent_of(model: Model) -> Agent {
    Agent::new(model).instructions("You fix bugs.").tool_spec(read_spec())
}

/// Leaves a session to the flags.
pub fn plain(session: SessionBuilder) -> SessionBuilder {
    session
}

/// Opts a session into fresh windows, with history and notes.
pub fn fresh(session: SessionBuilder) -> SessionBuilder {
    session.flag("token_budget", true).flag("use_history_notes_history", true)
}

pub struct Host {
    pub client: Client,
    pub session: Session,
    pub recorder: Recorder,
    /// The answers to the next requests for a summary or a provider's block.
    pub summaries: VecDeque<Step>,
    /// Whether windows may be on trial. Those are sent before they are opened, so they seem not to grow.
    pub has_trials: bool,
    /// What requests must fit. Set it when the agent's window is not `WINDOW`.
    pub context_window: u64,
    sent: Vec<Sent>,
}

impl Host {
    /// A session of the usual agent on a client of its own.
    pub async fn new(choose: impl FnOnce(SessionBuilder) -> SessionBuilder) -> Self {
        Self::on(&client().await, agent(), choose).await
    }

    pub async fn on(
        client: &Client,
        agent: Agent,
        choose: impl FnOnce(SessionBuilder) -> SessionBuilder,
    ) -> Self {
        let recorder = Recorder::default();
        let session = choose(client.session(&agent.hooks(recorder.clone()))).open().await.unwrap();
        let (summaries, sent) = Default::default();
        Self {
            client: client.clone(),
            session,
            recorder,
            summaries,
            has_trials: false,
            context_window: WINDOW,
            sent,
        }
    }

    /// Runs a turn that must use up `steps` and succeed.
    pub async fn turn(&mut self, input: &str, steps: impl IntoIterator<Item = Step>) {
        self.try_turn(input, steps).await.unwrap();
    }

    pub async fn try_turn(
        &mut self,
        input: &str,
        steps: impl IntoIterator<Item = Step>,
    ) -> Result<(), Error> {
        self.session.begin_turn(input).await?;
        self.play(steps).await?;
        self.finish().await
    }

    /// Answers the open turn's next requests with `steps`, and runs the tools that they call.
    pub async fn play(&mut self, steps: impl IntoIterator<Item = Step>) -> Result<(), Error> {
        for step in steps {
            for call in self.answer(step).await? {
                self.session.record_output(&call, run_tool(&call)).await?;
            }
        }
        Ok(())
    }

    /// Answers the turn's next request, and leaves the host's calls open.
    pub async fn answer(&mut self, step: Step) -> Result<Vec<ToolCall>, Error> {
        let request = self.next_turn_request().await?.expect("the turn ended before its script");
        self.session.record_reply(&request, step).await
    }

    /// The next request for the turn, after answering any for a summary.
    pub async fn next_turn_request(&mut self) -> Result<Option<Request>, Error> {
        while let Some(request) = self.session.next_request().await? {
            let sent = Sent { window: self.window(), request: request.clone() };
            check(&sent, if self.has_trials { &[] } else { &self.sent }, self.context_window);
            self.sent.push(sent);
            if request.purpose() == Purpose::Turn {
                return Ok(Some(request));
            }
            let usual = if request.purpose() == Purpose::Summary { say(SUMMARY) } else { block(SUMMARY) };
            let summary = self.summaries.pop_front().unwrap_or(usual);
            self.session.record_reply(&request, summary).await?;
        }
        Ok(None)
    }

    async fn finish(&mut self) -> Result<(), Error> {
        assert!(self.next_turn_request().await?.is_none(), "the script ended before its turn");
        Ok(())
    }

    /// Compacts between two turns.
    pub async fn compact(&mut self) {
        self.session.request_compaction().await.unwrap();
        self.finish().await.unwrap();
    }

    /// What the model is told when it calls a tool, in a turn of its own.
    pub async fn ask(&mut self, tool: &str, arguments: Value) -> ToolOutput {
        self.turn("Go on.", then_done([call(tool, arguments)])).await;
        self.outputs().pop().unwrap()
    }

    /// An item of one line, as the model reads it page by page.
    pub async fn read_whole(&mut self, item_id: u64) -> String {
        let (mut text, mut offset) = (String::new(), Some("0".to_owned()));
        while let Some(from) = offset {
            let page = self.ask("history_read_item", json!({"item_id": item_id, "offset_chars": from})).await;
            let page = page.text();
            assert!(estimate_tokens(&page) <= self.context_window / 8);
            text += page.lines().nth(1).unwrap();
            offset = page.split_once("offset_chars ").map(|(_, next)| next.trim_end_matches('.').to_owned());
        }
        text
    }

    /// Every item that the session has logged.
    pub async fn log(&self) -> Vec<Item> {
        self.client.archive(self.session.id()).await.unwrap().items(1..=u64::MAX).await.unwrap()
    }

    /// Every tool's whole output so far.
    pub fn outputs(&self) -> Vec<ToolOutput> {
        let outputs = self.recorder.events().into_iter().filter_map(|event| match event {
            SessionEvent::ToolFinished { output, .. } => Some(output),
            _ => None,
        });
        outputs.collect()
    }

    pub fn window(&self) -> u32 {
        self.session.window_use().window
    }

    pub fn requests(&self, purpose: Purpose) -> Vec<&Request> {
        self.sent.iter().map(|sent| &sent.request).filter(|request| request.purpose() == purpose).collect()
    }

    /// The turn requests that were made in `window`.
    pub fn requests_in(&self, window: u32) -> Vec<&Request> {
        let requests = self.sent.iter().filter(|sent| sent.window == window).map(|sent| &sent.request);
        requests.filter(|request| request.purpose() == Purpose::Turn).collect()
    }

    pub fn last_request(&self) -> &Request {
        &self.sent.last().expect("no request was made").request
    }
}

pub fn run_tool(call: &ToolCall) -> ToolOutput {
    let arguments: Value = call.parse().unwrap();
    file(arguments["path"].as_str().unwrap(), arguments["tokens"].as_u64().unwrap() as usize).into()
}
