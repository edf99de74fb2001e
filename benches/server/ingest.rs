//! Durable ingest beside parsing alone, in alternating rounds.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::{Database, Server, batches, parser};
use crate::times::spread;

const CONNECTIONS: usize = 256;
const ROUNDS: usize = 5;
const ROUND: Duration = Duration::from_secs(4);

pub(crate) async fn run() -> Result<()> {
    let parser = parser::start()?;
    for database in Database::of_each_kind()? {
        let server = Server::start(&database)?;
        let token = server.new_token("agent").await?;
        server.roll_out_to_half().await?;
        for sessions in [0..100_000, 100_000..1_000_000] {
            let (units, added, before) = (sessions.end, sessions.len(), database.bytes()?);
            batches::store_sessions(&server, &token, sessions).await?;
            println!(
                "{database}, {units} units: {:.0} bytes each",
                (database.bytes()? - before) / added as f64
            );
            for events in [100, 3] {
                println!("{database}, {units} units, batches of {events}");
                let before = database.bytes()?;
                let batches = compare(&server, &parser, &token, events, units).await?;
                println!("  bytes a batch     {:.0}", (database.bytes()? - before) / batches as f64);
            }
        }
    }
    Ok(())
}

/// Returns how many batches were stored.
async fn compare(
    server: &Server,
    parser: &Server,
    token: &str,
    events: usize,
    units: usize,
) -> Result<usize> {
    let load = batches::turns(events, units).token(token).connections(CONNECTIONS);
    let turns_before = server.metric("transom_turns_total").await?;
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        rounds.push((load.run_for(parser.address, ROUND).await?, load.run_for(server.address, ROUND).await?));
    }
    let sent = rounds.iter().map(|(_, stored)| stored.times.count() * events).sum::<usize>();
    let counted = server.metric("transom_turns_total").await? - turns_before;
    ensure!(counted == sent as f64, "{sent} turns were acknowledged, and {counted} counted");

    let rates = || rounds.iter().map(|(parsed, stored)| (parsed.per_second(), stored.per_second()));
    println!("  batches/s         {}", spread(rates().map(|(_, stored)| stored), 0));
    println!("  events/s          {}", spread(rates().map(|(_, stored)| stored * events as f64), 0));
    println!("  of parsing alone  {}", spread(rates().map(|(parsed, stored)| stored / parsed), 2));
    println!(
        "  p99, ms           {}",
        spread(rounds.iter().map(|(_, stored)| stored.times.percentile(99)), 0)
    );
    println!("  peak memory, MB   {:.0}", server.peak_megabytes()?);
    Ok(sent / events)
}
