//! Keeps the flags fresh: from the stream, by polling when that is silent, and from disk at the start.

use std::sync::Arc;
use std::time::Duration;

use eventsource_stream::Eventsource;
use futures_util::StreamExt;
use reqwest::header::{ETAG, IF_NONE_MATCH};
use reqwest::{Method, StatusCode};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use transom_flags::{FlagSet, IdList, Snapshot};

use super::{ControlPlane, Outage, REQUEST_TIMEOUT, Traffic};
use crate::error::{Error, ErrorKind, Result, with_causes};
use crate::store::{CachedFlags, Store};

/// A stream opens with a snapshot, so one that says nothing for this long is being held by a proxy.
const FIRST_EVENT: Duration = Duration::from_secs(3);
/// A stream that is silent for this long is dead, since heartbeats come every 15 seconds.
const SILENCE: Duration = Duration::from_secs(40);

/// The flags that sessions evaluate.
#[derive(Clone, Debug)]
pub(crate) struct Served {
    pub flags: Arc<FlagSet>,
    /// The control plane has answered or failed to, so a first session need wait no longer.
    pub settled: bool,
}

pub(crate) struct Follower {
    plane: ControlPlane,
    store: Store,
    served: watch::Sender<Served>,
    etag: String,
    snapshot: Option<Snapshot>,
    lists: Vec<IdList>,
    /// Lists download beside the stream, so that a kill never waits for one.
    downloads: JoinSet<Result<IdList>>,
    outage: Outage,
}

impl Follower {
    /// Serves the cached flags at once, if there are any.
    pub(crate) async fn new(plane: ControlPlane, store: Store, served: watch::Sender<Served>) -> Self {
        let cached = store.cached_flags(plane.url.to_string()).await.unwrap_or_else(|error| {
            tracing::warn!("going on without the cached flags: {}", with_causes(&error));
            None
        });
        let mut follower = Self {
            plane,
            store,
            served,
            etag: String::new(),
            snapshot: None,
            lists: Vec::new(),
            downloads: JoinSet::new(),
            outage: Outage::new("keeping the flags last seen"),
        };
        if let Some(CachedFlags { etag, snapshot, lists }) = cached
            && let Ok(snapshot) = serde_json::from_str(&snapshot)
        {
            follower.lists = lists.iter().filter_map(|list| IdList::decode(list).ok()).collect();
            (follower.etag, follower.snapshot) = (etag, Some(snapshot));
            follower.publish();
        }
        follower
    }

    pub(crate) async fn run(mut self) {
        loop {
            let ended = self.stream().await;
            let pause = match self.poll().await {
                // Polling works, so this is no outage, but the next try must still not come at once.
                Ok(()) => {
                    tracing::debug!("polling for flags: {}", with_causes(&ended));
                    Duration::from_millis(fastrand::u64(2_000..8_000))
                }
                Err(error) => {
                    self.settle();
                    self.outage.continues(&error)
                }
            };
            let _ = timeout(pause, self.take_downloads()).await;
        }
    }

    /// Follows the stream, and says why it ended.
    async fn stream(&mut self) -> Error {
        let ended = |why: &str| Error::new(ErrorKind::ControlPlane, format!("the stream {why}"));
        let mut request = self.plane.request(Method::GET, "/v1/stream");
        if !self.etag.is_empty() {
            // A replica that is behind this snapshot then catches up before it answers.
            request = request.header("last-event-id", &self.etag);
        }
        let response = match timeout(FIRST_EVENT, request.send()).await {
            Ok(Ok(response)) if response.status().is_success() => response,
            Ok(Ok(response)) => return self.plane.refused(&response),
            Ok(Err(error)) => return self.plane.unreachable(error),
            Err(_) => return ended("did not open"),
        };
        // A refused stream is not noted, since polling may still work.
        self.plane.note(Traffic::Flags, &response);
        let mut events = response.bytes_stream().eventsource();
        let mut deadline = FIRST_EVENT;
        loop {
            let event = tokio::select! {
                event = events.next() => event,
                () = sleep(deadline) => return ended("went silent"),
                () = self.take_downloads() => continue,
            };
            let Some(Ok(event)) = event else { return ended("closed") };
            deadline = SILENCE;
            let taken = match event.event.as_str() {
                "snapshot" => self.take(event.id, event.data),
                "heartbeat" if event.data != self.etag => self.poll().await,
                _ => {
                    self.download_missing();
                    Ok(())
                }
            };
            if let Err(error) = taken {
                return error;
            }
        }
    }

