//! One random session: a host's own loop, with a mishap now and then.

use futures_util::FutureExt;
use transom_sdk::{
    Agent, Api, Error, ErrorKind, Part, Purpose, Request, Session, Strategy, ToolCall, ToolOutput, Trigger,
};

use super::Stage;
use super::dice::Dice;
use super::ledger::Ledger;
use crate::mock::{APIS, Mock, Refusal, Speech};
use crate::support::*;

const TURNS: usize = 7;
/// A compaction in parts takes up to 32 calls, and some of them twice.
const MOST_CALLS_WITHOUT_PROGRESS: u32 = 150;
const DIARY_LINES_SHOWN: usize = 25;

struct Run<'a> {
    stage: &'a Stage,
    seed: u64,
    dice: Dice,
    strategy: Strategy,
    carries_task: bool,
    agent: Agent,
    mock: Mock,
    recorder: Recorder,
    ledger: Ledger,
    /// The kinds of error that the mishaps of this turn can explain.
    excuses: Vec<ErrorKind>,
    /// There are no more mishaps, and the model answers at once.
    calm: bool,
    diary: Vec<String>,
}

/// Why a turn was left.
enum Stop {
    Failed(Error),
    Cancel,
    Crash,
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub async fn session(stage: &Stage, seed: u64, api: Api, strategy: Strategy) {
    let mut run = Run::new(stage, seed, api, strategy);
    stage.disk.mend();
    run.set_flags(strategy).await;
    let mut session = run.open().await;
    for _ in 0..TURNS {
        let ended = run.turn(&mut session).await;
        session = run.between_turns(session, ended.err()).await;
    }

    // Whatever came before, the session is not stranded.
    run.calm = true;
    run.recorder.veto(&[]);
    if let Err(Stop::Failed(error)) = run.turn(&mut session).await {
        panic!("the session is stranded: {error}");
    }
    run.ledger.check_log(&stage.client.archive(session.id()).await.unwrap()).await;
}

impl<'a> Run<'a> {
    fn new(stage: &'a Stage, seed: u64, api: Api, strategy: Strategy) -> Self {
        let mut dice = Dice::new(seed);
        let (model, mock) = dice.model(api, strategy);
        let (recorder, ledger, excuses) = Default::default();
        let (agent, diary) = (agent_of(model), vec![format!("{mock:?}, stated as {}", dice.window)]);
        let (carries_task, calm) = (true, false);
        Self {
            stage,
            seed,
            dice,
            strategy,
            carries_task,
            agent,
            mock,
            recorder,
            ledger,
            excuses,
            calm,
            diary,
        }
    }

    async fn open(&mut self) -> Session {
        let agent = self.agent.clone().hooks(self.recorder.clone());
        self.stage.client.session(&agent).id(format!("seed-{}", self.seed)).open().await.unwrap()
    }

    async fn set_flags(&mut self, strategy: Strategy) {
        let (definitions, carries_task) = self.dice.flags(strategy);
        (self.strategy, self.carries_task) = (strategy, carries_task);
        self.ledger.live_request.take_if(|_| !carries_task);
        self.stage.plane.publish_definitions(&definitions, |snapshot| snapshot);
        self.stage.plane.reaches(&self.stage.client).await;
        self.diary.push(format!("the flags choose {strategy:?}"));
    }

    async fn turn(&mut self, session: &mut Session) -> Result<(), Stop> {
        self.excuses.clear();
        self.mishap(session).await?;
        let parts = self.dice.request();
        let Part::Text(text) = parts[0].clone() else { unreachable!("a request begins with text") };
        session.begin_turn(parts).await?;
        self.diary.push(format!("turn: {text:.20}"));
        self.ledger.live_request = self.carries_task.then(|| text.clone());
        self.ledger.acknowledged(text);

        let mut calls_without_progress = 0;
        while let Some(request) = session.next_request().await? {
            self.mishap(session).await?;
            let (calls, progressed) = self.answer(session, &request).await?;
            calls_without_progress = if progressed { 0 } else { calls_without_progress + 1 };
            assert!(calls_without_progress < MOST_CALLS_WITHOUT_PROGRESS, "the session is in a loop");
            self.run_tools(session, calls).await?;
        }
        Ok(())
    }

