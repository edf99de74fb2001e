//! The outcome of evaluating a flag, and its reason in words.

use super::{Placement, Rollout, Rule};
use crate::bucket::Percent;
use crate::value::Value;

/// A flag's value for one context, and why it has it.
#[derive(Clone, Copy, Debug)]
pub struct Evaluation<'a> {
    pub(super) key: &'a str,
    pub(super) value: &'a Value,
    pub(super) cause: Cause<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Cause<'a> {
    Killed,
    Prerequisite(&'a str),
    UserOverride,
    /// With the name of its cohort.
    Rule(&'a Rule, Option<&'a str>),
    /// A rollout sets the flag. An untreated unit gets the default.
    Rollout(&'a Rollout, Placement<'a>),
    Default,
}

/// What decided a value, in order of precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The kill switch is on.
    Killed,
    /// A flag that it requires is off.
    Prerequisite,
    /// The user asked for this value.
    UserOverride,
    /// One of its rules applies.
    Rule,
    /// A rollout treats this unit.
    Rollout,
    /// Nothing else did. A rollout's control arm has this reason.
    Default,
}

impl Reason {
    /// The name that commands and the API use.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Killed => "killed",
            Self::Prerequisite => "prerequisite",
            Self::UserOverride => "user_override",
            Self::Rule => "rule",
            Self::Rollout => "rollout",
            Self::Default => "default",
        }
    }
}

impl<'a> Evaluation<'a> {
    /// The flag's key as it is defined, whichever spelling or alias was asked for.
    pub fn key(&self) -> &'a str {
        self.key
    }

    /// The value, always of the flag's type.
    pub fn value(&self) -> &'a Value {
        self.value
    }

    /// What decided it.
    pub fn reason(&self) -> Reason {
        match self.cause {
            Cause::Killed => Reason::Killed,
            Cause::Prerequisite(_) => Reason::Prerequisite,
            Cause::UserOverride => Reason::UserOverride,
            Cause::Rule(..) => Reason::Rule,
            Cause::Rollout(_, placement) if placement.is_treated() => Reason::Rollout,
            Cause::Rollout(..) | Cause::Default => Reason::Default,
        }
    }

    /// The reason as a sentence for people. Its wording may change.
    pub fn why(&self) -> String {
        match self.cause {
            Cause::Killed => "The flag is killed, which switches it off for everyone.".to_owned(),
            Cause::Prerequisite(key) => format!("It requires `{key}`, which is off."),
            Cause::UserOverride => "The user's own setting decides it.".to_owned(),
            Cause::Rule(rule, cohort) => why_rule(rule, cohort),
            Cause::Rollout(rollout, placement) => why_rollout(rollout, placement),
            Cause::Default => "No override, rule or rollout applies, so it has its default.".to_owned(),
        }
    }
}

fn why_rule(rule: &Rule, cohort: Option<&str>) -> String {
    let number = rule.number;
    let grounds = [
        cohort.map(|cohort| format!("is in the cohort `{cohort}`")),
        (!rule.matchers.is_empty()).then(|| "meets its conditions".to_owned()),
        rule.percent.map(|percent| format!("falls within its {percent}")),
    ];
    let grounds: Vec<String> = grounds.into_iter().flatten().collect();
    if grounds.is_empty() {
        return format!("Rule {number} applies to everyone.");
    }
    format!("Rule {number} applies: the user {}.", grounds.join(" and "))
}

fn why_rollout(rollout: &Rollout, placement: Placement<'_>) -> String {
    let Rollout { name, stage, percent, .. } = rollout;
    let standing = match placement {
        Placement::OutsideAudience(cohort) => format!("the user is outside its audience, `{cohort}`"),
        Placement::StageCohort(cohort) => format!("the user is in that stage's cohort, `{cohort}`"),
        Placement::EarlierCohort(cohort) => format!("the user is in an earlier stage's cohort, `{cohort}`"),
        Placement::Bucket { .. } if rollout.cohort.is_some() => {
            "the user is not in that stage's cohort".to_owned()
        }
        Placement::Bucket { .. } if *percent == Percent::ALL => "treats everyone".to_owned(),
        Placement::Bucket { stand_in: true, treated, .. } => {
            let side = if treated { "within" } else { "outside" };
            let drawn = format!("the user's id was drawn in its place, and fell {side} that share");
            format!("treats {percent} of sessions. No session was named, so {drawn}")
        }
        Placement::Bucket { bucket, treated, .. } => {
            let side = if treated { "within" } else { "outside" };
            format!("bucket {bucket} of 100000 is {side} its {percent}")
        }
    };
    let outcome = if placement.is_treated() { "" } else { ", so the default stands" };
    format!("The rollout `{name}` is at stage {stage} and {standing}{outcome}.")
}
