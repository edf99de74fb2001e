//! The way back to the client.

use std::io;

use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::{CancellationToken, DropGuard};
use transom_sdk::Api;

use crate::upstream::Whole;
use crate::wire::error::Rejection;

/// A slow client holds back the provider once this many events wait for it.
const WAITING_EVENTS: usize = 64;

pub(super) struct Outlet {
    head: Option<oneshot::Sender<Head>>,
    stream: Option<mpsc::Sender<io::Result<Bytes>>>,
    /// The gateway's own headers, which any response gets.
    headers: HeaderMap,
}

/// The handler's end of an [`Outlet`]. Dropping it, or the body that it gives, says that the client has gone.
pub(super) struct Inlet {
    head: oneshot::Receiver<Head>,
    connected: DropGuard,
}

enum Head {
    Whole(Whole),
    Stream(HeaderMap, mpsc::Receiver<io::Result<Bytes>>),
}

/// The last of a response. It is held back until the session has it, since the next request may follow at once.
#[derive(Clone)]
pub(super) enum Tail {
    Whole(Whole),
    Events(Bytes),
    /// The provider's connection broke, and so does the client's.
    Broken,
}

pub(super) fn connect(gone: CancellationToken) -> (Inlet, Outlet) {
    let (sender, head) = oneshot::channel();
    (
        Inlet { head, connected: gone.drop_guard() },
        Outlet { head: Some(sender), stream: None, headers: HeaderMap::new() },
    )
}

impl Tail {
    pub(super) fn rejection(rejection: &Rejection, api: Api) -> Self {
        let headers = HeaderMap::from_iter([(
            axum::http::header::CONTENT_TYPE,
            HeaderValue::from_static("application/json"),
        )]);
        Self::Whole(Whole { status: rejection.status, headers, body: rejection.body(api).into() })
    }
}

impl Inlet {
    pub(super) async fn response(self, api: Api) -> Response {
        match self.head.await {
            Ok(Head::Whole(Whole { status, headers, body })) => (status, headers, body).into_response(),
            Ok(Head::Stream(headers, events)) => {
                let next = |(mut events, connected): (mpsc::Receiver<_>, DropGuard)| async move {
                    let event: io::Result<Bytes> = events.recv().await?;
                    // A failure that follows at once would discard the events before it, unsent.
                    if event.is_err() {
                        tokio::task::yield_now().await;
                    }
                    Some((event, (events, connected)))
                };
                (headers, Body::from_stream(stream::unfold((events, self.connected), next))).into_response()
            }
            Err(_) => Rejection::new(StatusCode::BAD_GATEWAY, "the reply was broken off").into_response(api),
        }
    }
}

impl Outlet {
    pub(super) fn add_header(&mut self, name: &'static str, value: &str) {
        if let Ok(value) = HeaderValue::from_bytes(value.as_bytes()) {
            self.headers.insert(name, value);
        }
    }

    pub(super) fn has_begun(&self) -> bool {
        self.head.is_none()
    }

    /// Begins a stream with the provider's `headers`, unless it has begun.
    pub(super) fn begin(&mut self, headers: &HeaderMap) {
        let Some(head) = self.head.take() else { return };
        let (sender, events) = mpsc::channel(WAITING_EVENTS);
        let mut headers = headers.clone();
        headers.entry("content-type").or_insert(HeaderValue::from_static("text/event-stream"));
        headers.extend(self.headers.clone());
        let _ = head.send(Head::Stream(headers, events));
        self.stream = Some(sender);
    }

    pub(super) async fn send(&mut self, events: Bytes) {
        if let Some(stream) = self.stream.as_ref().filter(|_| !events.is_empty()) {
            let _ = stream.send(Ok(events)).await;
        }
    }

    pub(super) async fn finish(mut self, tail: Tail) {
        match (tail, self.head.take()) {
            (Tail::Whole(mut whole), Some(head)) => {
                whole.headers.extend(self.headers);
                let _ = head.send(Head::Whole(whole));
            }
            (Tail::Events(events), head) => {
                self.head = head;
                self.begin(&HeaderMap::new());
                self.send(events).await;
            }
            (Tail::Whole(_) | Tail::Broken, _) => {
                if let Some(stream) = &self.stream {
                    let _ = stream.send(Err(io::ErrorKind::UnexpectedEof.into())).await;
                }
            }
        }
    }
}