    /// Gives the host's calls, and whether the turn moved on.
    async fn answer(
        &mut self,
        session: &mut Session,
        request: &Request,
    ) -> Result<(Vec<ToolCall>, bool), Stop> {
        let intent = if self.calm { Ok(Speech::saying("Done.")) } else { self.dice.intent(request) };
        let is_turn = request.purpose() == Purpose::Turn;
        let is_cut_off = intent.as_ref().is_ok_and(|speech| speech.cut_off);
        match &intent {
            Ok(speech) if is_turn && speech.text.trim().is_empty() && speech.calls.is_empty() => {
                self.excuses.push(ErrorKind::Provider)
            }
            Ok(_) if is_turn && is_cut_off => self.excuses.push(ErrorKind::Provider),
            Err(Refusal::TooLong) if is_turn => self.excuses.push(ErrorKind::ContextFull),
            Err(_) if is_turn => self.excuses.push(ErrorKind::Provider),
            // That mock says that the quota is spent, which no fallback would get round.
            Err(Refusal::Forbidden) if self.mock.api == Api::Responses => {
                self.excuses.push(ErrorKind::Provider)
            }
            _ => {}
        }
        let (window, purpose, estimate) =
            (session.window_use().window, request.purpose(), request.estimated_tokens());
        self.diary.push(format!("{purpose:?} in window {window}, put at {estimate}: {:?}", sources(request)));
        let exchange = self.mock.exchange(request, intent);
        self.diary.push(format!("  read as {}, refusal: {:?}", exchange.prompt.tokens(), exchange.refusal));
        self.ledger.check_request(request, &exchange.prompt, window, self.dice.window);
        match exchange.refusal {
            Some(Refusal::Forbidden) => self.ledger.is_after_refusal = true,
            None if is_turn => self.ledger.is_after_refusal = false,
            _ => {}
        }

        let items = exchange.reply.iter().flat_map(|reply| reply.items()).filter(|_| is_turn);
        let items = items.filter(|item| !is_cut_off || item.as_tool_call().is_none());
        let said: Vec<String> = items.map(|item| item.text().into_owned()).collect();
        let calls = session.record_reply(request, exchange.reply).await?;
        for text in said.iter().filter(|text| !text.trim().is_empty()) {
            self.ledger.acknowledged(text);
        }
        Ok((calls, said.iter().any(|text| !text.is_empty())))
    }

    async fn run_tools(&mut self, session: &mut Session, mut calls: Vec<ToolCall>) -> Result<(), Stop> {
        self.dice.random.shuffle(&mut calls);
        for call in calls {
            self.mishap(session).await?;
            let output = ToolOutput::from(self.dice.output(call.arguments()));
            session.record_output(&call, output.clone()).await?;
            self.ledger.acknowledged(output.text());
        }
        Ok(())
    }

    async fn mishap(&mut self, session: &mut Session) -> Result<(), Stop> {
        if self.calm {
            return Ok(());
        }
        match self.dice.random.u32(..200) {
            0 => return Err(Stop::Cancel),
            1 => {
                // Dropped while it waits for the store, if it has anything to write.
                session.next_request().now_or_never();
                return Err(Stop::Cancel);
            }
            2..4 => return Err(Stop::Crash),
            4..8 => {
                self.excuses.push(ErrorKind::Store);
                self.stage.disk.fail_after(self.dice.random.u32(..24));
            }
            8..10 => {
                let strategy = self.dice.pick(&EVERY_STRATEGY);
                self.set_flags(strategy).await;
            }
            10..14 => session.request_compaction().await?,
            14..17 => self.mock.server.key += 1,
            17 => self.recorder.veto(&[Trigger::Auto, Trigger::Model]),
            18..24 => self.recorder.veto(&[]),
            _ => {}
        }
        Ok(())
    }

    /// Goes on with the same session, or takes it up again, perhaps with another model.
    async fn between_turns(&mut self, mut session: Session, stop: Option<Stop>) -> Session {
        self.stage.disk.mend();
        let crashes = match stop {
            Some(Stop::Failed(error)) => {
                assert!(self.excuses.contains(&error.kind()), "the turn failed for no reason: {error:?}");
                self.diary.push(format!("failed: {error}"));
                error.kind() == ErrorKind::Store && self.dice.one_in(2)
            }
            Some(Stop::Cancel) if self.dice.one_in(2) => {
                session.cancel_turn().await.unwrap();
                false
            }
            Some(Stop::Crash) => true,
            Some(Stop::Cancel) | None => false,
        };
        if crashes {
            self.stage.disk.crash(&self.stage.client, session).await;
        } else if self.dice.one_in(4) {
            drop(session);
        } else {
            return session;
        }
        if self.dice.one_in(3) {
            let api = self.dice.pick(&APIS);
            let (model, mock) = self.dice.model(api, self.strategy);
            (self.agent, self.mock) = (agent_of(model), mock);
        }
        self.diary.push(format!("resumed on {:?}, stated as {}", self.mock, self.dice.window));
        self.open().await
    }
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let last_lines = &self.diary[self.diary.len().saturating_sub(DIARY_LINES_SHOWN)..];
            println!("seed {} on {:?} ended so:\n{}", self.seed, self.mock, last_lines.join("\n"));
        }
    }
}
