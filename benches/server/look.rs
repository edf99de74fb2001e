//! One check of a large stage, by the shipped rollout's five guardrails, while the server does other work.
//!
//! A server checks as soon as it starts, so each round starts one.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::load::{Answered, Load};
use super::{Database, Server, batches, ofrep};
use crate::times::spread;

const ROUNDS: usize = 3;
const CONNECTIONS: usize = 64;
/// The pause on each connection. The first makes about 1,000 requests a second of each load.
const PACES: [(&str, Duration); 2] = [("steady", Duration::from_millis(60)), ("flat out", Duration::ZERO)];

struct Round {
    seconds: f64,
    megabytes: f64,
    ingest: Answered,
    reads: Answered,
}

pub(crate) async fn run() -> Result<()> {
    for database in Database::of_each_kind()? {
        let server = Server::start(&database)?;
        let token = server.new_token("agent").await?;
        server.roll_out_to_half().await?;
        drop(server);

        for sessions in [0..100_000, 100_000..1_000_000] {
            let units = sessions.end;
            batches::store_sessions(&Server::start(&database)?, &token, sessions).await?;
            look_at_each_pace(&database, &token, units, "").await?;
        }
        batches::store_runaways(&Server::start(&database)?, &token).await?;
        look_at_each_pace(&database, &token, 1_000_000, " with two runaways").await?;
    }
    Ok(())
}

async fn look_at_each_pace(database: &Database, token: &str, units: usize, remark: &str) -> Result<()> {
    for (pace, pause) in PACES {
        let loads = [batches::turns(3, units), ofrep::evaluations()];
        let loads = loads.map(|load| load.token(token).connections(CONNECTIONS).pausing(pause));
        let mut rounds = Vec::new();
        for _ in 0..ROUNDS {
            rounds.push(look_under(&loads, database, units).await?);
        }
        println!("{database}, {units} units{remark}, {pace}");
        report(&rounds);
    }
    Ok(())
}

async fn look_under([ingest, reads]: &[Load; 2], database: &Database, units: usize) -> Result<Round> {
    let server = Server::start(database)?;
    let looking = Arc::new(AtomicBool::new(true));
    let goes_on = {
        let looking = looking.clone();
        move || looking.load(Relaxed)
    };
    let look = async {
        while server.metric("transom_check_duration_seconds_count").await? == 0.0 {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        looking.store(false, Relaxed);
        server.metric("transom_check_duration_seconds_sum").await
    };
    let (seconds, ingest, reads) = tokio::try_join!(
        look,
        ingest.run_while(server.address, goes_on.clone()),
        reads.run_while(server.address, goes_on),
    )?;
    let seen = server.metric("transom_rollout_units").await?;
    ensure!(seen == units as f64, "the check saw {seen} of {units} units");
    Ok(Round { seconds, megabytes: server.peak_megabytes()?, ingest, reads })
}

fn report(rounds: &[Round]) {
    let over_rounds = |figure: fn(&Round) -> f64, decimals| spread(rounds.iter().map(figure), decimals);
    println!("  the look, s       {}", over_rounds(|round| round.seconds, 2));
    println!("  batches/s         {}", over_rounds(|round| round.ingest.per_second(), 0));
    println!("  their p99, ms     {}", over_rounds(|round| round.ingest.times.percentile(99), 0));
    println!("  evaluations/s     {}", over_rounds(|round| round.reads.per_second(), 0));
    println!("  their p99, ms     {}", over_rounds(|round| round.reads.times.percentile(99), 0));
    println!("  peak memory, MB   {}", over_rounds(|round| round.megabytes, 0));
}
