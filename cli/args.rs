//! The command line, and the options that commands share.

use std::ffi::OsString;

use clap::{Args, CommandFactory, FromArgMatches, Parser};

use crate::commands::Command;
use crate::examples;
use crate::output::Output;

/// Move agents from summarising to fresh context windows, by flag and on evidence
#[derive(Parser)]
#[command(name = "transom", version, max_term_width = 110)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    pub(crate) global: Global,
}

impl Cli {
    /// Every command, with its examples.
    pub(crate) fn tree() -> clap::Command {
        examples::attach(Self::command())
    }

    /// Exits on wrong usage, and after printing the help or the version.
    pub(crate) fn read(words: Vec<OsString>) -> Self {
        let matches = Self::tree().get_matches_from(words);
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.format(&mut Self::tree()).exit())
    }
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Global {
    #[command(flatten)]
    pub(crate) output: Output,
    /// The control plane's address; else TRANSOM_URL or the config file. Commands that need one then try
    /// port 7070 of this machine
    #[arg(long, global = true)]
    pub(crate) url: Option<String>,
}

#[derive(Args)]
pub(crate) struct Change {
    /// The reason for this change, for the audit log
    #[arg(long, value_name = "TEXT")]
    pub(crate) why: Option<String>,
}

/// Reads a count of tokens, with or without separators.
pub(crate) fn tokens(text: &str) -> Result<u64, &'static str> {
    text.trim().replace(['_', ','], "").parse().map_err(|_| "give a whole number of tokens, such as 64000")
}
