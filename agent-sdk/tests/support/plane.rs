//! A fake control plane on loopback.

use std::convert::Infallible;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::net::SocketAddr;
use std::path::Path as FilePath;

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use transom_flags::{Definitions, IdList, SnapshotBuilder};
use transom_sdk::{Client, ClientBuilder};

use super::eventually;

pub const TOKEN: &str = "agent-token";

type Shared = watch::Sender<World>;

/// How the control plane behaves, and what it has seen.
#[derive(Default)]
pub struct World {
    /// Every connection is cut.
    pub stopped: bool,
    /// Streams open, and say nothing.
    pub silent: bool,
    /// Streams lose each snapshot, and deliver only the heartbeat after it.
    pub loses_snapshots: bool,
    /// Lists are asked for, but not yet sent.
    pub holds_lists: bool,
    /// Answers `/v1/stream` and `/v1/events`, in place of 200.
    pub refuses_streams: Option<StatusCode>,
    pub refuses_events: Option<StatusCode>,
    /// The body of every batch that was posted, and whether it was taken.
    pub batches: Vec<(String, bool)>,
    pub lists_asked_for: usize,
    revision: u64,
    snapshot: String,
    lists: Vec<IdList>,
}

impl World {
    fn etag(&self) -> String {
        format!("\"{}\"", self.revision)
    }
}

pub struct Plane {
    pub url: String,
    world: Shared,
}

