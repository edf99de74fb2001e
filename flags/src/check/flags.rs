//! Reads `[flags]`, in two passes, since a flag may require one that is defined after it.

use std::collections::BTreeMap;

use super::conditions;
use super::interplay::Places;
use super::names::Names;
use super::node::{self, Entry, Fields, Node};
use super::report::Report;
use super::shipped::{inherit_aliases, inherit_prerequisites, warn_of_near_misses};
use crate::definitions::{Definitions, Flag, Rule};
use crate::key::same_key;

const MAX_FLAGS: usize = 1_000;
const MAX_PREREQUISITES: usize = 32;
const KEYS: [&str; 6] = ["description", "aliases", "default", "user_override", "requires", "rules"];

/// `None` if there are too many to go on.
pub(super) fn read(
    section: Option<&Node<'_>>,
    shipped: &Definitions,
    names: &mut Names,
    places: &mut Places,
    report: &mut Report,
) -> Option<BTreeMap<String, Flag>> {
    let entries = node::entries(section, report);
    let mut flags = inherit(shipped, &entries, names);
    if let Some(excess) = entries.get(MAX_FLAGS - flags.len()) {
        let message =
            format!("there may be {MAX_FLAGS} flags, the shipped ones included, and this is one more");
        report.mistake(excess.span.clone(), message);
        return None;
    }

    warn_of_near_misses(&entries, shipped, report);
    let mut declared: Vec<Declared<'_>> =
        entries.iter().filter_map(|entry| declare(entry, shipped, names, report)).collect();
    // Inherit only after reading all that the file writes, so that the file wins any conflict.
    for declared in &mut declared {
        if let Some(shipped) = declared.inherits("aliases") {
            declared.aliases = inherit_aliases(declared.key, shipped, names);
        }
    }
    for declared in &declared {
        if let Some(flag) = flag(declared, names, places, report) {
            flags.insert(declared.key.to_owned(), flag);
        }
    }
    for declared in &declared {
        if let Some(shipped) = declared.inherits("requires") {
            inherit_prerequisites(declared.key, shipped, names, &mut flags);
        }
    }
    Some(flags)
}

/// The shipped flags that the file leaves out. Those that it redefines keep their types.
fn inherit(shipped: &Definitions, entries: &[Entry<'_>], names: &mut Names) -> BTreeMap<String, Flag> {
    let respelt = |key: &str| entries.iter().map(|entry| entry.key).find(|written| same_key(written, key));
    let mut inherited = BTreeMap::new();
    for (key, flag) in shipped.flags() {
        names.defaults.insert(key, flag.default.clone());
        if respelt(key).is_some() {
            continue;
        }
        for name in flag.aliases().chain([key]) {
            names.flags.reserve(name, key);
        }
        let requires = flag.requires().map(|required| respelt(required).unwrap_or(required).to_owned());
        inherited.insert(key.to_owned(), Flag { requires: requires.collect(), ..flag.clone() });
    }
    inherited
}

/// A flag whose names and type are known.
struct Declared<'a> {
    key: &'a str,
    aliases: Vec<String>,
    default: Option<&'a Node<'a>>,
    fields: Fields<'a>,
    /// The shipped flag that it redefines.
    shipped: Option<&'a Flag>,
}

impl<'a> Declared<'a> {
    /// The shipped flag that `field` is inherited from. A field that the file writes is never inherited, even
    /// if empty.
    fn inherits(&self, field: &str) -> Option<&'a Flag> {
        self.shipped.filter(|_| !self.fields.mentions(field))
    }
}

fn declare<'a>(
    entry: &Entry<'a>,
    shipped: &'a Definitions,
    names: &mut Names,
    report: &mut Report,
) -> Option<Declared<'a>> {
    let key = entry.key;
    if !names.flags.define(key, key, entry.span.clone(), report) {
        return None;
    }
    let fields = Fields::read(entry.value, "a flag", &KEYS, report)?;
    let shipped = shipped.redefined_by(key);
    let mut aliases = Vec::new();
    for node in fields.list("aliases", report) {
        if let Some(alias) = node::string(node, report) {
            names.flags.define(alias, key, node.span(), report);
            aliases.push(alias.to_owned());
        }
    }
    let default = if shipped.is_some() { fields.get("default") } else { fields.require("default", report) };
    let default = default.and_then(|node| {
        names.defaults.insert(key, node::value(node, report)?);
        Some(node)
    });
    Some(Declared { key, aliases, default, fields, shipped })
}

fn flag(declared: &Declared<'_>, names: &Names, places: &mut Places, report: &mut Report) -> Option<Flag> {
    let &Declared { key, ref fields, .. } = declared;
    let description = fields.get("description").and_then(|node| node::string(node, report));
    let user_override = match declared.inherits("user_override") {
        Some(shipped) => shipped.user_override,
        None => fields.switch("user_override", report),
    };

    let mut requires = Vec::new();
    for (position, node) in fields.list("requires", report).iter().enumerate() {
        if position == MAX_PREREQUISITES {
            report.mistake(
                node.span(),
                format!("a flag may require {MAX_PREREQUISITES} others, and this is one more"),
            );
            break;
        }
        if let Some(required) = prerequisite(node, names, report) {
            places.requires.insert((key.to_owned(), required.clone()), node.span());
            requires.push(required);
        }
    }
    let mut rules = Vec::new();
    for node in fields.list("rules", report) {
        if let Some(rule) = report.if_clean(|report| rule(node, key, names, report)) {
            places.rules.insert((key.to_owned(), rules.len()), node.span());
            rules.push(rule);
        }
    }

    let default = match declared.default {
        Some(node) => {
            places.defaults.insert(key.to_owned(), node.span());
            names.value_for(key, node, report)?
        }
        None => declared.inherits("default")?.default.clone(),
    };
    Some(Flag {
        description: description.unwrap_or_default().to_owned(),
        aliases: declared.aliases.clone(),
        default,
        user_override,
        requires,
        rules,
    })
}

fn prerequisite(node: &Node<'_>, names: &Names, report: &mut Report) -> Option<String> {
    let key = names.flags.reference(node, report)?;
    let default = names.defaults.get(&key)?;
    if default.as_bool().is_none() {
        let message = format!("only a boolean flag can be required, and `{key}` is {}", default.type_name());
        report.mistake(node.span(), message);
        return None;
    }
    Some(key)
}

fn rule(node: &Node<'_>, key: &str, names: &Names, report: &mut Report) -> Option<Rule> {
    let fields = Fields::read(node, "a rule", &["cohort", "match", "percent", "value"], report)?;
    Some(Rule {
        cohort: fields.get("cohort").and_then(|node| names.cohorts.reference(node, report)),
        conditions: conditions::read(&fields, report),
        percent: fields.get("percent").and_then(|node| node::percent(node, report)),
        value: names.value_for(key, fields.require("value", report)?, report)?,
    })
}
