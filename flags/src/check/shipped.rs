//! What a file takes from the shipped flags, and a warning for a flag that only just misses one's name.

use std::collections::BTreeMap;

use super::names::Names;
use super::node::Entry;
use super::report::Report;
use crate::definitions::{Definitions, Flag, prerequisites};
use crate::key::{nearest_key, same_key};

/// Gives `key` the aliases of `shipped`, but for any that the file uses for something else.
pub(super) fn inherit_aliases(key: &str, shipped: &Flag, names: &mut Names) -> Vec<String> {
    let free: Vec<&str> = shipped.aliases().filter(|alias| names.flags.find(alias).is_none()).collect();
    for alias in &free {
        names.flags.reserve(alias, key);
    }
    free.into_iter().map(str::to_owned).collect()
}

/// Gives `key` the prerequisites of `shipped`, but for any that the file has made to require `key`.
pub(super) fn inherit_prerequisites(
    key: &str,
    shipped: &Flag,
    names: &Names,
    flags: &mut BTreeMap<String, Flag>,
) {
    let as_spelt = shipped.requires().filter_map(|required| names.flags.find(required));
    let without_cycles = as_spelt.filter(|required| !prerequisites(flags, required).contains(key));
    let requires = without_cycles.map(str::to_owned).collect();
    if let Some(flag) = flags.get_mut(key) {
        flag.requires = requires;
    }
}

/// Warns of a flag that is named almost like a shipped one, unless the file defines that one too.
pub(super) fn warn_of_near_misses(entries: &[Entry<'_>], shipped: &Definitions, report: &mut Report) {
    let is_written = |key: &str| entries.iter().any(|entry| same_key(entry.key, key));
    let left_out = shipped.flags().filter(|(key, _)| !is_written(key));
    let names: Vec<&str> = left_out.flat_map(|(key, flag)| flag.aliases().chain([key])).collect();

    for entry in entries.iter().filter(|entry| shipped.flag(entry.key).is_none()) {
        let near = nearest_key(entry.key, names.iter().copied());
        if let Some((key, _)) = near.and_then(|name| shipped.flag(name)) {
            let message = format!("`{}` is a new flag, with a name close to the shipped `{key}`", entry.key);
            let help = format!("correct the name, or define `{key}` too if you mean two flags");
            report.warning(entry.span.clone(), message).help(help);
        }
    }
}
