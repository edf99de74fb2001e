//! Typed reads of parsed TOML. Each reports a wrong type and returns nothing in its place.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::report::{Report, Span};
use crate::bucket::Percent;
use crate::key::nearest_key;
use crate::value::Value;

pub(super) type Node<'a> = Spanned<DeValue<'a>>;

/// A key and its value.
pub(super) struct Entry<'a> {
    pub(super) key: &'a str,
    pub(super) span: Span,
    pub(super) value: &'a Node<'a>,
}

/// A table whose keys are fixed.
pub(super) struct Fields<'a> {
    table: &'a DeTable<'a>,
    what: &'static str,
    pub(super) span: Span,
    /// The keys that unknown keys seem to be misspellings of. They are not also reported as missing.
    misspelt: Vec<&'static str>,
}

impl<'a> Fields<'a> {
    pub(super) fn read(
        node: &'a Node<'a>,
        what: &'static str,
        known: &[&'static str],
        report: &mut Report,
    ) -> Option<Self> {
        let table = expect(node, node.get_ref().as_table(), &format!("a table for {what}"), report)?;
        let mut misspelt = Vec::new();
        for key in table.keys().filter(|key| !known.contains(&key.get_ref().as_ref())) {
            let written = key.get_ref();
            report.mistake(key.span(), format!("unknown key `{written}` in {what}")).suggest(written, known);
            misspelt.extend(nearest_key(written, known.iter().copied()));
        }
        Some(Self { table, what, span: node.span(), misspelt })
    }

    pub(super) fn get(&self, key: &str) -> Option<&'a Node<'a>> {
        self.table.get(key)
    }

    /// Whether the key is there, or seems to have been meant.
    pub(super) fn mentions(&self, key: &str) -> bool {
        self.get(key).is_some() || self.misspelt.contains(&key)
    }

    pub(super) fn require(&self, key: &str, report: &mut Report) -> Option<&'a Node<'a>> {
        if !self.mentions(key) {
            report.mistake(self.span.clone(), format!("{} needs `{key}`", self.what));
        }
        self.get(key)
    }

    /// The one of `keys` that is there.
    pub(super) fn one_of(
        &self,
        keys: &[&'static str],
        report: &mut Report,
    ) -> Option<(&'static str, &'a Node<'a>)> {
        let present: Vec<_> = keys.iter().filter_map(|&key| Some((key, self.get(key)?))).collect();
        match present[..] {
            [only] => return Some(only),
            [] if keys.iter().any(|key| self.mentions(key)) => {}
            [] => {
                let message = format!("{} needs one of `{}`", self.what, keys.join("`, `"));
                report.mistake(self.span.clone(), message);
            }
            [(first, _), (second, node), ..] => {
                let message = format!("{} takes `{first}` or `{second}`, not both", self.what);
                report.mistake(node.span(), message).help("write each in an entry of its own");
            }
        }
        None
    }

    /// A boolean that is false if left out.
    pub(super) fn switch(&self, key: &str, report: &mut Report) -> bool {
        let read = |node: &Node<'_>| expect(node, node.get_ref().as_bool(), "a boolean", report);
        self.get(key).and_then(read).unwrap_or(false)
    }

    /// An array that is empty if left out.
    pub(super) fn list(&self, key: &str, report: &mut Report) -> &'a [Node<'a>] {
        self.get(key).and_then(|node| array(node, report)).unwrap_or_default()
    }
}

/// The entries of a table whose keys the author chooses; none if it is left out.
pub(super) fn entries<'a>(node: Option<&'a Node<'a>>, report: &mut Report) -> Vec<Entry<'a>> {
    let table = node.and_then(|node| expect(node, node.get_ref().as_table(), "a table", report));
    let entries = table.into_iter().flatten();
    entries.map(|(key, value)| Entry { key: key.get_ref(), span: key.span(), value }).collect()
}

pub(super) fn array<'a>(node: &'a Node<'a>, report: &mut Report) -> Option<&'a [Node<'a>]> {
    let items = node.get_ref().as_array().map(|array| &array[..]);
    expect(node, items, "an array in [brackets]", report)
}

pub(super) fn string<'a>(node: &'a Node<'a>, report: &mut Report) -> Option<&'a str> {
    expect(node, node.get_ref().as_str(), "a string in quotes", report)
}

pub(super) fn number(node: &Node<'_>, report: &mut Report) -> Option<f64> {
    let number = match scalar(node) {
        Some(Value::Integer(integer)) => Some(integer as f64),
        Some(Value::Float(float)) => Some(float),
        _ => None,
    };
    expect(node, number, "a number", report)
}

pub(super) fn percent(node: &Node<'_>, report: &mut Report) -> Option<Percent> {
    let percent = Percent::try_from(number(node, report)?);
    percent.map_err(|why| report.mistake(node.span(), why)).ok()
}

pub(super) fn value(node: &Node<'_>, report: &mut Report) -> Option<Value> {
    expect(node, scalar(node), "a boolean, a number or a string", report)
}

fn scalar(node: &Node<'_>) -> Option<Value> {
    match node.get_ref() {
        DeValue::Boolean(boolean) => Some(Value::Bool(*boolean)),
        DeValue::String(text) => Some(Value::from(text.as_ref())),
        DeValue::Integer(digits) => {
            i64::from_str_radix(digits.as_str(), digits.radix()).ok().map(Value::from)
        }
        DeValue::Float(digits) => {
            let float: f64 = digits.as_str().parse().ok()?;
            float.is_finite().then_some(Value::Float(float))
        }
        DeValue::Datetime(_) | DeValue::Array(_) | DeValue::Table(_) => None,
    }
}

fn expect<T>(node: &Node<'_>, read: Option<T>, wanted: &str, report: &mut Report) -> Option<T> {
    if read.is_none() {
        let found = match node.get_ref() {
            DeValue::Array(_) => "an array",
            DeValue::Table(_) => "a table",
            DeValue::Datetime(_) => "a date",
            _ => scalar(node).map_or("a number that is out of range", |value| value.type_name()),
        };
        report.mistake(node.span(), format!("expected {wanted}, found {found}"));
    }
    read
}
