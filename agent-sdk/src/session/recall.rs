//! Searches the history for the open request.

use std::time::Instant;

use super::Session;
use crate::engine::recall::{self, Excerpt, Found};
use crate::error::{Result, with_causes};
use crate::history::Hit;
use crate::search::Query;
use crate::window::report::count;

/// More than are added, since some will be weak or in view.
const CANDIDATES: usize = 12;

impl Session {
    /// A search that fails costs the turn only its hits.
    pub(super) async fn recall(&mut self) -> Result<()> {
        let (started, state) = (Instant::now(), &self.journal.state);
        let text = recall::query(state).unwrap_or_default();
        let (in_view, request) = (recall::in_view(state), state.carried.last_request);
        let hits = match Query::new(&text) {
            Ok(query) => {
                let history = self.journal.history.clone();
                history.read(move |reader| reader.search_before(request, &query, &in_view, CANDIDATES)).await
            }
            Err(_) => Ok(Vec::new()),
        };
        let hits = hits.unwrap_or_else(|error| {
            self.warn(format!("nothing was recalled: {}", with_causes(&error)));
            Vec::new()
        });
        let excerpt = |Hit { item, snippet, .. }| Excerpt { id: item.id, source: item.source, text: snippet };
        let found =
            |(hit, answer): (Hit, Option<Hit>)| Found { hit: excerpt(hit), answer: answer.map(excerpt) };
        let duration_ms = count(started.elapsed().as_millis() as u64);
        self.write(|writer| recall::add(writer, &text, hits.into_iter().map(found).collect(), duration_ms))
            .await
    }
}
