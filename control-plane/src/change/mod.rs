//! Every change that can be made to a [`State`](crate::state::State). Each is pure: it edits a copy
//! that already has the next revision's number, and says what the audit log should record.

mod definitions;
mod kills;
mod rollouts;
mod tokens;

use std::fmt;

pub(crate) use self::definitions::{Effects, Proposal, apply};
pub(crate) use self::kills::{Impact, flag_pin, impact, kill, revive};
pub(crate) use self::rollouts::{Cause, LATE_HARM, Seen, decide, sound_alarm, steer};
pub(crate) use self::tokens::{create_token, revoke_token};
use crate::refusal::Refusal;

const MAX_WHY_BYTES: usize = 2_000;
/// The author of every automatic decision. No token may take this name.
const JUDGE: &str = "transom";

pub(crate) struct Change<T> {
    pub(crate) outcome: T,
    /// The audit entry, or `None` if the change had nothing to do.
    pub(crate) entry: Option<Entry>,
}

/// What was done.
#[derive(Debug)]
pub(crate) struct Entry {
    pub(crate) action: &'static str,
    pub(crate) subject: String,
    pub(crate) detail: serde_json::Value,
}

impl Entry {
    pub(crate) fn new(action: &'static str, subject: &str, detail: serde_json::Value) -> Self {
        Self { action, subject: subject.to_owned(), detail }
    }
}

/// Who did it, and why.
#[derive(Clone, Debug)]
pub(crate) struct Author {
    pub(crate) name: String,
    pub(crate) why: Option<String>,
}

impl Author {
    pub(crate) fn new(name: String, why: Option<String>) -> Result<Self, Refusal> {
        let why = why.filter(|why| !why.trim().is_empty());
        let text = why.as_deref().unwrap_or_default();
        // Control characters are refused, because a reason is shown in other people's terminals.
        let has_control = text.chars().any(|c| c.is_control() && !c.is_whitespace());
        if text.len() > MAX_WHY_BYTES || has_control {
            return Err(Refusal::Malformed(format!(
                "`why` must be plain text of at most {MAX_WHY_BYTES} bytes"
            )));
        }
        Ok(Self { name, why })
    }

    pub(crate) fn judge(why: &str) -> Self {
        Self { name: JUDGE.to_owned(), why: Some(why.to_owned()) }
    }

    /// The server itself as the author. Its name has a colon, which no token's name can.
    pub(crate) fn server(why: &str) -> Self {
        Self { name: "transom:server".to_owned(), why: Some(why.to_owned()) }
    }
}

impl fmt::Display for Author {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.why {
            Some(why) => write!(formatter, "{} ({why})", self.name),
            None => formatter.write_str(&self.name),
        }
    }
}
