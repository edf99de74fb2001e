//! Prints the tables of `docs/appendix/decision-rates.md`: how often the rules decide wrongly.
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

use crate::judge::simulation::{Addition, Change, Checks, Ending, Scenario};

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

/// The users, runs and checks of the rows with a goal or a score.
const PROOF_FLEETS: [(u64, u64, Checks); 2] =
    [(200, 100, Checks::EveryMinuteSkipping), (2_000, 30, Checks::Thinning)];
const PROOFS: [(&str, Change, Addition); 5] = [
    ("No gain, goal of 0%", Change::Harmless, Addition::Goal(0.0)),
    ("Saves 20%, goal of 5%", Change::Cheaper(0.2), Addition::Goal(0.05)),
    ("Saves 20% late, goal of 5%", Change::CheaperLate(0.2), Addition::Goal(0.05)),
    ("Same scores", Change::Harmless, Addition::Score(0.2)),
    ("Scores at twice the margin", Change::LowerScores(0.4), Addition::Score(0.2)),
];
const USUAL: Scenario = Scenario {
    users: 0,
    unit: Unit::Session,
    is_untidy: false,
    change: Change::Harmless,
    checks: Checks::EveryMinuteSkipping,
    addition: Addition::Nothing,
};

fn main() {
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with("--")).unwrap_or_default();
    print_proofs(&wanted);
    println!(
        "\n| Change | {} |",
        FLEETS.map(|(users, ..)| format!("{users} users: rolled back | passed")).join(" | ")
    );
    println!("|---|{}", "---|---|".repeat(FLEETS.len()));
    for (name, scenario) in rows().filter(|(name, _)| name.contains(&wanted)) {
        let cells = FLEETS.map(|(users, harmless_runs, other_runs)| {
            let runs = if scenario.change == Change::Harmless { harmless_runs } else { other_runs };
            outcomes(&endings(Scenario { users, ..scenario }, runs))
        });
        println!("| {name} | {} |", cells.join(" | "));
    }
}

fn print_proofs(wanted: &str) {
    let headings = PROOF_FLEETS.map(|(users, ..)| format!("{users} users: rolled back | passed | covered"));
    println!("| Change | {} |\n|---|{}", headings.join(" | "), "---|---|---|".repeat(headings.len()));
    for (name, change, addition) in PROOFS {
        for is_untidy in [TIDY, UNTIDY] {
            let name = format!("{name}, {}", if is_untidy { "untidy" } else { "tidy" });
            if !format!("Proof: {name}").contains(wanted) {
                continue;
            }
            let cells = PROOF_FLEETS.map(|(users, runs, checks)| {
                let endings = endings(Scenario { users, is_untidy, change, addition, checks, ..USUAL }, runs);
                format!("{} | {}", outcomes(&endings), coverage(&endings))
            });
            println!("| {name} | {} |", cells.join(" | "));
        }
    }
}

/// The share of the runs with a report in which each of its intervals held the true saving.
fn coverage(endings: &[Ending]) -> String {
    let is_covered = |ending: &Ending| {
        let reports = ending.savings.iter().filter_map(|(truth, bounds)| Some((truth, (*bounds)?)));
        reports
            .map(|(truth, bounds)| (bounds.lower..=bounds.upper).contains(truth))
            .reduce(|one, other| one && other)
    };
    let runs = Vec::from_iter(endings.iter().filter_map(is_covered));
    let covered = runs.iter().filter(|&&is_covered| is_covered).count();
    if runs.is_empty() {
        String::new()
    } else {
        format!("{:.0}%", 100.0 * covered as f64 / runs.len() as f64)
    }
}

fn rows() -> impl Iterator<Item = (String, Scenario)> {
    let mut rows =
        vec![("Harmless, by session, few checks".to_owned(), Scenario { checks: Checks::Thinning, ..USUAL })];
    for unit in [Unit::Session, Unit::User] {
        for (name, change, is_untidy) in CHANGES {
            let name = format!("{name}, by {}{}", unit.as_str(), if is_untidy { ", untidy" } else { "" });
            rows.push((name, Scenario { unit, is_untidy, change, ..USUAL }));
        }
    }
    rows.into_iter()
}

fn endings(scenario: Scenario, runs: u64) -> Vec<Ending> {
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
    endings
}

fn outcomes(endings: &[Ending]) -> String {
    let runs = endings.len() as u64;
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
