//! Each cohort's members before and after, split into those who stay, join and leave.

use std::collections::BTreeMap;

use super::words::counted;
use crate::definitions::{Cohort, Definitions};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Stays,
    Joins,
    Leaves,
}

/// Members of one cohort who share a fate. Those who are certainly nobody make no group.
pub(super) struct Group<'a> {
    pub(super) cohort: &'a str,
    pub(super) fate: Fate,
    /// Such as `12 users added to `staff``.
    pub(super) subject: String,
    /// Such as `in `staff``.
    pub(super) qualifier: String,
    /// Some who are counted may be members by the cohort's `match` both before and after.
    pub(super) overcounts: bool,
}

pub(super) type Groups<'a> = BTreeMap<&'a str, Vec<Group<'a>>>;

pub(super) fn groups<'a>(old: &'a Definitions, new: &'a Definitions) -> Groups<'a> {
    let mut groups = Groups::new();
    for (name, cohort) in old.cohorts().chain(new.cohorts()) {
        groups.entry(name).or_insert_with(|| match new.cohorts.get(name) {
            Some(new) if new != cohort => split(name, cohort, new),
            _ => whole(name, cohort).into_iter().collect(),
        });
    }
    groups
}

fn whole<'a>(name: &'a str, cohort: &Cohort) -> Option<Group<'a>> {
    let count = cohort.conditions.is_empty().then_some(cohort.users.len());
    group(name, Fate::Stays, count, format!("in `{name}`"))
}

fn split<'a>(name: &'a str, old: &Cohort, new: &Cohort) -> Vec<Group<'a>> {
    let only_listed = old.conditions.is_empty() && new.conditions.is_empty();
    let staying = only_listed.then(|| old.users.intersection(&new.users).count());
    let groups = [
        outsiders(name, Fate::Joins, new, old, format!("added to `{name}`")),
        outsiders(name, Fate::Leaves, old, new, format!("removed from `{name}`")),
        group(name, Fate::Stays, staying, format!("kept in `{name}`")),
    ];
    groups.into_iter().flatten().collect()
}

/// The members of `one` who are not in `other`.
fn outsiders<'a>(
    name: &'a str,
    fate: Fate,
    one: &Cohort,
    other: &Cohort,
    words: String,
) -> Option<Group<'a>> {
    let other_matches = !other.conditions.is_empty();
    let matches_no_more = one.conditions.is_empty()
        || (other_matches && other.conditions.iter().all(|condition| one.conditions.contains(condition)));
    let count = matches_no_more.then(|| one.users.difference(&other.users).count());
    Some(Group { overcounts: count.is_some() && other_matches, ..group(name, fate, count, words)? })
}

fn group(cohort: &str, fate: Fate, count: Option<usize>, qualifier: String) -> Option<Group<'_>> {
    let users = count.map_or_else(|| "users".to_owned(), |count| counted(count, "user"));
    let subject = format!("{users} {qualifier}");
    (count != Some(0)).then_some(Group { cohort, fate, subject, qualifier, overcounts: false })
}
