//! Simulated traffic: real SDK sessions, in which the reviewer works through tickets. Every event that
//! reaches the control plane is one that the SDK made.

use std::convert::Infallible;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::task::JoinSet;
use tokio::time::{MissedTickBehavior, interval};
use transom_sdk::{Agent, Client, Error, ErrorKind, ProviderError, Purpose, Request, Session, ToolCall};

use super::model::{SimulatedModel, filler};
use super::reviewer::{self, CONTEXT_WINDOW, CURRENT_TICKET, NewWindowAction};

/// Marks the traffic wherever it is reported: in session ids, and in the models' names.
const LABEL: &str = "simulated";
/// Each client runs a worker for each of these. They differ only in name.
const MODELS: [&str; 2] = ["a", "b"];
/// One more worker runs this model, which refuses a prompt that holds what it takes for a special token.
const STRICT_MODEL: &str = "c";
const SPECIAL_TOKEN: &str = "<|";
const SESSION_INTERVAL: Duration = Duration::from_millis(160);

// One ticket fits in a window and two do not, so each session compacts in the middle of its second.
const TICKETS: u32 = 2;
const FILES_IN_A_TICKET: u32 = 4;
const FILE_TOKENS: Range<u64> = 900..1_200;

// Chances in a thousand. Each is drawn from the session's id alone, so none depends on the arm.
const OPTS_OUT: u64 = 120;
const IS_REFUSED_AS_TOO_LONG: u64 = 30;
const MEETS_AN_OUTAGE: u64 = 10;
const SATISFIES_ITS_USER: u64 = 930;
const LOOKS_BACK: u64 = 750;
const LOOKS_IN_VAIN: u64 = 200;

/// Simulated agents that run sessions until the fleet is stopped or dropped.
pub struct Fleet {
    workers: JoinSet<Result<Infallible>>,
}

impl Fleet {
    /// Starts a few workers on each of `clients`.
    pub fn start(clients: &[Client]) -> Self {
        let assignments = clients.iter().flat_map(|client| MODELS.map(|model| (client.clone(), model)));
        let assignments = assignments.chain(clients.last().map(|client| (client.clone(), STRICT_MODEL)));
        let workers =
            (1..).zip(assignments).map(|(worker, (client, model))| work(client, model, worker)).collect();
        Self { workers }
    }

    /// Waits until a session fails unexpectedly.
    pub async fn failure(&mut self) -> Result<Infallible> {
        self.workers.join_next().await.context("the fleet has no workers")??
    }

    /// Stops every worker, and waits for them.
    pub async fn stop(mut self) {
        self.workers.shutdown().await;
    }
}

async fn work(client: Client, model: &str, worker: u32) -> Result<Infallible> {
    let agent = reviewer::agent(&format!("{LABEL}-{model}"));
    let mut pace = interval(SESSION_INTERVAL);
    pace.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut started = 0_u64;
    loop {
        pace.tick().await;
        started += 1;
        let id = format!("{LABEL}-{worker}-{started}");
        match play_session(&client, &agent, &id, model == STRICT_MODEL).await {
            Err(error) if error.kind() == ErrorKind::Provider && model == STRICT_MODEL => {}
            played => played.with_context(|| format!("the session {id} failed"))?,
        }
        // Deleting the session keeps memory flat. Its events stay spooled.
        client.delete(&id).await?;
    }
}

async fn play_session(client: &Client, agent: &Agent, id: &str, is_strict: bool) -> Result<(), Error> {
    let mut builder = client.session(agent).id(id).user(id);
    if happens(id, "opting out", OPTS_OUT) {
        builder = builder.flag("token_budget", false);
    }
    let mut session = builder.open().await?;
    let mut model = SimulatedModel::new(CONTEXT_WINDOW);
    for ticket in 1..=TICKETS {
        let files: Vec<_> =
            (1..=FILES_IN_A_TICKET).map(|file| format!("src/part{ticket}_{file}.rs")).collect();
        play_turn(&mut session, &mut model, &reviewer::ticket(&files), is_strict).await?;
    }
    if happens(id, "an outage", MEETS_AN_OUTAGE) {
        fail_a_turn(&mut session).await?;
    }
    session.record_outcome(happens(id, "success", SATISFIES_ITS_USER)).await
}

async fn play_turn(
    session: &mut Session,
    model: &mut SimulatedModel,
    ticket: &str,
    is_strict: bool,
) -> Result<(), Error> {
    let mut will_refuse = happens(session.id(), "an overflow", IS_REFUSED_AS_TOO_LONG);
    session.begin_turn(ticket).await?;
    while let Some(request) = session.next_request().await? {
        let is_long = request.estimated_tokens() > CONTEXT_WINDOW * 4 / 5;
        let reply = match request.purpose() {
            _ if is_strict && request.instructions().contains(SPECIAL_TOKEN) => {
                Err(ProviderError::fatal("the prompt holds a special token"))
            }
            Purpose::Turn if is_long && std::mem::take(&mut will_refuse) => {
                Err(ProviderError::overflow("the prompt is too long"))
            }
            Purpose::Turn => {
                model.reply(&request, vec![reviewer::next_step(request.items(), new_window_action(&request))])
            }
            _ => model.summarize(&request),
        };
        for call in session.record_reply(&request, reply).await? {
            let output = match call.name() {
                CURRENT_TICKET => ticket.to_owned(),
                _ => file_contents(request.session(), &call),
            };
            session.record_output(&call, output).await?;
        }
    }
    Ok(())
}

async fn fail_a_turn(session: &mut Session) -> Result<(), Error> {
    session.begin_turn("Anything else?").await?;
    while let Some(request) = session.next_request().await? {
        match session.record_reply(&request, Err(ProviderError::fatal("the provider is down"))).await {
            Err(error) if error.kind() == ErrorKind::Provider => break,
            other => other?,
        };
    }
    Ok(())
}

fn new_window_action(request: &Request) -> NewWindowAction {
    let can_search = request.tools().iter().any(|tool| tool.name() == reviewer::SEARCH_HISTORY);
    if !can_search || !happens(request.session(), "looking back", LOOKS_BACK) {
        NewWindowAction::Continue
    } else if happens(request.session(), "a miss", LOOKS_IN_VAIN) {
        NewWindowAction::SearchFor("style guide")
    } else {
        NewWindowAction::SearchFor("look fine")
    }
}

/// Each session has files of its own sizes, which are the same when it reads them again.
fn file_contents(session: &str, read: &ToolCall) -> String {
    filler("", FILE_TOKENS.start + draw(session, read.arguments()) % (FILE_TOKENS.end - FILE_TOKENS.start))
}

fn happens(session: &str, what: &str, chances_in_a_thousand: u64) -> bool {
    draw(session, what) % 1_000 < chances_in_a_thousand
}

fn draw(session: &str, what: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    (session, what).hash(&mut hasher);
    hasher.finish()
}
