//! The sidecar: the SDK's own loop as JSON-RPC 2.0 on stdio.
//!
//! `stdio` moves lines, `rpc` reads and answers them, `call` and `open` check their parameters,
//! `workers` keeps each session's calls in order, and `session` carries them out. `flags` evaluates
//! the host's own flags.

mod call;
mod error;
mod flags;
mod open;
mod parts;
mod rpc;
mod session;
mod stdio;
mod workers;

use std::time::Duration;

use anyhow::Result;
use tokio::time::sleep;
use transom_sdk::Client;

use call::Method;
use rpc::Responder;
use stdio::{Line, Outgoing};
use workers::{Shutdown, Workers};

/// A signal reaches a host and its sidecar at once, but the host's end may be noticed first.
const SIGNAL_DELAY: Duration = Duration::from_millis(100);

/// Serves the host on stdio until it asks for a shutdown or closes stdin, and then closes `client`.
///
/// `next_signal` resolves at each signal that this process gets, and must be cancel safe. A signal does not
/// stop the sidecar: it marks open turns as cancelled, and not crashed, should the host then exit.
pub async fn serve(client: Client, mut next_signal: impl AsyncFnMut() -> Result<()>) -> Result<()> {
    let (outgoing, writer) = stdio::write_lines();
    let mut lines = stdio::read_lines();
    let mut workers = Workers::new(client.clone(), outgoing.clone());

    let mut shutdowns = Vec::new();
    let cause = loop {
        tokio::select! {
            biased;
            // A signal may be for the whole process group, and what it means is for the host to say.
            signal = next_signal() => {
                signal?;
                workers.note_signal();
            }
            line = lines.recv() => {
                let Some(line) = line else { break Shutdown::HostGone };
                shutdowns = dispatch(line, &mut workers, &outgoing);
                if !shutdowns.is_empty() {
                    break Shutdown::Requested;
                }
            }
        }
    };
    if cause == Shutdown::HostGone {
        tokio::select! {
            biased;
            _ = next_signal() => workers.note_signal(),
            () = sleep(SIGNAL_DELAY) => {}
        }
    }

    workers.end(cause).await;
    client.close().await;
    for responder in shutdowns {
        responder.answer(Ok(rpc::null()));
    }
    drop(outgoing);
    writer.finish().await;
    Ok(())
}

/// Hands the line's calls to their sessions, and returns those that ask for a shutdown.
fn dispatch(line: Line, workers: &mut Workers, outgoing: &Outgoing) -> Vec<Responder> {
    let mut shutdowns = Vec::new();
    for (method, responder) in rpc::read(line, outgoing) {
        match method {
            Ok(Method::Session(id, call)) => workers.submit(id, call, responder),
            Ok(Method::EvaluateFlag(query)) => workers.evaluate(query, responder),
            Ok(Method::Shutdown) => shutdowns.push(responder),
            Err(error) => responder.answer(Err(error)),
        }
    }
    shutdowns
}
