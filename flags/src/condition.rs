//! Conditions on attributes: as they are written, and as they are tested.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::value::Value;
use crate::version::Version;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Condition {
    pub(crate) attribute: String,
    #[serde(flatten)]
    pub(crate) operator: Operator,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Operator {
    In(Vec<Value>),
    NotIn(Vec<Value>),
    StartsWith(String),
    EndsWith(String),
    AtLeast(f64),
    Below(f64),
    VersionAtLeast(String),
    VersionBelow(String),
}

impl Condition {
    pub(crate) fn in_words(&self) -> String {
        let test = match &self.operator {
            Operator::In(values) => format!("is one of {}", listed(values)),
            Operator::NotIn(values) => format!("is none of {}", listed(values)),
            Operator::StartsWith(prefix) => format!("starts with {prefix:?}"),
            Operator::EndsWith(suffix) => format!("ends with {suffix:?}"),
            Operator::AtLeast(bound) => format!("is at least {bound}"),
            Operator::Below(bound) => format!("is below {bound}"),
            Operator::VersionAtLeast(bound) => format!("is at least {bound}"),
            Operator::VersionBelow(bound) => format!("is below {bound}"),
        };
        format!("`{}` {test}", self.attribute.escape_debug())
    }
}

fn listed(values: &[Value]) -> String {
    const MAX_LISTED: usize = 5;
    if values.len() > MAX_LISTED {
        return format!("{} values", values.len());
    }
    let texts: Vec<String> = values.iter().map(Value::to_string).collect();
    format!("{texts:?}")
}

/// A condition with its operand parsed.
#[derive(Debug)]
pub(crate) struct Matcher {
    attribute: String,
    test: Test,
}

#[derive(Debug)]
enum Test {
    In(HashSet<String>),
    NotIn(HashSet<String>),
    StartsWith(String),
    EndsWith(String),
    AtLeast(f64),
    Below(f64),
    VersionAtLeast(Version),
    VersionBelow(Version),
}

impl Matcher {
    /// `None` if the operand makes no sense, in which case nobody matches.
    pub(crate) fn compile(condition: &Condition) -> Option<Self> {
        // Comparing as text is what makes `42` equal `"42"`.
        let texts = |values: &[Value]| values.iter().map(Value::to_string).collect();
        let test = match &condition.operator {
            Operator::In(values) => Test::In(texts(values)),
            Operator::NotIn(values) => Test::NotIn(texts(values)),
            Operator::StartsWith(prefix) => Test::StartsWith(prefix.clone()),
            Operator::EndsWith(suffix) => Test::EndsWith(suffix.clone()),
            Operator::AtLeast(bound) => Test::AtLeast(*bound),
            Operator::Below(bound) => Test::Below(*bound),
            Operator::VersionAtLeast(bound) => Test::VersionAtLeast(Version::parse(bound)?),
            Operator::VersionBelow(bound) => Test::VersionBelow(Version::parse(bound)?),
        };
        Some(Self { attribute: condition.attribute.clone(), test })
    }

    /// A missing or unparsable attribute never matches, whatever the operator.
    pub(crate) fn matches(&self, context: &Context) -> bool {
        let Some(attribute) = context.find_attribute(&self.attribute) else {
            return false;
        };
        match &self.test {
            Test::In(texts) => texts.contains(attribute.text.as_str()),
            Test::NotIn(texts) => !texts.contains(attribute.text.as_str()),
            Test::StartsWith(prefix) => attribute.text.starts_with(prefix),
            Test::EndsWith(suffix) => attribute.text.ends_with(suffix),
            Test::AtLeast(bound) => attribute.number().is_some_and(|number| number >= *bound),
            Test::Below(bound) => attribute.number().is_some_and(|number| number < *bound),
            Test::VersionAtLeast(bound) => attribute.version().is_some_and(|version| version >= bound),
            Test::VersionBelow(bound) => attribute.version().is_some_and(|version| version < bound),
        }
    }
}
