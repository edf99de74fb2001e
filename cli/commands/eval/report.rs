//! An eval's estimate and its report, as text.

use std::path::Path;

use transom_events::{with_commas, written_dollars};
use transom_lab::eval::{Eval, Figures, Misses, Report, Spent};

use crate::output::{counted, paragraph, table};

pub(super) fn estimate(eval: &Eval, estimate: &Spent) -> String {
    let money = match (estimate.dollars, &eval.price) {
        (Some(dollars), Some(price)) => {
            let uncached = price.rates.input * estimate.input_tokens as f64 / 1e6;
            format!(
                "At {price} that is about {}, or about {} more without a prompt cache.",
                written_dollars(dollars),
                written_dollars(uncached)
            )
        }
        _ => format!("No price is known for {}.", eval.model),
    };
    paragraph(
        "",
        &format!("It asks {} questions in all, in about {}. {money}", eval.probes(), volume(estimate)),
    )
}

fn volume(&Spent { calls, input_tokens, output_tokens, .. }: &Spent) -> String {
    let [input, output] = [input_tokens, output_tokens].map(|tokens| with_commas(&tokens.to_string()));
    format!("{} of {input} input and {output} output tokens", counted(calls as usize, "call"))
}

pub(super) fn text(report: &Report, answers: &Path) -> String {
    let all = || [&report.whole].into_iter().chain(&report.strategies).chain([&report.nothing]);
    let header = [
        "STRATEGY",
        "RIGHT",
        "95% INTERVAL",
        "COST",
        "DOLLARS",
        "DID NOT LOOK",
        "DID NOT FIND",
        "MISREAD",
        "LOST",
        "NO ANSWER",
    ];
    let kinds =
        ["RIGHT, BY KIND", "EXACT", "CHANGED", "NTH", "RULE", "FILES", "JOINED", "REWORDED", "UNANSWERED"];
    let stopped = if report.stopped { " It stopped at --max-dollars; run it again to go on." } else { "" };
    let dollars =
        report.spent.dollars.map(|dollars| format!(", for {}", written_dollars(dollars))).unwrap_or_default();
    let parts = [
        Some(format!(
            "{} answered {} questions about {} under each strategy.{stopped}\n\
             `whole` never compacts, and `nothing` has no history. Cost and dollars are for one session.",
            report.model,
            report.whole.probes,
            counted(report.cases, "session")
        )),
        Some(table(header, all().map(row))),
        Some(table(kinds, all().map(kinds_row))),
        Some(format!(
            "This run made {}{dollars}, and reused {} replies.\nRead the answers in {}",
            volume(&report.spent),
            report.spent.reused,
            answers.display()
        )),
        Some(paragraph("", &report.verdict)),
        report.plan.as_ref().map(|plan| format!("To roll it out, add this to flags.toml:\n\n{plan}")),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join("\n\n")
}

fn row(figures: &Figures) -> [String; 10] {
    let Misses { did_not_look, did_not_find, misread, lost, no_answer } = &figures.misses;
    [
        figures.strategy.clone(),
        format!("{}%", figures.percent()),
        format!("{:.0} to {:.0}", 100.0 * figures.lower, 100.0 * figures.upper),
        figures.cost.to_string(),
        figures.dollars.map_or_else(|| "-".to_owned(), written_dollars),
        did_not_look.to_string(),
        did_not_find.to_string(),
        misread.to_string(),
        lost.to_string(),
        no_answer.to_string(),
    ]
}

fn kinds_row(figures: &Figures) -> [String; 9] {
    let scores = figures.by_kind.values().map(|score| format!("{}/{}", score.right, score.probes));
    let mut cells = [figures.strategy.clone()].into_iter().chain(scores);
    std::array::from_fn(|_| cells.next().unwrap_or_default())
}
