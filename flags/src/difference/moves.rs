//! Whose value changes, flag by flag. Nobody who moves is left out, and a group that may not move whole
//! says what can stop it.

use std::collections::BTreeSet;

use super::clauses::{Clause, Side};
use super::crossing::Crossing;
use super::members::{self, Fate};
use super::{Move, words};
use crate::bucket::Percent;
use crate::definitions::Flag;
use crate::snapshot::SnapshotBuilder;
use crate::value::Value;

/// Comparing two lists of clauses takes cubic time, so longer ones are only reported as different.
const MAX_FACTS_AND_CLAUSES: usize = 120;
const MAX_CROSSINGS: usize = 20;

pub(super) fn between(before: &SnapshotBuilder<'_>, after: &SnapshotBuilder<'_>) -> Vec<Move> {
    let groups = members::groups(before.definitions, after.definitions);
    let before = Side { revision: before, groups: &groups, absent: Fate::Joins };
    let after = Side { revision: after, groups: &groups, absent: Fate::Leaves };

    let mut moves = Vec::new();
    let mut pairs = Vec::new();
    for (key, flag) in before.revision.definitions.flags() {
        for name in flag.aliases().filter(|alias| after.revision.definitions.flag(alias).is_none()) {
            moves.push(vague(key, format!("whoever asks for it as `{name}`, which is no longer defined")));
        }
        match after.revision.definitions.flag(key) {
            Some(new) => pairs.push((FlagRevision::of(&before, (key, flag)), FlagRevision::of(&after, new))),
            None => moves.push(vague(key, "whoever asks for it, since it is no longer defined")),
        }
    }
    for (key, _) in after.revision.definitions.flags() {
        if !pairs.iter().any(|(_, new)| new.key == key) {
            moves.push(vague(key, "whoever already asks for it, since it is new"));
        }
    }
    moves.extend(pairs.iter().flat_map(|(old, new)| of_flag(old, new)));

    let moved: BTreeSet<String> = moves.iter().map(|moved| moved.flag.clone()).collect();
    for (old, new) in pairs.iter().filter(|(old, new)| old.can_be_on() && new.can_be_on()) {
        let shared = old.prerequisites.intersection(&new.prerequisites);
        let causes: Vec<&str> = shared.copied().filter(|key| moved.contains(*key)).collect();
        if !causes.is_empty() {
            moves.push(vague(
                new.key,
                format!("those who move on `{}`, which it requires", causes.join("` or `")),
            ));
        }
    }
    moves.sort_by(|one, other| one.flag.cmp(&other.flag));
    moves
}

/// A flag in one of the two revisions.
struct FlagRevision<'a> {
    key: &'a str,
    flag: &'a Flag,
    /// Direct and indirect ones.
    prerequisites: BTreeSet<&'a str>,
    /// By its own kill switch, or a prerequisite's.
    killed: bool,
    clauses: Vec<Clause<'a>>,
}

impl<'a> FlagRevision<'a> {
    fn of(side: &Side<'a>, (key, flag): (&'a str, &'a Flag)) -> Self {
        let prerequisites = side.revision.definitions.prerequisites(key);
        let killed = side.revision.killed.contains(key) || !side.revision.killed.is_disjoint(&prerequisites);
        Self { key, flag, prerequisites, killed, clauses: side.clauses(key, flag) }
    }

    fn can_be_on(&self) -> bool {
        let is_served = self.clauses.iter().any(|clause| clause.value != self.flag.off_value());
        !self.killed && (is_served || self.flag.user_override)
    }

    fn is_long(&self) -> bool {
        self.clauses.iter().map(|clause| 1 + clause.facts.len()).sum::<usize>() > MAX_FACTS_AND_CLAUSES
    }
}

