//! A conversation that goes back to an earlier point of another, and goes on from there.

use super::Launch;
use crate::clock::now_ms;
use crate::engine::writer::Writer;
use crate::error::Result;
use crate::store::{ForkPoint, SessionKey, Store};
use crate::window::Changes;
use crate::window::log::{Record, Reflection, WindowLog};
use crate::window::state::State;

impl Launch {
    /// Begins the mirror of `origin` as that of `base` was at its last bookmark up to `bookmark`, with the
    /// items and notes that it had then, and in its arms. Record a bookmark at each turn's end, so that a
    /// branch can begin there.
    ///
    /// It does nothing if `origin` has a mirror already, or `base` has none.
    pub async fn branch(&self, origin: &str, base: &str, bookmark: u64) -> Result<()> {
        let store = &self.shared.store;
        let (None, Some(parent)) = (store.find_mirror(origin).await?, store.find_mirror(base).await?) else {
            return Ok(());
        };
        let log = log_until(store, parent, bookmark).await?;
        let state = store.fold(parent, log).await?;
        let id = format!("{}.{origin}", state.attribution.session.as_deref().unwrap_or(&state.id));
        let mut state = State { id: id.as_str().into(), ..state };
        let point = ForkPoint { parent, item: state.last_item, window: state.window };

        let mut writer = Writer::new(&mut state, now_ms());
        // The base has reported all that was open or tallied here.
        writer.record(Record::TurnEnded { failed: writer.state.carried.last_turn_failed, cancelled: false });
        let changes = Changes { origin: Some(origin.to_owned()), ..writer.finish() };
        store.fork(&id, point, changes).await?;
        Ok(())
    }
}

/// The log of the window that was open at the last bookmark up to `bookmark`, cut off there. With no such
/// bookmark, it is the first window's opening.
async fn log_until(store: &Store, key: SessionKey, bookmark: u64) -> Result<WindowLog> {
    let is_kept = |record: &Record| match record {
        Record::Mirrored { what: Reflection::Reached { bookmark: reached } } => *reached <= bookmark,
        _ => false,
    };
    let mut windows = store.windows(key).await?;
    loop {
        let window = windows.pop();
        let mut log = store.load_window(key, window.as_ref().map(|window| window.number)).await?.log;
        let last = log.records.iter().rposition(is_kept);
        if last.is_some() || windows.is_empty() {
            log.records.truncate(last.map_or(0, |last| last + 1));
            let before_window = window.map_or(0, |window| window.items.start().saturating_sub(1));
            log.last_item = log.items().fold(before_window, u64::max);
            return Ok(log);
        }
    }
}
