//! `transom opt`

use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use serde::Serialize;
use transom_flags::{Context, FlagSet, Snapshot, Value, same_key};
use transom_sdk::Config;

use super::explain::{Explanation, config_warnings, explain};
use crate::args::Global;
use crate::config_file::ConfigFile;
use crate::output;
use crate::remote::{Endpoint, Remote};

const FRESH_WINDOWS: &str = "token_budget";
const HISTORY_TOOLS: &str = "use_history_notes_history";
/// The control plane only improves the advice, so it is not worth a long wait.
const FETCH_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Turn it on for yourself, ahead of any rollout
    In(Edit),
    /// Keep it off for yourself, whatever a rollout says
    Out(Edit),
    /// Drop your choice, and follow the rollout again
    Reset(Edit),
    /// Show your choice and the value that you get
    Status(Target),
}

#[derive(clap::Args)]
pub(crate) struct Target {
    /// The flag; both token_budget and use_history_notes_history if left out
    key: Option<String>,
}

#[derive(clap::Args)]
pub(crate) struct Edit {
    #[command(flatten)]
    target: Target,
    /// Accepted as on every change, but your own config has no audit log
    #[arg(long, value_name = "TEXT")]
    why: Option<String>,
}

#[derive(Serialize)]
struct Status {
    file: String,
    changed: bool,
    flags: Vec<FlagStatus>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct FlagStatus {
    #[serde(flatten)]
    explanation: Explanation,
    /// What the config asks for, which may not be what the user gets.
    #[serde(rename = "override")]
    choice: Option<Value>,
}

pub(crate) async fn run(command: Command, global: &Global) -> Result<()> {
    let (Command::In(Edit { target, .. })
    | Command::Out(Edit { target, .. })
    | Command::Reset(Edit { target, .. })
    | Command::Status(target)) = &command;
    let mut keys = target.key.as_deref().map_or(vec![FRESH_WINDOWS, HISTORY_TOOLS], |key| vec![key]);

    let config = Config::load()?;
    let user = config.user()?;
    let flags = current_flags(global, &config).await;
    let changed = match command {
        Command::In(_) => choose(&keys, true, &flags, &config)?,
        Command::Out(_) => choose(&keys, false, &flags, &config)?,
        Command::Reset(_) => reset(&keys, &flags, &config)?,
        Command::Status(_) => false,
    };
    if changed {
        // A misspelt key can be reset, and then there is nothing to say about it.
        keys.retain(|key| defined_key(&flags, key).is_some());
    }

    let config = Config::load()?;
    let status = status(&keys, changed, &flags, &config, &config.context(user))?;
    status.warnings.iter().for_each(output::warn);
    if matches!(command, Command::Reset(_)) {
        for flag in status.flags.iter().filter(|flag| flag.choice.is_some()) {
            output::warn(format_args!("the machine-wide config still sets `{}`", flag.explanation.key));
        }
    }
    global.output.result(&status, |status| text(status, &command))
}

/// The flags that this user's agents follow: the control plane's if they have one, else the built-in ones.
async fn current_flags(global: &Global, config: &Config) -> FlagSet {
    let shipped = || FlagSet::compile(&Snapshot::shipped(), &[]);
    let Some(url) = global.url.as_deref().or(config.url()) else {
        output::note("No control plane is configured, so your agents run on the built-in flags.");
        return shipped();
    };
    let fetch = async {
        let remote = Remote::new(Endpoint::resolve(Some(url), config)?)?;
        tokio::time::timeout(FETCH_TIMEOUT, remote.flag_set()).await.context("the control plane is slow")?
    };
    fetch.await.unwrap_or_else(|error| {
        output::warn(format_args!(
            "going by the built-in flags, which know of no kill or rollout: {error:#}"
        ));
        shipped()
    })
}

fn choose(keys: &[&str], on: bool, flags: &FlagSet, config: &Config) -> Result<bool> {
    let mut file = ConfigFile::read(config.file())?;
    for key in keys {
        let Explanation { key, value, .. } = explain(flags, key, &Context::new(""))?;
        if value.as_bool().is_none() {
            let path = config.file().display();
            bail!("`{key}` is not on or off; to set it, write `{key} = VALUE` under [features] in {path}");
        }
        let companion = same_key(&key, HISTORY_TOOLS).then_some(FRESH_WINDOWS);
        file.set(&key, &|written| same_flag(flags, written, &key), companion, on)?;
    }
    file.save()
}

fn reset(keys: &[&str], flags: &FlagSet, config: &Config) -> Result<bool> {
    let mut file = ConfigFile::read(config.file())?;
    file.unset(&|written| keys.iter().any(|key| same_flag(flags, written, key)));
    file.save()
}

fn defined_key(flags: &FlagSet, key: &str) -> Option<String> {
    flags.evaluate(key, &Context::new("")).map(|evaluation| evaluation.key().to_owned())
}

fn same_flag(flags: &FlagSet, a: &str, b: &str) -> bool {
    same_key(a, b) || defined_key(flags, a).is_some_and(|key| Some(key) == defined_key(flags, b))
}

fn status(
    keys: &[&str],
    changed: bool,
    flags: &FlagSet,
    config: &Config,
    context: &Context,
) -> Result<Status> {
    let flag_status = |key: &&str| {
        let choice = config.overrides().iter().rfind(|(written, _)| same_flag(flags, written, key));
        Ok(FlagStatus {
            explanation: explain(flags, key, context)?,
            choice: choice.map(|(_, value)| value.clone()),
        })
    };
    let mut warnings = config_warnings(config, flags, context);
    let is_on = |key| flags.evaluate(key, context).and_then(|found| found.value().as_bool()) == Some(true);
    if is_on(FRESH_WINDOWS) && !is_on(HISTORY_TOOLS) {
        warnings.push(format!(
            "`{FRESH_WINDOWS}` is on without `{HISTORY_TOOLS}`, \
             so the model cannot look back past a fresh window."
        ));
    }
    Ok(Status {
        file: config.file().display().to_string(),
        changed,
        flags: keys.iter().map(flag_status).collect::<Result<_>>()?,
        warnings,
    })
}

fn text(status: &Status, command: &Command) -> String {
    let file = &status.file;
    let headline = match command {
        Command::Status(_) => format!("Your config is {file}."),
        _ if status.changed => format!("Updated {file}. Agents read it when they start."),
        _ => format!("No change to {file}."),
    };
    if status.flags.is_empty() {
        return headline;
    }
    let row = |FlagStatus { explanation, choice }: &FlagStatus| {
        let choice = choice.as_ref().map_or_else(|| "none".to_owned(), Value::to_string);
        [explanation.key.clone(), choice, explanation.value.to_string(), explanation.why.clone()]
    };
    let table = output::table(["FLAG", "YOUR CHOICE", "YOU GET", "WHY"], status.flags.iter().map(row));
    format!("{headline}\n\n{table}")
}
