//! `transom completions`

use anyhow::Result;
use clap::Command;
use clap_complete::Shell;
use serde_json::json;

use crate::args::{Cli, Global};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shell to write the script for
    shell: Shell,
}

pub(crate) fn run(args: &Args, global: &Global) -> Result<()> {
    // The script is buffered, because the generator panics when a write to stdout fails.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut visible_part(&Cli::tree()), "transom", &mut script);
    let script = String::from_utf8(script)?;
    global.output.result(&json!({ "script": script }), |_| script.clone())
}

/// The generator offers hidden options too, and clap cannot remove one, so this copies all else.
fn visible_part(command: &Command) -> Command {
    let mut copy = Command::new(lasting(command.get_name()))
        .args(command.get_arguments().filter(|argument| !argument.is_hide_set()))
        .subcommands(command.get_subcommands().filter(|command| !command.is_hide_set()).map(visible_part));
    if let Some(about) = command.get_about() {
        copy = copy.about(about.clone());
    }
    if let Some(version) = command.get_version() {
        copy = copy.version(lasting(version));
    }
    copy
}

/// clap takes only static names. The process ends once the script is printed.
fn lasting(text: &str) -> &'static str {
    text.to_owned().leak()
}
