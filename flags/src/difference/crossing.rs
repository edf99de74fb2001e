//! Those for whom one clause decides before, and another after. Whoever moves is in one such crossing.

use super::clauses::{Clause, Fact, Source, both};
use crate::bucket::Percent;

pub(super) struct Crossing<'a> {
    pub(super) old: &'a Clause<'a>,
    pub(super) new: &'a Clause<'a>,
    facts: Vec<Fact<'a>>,
    /// The flag's buckets from `lowest` up to `highest`.
    lowest: Percent,
    highest: Percent,
    /// Earlier clauses that may take some of them.
    rivals: Vec<Source<'a>>,
}

impl<'a> Crossing<'a> {
    /// The crossing of the last clause of each list. `None` if it certainly moves nobody.
    pub(super) fn of(old: &'a [Clause<'a>], new: &'a [Clause<'a>]) -> Option<Self> {
        let ((old, above_old), (new, above_new)) = (old.split_last()?, new.split_last()?);
        if old.value == new.value {
            return None;
        }
        let facts = both(&old.facts, &new.facts)?;
        let above = || above_old.iter().chain(above_new);
        let certain = above().filter(|clause| clause.facts.iter().all(|fact| facts.contains(fact)));
        let lowest = certain.map(|clause| clause.percent).max().unwrap_or(Percent::NONE);
        let highest = old.percent.min(new.percent);
        if lowest >= highest {
            return None;
        }
        let rivals =
            above().filter(|clause| clause.percent > lowest && both(&clause.facts, &facts).is_some());
        let rivals = rivals.map(|clause| clause.source).collect();
        Some(Self { old, new, facts, lowest, highest, rivals })
    }

    pub(super) fn is_of_defaults(&self) -> bool {
        self.old.source == Source::Default && self.new.source == Source::Default
    }

    pub(super) fn who(&self) -> String {
        let users = self.users();
        match (self.old.source, self.new.source) {
            (_, Source::Rule(number)) => format!("{users} (by rule {number})"),
            (_, Source::Rollout(name)) => format!("{users} (by the rollout `{name}`)"),
            (Source::Rule(number), _) => format!("{users} (until now by rule {number})"),
            (Source::Rollout(name), _) => format!("{users} (until now by the rollout `{name}`)"),
            _ => users,
        }
    }

    fn users(&self) -> String {
        let mut subject = None;
        let mut qualifiers = Vec::new();
        for fact in &self.facts {
            match fact {
                Fact::Member(group) if subject.is_none() => subject = Some(group),
                Fact::Member(group) => qualifiers.push(format!("who are {}", group.qualifier)),
                Fact::Meets(condition) => qualifiers.push(format!("whose {}", condition.in_words())),
                Fact::Treated { rollout, percent, unit } => {
                    qualifiers
                        .push(format!("within the {percent} of {}s that `{rollout}` treats", unit.as_str()));
                }
            }
        }
        let (share, qualifiers) = (self.share(), qualifiers.join(" and "));
        let words = match subject {
            None if share.is_empty() && qualifiers.is_empty() => "everyone".to_owned(),
            None => format!("{share}users {qualifiers}"),
            Some(group) if qualifiers.is_empty() => format!("{share}{}", group.subject),
            Some(group) => format!("{}, but only {share}those {qualifiers}", group.subject),
        };
        words.trim_end().to_owned()
    }

    /// Such as `5% of `, and nothing for all buckets.
    fn share(&self) -> String {
        let widens = self.lowest > Percent::NONE && self.new.percent < self.old.percent;
        match self.highest.less(self.lowest) {
            Percent::ALL => String::new(),
            share if widens => format!("a further {share} of "),
            share => format!("{share} of "),
        }
    }

    pub(super) fn exceptions(&self) -> Vec<String> {
        let mut exceptions = Vec::new();
        for fact in &self.facts {
            if let Fact::Member(group) = fact
                && group.overcounts
            {
                exceptions.push(format!("the `match` of `{}` covers them anyway", group.cohort));
            }
        }
        if self.rivals.iter().any(|rival| matches!(rival, Source::Rule(_))) {
            exceptions.push("another rule applies".to_owned());
        }
        if self.rivals.iter().any(|rival| matches!(rival, Source::Rollout(_))) {
            exceptions.push("a rollout already treats them".to_owned());
        }
        exceptions
    }
}
