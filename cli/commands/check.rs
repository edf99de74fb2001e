//! `transom check`

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use transom_flags::{Definitions, Diagnostic};

use crate::args::Global;
use crate::flags_file::FlagsFile;
use crate::output::counted;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The definitions file
    file: PathBuf,
}

#[derive(Serialize)]
struct CheckResult<'a> {
    valid: bool,
    diagnostics: &'a [Diagnostic],
    #[serde(flatten)]
    contents: Option<Contents<'a>>,
}

#[derive(Serialize)]
struct Contents<'a> {
    flags: usize,
    rollouts: usize,
    /// How many ids each cohort lists, which shows whether its file was read as meant.
    cohorts: BTreeMap<&'a str, usize>,
}

pub(crate) fn run(args: &Args, global: &Global) -> Result<()> {
    let file = FlagsFile::read(&args.file)?;
    let definitions = file.definitions();
    let verdict = CheckResult {
        valid: definitions.is_ok(),
        diagnostics: file.diagnostics(),
        contents: definitions.as_deref().ok().map(contents),
    };
    if !global.output.json {
        file.show_diagnostics();
    }
    let printed = match &verdict.contents {
        Some(contents) => global.output.result(&verdict, |_| summary(args, contents)),
        None if global.output.json => global.output.result(&verdict, |_| String::new()),
        None => Ok(()),
    };
    // Mistakes decide the exit code, even if nobody read the result.
    definitions.and(printed)
}

fn contents(definitions: &Definitions) -> Contents<'_> {
    Contents {
        flags: definitions.flags().len(),
        rollouts: definitions.rollouts().len(),
        cohorts: definitions.cohorts().map(|(name, cohort)| (name, cohort.users().len())).collect(),
    }
}

fn summary(args: &Args, contents: &Contents<'_>) -> String {
    let mut text = format!(
        "{} is valid: {} (with the shipped ones), {}, {}.",
        args.file.display(),
        counted(contents.flags, "flag"),
        counted(contents.rollouts, "rollout"),
        counted(contents.cohorts.len(), "cohort"),
    );
    for (name, ids) in contents.cohorts.iter().filter(|(_, ids)| **ids > 0) {
        text += &format!("\nThe cohort {name} lists {}.", counted(*ids, "id"));
    }
    text
}
