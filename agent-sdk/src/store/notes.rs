//! A session's notes. Only the newest text of each is kept; the calls that wrote it are in the log.

use rusqlite::{Connection, OptionalExtension, params};

use super::log::deleted;
use super::{Database, SessionKey, Shelf};
use crate::client::now_ms;
use crate::error::Result;
use crate::tool::{ToolCall, ToolOutput};
use crate::tools::{Answer, BuiltIn, Note};

pub(super) fn save(connection: &Connection, session: i64, note: &Note) -> Result<()> {
    let upsert = "
        INSERT INTO notes (session, path, bytes, text, recency)
        VALUES (?1, ?2, ?3, ?4, (SELECT coalesce(max(recency), 0) + 1 FROM notes WHERE session = ?1))
        ON CONFLICT (session, path) DO UPDATE SET bytes = ?3, text = ?4, recency = excluded.recency";
    let values = params![session, note.path, note.text.len() as i64, note.text];
    connection.prepare_cached(upsert)?.execute(values)?;
    Ok(())
}

impl Database {
    /// Runs a history or notes tool outside any turn. It leaves the log alone, and so disturbs no writer.
    pub(crate) fn call_tool(&mut self, key: SessionKey, call: &ToolCall, cap: u64) -> Result<Answer> {
        let Some(BuiltIn::Stored(tool)) = BuiltIn::named(call.name()) else {
            return Ok(ToolOutput::error("There is no such tool.").into());
        };
        if !tool.writes() {
            return tool.run(call, &self.shelf(key), cap);
        }
        let (SessionKey(session), transaction) = (key, self.write()?);
        if transaction.execute("UPDATE sessions SET updated_ms = ?2 WHERE key = ?1", [session, now_ms()])?
            == 0
        {
            return Err(deleted());
        }
        let answer = tool.run(call, &Shelf { connection: &transaction, session }, cap)?;
        answer.note.iter().try_for_each(|note| save(&transaction, session, note))?;
        transaction.commit()?;
        Ok(answer)
    }
}

impl Shelf<'_> {
    pub(crate) fn note(&self, path: &str) -> Result<Option<String>> {
        let mut statement =
            self.connection.prepare_cached("SELECT text FROM notes WHERE session = ?1 AND path = ?2")?;
        Ok(statement.query_row(params![self.session, path], |row| row.get(0)).optional()?)
    }

    /// The paths that begin with `prefix`, in order, each with its size in bytes.
    pub(crate) fn note_sizes(&self, prefix: &str) -> Result<Vec<(String, usize)>> {
        let select = "SELECT path, bytes FROM notes WHERE session = ?1 AND instr(path, ?2) = 1 ORDER BY path";
        let mut statement = self.connection.prepare_cached(select)?;
        let sizes = statement.query_map(params![self.session, prefix], |row| {
            Ok((row.get(0)?, row.get::<_, u32>(1)? as usize))
        })?;
        Ok(sizes.collect::<Result<_, _>>()?)
    }

    pub(crate) fn newest_notes(&self, limit: u32) -> Result<Vec<Note>> {
        let select =
            "SELECT path, text FROM notes WHERE session = ?1 AND bytes > 0 ORDER BY recency DESC LIMIT ?2";
        let mut statement = self.connection.prepare_cached(select)?;
        let notes = statement.query_map(params![self.session, limit], |row| {
            Ok(Note { path: row.get(0)?, text: row.get(1)? })
        })?;
        Ok(notes.collect::<Result<_, _>>()?)
    }
}
