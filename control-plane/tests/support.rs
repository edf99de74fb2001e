//! A control plane in a scratch folder, and a plain client for it.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Client, Method, RequestBuilder, Response};
use serde_json::{Value, json};
use sqlx::{Connection, SqliteConnection};
use tempfile::TempDir;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio::time::{interval, timeout};
use transom_control_plane::{Error, Server, Settings};

pub(crate) const ADMIN: &str = "the-admin-token";
pub(crate) const ROLLOUT: &str = "/v1/rollouts/fresh-windows";
pub(crate) const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) fn database_in(folder: &Path) -> PathBuf {
    folder.join("data/plane.db")
}

/// Settings with no admin token.
pub(crate) fn settings_for(database: &str) -> Settings {
    Settings::new(database).listen(([127, 0, 0, 1], 0).into()).check_every(Duration::from_millis(50))
}

pub(crate) fn settings_in(folder: &Path) -> Settings {
    settings_for(database_in(folder).to_str().unwrap())
}

pub(crate) async fn open_database(folder: &Path) -> SqliteConnection {
    let url = format!("sqlite:{}", database_in(folder).display());
    SqliteConnection::connect(&url).await.unwrap()
}

pub(crate) struct Plane {
    url: String,
    client: Client,
    stop: oneshot::Sender<()>,
    running: JoinHandle<Result<(), Error>>,
    pub(crate) folder: TempDir,
}

pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) bytes: Vec<u8>,
}

impl Plane {
    pub(crate) async fn start() -> Self {
        Self::start_in(TempDir::new().unwrap()).await
    }

    pub(crate) async fn start_in(folder: TempDir) -> Self {
        Self::run(settings_in(folder.path()).admin_token(ADMIN), folder).await
    }

    pub(crate) async fn run(settings: Settings, folder: TempDir) -> Self {
        let server = tokio::spawn(Server::bind(settings)).await.unwrap().unwrap();
        let (stop, stopped) = oneshot::channel();
        Self {
            url: format!("http://{}", server.local_addr()),
            client: Client::builder().no_proxy().timeout(PATIENCE).build().unwrap(),
            running: tokio::spawn(server.run(async { stopped.await.unwrap_or_default() })),
            stop,
            folder,
        }
    }

    pub(crate) async fn stop(self) -> TempDir {
        self.stop.send(()).unwrap();
        self.running.await.unwrap().unwrap();
        self.folder
    }

    pub(crate) async fn restart(self) -> Self {
        Self::start_in(self.stop().await).await
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.url.trim_start_matches("http://").parse().unwrap()
    }

    pub(crate) fn anonymous(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url))
    }

    pub(crate) fn admin(&self, method: Method, path: &str) -> RequestBuilder {
        self.anonymous(method, path).bearer_auth(ADMIN)
    }

    pub(crate) async fn get_as(&self, token: &str, path: &str) -> Reply {
        send(self.anonymous(Method::GET, path).bearer_auth(token)).await
    }

    pub(crate) async fn get(&self, path: &str) -> Reply {
        self.get_as(ADMIN, path).await
    }

    pub(crate) async fn post(&self, path: &str, body: Value) -> Reply {
        send(self.admin(Method::POST, path).json(&body)).await
    }

    pub(crate) async fn apply(&self, toml: &str) -> Reply {
        send(self.admin(Method::PUT, "/v1/definitions").json(&json!({ "toml": toml }))).await
    }

    /// Steers `fresh-windows`. The command `force` is a forced promotion.
    pub(crate) async fn steer(&self, commands: &[&str]) -> Value {
        let mut status = Value::Null;
        for &command in commands {
            let (route, body) = match command {
                "force" => ("promote", json!({ "force": true })),
                other => (other, json!({})),
            };
            status = self.post(&format!("{ROLLOUT}/{route}"), body).await.ok();
        }
        status
    }

    pub(crate) async fn report(&self, batch_id: &str, events: &[Value]) -> Reply {
        self.post("/v1/events", json!({ "batch_id": batch_id, "events": events })).await
    }

    pub(crate) async fn token(&self, name: &str, role: &str) -> String {
        let created = self.post("/v1/tokens", json!({ "name": name, "role": role })).await.ok();
        created["token"].as_str().unwrap().to_owned()
    }

    /// The status of `fresh-windows`, from a check that began after this call.
    pub(crate) async fn checked_status(&self) -> Value {
        let asked = jiff::Timestamp::now();
        eventually(async || {
            let status = self.get(ROLLOUT).await.ok();
            let checked: jiff::Timestamp = status["checked_at"].as_str()?.parse().unwrap();
            (checked > asked).then_some(status)
        })
        .await
    }

    pub(crate) async fn stream(&self, token: &str) -> Stream {
        let response = self.anonymous(Method::GET, "/v1/stream").bearer_auth(token).send().await.unwrap();
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Stream { response, unread: String::new() }
    }
}

