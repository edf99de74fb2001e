//! `GET /v1/stream`: the snapshot at once and on each change, with heartbeats between.
//!
//! The frames are encoded once for each revision, and every stream sends the same `Bytes`. axum's `Sse`
//! would copy them for each stream, which is costly when readers stall.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::sleep;

use super::auth::Caller;
use super::{App, Shared};
use crate::refusal::Refusal;
use crate::served::Served;
use crate::token::TokenHash;

pub(crate) struct Streams {
    limit: usize,
    places: Arc<Semaphore>,
    heartbeat_every: Duration,
    stopping: watch::Receiver<bool>,
}

impl Streams {
    pub(crate) fn new(limit: usize, heartbeat_every: Duration, stopping: watch::Receiver<bool>) -> Self {
        Self { limit, places: Arc::new(Semaphore::new(limit)), heartbeat_every, stopping }
    }

    pub(super) fn open_now(&self) -> usize {
        self.limit - self.places.available_permits()
    }

    pub(super) fn are_closing(&self) -> bool {
        *self.stopping.borrow()
    }
}

/// The snapshot at once and on each change.
#[utoipa::path(
    get, path = "/v1/stream", operation_id = "streamSnapshots",
    responses((status = 200, description = "Server-sent events", content_type = "text/event-stream")),
)]
pub(super) async fn open(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    app.served_for(&headers).await?;
    let place = app.streams.places.clone().try_acquire_owned();
    let mut revisions = app.current.subscribe();
    revisions.mark_changed();
    let subscriber = Subscriber {
        _place: place.map_err(|_| Refusal::TooManyStreams(app.streams.limit))?,
        stopping: app.streams.stopping.clone(),
        token: caller.token,
        revisions,
        app,
    };
    let frames = futures_util::stream::unfold(subscriber, async |mut subscriber| {
        let frame = subscriber.next_frame().await?;
        Some((Ok::<_, Infallible>(frame), subscriber))
    });
    let headers = [
        ("content-type", "text/event-stream"),
        ("cache-control", "no-store"),
        // Asks nginx to pass each event on as it comes.
        ("x-accel-buffering", "no"),
    ];
    Ok((headers, Body::from_stream(frames)).into_response())
}

struct Subscriber {
    app: Arc<App>,
    token: TokenHash,
    revisions: watch::Receiver<Arc<Served>>,
    stopping: watch::Receiver<bool>,
    _place: OwnedSemaphorePermit,
}

impl Subscriber {
    /// `None` ends the stream. A slow reader skips to the newest revision.
    async fn next_frame(&mut self) -> Option<Bytes> {
        let changed = tokio::select! {
            biased;
            _ = self.stopping.wait_for(|&stopping| stopping) => return None,
            changed = self.revisions.changed() => changed.is_ok(),
            () = sleep(self.app.streams.heartbeat_every) => false,
        };
        let served = self.revisions.borrow_and_update();
        // A revocation makes a revision, so it is noticed at once. An expiry is noticed at the next
        // heartbeat.
        Caller::identify(&self.app, &served, &self.token).ok()?;
        if changed || served.has_changed() {
            Some(served.snapshot_frame.clone())
        } else {
            // Without the database these flags may be stale, so send no heartbeat: the agent may find a
            // healthier replica.
            self.app.follower.reaches_the_database().then(|| served.heartbeat_frame.clone())
        }
    }
}
