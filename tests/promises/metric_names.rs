//! Dashboards and alerts are programs too.

use std::collections::{BTreeMap, BTreeSet};

use expect_test::expect_file;
use serde_json::json;

use super::release::{AGENT_TOKEN, Release};
use crate::support::{Http, assignment, eventually, turn};

#[test]
fn the_prometheus_metrics_are_the_pinned_ones() {
    // A family shows only once it has a series. The stored tokens and rollouts give the gauges theirs, and
    // one turn in a fresh window opens every series of its group.
    let plane = Release::first().unpack().serve();
    let mut turn = turn("s", &[assignment("fresh-windows", 2, "treatment")]);
    turn["strategy"] = "fresh_window".into();
    let receipt =
        Http::with(AGENT_TOKEN).report(&plane.server.url, &json!({"batch_id": "b", "events": [turn]}));
    assert_eq!(receipt.unwrap().body["accepted"], 1);

    let awaited =
        ["transom_check_duration_seconds", "transom_rollout_decisions_total", "transom_rollout_turns_total"];
    let scrape = eventually("the batch is counted and a check has ended", || {
        Some(plane.get("/metrics")).filter(|scrape| awaited.iter().all(|name| scrape.contains(name)))
    });
    expect_file![super::folder().join("metrics.txt")].assert_eq(&families(&scrape));
}

/// A line for each family of ours: its name, its type and the names of its labels.
fn families(scrape: &str) -> String {
    let mut families: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    let mut name_and_type = "";
    for line in scrape.lines().filter(|line| !line.starts_with("# HELP ")) {
        match line.strip_prefix("# TYPE ") {
            Some(declared) => name_and_type = declared,
            None => families.entry(name_and_type).or_default().extend(label_names(line)),
        }
    }
    families.retain(|family, _| !family.starts_with("process_"));
    let line = |(family, labels): (&str, BTreeSet<&str>)| {
        format!("{family} {{{}}}\n", Vec::from_iter(labels).join(", "))
    };
    families.into_iter().map(line).collect()
}

/// Of a sample whose label values hold no comma. `le` comes with being a histogram.
fn label_names(sample: &str) -> impl Iterator<Item = &str> {
    let labels = sample.split_once('{').map_or("", |(_, labels)| labels);
    labels.split(',').filter_map(|label| Some(label.split_once('=')?.0)).filter(|name| *name != "le")
}
