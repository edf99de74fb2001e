//! A host with its own loop, whose user, model and tools all read from a script. Every decision about
//! the window is the session's.

use std::sync::mpsc::{self, Sender};

use anyhow::Result;
use serde_json::json;
use transom_events::{EventKind, Strategy};
use transom_sdk::{
    Agent, Client, Compaction, Error, ErrorKind, Hooks, Item, Loss, Model, Part, ProviderCompaction,
    ProviderError, Purpose, Reply, Request, Role, SearchFor, Session, ToolSpec,
};
use uuid::Uuid;

use super::Replay;
use super::script::{Script, Step, Turn};
use super::tally::{IdentifierTally, Tally};
use crate::sim::{Recall, SimulatedModel};

/// Marks replayed sessions wherever they are reported, in their ids and in place of a real model's name.
const LABEL: &str = "replay";
/// Of a session's lost identifiers, how many are searched for to see whether they would be found.
const MAX_SEARCH_SAMPLE: usize = 1_000;

pub(super) struct Played {
    /// What the flags gave the session when it opened.
    pub(super) strategy: Strategy,
    pub(super) tally: Tally,
    /// Each way in which the replay departed from the recording.
    pub(super) problems: Vec<String>,
}

pub(super) fn is_too_large(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(has_no_room)
}

fn has_no_room(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::ContextFull | ErrorKind::Limit)
}

impl Played {
    fn count_compaction(&mut self, compaction: &Compaction) {
        self.tally.count_compaction(compaction);
        if let Compaction { window, outcome: Some(outcome), problem: Some(problem), .. } = compaction {
            self.problems.push(format!("the compaction of window {window} ended as `{outcome}`: {problem}"));
        }
    }
}

/// Plays `script` as a new session of a new user. `advance` counts the recorded replies.
pub(super) async fn play(
    replay: &Replay,
    client: &Client,
    script: &Script,
    advance: &dyn Fn(u64),
) -> Result<Played> {
    let (sender, compactions) = mpsc::channel();
    let agent = agent(replay, script).hooks(CompactionRecorder(sender));
    let id = format!("{LABEL}-{}", Uuid::new_v4());
    let session = client.session(&agent).id(&id).user(&id).open().await?;

    let strategy = session.window_use().strategy;
    let mut player = Player {
        replay,
        advance,
        session,
        model: SimulatedModel::new(replay.context_window),
        recall: Recall::new(replay.context_window, replay.charges_recall),
        played: Played { strategy, tally: Tally::default(), problems: Vec::new() },
    };
    player.play(script).await?;
    let sample = if player.recall.can_search { MAX_SEARCH_SAMPLE } else { 0 };
    let losses = client.archive(&id).await?.losses(SearchFor::UsedAgain(sample)).await?;
    Ok(player.finish(compactions.try_iter(), &losses))
}

fn agent(replay: &Replay, script: &Script) -> Agent {
    let name = replay.summarizer.as_ref().map_or(LABEL, |summarizer| &summarizer.model);
    let mut model = Model::new(name, replay.context_window).provider_compaction(ProviderCompaction::OnDemand);
    if let Some(tokens) = replay.summarizer.as_ref().and_then(|summarizer| summarizer.max_output_tokens) {
        model = model.max_output_tokens(tokens);
    }
    let agent = Agent::new(model).instructions(&script.instructions).max_model_calls(u32::MAX);
    let specs = script.tools.iter().map(|name| ToolSpec::new(name, "", json!({"type": "object"})));
    specs.fold(agent, Agent::tool_spec)
}

struct CompactionRecorder(Sender<Compaction>);

impl Hooks for CompactionRecorder {
    async fn post_compact(&self, compaction: &Compaction) {
        // The receiver outlives the session's last turn.
        let _ = self.0.send(compaction.clone());
    }
}

struct Player<'a> {
    replay: &'a Replay,
    advance: &'a dyn Fn(u64),
    session: Session,
    model: SimulatedModel,
    recall: Recall,
    played: Played,
}

