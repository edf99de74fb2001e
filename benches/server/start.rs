//! The time from launch to a 200 from `/readyz`, and the memory of a server with nothing to do.

use std::time::Duration;

use anyhow::Result;

use super::{Database, Server};
use crate::times::spread;

const ROUNDS: usize = 5;
/// Long enough for the first check and the first sweep of old rows.
const SETTLING: Duration = Duration::from_secs(2);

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
        let ready = spread(rounds.iter().map(|(_, (ready, _))| ready.as_secs_f64() * 1e3), 0);
        let idle = spread(rounds.iter().map(|&(_, (_, megabytes))| megabytes), 1);
        println!("{:<30} ready in {ready} ms, idle in {idle} MB", rounds[0].0);
    }
    Ok(())
}

async fn start(database: &Database) -> Result<(Duration, f64)> {
    let server = Server::start(database)?;
    server.get("/readyz").await?;
    let ready = server.launched.elapsed();
    tokio::time::sleep(SETTLING).await;
    Ok((ready, server.resident_megabytes()?))
}
