//! The log, on stderr. `TRANSOM_LOG` replaces a command's own filter.

use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};
use tracing_subscriber::EnvFilter;

use crate::output;

pub(crate) const DEFAULT_FILTER: &str = "warn,transom=info,transom_sdk=warn";
/// The exporter would log every failed batch, and at debug level its endpoint whole. `otel` warns instead.
const NO_EXPORTER_LOG: &str = "opentelemetry=off";
/// Lines past this many bytes are dropped, while the log is held.
const MOST_HELD: usize = 1 << 20;

/// What has been logged since [`hold`].
static HELD: Mutex<Option<Vec<u8>>> = Mutex::new(None);

#[derive(Clone, Copy, Default, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LogFormat {
    #[default]
    Text,
    Json,
}

/// How much each line of the log says.
pub(crate) enum LogStyle {
    /// No times or sources, for someone who watches the command run.
    Interactive,
    /// With times and sources, for a log that is read later.
    Service(LogFormat),
}

pub(crate) fn start(filter: &str, style: LogStyle) {
    let filter = EnvFilter::try_from_env("TRANSOM_LOG").unwrap_or_else(|_| filter.into());
    let log = tracing_subscriber::fmt()
        .with_env_filter(NO_EXPORTER_LOG.parse().into_iter().fold(filter, EnvFilter::add_directive))
        .with_writer(|| Stderr)
        .with_ansi(io::stderr().is_terminal())
        // Otherwise a closed stderr is reported on stderr, which panics.
        .log_internal_errors(false);
    match style {
        LogStyle::Interactive => log.without_time().with_target(false).init(),
        LogStyle::Service(LogFormat::Text) => log.init(),
        LogStyle::Service(LogFormat::Json) => {
            output::write_json_to_stderr();
            std::panic::set_hook(Box::new(|panic| output::error(panic)));
            log.with_ansi(false).json().flatten_event(true).init();
        }
    }
}

/// Keeps the log off the screen until [`release`].
pub(crate) fn hold() {
    *HELD.lock().unwrap_or_else(PoisonError::into_inner) = Some(Vec::new());
}

pub(crate) fn release() {
    let held = HELD.lock().unwrap_or_else(PoisonError::into_inner).take();
    let _ = io::stderr().write_all(&held.unwrap_or_default());
}

/// It is given a whole line at a time.
struct Stderr;

impl Write for Stderr {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        match HELD.lock().unwrap_or_else(PoisonError::into_inner).as_mut() {
            Some(held) if held.len() < MOST_HELD => held.extend_from_slice(line),
            Some(_) => {}
            None => io::stderr().write_all(line)?,
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
