//! What new definitions change, and whose values that moves, in words for people.

mod clauses;
mod crossing;
mod edits;
mod members;
mod moves;
mod words;

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::snapshot::SnapshotBuilder;
use crate::value::Value;

/// What differs between two revisions. It names a few listed ids at most, never a whole long list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// Each cohort, flag, metric, price and rollout plan that differs.
    pub edits: Vec<Edit>,
    /// Everyone whose value changes is in one of these groups.
    pub moves: Vec<Move>,
}

impl Difference {
    /// Compares two revisions, each with its kill switches and serving rollouts.
    pub fn between(before: &SnapshotBuilder<'_>, after: &SnapshotBuilder<'_>) -> Self {
        Self {
            edits: edits::between(before.definitions, after.definitions),
            moves: moves::between(before, after),
        }
    }
}

/// A cohort, flag, metric, price or rollout plan that differs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    /// `cohort`, `flag`, `metric`, `price` or `rollout`.
    pub kind: String,
    /// Its name as defined.
    pub name: String,
    /// `added`, `removed` or `changed`.
    pub action: String,
    /// A line for each field that differs, such as `default: false -> true`.
    pub fields: Vec<String>,
}

/// A group of users whose value for one flag changes. It displays as one line, or with `{:#}` with its
/// exceptions on a second.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Move {
    /// The flag's key.
    pub flag: String,
    /// The group, in words.
    pub who: String,
    /// What they have now, if that is one known value.
    pub from: Option<Value>,
    /// What they will have, if that is one known value.
    pub to: Option<Value>,
    /// What can keep a member of the group from moving so.
    pub unless: Vec<String>,
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.flag)?;
        match (&self.from, &self.to) {
            (Some(from), Some(to)) => write!(f, "{} for {}", words::value_change(from, to), self.who)?,
            (None, Some(to)) => write!(f, "becomes {} for {}", words::value(to), self.who)?,
            (_, None) => write!(f, "may change for {}", self.who)?,
        }
        if !self.unless.is_empty() {
            f.write_str(if f.alternate() { "\n    " } else { ", " })?;
            write!(f, "unless {}", self.unless.join(", or "))?;
        }
        Ok(())
    }
}