/// Puts everyone in the treatment arm of the shipped rollout.
pub fn rolled_out(snapshot: SnapshotBuilder<'_>) -> SnapshotBuilder<'_> {
    snapshot.serve("fresh-windows", 1, 5)
}

impl Plane {
    /// Serves the shipped flags, as revision 1, until the test's runtime ends.
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let plane =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), world: Shared::default() };
        plane.publish(|snapshot| snapshot);
        let routes = Router::new()
            .route("/v1/snapshot", get(snapshot))
            .route("/v1/stream", get(stream))
            .route("/v1/lists/{hash}", get(list))
            .route("/v1/events", post(events))
            .layer(axum::middleware::map_request(authorize))
            .layer(axum::middleware::map_response(hang_up))
            .with_state(plane.world.clone());
        tokio::spawn(axum::serve(Door(listener, plane.world.clone()), routes).into_future());
        plane
    }

    pub fn set(&self, change: impl FnOnce(&mut World)) {
        self.world.send_modify(change);
    }

    pub fn world(&self) -> watch::Ref<'_, World> {
        self.world.borrow()
    }

    /// Serves the shipped definitions as the next revision, with kills and rollouts from `steer`.
    pub fn publish(&self, steer: impl FnOnce(SnapshotBuilder<'_>) -> SnapshotBuilder<'_>) {
        self.publish_definitions(&Definitions::shipped(), steer);
    }

    pub fn publish_definitions(
        &self,
        definitions: &Definitions,
        steer: impl FnOnce(SnapshotBuilder<'_>) -> SnapshotBuilder<'_>,
    ) {
        self.set(|world| {
            world.revision += 1;
            let (snapshot, lists) =
                steer(definitions.snapshot().revision(world.revision).salt("salt")).build();
            (world.snapshot, world.lists) = (serde_json::to_string(&snapshot).unwrap(), lists);
        });
    }

    /// Waits until `client` has the newest revision.
    pub async fn reaches(&self, client: &Client) {
        eventually("the flags arrive", || client.flags().revision() == self.world().revision).await;
    }

    pub fn builder(&self) -> ClientBuilder {
        Client::builder().url(&self.url).token(TOKEN).user("u-17")
    }

    /// A client in memory that has the newest flags.
    pub async fn client(&self) -> Client {
        let client =
            on_store_under_test(self.builder(), fastrand::u64(..)).in_memory().build().await.unwrap();
        self.reaches(&client).await;
        client
    }

    /// A client on the store of this home, as another process would make it. It may not have heard from us yet.
    pub async fn client_in(&self, home: impl AsRef<FilePath>) -> Client {
        on_store_under_test(self.builder(), home.as_ref()).home(home.as_ref()).build().await.unwrap()
    }

    /// The same, for a story about the SQLite file itself.
    pub async fn client_on_disk(&self, home: impl AsRef<FilePath>) -> Client {
        self.builder().home(home.as_ref()).build().await.unwrap()
    }

    /// The events that were taken, a repeated batch counting once.
    pub fn events(&self) -> Vec<Value> {
        let mut bodies: Vec<String> =
            self.world().batches.iter().filter(|(_, taken)| *taken).map(|(body, _)| body.clone()).collect();
        let mut seen = std::collections::HashSet::new();
        bodies.retain(|body| seen.insert(body.clone()));
        bodies.iter().flat_map(|body| events_of(body)).collect()
    }

    pub fn event_types(&self) -> Vec<String> {
        self.events().iter().map(|event| event["type"].as_str().unwrap().to_owned()).collect()
    }
}

/// With `STORIES_ON_POSTGRES` set, the stories run on the database at `POSTGRES_URL`, with a schema for each `name`.
pub fn on_store_under_test(builder: ClientBuilder, name: impl Hash) -> ClientBuilder {
    if std::env::var_os("STORIES_ON_POSTGRES").is_some() {
        builder.store(postgres_store(name))
    } else {
        builder
    }
}

pub fn postgres_store(name: impl Hash) -> String {
    let url = std::env::var("POSTGRES_URL").expect("run this under .ci/postgres");
    format!("{url}?schema=story_{:x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(name))
}

fn events_of(batch: &str) -> Vec<Value> {
    serde_json::from_str::<Value>(batch).unwrap()["events"].as_array().unwrap().clone()
}

/// Keeps its port while stopped, so that no other test can take it.
struct Door(TcpListener, Shared);

impl axum::serve::Listener for Door {
    type Io = TcpStream;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (TcpStream, SocketAddr) {
        loop {
            let connection = self.0.accept().await.unwrap();
            if !self.1.borrow().stopped {
                return connection;
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.0.local_addr()
    }
}

async fn authorize(request: axum::extract::Request) -> Result<axum::extract::Request, StatusCode> {
    let known =
        request.headers().get(header::AUTHORIZATION).is_some_and(|value| *value == format!("Bearer {TOKEN}"));
    if known { Ok(request) } else { Err(StatusCode::UNAUTHORIZED) }
}

/// A connection that was kept open would outlive a stop.
async fn hang_up(response: Response) -> impl IntoResponse {
    ([(header::CONNECTION, "close")], response)
}

async fn snapshot(State(world): State<Shared>, headers: HeaderMap) -> Response {
    let world = world.borrow();
    if headers.get(header::IF_NONE_MATCH).is_some_and(|etag| *etag == world.etag()) {
        return StatusCode::NOT_MODIFIED.into_response();
    }
    ([(header::ETAG, world.etag())], world.snapshot.clone()).into_response()
}

async fn stream(State(world): State<Shared>) -> Response {
    if let Some(status) = world.borrow().refuses_streams {
        return status.into_response();
    }
    let snapshots = futures_util::stream::unfold((world.subscribe(), 0), |(mut changes, sent)| async move {
        let has_news = |world: &World| world.stopped || (!world.silent && world.revision != sent);
        let world = changes.wait_for(has_news).await.ok().filter(|world| !world.stopped)?;
        let event = if world.loses_snapshots {
            Event::default().event("heartbeat").data(world.etag())
        } else {
            Event::default().event("snapshot").id(world.etag()).data(&world.snapshot)
        };
        let revision = world.revision;
        drop(world);
        Some((Ok::<_, Infallible>(event), (changes, revision)))
    });
    Sse::new(snapshots).into_response()
}

async fn list(State(world): State<Shared>, Path(hash): Path<String>) -> Result<Vec<u8>, StatusCode> {
    world.send_modify(|world| world.lists_asked_for += 1);
    let mut changes = world.subscribe();
    let world = changes.wait_for(|world| !world.holds_lists).await.unwrap();
    world.lists.iter().find(|list| list.hash() == hash).map(IdList::encode).ok_or(StatusCode::NOT_FOUND)
}

async fn events(State(world): State<Shared>, body: String) -> Result<Json<Value>, StatusCode> {
    let receipt = json!({"accepted": events_of(&body).len(), "rejected": [], "duplicate": false});
    let refusal = world.borrow().refuses_events;
    world.send_modify(|world| world.batches.push((body, refusal.is_none())));
    refusal.map_or(Ok(Json(receipt)), Err)
}
