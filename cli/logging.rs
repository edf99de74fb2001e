//! The log, on stderr. `TRANSOM_LOG` replaces a command's own filter.

use std::io::{self, IsTerminal};

use serde::{Deserialize, Serialize};
use tracing_subscriber::EnvFilter;

use crate::output;

pub(crate) const DEFAULT_FILTER: &str = "warn,transom=info,transom_sdk=warn";
/// The exporter would log every failed batch, and at debug level its endpoint whole. `otel` warns instead.
const NO_EXPORTER_LOG: &str = "opentelemetry=off";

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
        .with_writer(io::stderr)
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