    async fn poll(&mut self) -> Result<()> {
        let mut request = self.plane.request(Method::GET, "/v1/snapshot").timeout(REQUEST_TIMEOUT);
        if !self.etag.is_empty() {
            request = request.header(IF_NONE_MATCH, &self.etag);
        }
        let response = request.send().await.map_err(|error| self.plane.unreachable(error))?;
        self.plane.note(Traffic::Flags, &response);
        match response.status() {
            StatusCode::NOT_MODIFIED => self.take(self.etag.clone(), String::new()),
            StatusCode::OK => {
                let etag = response.headers().get(ETAG).and_then(|etag| etag.to_str().ok());
                let etag = etag.unwrap_or_default().to_owned();
                self.take(etag, response.text().await.map_err(|error| self.plane.unreachable(error))?)
            }
            _ => Err(self.plane.refused(&response)),
        }
    }

    /// Takes any snapshot that differs from ours, even an older one: a restored database counts backwards.
    fn take(&mut self, etag: String, json: String) -> Result<()> {
        if etag.is_empty() || etag != self.etag {
            let snapshot: Snapshot = serde_json::from_str(&json).map_err(|error| {
                Error::new(ErrorKind::ControlPlane, format!("{} did not send flags", self.plane.url))
                    .because(error)
            })?;
            let hashes: Vec<String> = snapshot.list_hashes().map(str::to_owned).collect();
            self.lists.retain(|list| hashes.iter().any(|hash| hash == list.hash()));
            self.downloads = JoinSet::new();
            (self.etag, self.snapshot) = (etag.clone(), Some(snapshot));
            self.publish();
            cache(self.store.cache_snapshot(self.plane.url.to_string(), etag, json, hashes));
        }
        self.outage.end();
        self.download_missing();
        Ok(())
    }

    fn download_missing(&mut self) {
        if self.downloads.is_empty() {
            for hash in self.snapshot.iter().flat_map(Snapshot::list_hashes) {
                if !self.lists.iter().any(|list| list.hash() == hash) {
                    self.downloads.spawn(download(self.plane.clone(), hash.to_owned()));
                }
            }
        }
        if self.downloads.is_empty() {
            self.settle();
        }
    }

    /// Serves each list as it arrives, and never returns. A failed one is tried again at the next heartbeat.
    async fn take_downloads(&mut self) {
        while let Some(downloaded) = self.downloads.join_next().await {
            match downloaded {
                Ok(Ok(list)) => {
                    self.lists.push(list.clone());
                    self.publish();
                    cache(self.store.cache_list(
                        self.plane.url.to_string(),
                        list.hash().to_owned(),
                        list.encode(),
                    ));
                }
                Ok(Err(error)) => tracing::warn!("cannot fetch a cohort's list: {}", with_causes(&error)),
                Err(_) => {}
            }
            if self.downloads.is_empty() {
                self.settle();
            }
        }
        std::future::pending().await
    }

    fn publish(&self) {
        if let Some(snapshot) = &self.snapshot {
            let flags = Arc::new(FlagSet::compile(snapshot, &self.lists));
            self.served.send_modify(|served| served.flags = flags);
        }
    }

    fn settle(&self) {
        self.served.send_if_modified(|served| !std::mem::replace(&mut served.settled, true));
    }
}

/// Writes to the disk cache in the background.
fn cache(write: impl Future<Output = Result<()>> + Send + 'static) {
    tokio::spawn(async {
        if let Err(error) = write.await {
            tracing::warn!("cannot cache the flags: {}", with_causes(&error));
        }
    });
}

async fn download(plane: ControlPlane, hash: String) -> Result<IdList> {
    let request = plane.request(Method::GET, &format!("/v1/lists/{hash}")).timeout(REQUEST_TIMEOUT);
    let response = request.send().await.map_err(|error| plane.unreachable(error))?;
    if !response.status().is_success() {
        return Err(plane.refused(&response));
    }
    let body = response.bytes().await.map_err(|error| plane.unreachable(error))?;
    let list = IdList::decode(&body).ok().filter(|list| list.hash() == hash);
    list.ok_or_else(|| Error::new(ErrorKind::ControlPlane, "the list does not match its hash"))
}
