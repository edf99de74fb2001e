//! One flag over OFREP beside `/healthz`, in alternating rounds.

use std::time::Duration;

use anyhow::Result;

use super::load::Load;
use super::{Database, Server};
use crate::times::spread;

const CONNECTIONS: usize = 64;
const ROUNDS: usize = 5;
const ROUND: Duration = Duration::from_secs(2);

pub(crate) async fn run() -> Result<()> {
    let database = Database::sqlite()?;
    let server = Server::start(&database)?;
    server.roll_out_to_half().await?;
    let health = Load::get("/healthz").connections(CONNECTIONS);
    let flag = evaluations().token(&server.new_token("agent").await?).connections(CONNECTIONS);

    let mut rates = Vec::new();
    for _ in 0..ROUNDS {
        let health = health.run_for(server.address, ROUND).await?.per_second();
        rates.push((health, flag.run_for(server.address, ROUND).await?.per_second()));
    }
    println!("/healthz, requests/s  {}", spread(rates.iter().map(|&(health, _)| health), 0));
    println!("OFREP, requests/s     {}", spread(rates.iter().map(|&(_, flag)| flag), 0));
    println!("of /healthz           {}", spread(rates.iter().map(|&(health, flag)| flag / health), 2));
    Ok(())
}

/// Each for a new user, of a flag that the serving rollout sets.
pub(super) fn evaluations() -> Load {
    Load::post("/ofrep/v1/evaluate/flags/token_budget", |body| {
        let user = fastrand::u32(..);
        let context = format!(r#"{{"targetingKey":"u-{user}","country":"DE","version":"2.5.0"}}"#);
        body.extend(format!(r#"{{"context":{context}}}"#).bytes());
        true
    })
}
