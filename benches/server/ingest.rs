//! Durable ingest beside parsing alone, or beside another build of the server, in alternating rounds.

use std::ops::Range;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::{Database, Server, batches, parser};
use crate::times::spread;

const CONNECTIONS: usize = 256;
const ROUNDS: usize = 5;
const ROUND: Duration = Duration::from_secs(4);

/// A server, and an agent's token for it.
struct Side {
    server: Server,
    token: String,
}

impl Side {
    async fn rolled_out(server: Server) -> Result<Self> {
        server.roll_out_to_half().await?;
        Ok(Self { token: server.new_token("agent").await?, server })
    }

    /// Returns how many it stored a second.
    async fn store(&self, sessions: Range<usize>) -> Result<f64> {
        let (count, started) = (sessions.len(), Instant::now());
        batches::store_sessions(&self.server, &self.token, sessions).await?;
        Ok(count as f64 / started.elapsed().as_secs_f64())
    }
}

pub(crate) async fn run(other_build: Option<&Path>) -> Result<()> {
    for (database, other_database) in Database::of_each_kind()?.into_iter().zip(Database::of_each_kind()?) {
        let ours = Side::rolled_out(Server::start(&database)?).await?;
        let (other, other_name) = match other_build {
            Some(program) => {
                (Side::rolled_out(Server::start_other(program, &other_database)?).await?, "the other build")
            }
            None => (Side { server: parser::start()?, token: String::new() }, "parsing alone"),
        };
        for sessions in [0..100_000, 100_000..1_000_000] {
            let (units, added, before) = (sessions.end, sessions.len(), database.bytes()?);
            let rate = ours.store(sessions.clone()).await?;
            println!(
                "{database}, {units} units: {:.0} bytes each",
                (database.bytes()? - before) / added as f64
            );
            println!("  new sessions/s    {rate:.0}");
            println!("  of {other_name}  {:.2}", rate / other.store(sessions).await?);
            for events in [100, 3] {
                println!("{database}, {units} units, batches of {events}");
                let before = database.bytes()?;
                let batches = compare(&ours, (&other, other_name), events, units).await?;
                println!("  bytes a batch     {:.0}", (database.bytes()? - before) / batches as f64);
            }
        }
    }
    Ok(())
}

/// Returns how many batches were stored.
async fn compare(
    ours: &Side,
    (other, other_name): (&Side, &str),
    events: usize,
    units: usize,
) -> Result<usize> {
    let run = async |side: &Side| {
        let load = batches::turns(events, units).token(&side.token).connections(CONNECTIONS);
        load.run_for(side.server.address, ROUND).await
    };
    let turns_before = ours.server.metric("transom_turns_total").await?;
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        rounds.push((run(other).await?, run(ours).await?));
    }
    let sent = rounds.iter().map(|(_, stored)| stored.times.count() * events).sum::<usize>();
    let counted = ours.server.metric("transom_turns_total").await? - turns_before;
    ensure!(counted == sent as f64, "{sent} turns were acknowledged, and {counted} counted");

    let rates = || rounds.iter().map(|(other, stored)| (other.per_second(), stored.per_second()));
    println!("  batches/s         {}", spread(rates().map(|(_, stored)| stored), 0));
    println!("  events/s          {}", spread(rates().map(|(_, stored)| stored * events as f64), 0));
    println!("  of {other_name}  {}", spread(rates().map(|(other, stored)| stored / other), 2));
    println!(
        "  p99, ms           {}",
        spread(rounds.iter().map(|(_, stored)| stored.times.percentile(99)), 0)
    );
    println!("  peak memory, MB   {:.0}", ours.server.peak_megabytes()?);
    Ok(sent / events)
}
