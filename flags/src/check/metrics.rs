//! Reads `[metrics]` and `[prices]`.

use std::collections::BTreeMap;

use transom_events::{Better, MAX_ID_BYTES, Metric, Rates};

use super::names::Names;
use super::node::{self, Entry, Fields, Node};
use super::report::Report;
use crate::definitions::{Metrics, OwnMetric};

const MAX_METRICS: usize = 50;
const MAX_PRICES: usize = 1_000;
/// Sums of squares of larger values would lose their precision.
const MAX_BOUND: f64 = 1e9;
/// Dollars for a million tokens. A rate outside these was probably given for another number of tokens.
const USUAL_RATES: std::ops::RangeInclusive<f64> = 0.0005..=10_000.0;

pub(super) fn read(section: Option<&Node<'_>>, names: &mut Names, report: &mut Report) -> Metrics {
    Metric::SHIPPED.iter().for_each(|shipped| names.metrics.reserve(&shipped.name, &shipped.name));
    let mut metrics = BTreeMap::new();
    for entry in at_most(MAX_METRICS, "metrics", node::entries(section, report), report) {
        let is_new = names.metrics.define(entry.key, entry.key, entry.span.clone(), report);
        if let Some(metric) = report.if_clean(|report| metric(&entry, report)).filter(|_| is_new) {
            metrics.insert(entry.key.to_owned(), metric);
        }
    }
    Metrics(metrics)
}

fn at_most<'a>(most: usize, what: &str, mut entries: Vec<Entry<'a>>, report: &mut Report) -> Vec<Entry<'a>> {
    if let Some(extra) = entries.get(most) {
        report.mistake(
            extra.span.clone(),
            format!("a file may have {most} {what}, and this has {}", entries.len()),
        );
    }
    entries.truncate(most);
    entries
}

fn metric(entry: &Entry<'_>, report: &mut Report) -> Option<OwnMetric> {
    let fields = Fields::read(entry.value, "a metric", &["better", "range", "description"], report)?;
    let better = fields.require("better", report).and_then(|node| better(node, report));
    let description = fields.get("description").and_then(|node| node::string(node, report));
    let range = fields.get("range").map_or(Some([0.0, 1.0]), |node| range(node, report));
    Some(OwnMetric {
        description: description.unwrap_or_default().to_owned(),
        better: better?,
        range: range?,
    })
}

fn better(node: &Node<'_>, report: &mut Report) -> Option<Better> {
    let written = node::string(node, report)?;
    let better = Better::from_name(&written.to_lowercase());
    if better.is_none() {
        report
            .mistake(node.span(), format!("`better` cannot be `{written}`"))
            .help("write \"higher\" or \"lower\"");
    }
    better
}

fn range(node: &Node<'_>, report: &mut Report) -> Option<[f64; 2]> {
    let bounds: Option<Vec<f64>> =
        node::array(node, report)?.iter().map(|node| node::number(node, report)).collect();
    match bounds?[..] {
        [least, most] if least < most && least >= -MAX_BOUND && most <= MAX_BOUND => Some([least, most]),
        _ => {
            report
                .mistake(node.span(), "a `range` is two numbers within a billion of zero, the smaller first")
                .help("write it like `range = [1, 5]`");
            None
        }
    }
}

pub(super) fn prices(section: Option<&Node<'_>>, report: &mut Report) -> BTreeMap<String, Rates> {
    let mut prices = BTreeMap::<String, Rates>::new();
    for entry in at_most(MAX_PRICES, "prices", node::entries(section, report), report) {
        if entry.key.is_empty() || entry.key.len() > MAX_ID_BYTES || entry.key.contains(char::is_control) {
            report.mistake(entry.span, format!("a model's name has 1 to {MAX_ID_BYTES} bytes of plain text"));
        } else if let Some(twin) = prices.keys().find(|model| model.eq_ignore_ascii_case(entry.key)) {
            report
                .mistake(entry.span, format!("`{twin}` already has a price"))
                .help("names compare ignoring case");
        } else if let Some(rates) = report.if_clean(|report| rates(&entry, report)) {
            prices.insert(entry.key.to_owned(), rates);
        }
    }
    prices
}

fn rates(entry: &Entry<'_>, report: &mut Report) -> Option<Rates> {
    // TOML reads `[prices.gpt-5.4]` as a table within a table.
    let inner = entry.value.get_ref().as_table().and_then(|table| table.iter().next());
    if let Some((rest, _)) = inner.filter(|(_, value)| value.get_ref().is_table()) {
        let help =
            format!("put the whole name in quotes, as in [prices.\"{}.{}\"]", entry.key, rest.get_ref());
        report.mistake(entry.span.clone(), "a dot splits this model's name").help(help);
        return None;
    }
    let fields = Fields::read(entry.value, "a price", &["input", "cached", "cache_write", "output"], report)?;
    let [input, output] = ["input", "output"].map(|key| rate(fields.require(key, report)?, report));
    let [cached, cache_write] = ["cached", "cache_write"].map(|key| rate(fields.get(key)?, report));
    Some(Rates {
        input: input?,
        cached: cached.or(input)?,
        cache_write: cache_write.or(input)?,
        output: output?,
    })
}

fn rate(node: &Node<'_>, report: &mut Report) -> Option<f64> {
    let rate = node::number(node, report)?;
    let help = "give the dollars for a million tokens, such as 3.0";
    if rate < 0.0 {
        report.mistake(node.span(), "a price cannot be negative").help(help);
    } else if rate > MAX_BOUND {
        report.mistake(node.span(), "this price is far too high").help(help);
    } else if rate > 0.0 && !USUAL_RATES.contains(&rate) {
        report.warning(node.span(), format!("{rate} is an unlikely price")).help(help);
    }
    Some(rate)
}