fn of_flag(old: &FlagRevision<'_>, new: &FlagRevision<'_>) -> Vec<Move> {
    let key = new.key;
    let (old_off, new_off) = (old.flag.off_value(), new.flag.off_value());
    if old.killed || new.killed {
        return match (old.can_be_on(), new.can_be_on()) {
            (false, false) if old_off == new_off => Vec::new(),
            (false, false) => {
                vec![exact(key, "everyone, since a kill serves the default", Some(old_off), new_off)]
            }
            (true, _) => vec![exact(key, "everyone, since a kill now reaches it", None, new_off)],
            (_, true) => vec![vague(key, "everyone, since a kill no longer reaches it")],
        };
    }

    let mut moves = by_clauses(old, new);
    match (old.flag.user_override, new.flag.user_override) {
        (true, false) => {
            moves.push(vague(key, "users who set it in their own config, which no longer counts"))
        }
        (false, true) => moves.push(vague(key, "users who set it in their own config, which now counts")),
        (true, true) if !old_off.has_type_of(new_off) => {
            moves.push(vague(key, "users who set it in their own config, since its type changes"));
        }
        _ => {}
    }
    if old.can_be_on() || new.can_be_on() {
        let changed: Vec<&str> =
            old.prerequisites.symmetric_difference(&new.prerequisites).copied().collect();
        if !changed.is_empty() {
            moves.push(vague(key, format!("users for whom `{}` is off", changed.join("` or `"))));
        }
    }
    if old_off != new_off && !(old.prerequisites.is_empty() && new.prerequisites.is_empty()) {
        moves.push(exact(key, "users for whom a flag that it requires is off", None, new_off));
    }
    moves
}

fn by_clauses(old: &FlagRevision<'_>, new: &FlagRevision<'_>) -> Vec<Move> {
    let draws =
        |version: &FlagRevision<'_>| version.clauses.iter().any(|clause| clause.percent < Percent::ALL);
    if old.key != new.key && draws(old) && draws(new) {
        return vec![vague(new.key, "anyone, since a new spelling of its key draws its percents again")];
    }
    if old.clauses == new.clauses {
        return Vec::new();
    }
    if old.is_long() || new.is_long() {
        return vec![vague(new.key, "anyone, since it has too many rules to say who")];
    }
    let ends = (1..=new.clauses.len()).flat_map(|new| (1..=old.clauses.len()).map(move |old| (old, new)));
    let mut crossings = ends.filter_map(|ends| Crossing::of(&old.clauses[..ends.0], &new.clauses[..ends.1]));
    let mut moves: Vec<Move> =
        crossings.by_ref().take(MAX_CROSSINGS).map(|it| crossed(&it, old, new)).collect();
    if crossings.next().is_some() {
        moves.push(vague(new.key, "further groups, too many to list"));
    }
    moves
}

fn crossed(crossing: &Crossing<'_>, old: &FlagRevision<'_>, new: &FlagRevision<'_>) -> Move {
    let moved = |who: &str| exact(new.key, who, Some(crossing.old.value), crossing.new.value);
    if crossing.is_of_defaults() {
        let (_, old_rules) = old.clauses.split_last().unzip();
        let (_, new_rules) = new.clauses.split_last().unzip();
        let verb = if old_rules == new_rules { "has" } else { "keeps" };
        return moved(&format!("everyone who {verb} the default"));
    }
    let mut unless = crossing.exceptions();
    if old.flag.user_override || new.flag.user_override {
        unless.push("they set it themselves".to_owned());
    }
    if !(old.prerequisites.is_empty() && new.prerequisites.is_empty()) {
        unless.push("a flag that it requires is off".to_owned());
    }
    Move { unless, ..moved(&crossing.who()) }
}

fn exact(key: &str, who: &str, from: Option<&Value>, to: &Value) -> Move {
    Move { from: from.cloned(), to: Some(to.clone()), ..vague(key, who) }
}

fn vague(key: &str, who: impl AsRef<str>) -> Move {
    Move { flag: key.to_owned(), who: words::line(who.as_ref()), from: None, to: None, unless: Vec::new() }
}
