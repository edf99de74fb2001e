//! The names that a file defines, for resolving what refers to them.

use transom_events::Metric;

use super::node::{self, Node};
use super::report::{Report, Span};
use crate::definitions::Metrics;
use crate::key::{KeyMap, MAX_KEY_BYTES, is_valid_key};
use crate::settings::{setting_choices, setting_range};
use crate::value::Value;

/// The most names that are searched for one near a misspelling.
const MAX_CANDIDATES: usize = 2_000;

pub(super) struct Names {
    pub(super) cohorts: Namespace,
    pub(super) flags: Namespace,
    pub(super) metrics: Namespace,
    /// Those of `metrics` whose definitions are sound.
    pub(super) defined_metrics: Metrics,
    /// Each flag's default, which gives its type. A flag whose default is wrong has none.
    pub(super) defaults: KeyMap<Value>,
}

impl Names {
    pub(super) fn new() -> Self {
        Self {
            cohorts: Namespace::new("cohort"),
            flags: Namespace::new("flag"),
            metrics: Namespace::new("metric"),
            defined_metrics: Metrics::NONE,
            defaults: KeyMap::new(),
        }
    }

    /// Reads a metric's name.
    pub(super) fn metric(&self, node: &Node<'_>, report: &mut Report) -> Option<Metric> {
        self.defined_metrics.get(&self.metrics.reference(node, report)?)
    }

    /// Reads a value that the flag `key` can serve.
    pub(super) fn value_for(&self, key: &str, node: &Node<'_>, report: &mut Report) -> Option<Value> {
        let value = node::value(node, report)?;
        let default = self.defaults.get(key)?;
        let value = value.widened().filter(|float| float.has_type_of(default)).unwrap_or(value);
        if !value.has_type_of(default) {
            let (wanted, found) = (default.type_name(), value.type_name());
            report.mistake(node.span(), format!("`{key}` takes {wanted}, and this is {found}"));
            return None;
        }
        if let (Some(range), Some(integer)) = (setting_range(key), value.as_integer())
            && !range.contains(&integer)
        {
            let (least, most) = range.into_inner();
            report.mistake(node.span(), format!("`{key}` is from {least} to {most}, and {integer} is not"));
        }
        if let (Some(choices), Some(text)) = (setting_choices(key), value.as_str())
            && !choices.contains(&text)
        {
            report.mistake(node.span(), format!("`{key}` cannot be `{text}`")).suggest(text, choices);
        }
        Some(value)
    }
}

/// The names of one kind of thing, and their aliases.
pub(super) struct Namespace {
    kind: &'static str,
    defined_as: KeyMap<String>,
}

impl Namespace {
    pub(super) fn new(kind: &'static str) -> Self {
        Self { kind, defined_as: KeyMap::new() }
    }

    /// Makes `name` stand for `target`, which is itself unless it is an alias. False if it was taken.
    pub(super) fn define(&mut self, name: &str, target: &str, span: Span, report: &mut Report) -> bool {
        let kind = self.kind;
        if let Some(holder) = self.defined_as.get(name) {
            report
                .mistake(span, format!("`{name}` already names the {kind} `{holder}`"))
                .help("names compare ignoring case, `_` and `-`");
            return false;
        }
        if !is_valid_key(name) {
            report.mistake(span, format!("`{name}` cannot name a {kind}")).help(format!(
                "use up to {MAX_KEY_BYTES} ASCII letters, digits, `_`, `-` and `.`, and start with a letter \
                 or digit"
            ));
        }
        self.reserve(name, target);
        true
    }

    /// As `define`, for a name that is not written in the file.
    pub(super) fn reserve(&mut self, name: &str, target: &str) {
        self.defined_as.insert(name, target.to_owned());
    }

    /// The name as it is defined, if it is.
    pub(super) fn find(&self, name: &str) -> Option<&str> {
        self.defined_as.get(name).map(String::as_str)
    }

    /// The same, where it is a mistake if it is not.
    pub(super) fn resolve(&self, name: &str, span: Span, report: &mut Report) -> Option<String> {
        let defined = self.defined_as.get(name).cloned();
        if defined.is_none() {
            let wanted = if report.has_enough_mistakes() { 0 } else { MAX_CANDIDATES };
            let mut candidates: Vec<&str> =
                self.defined_as.values().take(wanted).map(String::as_str).collect();
            candidates.sort_unstable();
            candidates.dedup();
            let mistake = report.mistake(span, format!("unknown {} `{name}`", self.kind));
            mistake.help(format!("define it in a [{}s.{name}] table", self.kind));
            mistake.suggest(name, &candidates);
        }
        defined
    }

    /// Resolves the name that a string holds.
    pub(super) fn reference(&self, node: &Node<'_>, report: &mut Report) -> Option<String> {
        self.resolve(node::string(node, report)?, node.span(), report)
    }
}
