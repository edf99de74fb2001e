//! `transom sidecar`

use std::pin::pin;

use anyhow::{Context, Result};

use crate::args::Global;
use crate::remote::agent_client;
use crate::{otel, signals};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The host program's version. It is reported, and flags can target it as the attribute `version`
    #[arg(long, value_name = "VERSION")]
    agent_version: Option<String>,
}

pub(crate) async fn run(args: Args, global: &Global) -> Result<()> {
    let mut interrupts = signals::interrupts().context("cannot watch for signals")?;
    let mut hang_up = pin!(signals::hang_up().context("cannot watch for signals")?);
    let _export = otel::start("transom-sidecar");
    let client = agent_client(global, args.agent_version.as_deref()).await?;
    let next_signal = async || -> Result<()> {
        tokio::select! {
            _ = interrupts.recv() => {}
            () = &mut hang_up => hang_up.set(signals::hang_up().context("cannot watch for signals")?),
        }
        Ok(())
    };
    transom_bridges::sidecar::serve(client, next_signal).await
}
