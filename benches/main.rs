//! The benchmarks, on the real binary: `cargo bench --bench measure -- [NAME [PATH]]`. The path is that of
//! the data for a search, or for `ingest`, that of another `transom` to compare with.
//!
//! Those of the control plane read `/proc`, so they need Linux. With `POSTGRES_URL` set, and `psql` on the
//! PATH, they run on PostgreSQL too.

mod crowded;
mod gateway;
mod home;
mod memory;
mod search;
mod server;
mod session;
mod times;

use std::path::Path;

use anyhow::{Result, bail};

const NAMES: [&str; 13] = [
    "start",
    "ofrep",
    "ingest",
    "streams",
    "look",
    "large",
    "session",
    "crowded",
    "gateway",
    "locomo",
    "identifiers",
    "scale",
    "transcripts",
];
const LOCOMO: &str = "../shared/data/locomo/locomo-0-4.json";
const TRANSCRIPTS: &str = "../shared/data/transcripts";

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    // Cargo adds `--bench`.
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [server::parser::COMMAND] => server::parser::serve(),
        [name] => run(name, None).await,
        [name, data] => run(name, Some(data)).await,
        _ => {
            for name in NAMES {
                run(name, None).await?;
            }
            Ok(())
        }
    }
}

async fn run(name: &str, other: Option<&str>) -> Result<()> {
    println!("== {name}");
    let data = Path::new(other.unwrap_or(if name == "locomo" { LOCOMO } else { TRANSCRIPTS }));
    match name {
        "start" => server::start::run().await,
        "ofrep" => server::ofrep::run().await,
        "ingest" => server::ingest::run(other.map(Path::new)).await,
        "streams" => server::streams::run().await,
        "look" => server::look::run().await,
        "large" => server::look::run_large().await,
        "session" => session::run().await,
        "crowded" => crowded::run().await,
        "gateway" => gateway::run().await,
        _ if !NAMES.contains(&name) => bail!("the benchmarks are {}", NAMES.join(", ")),
        _ if !data.exists() => {
            println!("skipped: there is no {}; give the data's path", data.display());
            Ok(())
        }
        "locomo" => search::locomo::run(data),
        "identifiers" => search::identifiers::run(data).await,
        "scale" => search::scale::run_search(data).await,
        _ => search::scale::run_transcripts(data).await,
    }
}
