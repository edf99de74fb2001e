//! The SDK's own time, as one session on disk grows to 100,000 items. The model answers at once.

use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::json;
use transom_sdk::{Agent, Api, Client, Item, Model, Reply, Session, ToolCall, ToolSpec};

use crate::home::Home;
use crate::memory;
use crate::server::{Database, Server};
use crate::times::Times;

const SESSION: &str = "long";
const CALLS_A_TURN: usize = 20;
/// A call counts if its prompt has at least this many tokens. The window is compacted soon after.
const FULL_WINDOW: u64 = 100_000;
const CONTEXT_WINDOW: u64 = 136_000;
/// Each size is measured over this many more items, which is a few windows.
const MEASURED_ITEMS: usize = 4_000;
const APIS: [Api; 3] = [Api::Chat, Api::Responses, Api::Anthropic];
const RESUMES: usize = 11;

#[derive(Default)]
struct Measured {
    /// Giving the request, and recording the reply and the tool's output.
    calls: Times,
    /// The same, with the request written as JSON, for each API in turn.
    encoded_calls: [Times; APIS.len()],
    fresh_windows: Times,
}

pub(crate) async fn run() -> Result<()> {
    memory::forget_own_peak()?;
    let (home, database) = (Home::new()?, Database::sqlite()?);
    let server = Server::start(&database)?;
    let token = server.new_token("agent").await?;
    let connect = || Client::builder().home(home.path()).url(server.url()).token(&token).build();
    let tool = ToolSpec::new("read_log", "Reads a page of the build log.", json!({"type": "object"}));
    let agent = Agent::new(Model::new("m-1", CONTEXT_WINDOW)).instructions("You fix bugs.").tool_spec(tool);

    let mut items = 0;
    for size in [1_000, 10_000, 100_000] {
        let client = connect().await?;
        let mut session = open(&client, &agent).await?;
        grow(&mut session, &mut items, size).await?;
        let measured = grow(&mut session, &mut items, size + MEASURED_ITEMS).await?;
        drop(session);
        client.close().await;

        let mut resumes = Times::default();
        for _ in 0..RESUMES {
            let began = Instant::now();
            let client = connect().await?;
            let mut session = open(&client, &agent).await?;
            session.begin_turn("Go on.").await?;
            session.next_request().await?;
            resumes.push(began.elapsed());
            drop(session);
            client.close().await;
        }
        println!("{size} to {} items logged: p50 / p99, ms", size + MEASURED_ITEMS);
        report("a model call", &measured.calls);
        for (api, times) in APIS.iter().zip(&measured.encoded_calls) {
            report(&format!("as {api:?} JSON"), times);
        }
        report("a fresh window", &measured.fresh_windows);
        report("resuming", &resumes);
        println!("  peak memory, MB    {:.0}", memory::peak_megabytes(std::process::id())?);
    }
    Ok(())
}

async fn open(client: &Client, agent: &Agent) -> Result<Session> {
    let session = client.session(agent).id(SESSION);
    Ok(session.flag("token_budget", true).flag("use_history_notes_history", true).open().await?)
}

async fn grow(session: &mut Session, items: &mut usize, size: usize) -> Result<Measured> {
    let mut measured = Measured::default();
    while *items < size {
        session.begin_turn("Read on, and say which test failed.").await?;
        for call in 1..=CALLS_A_TURN {
            call_model(session, (call < CALLS_A_TURN).then_some(*items + call), &mut measured).await?;
        }
        *items += 2 * CALLS_A_TURN;
    }
    Ok(measured)
}

/// The model asks for a page of the log, or else ends the turn.
async fn call_model(session: &mut Session, page: Option<usize>, measured: &mut Measured) -> Result<()> {
    let call = |page| ToolCall::new(format!("call-{page}"), "read_log", json!({"page": page}).to_string());
    let reply =
        Reply::new(vec![page.map_or(Item::assistant("None yet."), |page| Item::tool_call(call(page)))]);
    let (output, window) = (log_page(), session.window_use().window);

    let began = Instant::now();
    let request = session.next_request().await?.context("the turn ended early")?;
    let requested = began.elapsed();
    let api = measured.calls.count() % APIS.len();
    let json = APIS[api].encode(&request);
    let encoding = began.elapsed() - requested;
    for call in session.record_reply(&request, Ok(reply)).await? {
        session.record_output(&call, output.as_str()).await?;
    }
    let is_full = request.estimated_tokens() >= FULL_WINDOW;
    drop((request, json));
    let took = began.elapsed();

    if session.window_use().window > window {
        measured.fresh_windows.push(requested);
    } else if is_full {
        measured.calls.push(took - encoding);
        measured.encoded_calls[api].push(took);
    }
    Ok(())
}

/// About 500 tokens, with paths and names that are new to the search index.
fn log_page() -> String {
    let line = |_| {
        let (module, case) = (fastrand::u16(..500), fastrand::u32(..1_000_000));
        format!("test src/module_{module}/parser.rs::handles_case_{case} finished, and it has \"passed\"\n")
    };
    (0..18).map(line).collect()
}

fn report(what: &str, times: &Times) {
    let (median, p99) = (times.percentile(50), times.percentile(99));
    println!("  {what:<18} {median:.2} / {p99:.2} of {}", times.count());
}
