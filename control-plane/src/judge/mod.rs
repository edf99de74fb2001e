//! Decides how a rollout moves. Nothing here does IO or reads a clock, and no state passes between looks.
//!
//! The caller reads a stage's [`Units`] and measures each guarded metric, and asks the [`Tripwire`] about its
//! sessions. [`judge`] turns the resulting [`Look`] into a [`Verdict`], which holds its own evidence and only
//! finite numbers. `docs/appendix/decisions.md` explains the method.

mod assessment;
mod comparison;
mod figures;
mod finding;
mod forecast;
mod goal;
mod look;
mod measure;
mod models;
pub(crate) mod numbers;
mod rules;
mod savings;
mod sentence;
#[cfg(test)]
pub(crate) mod simulation;
mod statistics;
#[cfg(test)]
mod tests;
pub(crate) mod tripwire;
mod verdict;

pub(crate) use self::assessment::{Assessment, Status};
pub(crate) use self::comparison::{Bounds, Comparison};
pub(crate) use self::figures::{count, figure, in_words};
pub(crate) use self::goal::GoalAssessment;
pub(crate) use self::look::{Look, MetricSums, OptOuts, PerArm, Sums, judged_metrics};
pub(crate) use self::measure::{DOMINANT_SHARE, Measured, Units};
pub(crate) use self::models::Models;
pub(crate) use self::rules::judge;
pub(crate) use self::savings::Savings;
pub(crate) use self::verdict::{Action, Reason, Verdict};
