//! The marks that a proxy finds its branches by.

use std::collections::BTreeSet;

use super::{Database, Outcome, Pending, SessionKey, Store, values};
use crate::store::{Conversation, Mark};

impl Store {
    /// This user's marks that have one of the keys, newest first. A greeting can be thousands of conversations'.
    pub(crate) fn marks(&self, user: &str, keys: Vec<u64>) -> Pending<Vec<Mark>> {
        let (user, keys) = (user.to_owned(), Vec::from_iter(keys.into_iter().map(u64::cast_signed)));
        self.read(None, move |database| {
            // `CROSS JOIN` has SQLite begin with the marks.
            let select = "
                SELECT marks.key, session, conversation, item, last_item, position
                FROM marks CROSS JOIN sessions
                WHERE marks.key IN (list ?2) AND sessions.key = session AND owner = ?1
                ORDER BY marks.rowid DESC LIMIT 1000";
            let mark =
                |(key, session, conversation, item, last_item, position): (i64, _, String, _, u64, _)| Mark {
                    key: key.cast_unsigned(),
                    conversation: Conversation::id_in(&conversation).to_owned(),
                    is_head: item == last_item,
                    session,
                    item,
                    position,
                };
            Ok(database.rows(select, &values![user, keys])?.into_iter().map(mark).collect())
        })
    }
}

/// A mark that the session has already is made anew, so that it is the newest.
pub(super) fn insert(
    database: &mut dyn Database,
    session: SessionKey,
    item: u64,
    keys: &[u64],
) -> Outcome<()> {
    let keys = Vec::from_iter(BTreeSet::from_iter(keys).into_iter().map(|key| key.cast_signed()));
    if keys.is_empty() {
        return Ok(());
    }
    database.execute("DELETE FROM marks WHERE key IN (list ?1) AND session = ?2", &values![keys, session])?;
    let rows = keys.iter().map(|key| values![*key, session, item].to_vec());
    database.insert("marks (key, session, item)", &Vec::from_iter(rows), "")
}
