//! A rollout's report, as a page of text.

use transom_control_plane::wire::{ComparedMetric, Finding, Report};

use crate::output::{indented, paragraph, table};

const GROUPS: [(Finding, &str); 3] =
    [(Finding::Better, "Gained"), (Finding::Worse, "Lost"), (Finding::Undecided, "Undecided")];

pub(crate) fn text(report: &Report) -> String {
    let Report { name, attempt, attempts, as_of, headline, story, money, assumptions, .. } = report;
    let attempt = if *attempts > 1 { format!(", attempt {attempt} of {attempts}") } else { String::new() };
    let has_begun = !report.stages.is_empty();
    let parts = [
        Some(format!("Report on {name}{attempt}, as of {as_of}")),
        Some(paragraph("", headline)),
        Some(paragraph("", &story.join(" "))),
        list("Money", money).filter(|_| has_begun),
        metrics(&report.metrics),
        list("How to read this", assumptions),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join("\n\n")
}

fn list(title: &str, sentences: &[String]) -> Option<String> {
    let items = Vec::from_iter(sentences.iter().map(|sentence| paragraph("  - ", sentence)));
    (!items.is_empty()).then(|| format!("{title}\n{}", items.join("\n")))
}

/// One table, so that the columns of its three groups line up.
fn metrics(metrics: &[ComparedMetric]) -> Option<String> {
    let mut rows = Vec::new();
    for (verdict, title) in GROUPS {
        let members = Vec::from_iter(metrics.iter().filter(|metric| metric.verdict == verdict));
        let title = if members.is_empty() { format!("{title}: nothing") } else { title.to_owned() };
        rows.push([title, String::new(), String::new(), String::new(), String::new()]);
        rows.extend(members.into_iter().map(row));
    }
    (!metrics.is_empty()).then(|| table(["", "WITH", "WITHOUT", "DIFFERENCE", "95% INTERVAL"], rows))
}

fn row(ComparedMetric { metric, written, .. }: &ComparedMetric) -> [String; 5] {
    let written = written.clone();
    [indented(metric, 2), written.treatment, written.control, written.difference, written.interval]
}
