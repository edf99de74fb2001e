//! Results go to stdout, as text or JSON, and all else to stderr. Nothing here panics on a closed pipe.

mod text;

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;
use tracing::Level;
pub(crate) use transom_lab::counted;

pub(crate) use self::text::{indented, paragraph, printable, table};

#[derive(Clone, Copy, clap::Args)]
pub(crate) struct Output {
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

impl Output {
    /// Prints `value` as one line of JSON, or else what `text` makes of it, with no escape sequence.
    pub(crate) fn result<T: Serialize>(self, value: &T, text: impl FnOnce(&T) -> String) -> Result<()> {
        let body = if self.json { serde_json::to_string(value)? } else { printable(&text(value)) };
        print(&format!("{}\n", body.trim_end()))
    }
}

/// Whoever read stdout has gone, as `head` does when it has enough.
#[derive(Debug, thiserror::Error)]
#[error("stdout was closed")]
struct StdoutClosed;

/// Writes to stdout at once, adding nothing.
pub(crate) fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(StdoutClosed.into()),
        written => written.context("cannot write to stdout"),
    }
}

static STDERR_IS_JSON: AtomicBool = AtomicBool::new(false);

/// From now on, notes, warnings and errors have the shape of a JSON log's lines. No filter hides them.
pub(crate) fn write_json_to_stderr() {
    STDERR_IS_JSON.store(true, Ordering::Relaxed);
}

/// Writes a line to stderr. Colours are dropped unless it is a terminal that wants them.
pub(crate) fn note(message: impl Display) {
    write_stderr(Level::INFO, "", message);
}

pub(crate) fn warn(message: impl Display) {
    write_stderr(Level::WARN, "warning: ", message);
}

pub(crate) fn error(message: impl Display) {
    write_stderr(Level::ERROR, "error: ", message);
}

fn write_stderr(level: Level, prefix: &str, message: impl Display) {
    let line = if STDERR_IS_JSON.load(Ordering::Relaxed) {
        let (now, message) = (Timestamp::now(), message.to_string());
        json!({ "timestamp": now, "level": level.as_str(), "message": message, "target": "transom" })
            .to_string()
    } else {
        format!("{prefix}{message}")
    };
    // There is nowhere left to report a failure.
    let _ = writeln!(anstream::stderr(), "{line}");
}

/// 0 or 1. Wrong usage never gets this far: clap exits with 2.
pub(crate) fn exit_code(outcome: Result<()>) -> ExitCode {
    match outcome {
        Err(error) if !error.is::<StdoutClosed>() => {
            self::error(format_args!("{error:#}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
