//! `transom flag`

use anyhow::Result;
use transom_control_plane::wire::{Flag, FlagList, Switched, Why};

use crate::args::{Change, Global};
use crate::output;
use crate::remote::Remote;

/// A default can be a whole prompt.
const MAX_DEFAULT_CHARS: usize = 24;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Show every flag
    List,
    /// Switch a flag off for everyone, whatever rules, rollouts and users say
    Kill(Switch),
    /// Undo a kill
    Revive(Switch),
}

#[derive(clap::Args)]
pub(crate) struct Switch {
    /// The flag, by key or alias
    key: String,
    #[command(flatten)]
    change: Change,
}

pub(crate) async fn run(command: Command, global: &Global) -> Result<()> {
    let remote = Remote::connect(global)?;
    let (action, Switch { key, change }) = match command {
        Command::List => return global.output.result(&remote.get(&["flags"]).await?, list),
        Command::Kill(switch) => ("kill", switch),
        Command::Revive(switch) => ("revive", switch),
    };
    let switched: Switched = remote.post(&["flags", &key, action], &Why { why: change.why }).await?;
    if let Some(warning) = &switched.warning {
        output::warn(warning);
    }
    global.output.result(&switched, outcome)
}

fn list(list: &FlagList) -> String {
    let header = ["FLAG", "DEFAULT", "STATE", "RULES", "ROLLOUT", "USERS MAY SET", "DESCRIPTION"];
    output::table(header, list.flags.iter().map(row))
}

fn row(flag: &Flag) -> [String; 7] {
    let mut default = flag.default.to_string();
    if default.chars().count() > MAX_DEFAULT_CHARS {
        default = default.chars().take(MAX_DEFAULT_CHARS - 1).chain(['…']).collect();
    }
    [
        flag.key.clone(),
        default,
        if flag.killed { "killed" } else { "live" }.to_owned(),
        flag.rules.len().to_string(),
        flag.rollout.as_deref().unwrap_or("-").to_owned(),
        if flag.user_override { "yes" } else { "no" }.to_owned(),
        flag.description.lines().next().unwrap_or_default().to_owned(),
    ]
}

fn outcome(Switched { outcome, changed, affects, .. }: &Switched) -> String {
    if !changed || affects.is_empty() {
        return outcome.clone();
    }
    format!("{outcome} This affects:\n  {}", affects.join("\n  "))
}
