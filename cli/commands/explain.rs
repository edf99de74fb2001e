//! `transom explain`

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::builder::NonEmptyStringValueParser;
use serde::Serialize;
use transom_events::{Assignment, Exclusion};
use transom_flags::{Context, Evaluation, FlagSet, Reason, Value, nearest_key};
use transom_sdk::Config;

use crate::args::Global;
use crate::flags_file::FlagsFile;
use crate::output;
use crate::remote::{Endpoint, Remote};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The flag, by key or alias
    key: String,
    /// The user; yourself if left out
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    user: Option<String>,
    /// The session, for a rollout whose unit is the session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// An attribute for conditions to match; may be repeated
    #[arg(long = "attr", value_name = "NAME=VALUE", value_parser = attribute)]
    attributes: Vec<(String, String)>,
    /// Use this definitions file and no control plane: nothing is killed, and no rollout serves
    #[arg(long, value_name = "FILE")]
    flags: Option<PathBuf>,
}

impl Args {
    fn added_to(&self, mut context: Context) -> Context {
        if let Some(session) = &self.session {
            context = context.session(session.clone());
        }
        for (name, value) in &self.attributes {
            context = context.attribute(name, value.clone());
        }
        context
    }
}

/// What a user gets for one flag.
#[derive(PartialEq, Serialize)]
pub(super) struct Explanation {
    pub(super) key: String,
    pub(super) value: Value,
    reason: &'static str,
    pub(super) why: String,
    assignment: Option<Assignment>,
}

#[derive(Serialize)]
struct Answer<'a> {
    #[serde(flatten)]
    explanation: Explanation,
    user: &'a str,
    revision: Option<u64>,
    /// Set when the answer for another user rests on the asker's own config.
    note: Option<String>,
    warnings: Vec<String>,
}

pub(crate) async fn run(args: Args, global: &Global) -> Result<()> {
    let config = Config::load()?;
    let flags = match &args.flags {
        Some(path) => offline(path)?,
        None => Remote::new(Endpoint::resolve(global.url.as_deref(), &config)?)?.flag_set().await?,
    };
    let context = args.added_to(context_of(args.user.clone(), &config)?);
    let explanation = explain(&flags, &args.key, &context)?;

    let mut note = None;
    if let (Some(user), None) = (&args.user, config.named_user()) {
        let without_config = explain(&flags, &args.key, &args.added_to(Context::new(user)))?;
        note = (explanation != without_config).then(|| own_config_note(&explanation, user, &config));
    }
    let answer = Answer {
        explanation,
        note,
        user: context.user(),
        revision: args.flags.is_none().then(|| flags.revision()),
        warnings: config_warnings(&config, &flags, &context),
    };
    answer.warnings.iter().for_each(output::warn);
    global.output.result(&answer, text)
}

pub(super) fn explain(flags: &FlagSet, key: &str, context: &Context) -> Result<Explanation> {
    let evaluation = evaluate(flags, key, context)?;
    Ok(Explanation {
        key: evaluation.key().to_owned(),
        value: evaluation.value().clone(),
        reason: evaluation.reason().as_str(),
        why: evaluation.why(),
        assignment: flags.assignment_for(key, context),
    })
}

/// Everything in the user's config that has no effect.
pub(super) fn config_warnings(config: &Config, flags: &FlagSet, context: &Context) -> Vec<String> {
    let mut warnings = config.warnings().to_vec();
    warnings.extend(flags.refused_overrides(context).iter().map(ToString::to_string));
    warnings
}

fn evaluate<'a>(flags: &'a FlagSet, key: &str, context: &'a Context) -> Result<Evaluation<'a>> {
    flags.evaluate(key, context).ok_or_else(|| match nearest_key(key, flags.keys()) {
        Some(near) => anyhow!("there is no flag `{key}`; did you mean `{near}`?"),
        None => anyhow!("there is no flag `{key}`; `transom flag list` shows those that there are"),
    })
}

fn offline(path: &Path) -> Result<FlagSet> {
    let file = FlagsFile::read(path)?;
    file.show_diagnostics();
    let (snapshot, lists) = file.definitions()?.snapshot().build();
    Ok(FlagSet::compile(&snapshot, &lists))
}

/// The config's attributes and overrides apply, unless it says that they are someone else's.
fn context_of(user: Option<String>, config: &Config) -> Result<Context> {
    let Some(user) = user else {
        return Ok(config.context(config.user()?));
    };
    if config.named_user().is_some_and(|named| named != user) {
        return Ok(Context::new(user));
    }
    Ok(config.context(user))
}

fn own_config_note(explanation: &Explanation, user: &str, config: &Config) -> String {
    let cause = if explanation.reason == Reason::UserOverride.as_str() {
        "The override came from"
    } else {
        "This rests on an override or attribute in"
    };
    format!(
        "{cause} your own config file ({}, or the machine-wide one), which names no user. \
         On another machine, {user} may get a different answer.",
        config.file().display()
    )
}

fn attribute(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name.to_owned(), value.to_owned())),
        _ => Err("write it as NAME=VALUE, such as team=infra"),
    }
}

fn text(answer: &Answer<'_>) -> String {
    let Explanation { key, value, reason, why, assignment } = &answer.explanation;
    let value = serde_json::json!(value);
    let mut text = format!("{key} is {value} for {} ({reason}).\n{why}", answer.user);
    if let Some(Assignment { rollout, arm, reason, .. }) = assignment {
        text += &match reason {
            Some(reason) => format!("\nArm in {rollout}: {arm} ({reason}), because {}.", because(*reason)),
            None => format!("\nArm in {rollout}: {arm}."),
        };
    }
    if let Some(note) = &answer.note {
        text += &format!("\n{note}");
    }
    text
}

fn because(reason: Exclusion) -> &'static str {
    match reason {
        Exclusion::OptedOut => "the user's own choice differs from the rollout's",
        Exclusion::OptedIn => "the user chose the rollout's value for themselves",
        Exclusion::Unsupported => "this build cannot follow a value that the rollout sets",
        Exclusion::NoEffect => "another flag makes the rollout's values idle",
        Exclusion::Killed => "one of the rollout's flags is killed",
        Exclusion::Rule => "a rule decides one of the rollout's flags",
        Exclusion::Prerequisite => "a prerequisite that the rollout does not set is off",
        Exclusion::EarlierCohort => "the user is in an earlier stage's cohort",
        Exclusion::MissingList => "a list of ids that the arms depend on has not been fetched",
        _ => "it cannot be compared",
    }
}
