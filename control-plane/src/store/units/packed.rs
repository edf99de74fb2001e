//! Rows that the database packs into a line of text, because the driver's cost for each value is several
//! times that of parsing it. No id or label is empty or holds a tab or a line break.

use std::str::{FromStr, Split};

use super::Labels;
use crate::judge::tripwire::{Compacted, Since, Tries};

/// What [`Fields::tries`] reads.
pub(super) const TRIES: &str = "turns, failed_turns, cancelled_turns, compactions, failed_compactions, \
    COALESCE(since_compaction, ''), turns_before, failed_before";

/// SQL that packs these columns. It skips a null, so only the last may be one.
pub(super) fn pack(columns: &str) -> String {
    format!("concat_ws('\t', {columns})")
}

pub(super) struct Fields<'a>(Split<'a, char>);

impl<'a> Fields<'a> {
    pub(super) fn of(line: &'a str) -> Self {
        Self(line.split('\t'))
    }

    /// `None` for an empty field, which stands for a null.
    pub(super) fn text(&mut self) -> Option<&'a str> {
        self.0.next().filter(|text| !text.is_empty())
    }

    pub(super) fn number<T: FromStr>(&mut self) -> sqlx::Result<T> {
        self.text().and_then(|text| text.parse().ok()).ok_or_else(damaged)
    }

    /// Any number that the user alone has. A row without a user is a user of its own.
    pub(super) fn user(&mut self, key: i64) -> u64 {
        self.text().map_or(key, super::keys::hash).cast_unsigned()
    }

    /// A model and a version.
    pub(super) fn labels(&mut self) -> Option<Labels> {
        let (model, version) = self.text().zip(self.text())?;
        Some(Labels { model: model.into(), version: version.into() })
    }

    pub(super) fn tries(&mut self) -> sqlx::Result<Tries> {
        Ok(Tries {
            turns: self.number()?,
            failed_turns: self.number()?,
            cancelled_turns: self.number()?,
            compactions: self.number()?,
            failed_compactions: self.number()?,
            compacted: self.compacted()?,
        })
    }

    fn compacted(&mut self) -> sqlx::Result<Option<Compacted>> {
        let Some(name) = self.text() else { return Ok(None) };
        let since_last = Since::ALL.into_iter().find(|since| since.as_str() == name).ok_or_else(damaged)?;
        Ok(Some(Compacted { since_last, turns_before: self.number()?, failed_before: self.number()? }))
    }
}

fn damaged() -> sqlx::Error {
    sqlx::Error::Decode("a unit's row is damaged".into())
}