impl Player<'_> {
    async fn play(&mut self, script: &Script) -> Result<()> {
        for (turn, number) in script.turns.iter().zip(1..) {
            match self.play_turn(turn, number).await {
                Err(error) if is_too_large(&error) => {
                    self.played.problems.push(format!("turn {number} was not played to its end: {error}"));
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }

    fn finish(self, compactions: impl Iterator<Item = Compaction>, losses: &[Loss]) -> Played {
        let Self { model, recall, mut played, .. } = self;
        for compaction in compactions {
            played.count_compaction(&compaction);
        }
        played.tally.sessions = 1;
        played.tally.notes_written = recall.notes_written;
        played.tally.searches = recall.searches;
        played.tally.peak_tokens = model.peak_tokens();
        played.tally.identifiers =
            IdentifierTally::new(losses, model.has_written_filler(), recall.can_search);
        played
    }

    async fn play_turn(&mut self, turn: &Turn, number: usize) -> Result<()> {
        self.begin_turn(&turn.request, number).await?;
        let outcome = self.play_steps(&turn.steps).await;
        // Where the recording stops at a result, the model never saw that, so no request follows it.
        self.session.finish_turn().await?;
        if let Some(report) = self.session.last_turn() {
            self.played.tally.counters.record(&EventKind::Turn(report.clone()));
        }
        outcome
    }

    /// A request that no window could hold is halved until one can, so that its replies are not lost.
    async fn begin_turn(&mut self, request: &[Part], number: usize) -> Result<(), Error> {
        let refusal = match self.session.begin_turn(request.to_vec()).await {
            Err(error) if has_no_room(&error) => error,
            outcome => return outcome,
        };
        let whole = Item::message(Role::User, request.to_vec());
        let mut text = whole.text().trim().to_owned();
        while !text.is_empty() {
            text.truncate(text.floor_char_boundary(text.len() / 2));
            match self.session.begin_turn(text.as_str()).await {
                Ok(()) => {
                    let (from, to) = (whole.estimated_tokens(), Item::user(text).estimated_tokens());
                    self.played.problems.push(format!(
                        "the request of turn {number} is too large for the window, \
                         and was cut from {from} tokens to {to}"
                    ));
                    return Ok(());
                }
                Err(error) if has_no_room(&error) => {}
                Err(error) => return Err(error),
            }
        }
        Err(refusal)
    }

    async fn play_steps(&mut self, steps: &[Step]) -> Result<()> {
        let mut steps = steps.iter().peekable();
        while let Some(&step) = steps.peek()
            && let Some(request) = self.session.next_request().await?
        {
            if request.purpose() != Purpose::Turn {
                let summary = self.summarize(&request).await?;
                self.session.record_reply(&request, summary).await?;
                continue;
            }
            let calls = self.recall.calls_before(&step.reply, &request, self.session.window_use().window);
            if !calls.is_empty() {
                self.session.record_reply(&request, self.model.reply(&request, calls)).await?;
            } else if self.play_step(step, &request).await? {
                steps.next();
            }
        }
        Ok(())
    }

    /// `false` if the prompt overflowed, so that the step is still to play.
    async fn play_step(&mut self, step: &Step, request: &Request) -> Result<bool> {
        let reply = self.model.reply(request, step.reply.clone());
        let usage = reply.as_ref().ok().and_then(Reply::usage);
        let calls = self.session.record_reply(request, reply).await?;
        for (call, result) in calls.iter().zip(step.results()) {
            self.session.record_output(call, result).await?;
        }
        let Some(usage) = usage else { return Ok(false) };
        self.played.tally.replies += 1;
        self.played.tally.sizes.push(usage.input_tokens);
        (self.advance)(1);
        Ok(true)
    }

    async fn summarize(&mut self, request: &Request) -> Result<Result<Reply, ProviderError>> {
        self.played.tally.summary_calls += 1;
        // The fallbacks of `provider` are simulated too, or a real model would be sent a block of filler.
        let is_providers =
            request.purpose() == Purpose::ProviderCompaction || self.played.strategy == Strategy::Provider;
        let Some(summarizer) = self.replay.summarizer.as_ref().filter(|real| real.compacts || !is_providers)
        else {
            return Ok(self.model.summarize(request));
        };
        // The server's own counts could not be compared with those of the turns.
        let recount =
            |real: Reply| Ok(self.model.reply(request, real.items().to_vec())?.with_stop(real.stop()));
        Ok(summarizer.answer(request).await?.and_then(recount))
    }
}
