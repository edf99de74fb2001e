//! Lines in and out, each way on a thread of its own, so that a blocked pipe holds up no session.

use std::io::{self, BufRead, Read, Write};
use std::thread;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};

pub(super) const MAX_LINE_BYTES: usize = 64 << 20;
/// How long a host that no longer reads can put off the exit.
const FINAL_WRITE_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) enum Line {
    Whole(Vec<u8>),
    TooLong,
}

/// Queues lines for stdout. Nothing else in the sidecar writes there.
#[derive(Clone)]
pub(super) struct Outgoing(mpsc::UnboundedSender<String>);

impl Outgoing {
    /// A host that has stopped listening gets nothing, and its calls are still carried out.
    pub(super) fn send(&self, json: String) {
        let _ = self.0.send(json);
    }
}

pub(super) struct Writer(oneshot::Receiver<()>);

impl Writer {
    /// Waits until every [`Outgoing`] is dropped and its lines are written.
    pub(super) async fn finish(self) {
        let _ = tokio::time::timeout(FINAL_WRITE_TIMEOUT, self.0).await;
    }
}

pub(super) fn write_lines() -> (Outgoing, Writer) {
    let (sender, mut lines) = mpsc::unbounded_channel::<String>();
    let (done, finished) = oneshot::channel();
    thread::spawn(move || {
        while let Some(json) = lines.blocking_recv() {
            // A provider's blocks pass through as they came, indented or not. In JSON a line break
            // is only ever spacing.
            let mut line = json.into_bytes();
            line.retain(|byte| !matches!(byte, b'\r' | b'\n'));
            line.push(b'\n');
            if io::stdout().write_all(&line).is_err() {
                break;
            }
        }
        let _ = done.send(());
    });
    (Outgoing(sender), Writer(finished))
}

/// The channel closes when stdin ends or breaks.
pub(super) fn read_lines() -> mpsc::Receiver<Line> {
    let (sender, lines) = mpsc::channel(1);
    thread::spawn(move || {
        if let Err(error) = forward(io::stdin().lock(), &sender) {
            tracing::warn!("cannot read the input: {error}");
        }
    });
    lines
}

fn forward(mut input: impl BufRead, sender: &mpsc::Sender<Line>) -> io::Result<()> {
    loop {
        let mut bytes = Vec::new();
        if input.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut bytes)? == 0 {
            return Ok(());
        }
        let is_too_long = bytes.len() > MAX_LINE_BYTES && !bytes.ends_with(b"\n");
        if sender.blocking_send(if is_too_long { Line::TooLong } else { Line::Whole(bytes) }).is_err() {
            return Ok(());
        }
        if is_too_long {
            input.skip_until(b'\n')?;
        }
    }
}
