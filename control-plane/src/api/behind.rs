//! A request can know of a revision that another replica has stored and this one has yet to read. Answering
//! from memory then would undo a kill, or lose a new stage's events.

use std::sync::Arc;

use axum::http::HeaderMap;
use axum::http::header::IF_NONE_MATCH;

use super::App;
use crate::refusal::Refusal;
use crate::served::Served;

impl App {
    /// The revision in memory if it `knows` what the request speaks of, and else the database's.
    pub(super) async fn served_knowing(
        &self,
        knows: impl FnOnce(&Served) -> bool,
    ) -> Result<Arc<Served>, Refusal> {
        let served = self.current.served();
        if knows(&served) {
            return Ok(served);
        }
        self.follower.catch_up().await?;
        Ok(self.current.served())
    }

    /// A revision no older than the one whose ETag the agent has sent, unless the database was restored.
    pub(super) async fn served_for(&self, headers: &HeaderMap) -> Result<Arc<Served>, Refusal> {
        let etag = headers.get(IF_NONE_MATCH).or_else(|| headers.get("last-event-id"));
        let held = etag.and_then(|etag| revision_of(etag.to_str().ok()?));
        self.served_knowing(|served| held <= Some(served.state.revision)).await
    }
}

fn revision_of(etag: &str) -> Option<u64> {
    let (revision, _hash) = etag.trim_start_matches("W/").trim_start_matches('"').split_once('-')?;
    revision.parse().ok()
}
