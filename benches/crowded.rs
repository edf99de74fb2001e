//! How long one session's turns take while another, in the same client, indexes and searches 9 MB of logs.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::json;
use transom_sdk::{Agent, Client, Item, Model, Reply, Session, ToolCall, ToolSpec};

use crate::home::Home;
use crate::times::Times;

const LINES: usize = 100_000;
const BETWEEN_TURNS: Duration = Duration::from_millis(10);

pub(crate) async fn run() -> Result<()> {
    let home = Home::new()?;
    let client = Client::builder().home(home.path()).build().await?;
    let tool = ToolSpec::new("read_logs", "Reads the logs.", json!({"type": "object"}));
    let agent = Agent::new(Model::new("m-1", 200_000)).tool_spec(tool);
    let large = client.session(&agent).flag("token_budget", true).flag("use_history_notes_history", true);
    let (mut large, mut small) = (large.open().await?, client.session(&agent).open().await?);

    large.begin_turn("Read the logs.").await?;
    for call in call_tool(&mut large, "read_logs", "{}").await? {
        large.record_output(&call, (0..LINES).map(log_line).collect::<String>()).await?;
    }
    let began = Instant::now();
    let searching = tokio::spawn(async move {
        call_tool(&mut large, "new_context", "{}").await?;
        call_tool(&mut large, "history_search_contents", r#"{"query":"item_777"}"#).await
    });
    let mut turns = Times::default();
    while !searching.is_finished() {
        let began = Instant::now();
        small.begin_turn("Hello.").await?;
        let request = small.next_request().await?.context("the turn ended early")?;
        small.record_reply(&request, Ok(Reply::text("Hello."))).await?;
        turns.push(began.elapsed());
        tokio::time::sleep(BETWEEN_TURNS).await;
    }
    searching.await??;
    println!("  the large session took {:.1} s", began.elapsed().as_secs_f64());
    let (median, slowest) = (turns.percentile(50), turns.percentile(100));
    println!("  the other's turns, p50 / slowest, ms: {median:.1} / {slowest:.1} of {}", turns.count());
    Ok(())
}

async fn call_tool(session: &mut Session, name: &str, arguments: &str) -> Result<Vec<ToolCall>> {
    let request = session.next_request().await?.context("the turn ended early")?;
    let reply = Reply::new(vec![Item::tool_call(ToolCall::new("call-1", name, arguments))]);
    Ok(session.record_reply(&request, Ok(reply)).await?)
}

fn log_line(number: usize) -> String {
    let id = fastrand::u128(..);
    format!("2026-12-30 INFO request {id:032x} served /api/item_{number} in {} ms\n", number % 900)
}
