//! The `transom` command.

mod args;
mod commands;
mod config_file;
mod difference;
mod examples;
mod flags_file;
mod gateway_options;
mod logging;
mod model_options;
#[cfg(unix)]
mod open_files;
mod otel;
mod output;
mod remote;
mod signals;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use tokio::runtime::{Builder, Runtime};

use crate::args::Cli;
use crate::commands::Command;
use crate::logging::LogStyle;

/// `chat` shows a session's warnings itself, since the log would print them in the middle of a reply's line.
const CHAT_LOG: &str = "warn,transom_sdk::session=error";
/// `demo` narrates its server's changes itself.
const DEMO_LOG: &str = "warn";
/// A log line would disturb Codex's screen.
const CODEX_LOG: &str = "off";
/// A replay reads one thing at a time. Left alone, the pool grows to a dozen threads that take turns, and each
/// keeps a heap of its own.
const REPLAY_THREADS: usize = 2;

fn main() -> ExitCode {
    let Cli { global, command } = Cli::read(shield_codex_arguments(std::env::args_os().collect()));
    start_log(&command);
    match runtime(&command) {
        Ok(runtime) => output::exit_code(runtime.block_on(command.run(&global))),
        Err(error) => output::exit_code(Err(error)),
    }
}

fn runtime(command: &Command) -> Result<Runtime> {
    let mut builder = Builder::new_multi_thread();
    if matches!(command, Command::Replay(_)) {
        builder.max_blocking_threads(REPLAY_THREADS);
    }
    builder.enable_all().build().context("cannot start its threads")
}

/// Puts `--` after the command `codex`, so that all that follows is Codex's, even a `--` or a `--help`.
fn shield_codex_arguments(mut words: Vec<OsString>) -> Vec<OsString> {
    let is_the_command = |&at: &usize| {
        words[at] == "codex"
            && Cli::try_parse_from(&words[..=at]).is_ok_and(|cli| matches!(cli.command, Command::Codex(_)))
    };
    if let Some(at) = (0..words.len()).find(is_the_command) {
        words.insert(at + 1, "--".into());
    }
    words
}

fn start_log(command: &Command) {
    let filter = match command {
        // These start their own logs, since their options set the format, or an agent has the screen.
        Command::Serve(_) | Command::Gateway(_) | Command::Run(_) => return,
        Command::Chat(_) => CHAT_LOG,
        Command::Demo(_) => DEMO_LOG,
        Command::Codex(_) => CODEX_LOG,
        _ => logging::DEFAULT_FILTER,
    };
    logging::start(filter, LogStyle::Interactive);
}
