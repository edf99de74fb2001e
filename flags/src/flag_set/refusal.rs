//! Overrides that do not take effect, so that none fails in silence.

use std::fmt;

use super::{Cause, FlagSet};
use crate::context::{Context, Override};
use crate::key::{nearest_key, same_key};

/// An override that does not take effect. It displays as one sentence that says why.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Refusal {
    key: String,
    why: String,
}

impl Refusal {
    /// The flag's key as it is defined, or as the user wrote it if there is no such flag.
    pub fn key(&self) -> &str {
        &self.key
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "The override of `{}` is ignored: {}.", self.key, self.why)
    }
}

impl FlagSet {
    /// The context's overrides that do not take effect, at most one for a flag.
    pub fn refused_overrides(&self, context: &Context) -> Vec<Refusal> {
        let mut refusals = Vec::new();
        for (index, requested) in context.overrides.iter().enumerate() {
            let later = &context.overrides[index + 1..];
            if !later.iter().any(|other| self.same_flag(&requested.key, &other.key)) {
                refusals.extend(self.refuse(requested, context));
            }
        }
        refusals
    }

    fn same_flag(&self, a: &str, b: &str) -> bool {
        match (self.positions.get(a), self.positions.get(b)) {
            (None, None) => same_key(a, b),
            (a, b) => a == b,
        }
    }

    fn refuse(&self, requested: &Override, context: &Context) -> Option<Refusal> {
        let Some(&position) = self.positions.get(&requested.key) else {
            let why = match nearest_key(&requested.key, self.keys()) {
                Some(near) => format!("there is no such flag, but there is `{near}`"),
                None => "there is no such flag".to_owned(),
            };
            return Some(Refusal { key: requested.key.clone(), why });
        };
        let flag = &self.flags[position];
        let outcome = self.evaluate(&flag.key, context)?;
        let why = match (requested.typed_like(&flag.default), outcome.cause) {
            _ if !flag.user_override => "users are not allowed to set this flag".to_owned(),
            (None, _) => {
                let (wanted, given) = (flag.default.type_name(), requested.value.type_name());
                format!("the flag takes {wanted}, and `{}` is {given}", requested.value)
            }
            // The user gets the value that they asked for anyway.
            (Some(value), _) if value == outcome.value => return None,
            (_, Cause::Killed) => "the flag is killed, which switches it off for everyone".to_owned(),
            (_, Cause::Prerequisite(key)) => format!("it requires `{key}`, which is off"),
            _ => return None,
        };
        Some(Refusal { key: flag.key.clone(), why })
    }
}
