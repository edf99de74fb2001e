//! `transom sidecar`: the SDK's own loop as JSON-RPC 2.0 on stdio.
//!
//! `stdio` moves lines, `rpc` reads and answers them, `call` and `open` check their parameters,
//! `sessions` keeps each session's calls in order, and `hosted` carries them out.

mod call;
mod fault;
mod hosted;
mod open;
mod params;
mod rpc;
mod sessions;
mod stdio;

use std::pin::pin;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::time::sleep;

use crate::args::Global;
use crate::remote::agent_client;
use crate::{otel, signals};
use call::Method;
use rpc::Responder;
use sessions::{Ending, Sessions};
use stdio::{Line, Outgoing};

/// A signal reaches a host and its sidecar at once, but the host's end may be noticed first.
const SIGNAL_DELAY: Duration = Duration::from_millis(100);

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
    let (outgoing, writer) = stdio::write_lines();
    let mut lines = stdio::read_lines();
    let mut sessions = Sessions::new(client.clone(), outgoing.clone());

    let mut shutdowns = Vec::new();
    let ending = loop {
        tokio::select! {
            biased;
            // A signal may be for the whole process group, and what it means is for the host to say.
            _ = interrupts.recv() => sessions.note_signal(),
            () = &mut hang_up => {
                hang_up.set(signals::hang_up().context("cannot watch for signals")?);
                sessions.note_signal();
            }
            line = lines.recv() => {
                let Some(line) = line else { break Ending::HostGone };
                shutdowns = dispatch(line, &mut sessions, &outgoing);
                if !shutdowns.is_empty() {
                    break Ending::Asked;
                }
            }
        }
    };
    if ending == Ending::HostGone {
        tokio::select! {
            biased;
            _ = interrupts.recv() => sessions.note_signal(),
            () = hang_up => sessions.note_signal(),
            () = sleep(SIGNAL_DELAY) => {}
        }
    }

    sessions.end(ending).await;
    client.close().await;
    for responder in shutdowns {
        responder.answer(Ok(rpc::nothing()));
    }
    drop(outgoing);
    writer.finish().await;
    Ok(())
}

/// Hands the line's calls to their sessions, and returns those that ask for a shutdown.
fn dispatch(line: Line, sessions: &mut Sessions, outgoing: &Outgoing) -> Vec<Responder> {
    let mut shutdowns = Vec::new();
    for (method, responder) in rpc::read(line, outgoing) {
        match method {
            Ok(Method::Session(id, call)) => sessions.submit(id, call, responder),
            Ok(Method::Shutdown) => shutdowns.push(responder),
            Err(fault) => responder.answer(Err(fault)),
        }
    }
    shutdowns
}
