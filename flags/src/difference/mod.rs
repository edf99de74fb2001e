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

    /// A line for each edit and field, and then one for each move.
    pub fn in_words(&self, left_out: LeftOut) -> String {
        let more = |count: usize| (count > 0).then(|| format!("and {count} more, too long for the log"));
        let mut lines = Vec::new();
        for Edit { kind, name, action, fields } in &self.edits {
            let sign = match action.as_str() {
                "added" => '+',
                "removed" => '-',
                _ => '~',
            };
            lines.push(format!("{sign} {kind} {name}"));
            lines.extend(fields.iter().map(|field| format!("    {field}")));
        }
        lines.extend(more(left_out.edits));

        let moves =
            Vec::from_iter(self.moves.iter().map(|moved| format!("{moved:#}")).chain(more(left_out.moves)));
        lines.push(if moves.is_empty() { "Whom it moves: nobody." } else { "Whom it moves:" }.to_owned());
        lines.extend(moves.iter().flat_map(|moved| moved.lines()).map(|line| format!("    {line}")));
        lines.join("\n")
    }
}

/// How many of a difference's edits and moves an audit entry had no room for.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct LeftOut {
    /// Edits.
    pub edits: usize,
    /// Moves.
    pub moves: usize,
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

impl Move {
    /// With each long text cut to the part that is shown of it.
    #[must_use]
    pub fn abridged(&self) -> Self {
        let (from, to) = match (&self.from, &self.to) {
            (Some(Value::String(from)), Some(Value::String(to))) => {
                words::excerpts(from, to).map(|text| Some(Value::String(text))).into()
            }
            (None, Some(Value::String(to))) => (None, Some(Value::String(words::excerpt(to)))),
            (from, to) => (from.clone(), to.clone()),
        };
        Self { from, to, ..self.clone() }
    }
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
