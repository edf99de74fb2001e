//! What the flags crate promises, told through its public API.
#![cfg(test)]

mod arms;
mod checking;
mod cohort_files;
mod differences;
mod evaluating;
mod exclusions;
mod generated;
mod large_files;
mod metrics;
mod plans;
mod properties;
mod shipped_flags;
mod snapshots;

use transom_flags::{Context, Definitions, FlagSet, SnapshotBuilder, Value};

/// Uses every feature of the file.
const EXAMPLE: &str = include_str!("example.toml");

fn definitions(text: &str) -> Definitions {
    text.parse().unwrap_or_else(|mistakes| panic!("{mistakes}"))
}

fn warnings(text: &str) -> Vec<String> {
    let warnings = Definitions::check(text).unwrap().warnings;
    warnings.into_iter().map(|warning| warning.message).collect()
}

/// Compiles a snapshot as an agent does, after a trip through JSON.
fn compile(builder: SnapshotBuilder<'_>) -> FlagSet {
    let (snapshot, lists) = builder.build();
    let sent = serde_json::to_string(&snapshot).unwrap();
    FlagSet::compile(&serde_json::from_str(&sent).unwrap(), &lists)
}

fn outcome(flags: &FlagSet, key: &str, context: &Context) -> (Value, &'static str) {
    let evaluation = flags.evaluate(key, context).unwrap();
    (evaluation.value().clone(), evaluation.reason().as_str())
}

fn is_on(flags: &FlagSet, key: &str, context: &Context) -> bool {
    flags.evaluate(key, context).unwrap().value().as_bool().unwrap()
}

fn users(count: usize) -> impl Iterator<Item = Context> {
    (0..count).map(|number| Context::new(format!("u-{number}")))
}

/// A cohort `big` that lists `u-0` and on.
fn big_cohort(count: usize) -> String {
    let ids: Vec<String> = (0..count).map(|number| format!("\"u-{number}\"")).collect();
    format!("[cohorts.big]\nusers = [{}]\n", ids.join(", "))
}
