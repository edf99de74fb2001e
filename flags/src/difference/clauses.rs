//! A flag's rules, rollout and default as one list, of which the first clause that applies decides.

use super::members::{Fate, Group, Groups};
use crate::bucket::Percent;
use crate::condition::Condition;
use crate::definitions::{Flag, Unit};
use crate::snapshot::{Part, SnapshotBuilder};
use crate::value::Value;

/// Something that is true of a user or not, alike before and after.
#[derive(Clone, Copy)]
pub(super) enum Fact<'a> {
    Member(&'a Group<'a>),
    Meets(&'a Condition),
    /// Its bucket is within a rollout's percent, which no edit can change.
    Treated {
        rollout: &'a str,
        percent: Percent,
        unit: Unit,
    },
}

impl PartialEq for Fact<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Member(one), Self::Member(other)) => std::ptr::eq(*one, *other),
            (Self::Meets(one), Self::Meets(other)) => one == other,
            (Self::Treated { rollout: one, .. }, Self::Treated { rollout: other, .. }) => one == other,
            _ => false,
        }
    }
}

impl Fact<'_> {
    pub(super) fn rules_out(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Member(a), Self::Member(b)) if a.cohort == b.cohort && a.fate != b.fate)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source<'a> {
    Rule(usize),
    Rollout(&'a str),
    Default,
}

#[derive(PartialEq)]
pub(super) struct Clause<'a> {
    pub(super) facts: Vec<Fact<'a>>,
    /// Of the flag's own buckets, which all its rules share.
    pub(super) percent: Percent,
    pub(super) value: &'a Value,
    pub(super) source: Source<'a>,
}

/// One of the two revisions that are compared.
pub(super) struct Side<'a> {
    pub(super) revision: &'a SnapshotBuilder<'a>,
    pub(super) groups: &'a Groups<'a>,
    /// The fate of those who are members only on the other side.
    pub(super) absent: Fate,
}

impl<'a> Side<'a> {
    pub(super) fn clauses(&self, key: &str, flag: &'a Flag) -> Vec<Clause<'a>> {
        let mut clauses = Vec::new();
        let mut add = |cohorts: &[Option<&str>], facts: Vec<Fact<'a>>, percent, value, source| {
            let ways = cohorts.iter().flatten().fold(vec![facts], |ways, cohort| self.within(cohort, &ways));
            clauses.extend(ways.into_iter().map(|facts| Clause { facts, percent, value, source }));
        };
        for (number, rule) in (1..).zip(&flag.rules) {
            let facts = rule.conditions.iter().map(Fact::Meets).collect();
            let percent = rule.percent.unwrap_or(Percent::ALL);
            add(&[rule.cohort.as_deref()], facts, percent, &rule.value, Source::Rule(number));
        }
        for (name, part) in &self.revision.rollouts {
            let Some(part) = part.known() else { continue };
            let Some(value) = part.set.get(key).and_then(Part::known) else { continue };
            let (audience, source) = (part.audience.as_deref(), Source::Rollout(name));
            if part.percent == Percent::ALL {
                add(&[audience], Vec::new(), Percent::ALL, value, source);
                continue;
            }
            for cohort in part.earlier_cohorts.iter().chain(&part.cohort) {
                add(&[audience, Some(cohort)], Vec::new(), Percent::ALL, value, source);
            }
            if part.percent > Percent::NONE {
                let treated = Fact::Treated { rollout: name, percent: part.percent, unit: part.unit };
                add(&[audience], vec![treated], Percent::ALL, value, source);
            }
        }
        add(&[], Vec::new(), Percent::ALL, &flag.default, Source::Default);
        clauses
    }

    /// Narrows each way of qualifying to each group that is in the cohort on this side.
    fn within(&self, cohort: &str, ways: &[Vec<Fact<'a>>]) -> Vec<Vec<Fact<'a>>> {
        let groups = self.groups.get(cohort).into_iter().flatten().filter(|group| group.fate != self.absent);
        groups
            .flat_map(|group| ways.iter().filter_map(move |way| both(way, &[Fact::Member(group)])))
            .collect()
    }
}

/// The facts of both lists, if one user can have them all.
pub(super) fn both<'a>(one: &[Fact<'a>], other: &[Fact<'a>]) -> Option<Vec<Fact<'a>>> {
    if one.iter().any(|fact| other.iter().any(|other| fact.rules_out(other))) {
        return None;
    }
    Some(one.iter().chain(other.iter().filter(|fact| !one.contains(fact))).copied().collect())
}
