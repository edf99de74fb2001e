//! Reads `[cohorts]`.

use std::collections::BTreeMap;

use super::names::Names;
use super::node::{self, Entry, Fields, Node};
use super::report::Report;
use super::{ReadFile, conditions, users_file};
use crate::definitions::{Cohort, Definitions};
use crate::value::Value;

const MAX_IDS: usize = 250_000;
const MAX_IDS_IN_ALL: usize = 1_000_000;
/// The indent, quotes, comma and line end around an exported id.
const BYTES_AROUND_AN_ID: usize = 6;

pub(super) fn read(
    section: Option<&Node<'_>>,
    read_file: &mut ReadFile<'_>,
    names: &mut Names,
    report: &mut Report,
) -> BTreeMap<String, Cohort> {
    let mut cohorts = BTreeMap::new();
    let (mut inline_bytes, mut ids) = (0, 0);
    for entry in node::entries(section, report) {
        names.cohorts.define(entry.key, entry.key, entry.span.clone(), report);
        let Some(cohort) = report.if_clean(|report| cohort(&entry, read_file, report)) else {
            continue;
        };
        inline_bytes += cohort.users().map(|id| id.len() + BYTES_AROUND_AN_ID).sum::<usize>();
        ids += cohort.users.len();
        if inline_bytes > Definitions::MAX_BYTES {
            report.mistake(entry.span, "with these ids inline, the definitions exceed their limit of 16 MiB");
        } else if ids > MAX_IDS_IN_ALL {
            report.mistake(entry.span, format!("all cohorts together may list {MAX_IDS_IN_ALL} ids"));
        }
        cohorts.insert(entry.key.to_owned(), cohort);
    }
    cohorts
}

fn cohort(entry: &Entry<'_>, read_file: &mut ReadFile<'_>, report: &mut Report) -> Option<Cohort> {
    let fields = Fields::read(entry.value, "a cohort", &["users", "users_file", "match"], report)?;
    let listed = fields.list("users", report);
    let mut ids: Vec<String> = listed.iter().filter_map(|node| listed_id(node, report)).collect();
    if let Some(path) = fields.get("users_file") {
        ids.extend(ids_from_file(path, read_file, report).unwrap_or_default());
    }
    let cohort = Cohort { users: ids.into_iter().collect(), conditions: conditions::read(&fields, report) };
    if listed.is_empty() && !fields.mentions("users_file") && !fields.mentions("match") {
        report.warning(entry.span.clone(), format!("the cohort `{}` has no members", entry.key));
    }
    if cohort.users.len() > MAX_IDS {
        let message = format!("a cohort may list {MAX_IDS} ids, and this one has {}", cohort.users.len());
        report.mistake(entry.span.clone(), message).help("describe its members with `match` instead");
    }
    Some(cohort)
}

fn listed_id(node: &Node<'_>, report: &mut Report) -> Option<String> {
    match node::value(node, report)? {
        Value::Integer(id) => Some(id.to_string()),
        Value::String(id) if !id.trim().is_empty() => Some(id.trim().to_owned()),
        _ => {
            report.mistake(node.span(), "a user id is a string that is not empty, or an integer");
            None
        }
    }
}

fn ids_from_file(node: &Node<'_>, read_file: &mut ReadFile<'_>, report: &mut Report) -> Option<Vec<String>> {
    let path = node::string(node, report)?;
    let text = read_file(path).map_err(|why| format!("cannot read `{path}`: {why}"));
    let listing = text.and_then(|text| users_file::read(&text).map_err(|why| format!("`{path}`, {why}")));
    let listing = listing.map_err(|why| report.mistake(node.span(), why)).ok()?;
    if listing.ids.is_empty() {
        report.warning(node.span(), format!("`{path}` holds no ids"));
    }
    for doubt in listing.doubts {
        report.warning(node.span(), format!("`{path}`, {doubt}"));
    }
    Some(listing.ids)
}