pub(crate) async fn send(request: RequestBuilder) -> Reply {
    let response = request.send().await.unwrap();
    Reply {
        status: response.status().as_u16(),
        headers: response.headers().clone(),
        bytes: response.bytes().await.unwrap().to_vec(),
    }
}

impl Reply {
    pub(crate) fn text(&self) -> &str {
        str::from_utf8(&self.bytes).unwrap()
    }

    pub(crate) fn etag(&self) -> &str {
        self.headers["etag"].to_str().unwrap()
    }

    #[track_caller]
    pub(crate) fn ok(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text());
        serde_json::from_slice(&self.bytes).unwrap()
    }

    /// Checks the status, the code and a part of the message.
    #[track_caller]
    pub(crate) fn refused(&self, status: u16, code: &str, saying: &str) -> Value {
        assert_eq!(self.status, status, "{}", self.text());
        let error: Value = serde_json::from_slice(&self.bytes).unwrap();
        assert_eq!(error["code"], code);
        assert!(error["message"].as_str().unwrap().contains(saying), "{error}");
        error
    }
}

pub(crate) struct Stream {
    response: Response,
    unread: String,
}

impl Stream {
    /// The next event's text, or `None` once the server has ended the stream.
    pub(crate) async fn next(&mut self) -> Option<String> {
        loop {
            if let Some((event, rest)) = self.unread.clone().split_once("\n\n") {
                self.unread = rest.to_owned();
                return Some(event.to_owned());
            }
            let chunk = self.response.chunk().await.unwrap()?;
            self.unread.push_str(str::from_utf8(&chunk).unwrap());
        }
    }
}

pub(crate) async fn eventually<T>(mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let mut ticks = interval(Duration::from_millis(10));
    let probing = async {
        loop {
            ticks.tick().await;
            if let Some(found) = probe().await {
                return found;
            }
        }
    };
    timeout(PATIENCE, probing).await.expect("the condition never came true")
}

/// An event of session `session` in the first stage of `fresh-windows`, with `fields` laid over it.
pub(crate) fn event(kind: &str, session: &str, arm: &str, fields: Value) -> Value {
    let mut event = json!({
        "type": kind, "at": "2026-12-25T10:00:00Z", "user": "u-1", "session": session, "window": 1,
        "strategy": if arm == "treatment" { "fresh_window" } else { "summary" },
        "assignments": [{ "rollout": "fresh-windows", "attempt": 1, "stage": 1, "arm": arm }],
    });
    event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    event
}

pub(crate) fn turn(session: &str, arm: &str) -> Value {
    event("turn", session, arm, json!({}))
}

/// A control turn that names another place.
pub(crate) fn turn_in(rollout: &str, attempt: u32, stage: u32) -> Value {
    let assignment = json!({ "rollout": rollout, "attempt": attempt, "stage": stage, "arm": "control" });
    event("turn", "s-1", "control", json!({ "assignments": [assignment] }))
}
