//! The time from launch to a 200 from `/readyz`, and the memory of a server with nothing to do.

use std::time::Duration;

use anyhow::Result;

use super::{Database, Server};
use crate::times::spread;

const ROUNDS: usize = 5;
/// Long enough for the first check and the first sweep of old rows.
const SETTLING: Duration = Duration::from_secs(2);

struct Start {
    ready: Duration,
    resident_megabytes: f64,
    private_megabytes: f64,
}

pub(crate) async fn run() -> Result<()> {
    let mut starts = Vec::new();
    for _ in 0..ROUNDS {
        for database in Database::of_each_kind()? {
            for case in ["new", "existing"] {
                starts.push((format!("{database}, {case} database"), start(&database).await?));
            }
        }
    }
    starts.sort_by(|(one, _), (other, _)| one.cmp(other));
    for rounds in starts.chunks(ROUNDS) {
        let over_rounds =
            |figure: fn(&Start) -> f64| spread(rounds.iter().map(|(_, start)| figure(start)), 0);
        println!("{}", rounds[0].0);
        println!("  ready, ms         {}", over_rounds(|start| start.ready.as_secs_f64() * 1e3));
        println!("  idle memory, MB   {}", over_rounds(|start| start.resident_megabytes));
        println!("  of it private     {}", over_rounds(|start| start.private_megabytes));
    }
    Ok(())
}

async fn start(database: &Database) -> Result<Start> {
    let server = Server::start(database)?;
    server.get("/readyz").await?;
    let ready = server.launched.elapsed();
    tokio::time::sleep(SETTLING).await;
    Ok(Start {
        ready,
        resident_megabytes: server.resident_megabytes()?,
        private_megabytes: server.private_megabytes()?,
    })
}
