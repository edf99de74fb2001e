//! One check of a large stage, by the shipped rollout's guardrails, while the server does other work.
//!
//! A server checks as soon as it starts, so each round starts one.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::Value;

use super::load::{Answered, Load};
use super::{Database, Server, batches, ofrep};
use crate::home::text;
use crate::times::spread;

const ROUNDS: usize = 3;
const REPORTED: usize = 1_000_000;
const LARGE: usize = 10_000_000;
const CHECK_EVERY: Duration = Duration::from_secs(10);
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
        let token = roll_out(&database).await?;
        for sessions in [0..100_000, 100_000..1_000_000] {
            let units = sessions.end;
            batches::store_sessions(&Server::start(&database)?, &token, sessions).await?;
            look_at_each_pace(&database, &token, units, "").await?;
        }
        batches::store_runaways(&Server::start(&database)?, &token).await?;
        look_at_each_pace(&database, &token, 1_000_000, " with two runaways").await?;
        trip_during_a_look(&database).await?;
    }
    Ok(())
}

/// A stage so large that a look takes a sample.
pub(crate) async fn run_large() -> Result<()> {
    for database in Database::of_each_kind()? {
        let token = roll_out(&database).await?;
        batches::store_sessions(&Server::start(&database)?, &token, 0..REPORTED).await?;
        database.multiply_sessions(LARGE / REPORTED)?;
        look_at_each_pace(&database, &token, LARGE, "").await?;
        trip_during_a_look(&database).await?;
    }
    Ok(())
}

/// Returns an agent's token.
async fn roll_out(database: &Database) -> Result<String> {
    let server = Server::start(database)?;
    server.roll_out_to_half().await?;
    server.new_token("agent").await
}

/// The slowest case: the slice is so small that the whole stage is searched for its users.
async fn trip_during_a_look(database: &Database) -> Result<()> {
    let server = Server::checking_every(database, CHECK_EVERY)?;
    batches::report_a_broken_model(&server).await?;
    let reported = Instant::now();
    loop {
        let status: Value = server.get("/v1/rollouts/fresh-windows").await?.parse()?;
        if status["state"] == "rolled_back" {
            println!(
                "  the tripwire, s   {:.2}, with checks {CHECK_EVERY:?} apart",
                reported.elapsed().as_secs_f64()
            );
            println!("  it said           {}", text(&status["why"]));
            return Ok(());
        }
        ensure!(reported.elapsed() < 10 * CHECK_EVERY, "the wire has not tripped");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

async fn look_at_each_pace(database: &Database, token: &str, units: usize, remark: &str) -> Result<()> {
    for (pace, pause) in PACES {
        let loads = [batches::turns(3, units.min(REPORTED)), ofrep::evaluations()];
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
