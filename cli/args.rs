//! The command line, and the options that commands share.

use clap::{Args, Parser};

use crate::commands::Command;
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
