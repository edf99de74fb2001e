//! The marks that a proxy finds its branches by.

use rusqlite::{Connection, params};

use super::{Failure, Pending, Store};
use crate::store::{Conversation, Mark, SessionKey};

impl Store {
    /// This user's marks that have one of the keys, newest first. A greeting can be thousands of conversations'.
    pub(crate) fn marks(&self, user: &str, keys: Vec<u64>) -> Pending<Vec<Mark>> {
        let (user, keys) = (user.to_owned(), Vec::from_iter(keys.into_iter().map(u64::cast_signed)));
        self.read(move |connection| {
            let select = "
                SELECT marks.key, session, conversation, item, last_item, position
                FROM marks CROSS JOIN sessions ON sessions.key = session
                WHERE marks.key IN (SELECT value FROM json_each(?2)) AND owner = ?1
                ORDER BY marks.rowid DESC LIMIT 1000";
            let mut select = connection.prepare_cached(select)?;
            let marks = select.query_map(params![user, serde_json::to_string(&keys)?], |row| {
                let (key, session, conversation, item, last_item, position): (
                    i64,
                    i64,
                    String,
                    i64,
                    i64,
                    i64,
                ) = row.try_into()?;
                Ok(Mark {
                    key: key.cast_unsigned(),
                    conversation: Conversation::id_in(&conversation).to_owned(),
                    is_head: item == last_item,
                    session: SessionKey(session),
                    item: item.unsigned_abs(),
                    position: position.unsigned_abs(),
                })
            })?;
            Ok(marks.collect::<Result<_, _>>()?)
        })
    }
}

pub(super) fn insert(
    connection: &Connection,
    session: SessionKey,
    item: i64,
    keys: &[u64],
) -> Result<(), Failure> {
    for key in keys {
        let insert = "REPLACE INTO marks (key, session, item) VALUES (?1, ?2, ?3)";
        connection.prepare_cached(insert)?.execute([key.cast_signed(), session.0, item])?;
    }
    Ok(())
}
