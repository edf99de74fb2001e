//! Prints the tables of `docs/decision-rates.md`: how often the rules decide wrongly.
//!
//! ```text
//! cargo bench --bench decisions -- [TEXT]    # only the rows whose names hold TEXT
//! ```
//!
//! The reason for each rollback of a harmless change goes to stderr.

// Included as source, so that the rules stay private. A benchmark builds with `cfg(test)` but without
// the tests themselves, which leaves their helpers unused.
#[allow(dead_code, unused_imports)]
#[path = "../src/judge/mod.rs"]
mod judge;

use std::panic::resume_unwind;
use std::thread;

use transom_flags::Unit;

use crate::judge::simulation::{Change, Checks, Ending, Scenario};

/// The shipped plan's margin for `failed_turns`.
const MARGIN: f64 = 0.01;
/// Users, and the runs of a harmless change and of each other one.
const FLEETS: [(u64, u64, u64); 3] = [(50, 400, 100), (200, 200, 100), (2_000, 200, 20)];
/// The thresholds were tuned on runs below this, so the table is measured on others.
const FIRST_RUN: u64 = 1_000;
const TIDY: bool = false;
const UNTIDY: bool = true;
const CHANGES: [(&str, Change, bool); 14] = [
    ("Harmless", Change::Harmless, TIDY),
    ("Harmless", Change::Harmless, UNTIDY),
    ("Half the margin", Change::MoreFailures(MARGIN / 2.0), TIDY),
    ("At the margin", Change::MoreFailures(MARGIN), TIDY),
    ("Twice the margin", Change::MoreFailures(2.0 * MARGIN), TIDY),
    ("Twice the margin", Change::MoreFailures(2.0 * MARGIN), UNTIDY),
    ("Cost up 30%", Change::Dearer, UNTIDY),
    ("Broken", Change::Broken, UNTIDY),
    ("Dies", Change::Dies, UNTIDY),
    ("Crashes", Change::Crashes, UNTIDY),
    ("Hangs", Change::Hangs, UNTIDY),
    ("One model", Change::OneModel, UNTIDY),
    ("Starts late", Change::StartsLate, UNTIDY),
    ("Runaways", Change::Runaways, UNTIDY),
];

fn main() {
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with("--")).unwrap_or_default();
    println!(
        "| Change | {} |",
        FLEETS.map(|(users, ..)| format!("{users} users: rolled back | passed")).join(" | ")
    );
    println!("|---|{}", "---|---|".repeat(FLEETS.len()));
    for (name, scenario) in rows().filter(|(name, _)| name.contains(&wanted)) {
        let cells = FLEETS.map(|(users, harmless_runs, other_runs)| {
            let runs = if scenario.change == Change::Harmless { harmless_runs } else { other_runs };
            cells(Scenario { users, ..scenario }, runs)
        });
        println!("| {name} | {} |", cells.join(" | "));
    }
}

fn rows() -> impl Iterator<Item = (String, Scenario)> {
    let usual = Scenario {
        users: 0,
        unit: Unit::Session,
        is_untidy: false,
        change: Change::Harmless,
        checks: Checks::EveryMinuteSkipping,
    };
    let mut rows =
        vec![("Harmless, by session, few checks".to_owned(), Scenario { checks: Checks::Thinning, ..usual })];
    for unit in [Unit::Session, Unit::User] {
        for (name, change, is_untidy) in CHANGES {
            let name = format!("{name}, by {}{}", unit.as_str(), if is_untidy { ", untidy" } else { "" });
            rows.push((name, Scenario { unit, is_untidy, change, ..usual }));
        }
    }
    rows.into_iter()
}

fn cells(scenario: Scenario, runs: u64) -> String {
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let share_of =
        |first: usize| (first as u64..runs).step_by(threads).map(|run| scenario.run(FIRST_RUN + run));
    let endings: Vec<Ending> = thread::scope(|scope| {
        let workers =
            Vec::from_iter((0..threads).map(|first| scope.spawn(move || Vec::from_iter(share_of(first)))));
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_else(|panic| resume_unwind(panic)))
            .collect()
    });
    for ending in
        endings.iter().filter(|ending| scenario.change == Change::Harmless && ending.rolled_back.is_some())
    {
        eprintln!("{} users: {ending:?}", scenario.users);
    }
    let cell =
        |when: fn(&Ending) -> Option<u64>| share_and_median(endings.iter().filter_map(when).collect(), runs);
    format!("{} | {}", cell(|ending| ending.rolled_back), cell(|ending| ending.passed_gate))
}

fn share_and_median(mut minutes: Vec<u64>, runs: u64) -> String {
    minutes.sort_unstable();
    let share = 100.0 * minutes.len() as f64 / runs as f64;
    match minutes.get(minutes.len() / 2).map(|&median| median as f64 / 60.0) {
        None => "0".to_owned(),
        Some(hours) if hours < 24.0 => format!("{share}%, {hours:.0} h"),
        Some(hours) => format!("{share}%, {:.1} d", hours / 24.0),
    }
}
