//! Search in a session of 100,000 items, and how `session import` and `replay` grow with a transcript.
//!
//! The input is real transcripts, repeated. Each copy's names get a number, so that the vocabulary
//! grows with the session.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use transom_sdk::{Client, Content, Item, Source};
use wait4::Wait4;

use super::transcripts::import_all;
use crate::home::Home;
use crate::times::Times;

const ITEMS: usize = 100_000;
const QUERIES: usize = 200;
const MEGABYTES: [usize; 3] = [10, 30, 100];

async fn real_items(folder: &Path) -> Result<Vec<Item>> {
    let items = import_all(&Home::new()?, folder).await?.into_iter().flat_map(|session| session.items);
    Ok(items.filter(|item| message(item, 0).is_some()).collect())
}

pub(crate) async fn run_transcripts(folder: &Path) -> Result<()> {
    let items = real_items(folder).await?;
    println!("{:>6} {:>9} {:>10} {:>9} {:>10}", "file", "import", "memory", "replay", "memory");
    for megabytes in MEGABYTES {
        let home = Home::new()?;
        let file = write_transcript(&home, &items, |_, bytes| bytes >= megabytes * 1_000_000)?;
        let import = measure(&home, &["session", "import"], &file)?;
        let replay = measure(&home, &["replay", "--context-window", "200000"], &file)?;
        println!("{megabytes:>3} MB {import} {replay}");
    }
    Ok(())
}

pub(crate) async fn run_search(folder: &Path) -> Result<()> {
    let items = &real_items(folder).await?;
    let home = Home::new()?;
    let file = write_transcript(&home, items, |count, _| count >= ITEMS)?;
    let session = home.import(&file)?.concat();
    let archive = Client::builder().home(home.path()).offline().build().await?.archive(&session).await?;
    let megabytes = |path: &Path| path.metadata().map(|file| file.len() / 1_000_000);
    let store = home.path().join("sessions.db");
    println!("{ITEMS} items: {} MB as a transcript", megabytes(&file)?);
    // There is no file if `TRANSOM_STORE` names a database.
    if let Ok(stored) = megabytes(&store) {
        println!("{stored} MB stored");
    }

    let names: Vec<String> = items.iter().flat_map(Item::identifiers).map(|name| renamed(&name, 3)).collect();
    let fragments = names.iter().filter(|name| name.len() > 8).map(|name| name[2..name.len() - 2].to_owned());
    let requests = items.iter().filter(|item| item.source() == Source::User);
    let questions =
        requests.map(|item| item.text().split_whitespace().take(12).collect::<Vec<_>>().join(" "));
    let kinds = [
        ("an identifier", names.clone()),
        ("a fragment", fragments.collect()),
        ("a sentence", questions.collect()),
    ];

    println!("{:<14} {:>21} {:>21}", "p50 / p95", "in the SDK", "as a command");
    for (kind, mut queries) in kinds {
        queries.retain(|query| (1..1_000).contains(&query.len()));
        let (mut in_sdk, mut as_command) = (Times::default(), Times::default());
        for query in queries.iter().step_by((queries.len() / QUERIES).max(1)) {
            let start = Instant::now();
            archive.search(query, 10).await?;
            in_sdk.push(start.elapsed());
            let start = Instant::now();
            home.search(&session, query, 10)?;
            as_command.push(start.elapsed());
        }
        println!("{kind:<14} {:>21} {:>21}", percentiles(&in_sdk), percentiles(&as_command));
    }
    Ok(())
}

fn percentiles(times: &Times) -> String {
    format!("{:.1} / {:.1} ms", times.percentile(50), times.percentile(95))
}

/// The CPU time and peak memory of one command.
fn measure(home: &Home, command: &[&str], file: &Path) -> Result<String> {
    let used =
        home.command(command).arg(file).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.wait4()?;
    ensure!(used.status.success(), "transom {command:?} failed");
    Ok(format!(
        "{:>7.1} s {:>7} MB",
        (used.rusage.utime + used.rusage.stime).as_secs_f64(),
        used.rusage.maxrss / 1_000_000
    ))
}

/// Writes one conversation, a message a line, until `is_enough` of its messages and bytes.
fn write_transcript(
    home: &Home,
    items: &[Item],
    is_enough: impl Fn(usize, usize) -> bool,
) -> Result<PathBuf> {
    let path = home.path().join("transcript.jsonl");
    let mut file = BufWriter::new(File::create(&path)?);
    let mut bytes = 0;
    let messages = (0..).flat_map(|copy| items.iter().filter_map(move |item| message(item, copy)));
    for (count, message) in messages.enumerate() {
        if is_enough(count, bytes) {
            break;
        }
        let line = message.to_string();
        bytes += line.len() + 1;
        writeln!(file, "{line}")?;
    }
    file.flush()?;
    Ok(path)
}

fn message(item: &Item, copy: usize) -> Option<Value> {
    let text = renamed(&item.text(), copy);
    Some(match item.content() {
        Content::ToolCall(call) => {
            let call = json!({"id": call.id(), "function": {"name": call.name(), "arguments": text}});
            json!({"role": "assistant", "tool_calls": [call]})
        }
        Content::ToolOutput { call_id, .. } => {
            json!({"role": "tool", "tool_call_id": call_id, "content": text})
        }
        _ if text.is_empty() || item.source() == Source::Instructions => return None,
        _ => json!({"role": item.source().role_name(), "content": text}),
    })
}

fn renamed(text: &str, copy: usize) -> String {
    text.replace('_', &format!("_{copy}"))
}
