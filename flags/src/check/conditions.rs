//! Reads the `match` of a cohort or a rule.

use super::node::{self, Fields, Node};
use super::report::Report;
use crate::condition::{Condition, Operator};
use crate::value::Value;
use crate::version::Version;

/// `attribute`, then the operators.
const KEYS: [&str; 9] = [
    "attribute",
    "in",
    "not_in",
    "starts_with",
    "ends_with",
    "at_least",
    "below",
    "version_at_least",
    "version_below",
];

pub(super) fn read(owner: &Fields<'_>, report: &mut Report) -> Vec<Condition> {
    let nodes = owner.list("match", report);
    nodes.iter().filter_map(|node| condition(node, report)).collect()
}

fn condition(node: &Node<'_>, report: &mut Report) -> Option<Condition> {
    let fields = Fields::read(node, "a condition", &KEYS, report)?;
    let attribute = fields.require("attribute", report).and_then(|node| node::string(node, report));
    let (operator, operand) = fields.one_of(&KEYS[1..], report)?;
    let operator = match operator {
        "in" => Operator::In(values(operand, report)?),
        "not_in" => Operator::NotIn(values(operand, report)?),
        "starts_with" => Operator::StartsWith(node::string(operand, report)?.to_owned()),
        "ends_with" => Operator::EndsWith(node::string(operand, report)?.to_owned()),
        "at_least" => Operator::AtLeast(node::number(operand, report)?),
        "below" => Operator::Below(node::number(operand, report)?),
        "version_at_least" => Operator::VersionAtLeast(version(operand, report)?),
        _ => Operator::VersionBelow(version(operand, report)?),
    };
    Some(Condition { attribute: attribute?.to_owned(), operator })
}

fn values(node: &Node<'_>, report: &mut Report) -> Option<Vec<Value>> {
    let items = node::array(node, report)?;
    Some(items.iter().filter_map(|item| node::value(item, report)).collect())
}

/// Reads a version, which must be a string: as a number, 2.10 would be 2.1.
fn version(node: &Node<'_>, report: &mut Report) -> Option<String> {
    let text = node::string(node, report)?;
    if Version::parse(text).is_none() {
        report
            .mistake(node.span(), format!("`{text}` is not a version"))
            .help("write it like \"2.4.0\", \"v2.4\" or \"2.4.0-rc.1\"");
    }
    Some(text.to_owned())
}
