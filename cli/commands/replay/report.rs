//! A replay's report, as text.

use transom_events::{Rates, written_dollars};
use transom_lab::replay::{Figures, IdentifierFigures, Recorded, Report};

use super::chart;
use crate::output::{counted, table};

const COST_HEADER: [&str; 7] =
    ["STRATEGY", "SESSIONS", "INPUT TOKENS", "CACHED", "COST", "COST/SESSION", "PEAK"];

fn cost_row(figures: &Figures) -> [String; 7] {
    [
        figures.strategy.to_string(),
        figures.sessions.to_string(),
        figures.input_tokens.to_string(),
        format!("{:.1}%", figures.cache_share * 100.0),
        figures.cost.to_string(),
        figures.cost_per_session.to_string(),
        figures.peak_tokens.to_string(),
    ]
}

const WORK_HEADER: [&str; 6] = ["STRATEGY", "COMPACTIONS", "DOWN TO", "SUMMARY CALLS", "NOTES", "SEARCHES"];

fn work_row(figures: &Figures) -> [String; 6] {
    let compactions = match figures.fallbacks {
        0 => figures.compactions.to_string(),
        fallbacks => format!("{} ({fallbacks} fell back)", figures.compactions),
    };
    let after = figures.least_tokens_after.zip(figures.most_tokens_after);
    [
        figures.strategy.to_string(),
        compactions,
        after.map_or_else(|| "-".to_owned(), |(least, most)| format!("{least}-{most}")),
        figures.summary_calls.to_string(),
        figures.notes_written.to_string(),
        figures.searches.to_string(),
    ]
}

const IDENTIFIER_HEADER: [&str; 4] =
    ["STRATEGY", "NEEDED LATER", "STILL IN THE WINDOW", "FOUND BY ONE SEARCH"];

fn identifier_row(figures: &Figures) -> [String; 4] {
    let identifiers = &figures.identifiers;
    let IdentifierFigures { needed_later: needed, still_in_window_at_least: at_least, .. } = *identifiers;
    let kept = match identifiers.still_in_window {
        Some(kept) => kept.to_string(),
        None => format!("unknown, at least {at_least}"),
    };
    let found = match identifiers.found_by_search {
        Some(found) if identifiers.searched_for < needed - at_least => {
            format!("{found} of a sample of {}", identifiers.searched_for)
        }
        Some(found) => format!("{found} of the other {}", needed - at_least),
        None => "has no search tool".to_owned(),
    };
    [figures.strategy.to_string(), needed.to_string(), kept, found]
}

pub(super) fn text(report: &Report) -> String {
    let strategies = || report.strategies.iter();
    let Rates { cached, output, .. } = Rates::IN_INPUT_TOKENS;
    let bands: Vec<_> =
        strategies().map(|figures| (figures.strategy, figures.context_tokens.as_slice())).collect();
    let sections = [
        heading(report),
        format!(
            "Cost, in input tokens (a cached one counts {cached}, and one of output {output}):\n{}{}",
            table(COST_HEADER, strategies().map(cost_row)),
            dollars(report).unwrap_or_default(),
        ),
        compactions(report),
        format!("Tokens in the window, from the first model call to the last:\n{}", chart::draw(&bands)),
        report.assumptions.clone(),
        report.verdict.join("\n"),
    ];
    Vec::from_iter(sections.into_iter().filter(|section| !section.is_empty())).join("\n\n")
}

fn dollars(report: &Report) -> Option<String> {
    let row = |figures: &Figures| {
        let (dollars, sessions) = (figures.dollars.unwrap_or_default(), figures.sessions.max(1) as f64);
        [figures.strategy.to_string(), written_dollars(dollars), written_dollars(dollars / sessions)]
    };
    let table = table(["STRATEGY", "DOLLARS", "DOLLARS/SESSION"], report.strategies.iter().map(row));
    Some(format!("\n\nIn dollars, at {}:\n{table}", report.price.as_ref()?))
}

fn heading(report: &Report) -> String {
    let Recorded { conversations, turns, replies, tokens, .. } = report.recorded;
    let joined = if report.joined { " as one session" } else { "" };
    format!(
        "{}: {}, {} and {tokens} tokens.\nPlayed{joined} in a window of {}.",
        counted(conversations, "conversation"),
        counted(turns, "turn"),
        counted(replies, "model call"),
        report.context_window,
    )
}

fn compactions(report: &Report) -> String {
    let strategies = || report.strategies.iter();
    if strategies().all(|figures| figures.compactions == 0) {
        return String::new();
    }
    format!(
        "Compactions, and the calls that they added to that cost:\n{}\n\n\
         Identifiers (paths, symbols, URLs, ids) that the model used after a compaction:\n{}",
        table(WORK_HEADER, strategies().map(work_row)),
        table(IDENTIFIER_HEADER, strategies().map(identifier_row)),
    )
}
