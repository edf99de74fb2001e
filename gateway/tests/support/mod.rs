//! A gateway on loopback, with a provider behind it and a control plane beside it.

mod agent;
#[allow(dead_code)]
#[path = "../../../agent-sdk/tests/support/plane.rs"]
mod plane;
mod provider;

use std::sync::Arc;
use std::time::Duration;

pub use agent::*;
pub use plane::*;
pub use provider::*;
use serde_json::Value;
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use transom_gateway::{Gateway, Settings};
use transom_sdk::{Api, Client};

pub const APIS: [Api; 3] = [Api::Chat, Api::Responses, Api::Anthropic];
pub const WINDOW: u64 = 12_000;

/// Each API, streamed and not.
pub fn ways() -> impl Iterator<Item = (Api, bool)> {
    APIS.into_iter().flat_map(|api| [(api, false), (api, true)]).inspect(|way| println!("on {way:?}"))
}

pub async fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let mut checks = tokio::time::interval(Duration::from_millis(5));
    let wait = async {
        while !condition() {
            checks.tick().await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), wait)
        .await
        .unwrap_or_else(|_| panic!("gave up waiting until {what}"));
}

pub struct Rig {
    pub plane: Plane,
    pub provider: Provider,
    pub home: TempDir,
    pub client: Client,
    pub url: String,
    settings: Settings,
    running: Option<Running>,
}

struct Running {
    gateway: Arc<Gateway>,
    stop: oneshot::Sender<()>,
    serving: JoinHandle<()>,
}

impl Rig {
    /// Everyone is in the treatment arm of the shipped rollout.
    pub async fn managing() -> Self {
        Self::start(true, |_| {}).await
    }

    /// The shipped rollout serves 1%, and the usual conversation is not among them.
    pub async fn watching() -> Self {
        Self::start(false, |_| {}).await
    }

    pub async fn start(is_treated: bool, change: impl FnOnce(&mut Settings)) -> Self {
        let (plane, provider, home) =
            (Plane::start().await, Provider::start().await, TempDir::new().unwrap());
        plane.publish(|snapshot| snapshot.serve("fresh-windows", 1, if is_treated { 5 } else { 1 }));
        let mut settings = Settings::new(provider.url.parse().unwrap(), provider.url.parse().unwrap());
        settings.context_windows = vec![format!("m={WINDOW}").parse().unwrap()];
        change(&mut settings);
        let client = plane.client_in(&home).await;
        let mut rig =
            Self { plane, provider, home, client, url: "127.0.0.1:0".into(), settings, running: None };
        rig.serve().await;
        rig
    }

    async fn serve(&mut self) {
        self.plane.reaches(&self.client).await;
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        self.url = format!("http://{}", listener.local_addr().unwrap());
        let gateway = Arc::new(Gateway::new(self.client.clone(), self.settings.clone(), &listener).unwrap());
        let ((stop, stopped), served) = (oneshot::channel(), gateway.clone());
        let serving =
            tokio::spawn(async move { served.serve(listener, async { drop(stopped.await) }).await.unwrap() });
        self.running = Some(Running { gateway, stop, serving });
    }

    async fn stop(&mut self) -> Arc<Gateway> {
        let Running { gateway, stop, serving } = self.running.take().unwrap();
        drop(stop);
        serving.await.unwrap();
        gateway
    }

    /// Stops the gateway, and starts another with a new client on the same store.
    pub async fn restart(&mut self) {
        self.stop().await;
        self.client.flush().await.unwrap();
        self.client = self.plane.client_in(&self.home).await;
        self.serve().await;
    }

    /// The events of this type that have been reported.
    pub async fn events(&self, kind: &str) -> Vec<Value> {
        self.client.flush().await.unwrap();
        self.plane.events().into_iter().filter(|event| event["type"] == kind).collect()
    }

    /// Whether each whole turn failed, and whether it was cancelled.
    pub async fn turns(&self) -> Vec<(bool, bool)> {
        let turns = self.events("turn").await.into_iter().filter(|turn| turn["partial"] != true);
        turns.map(|turn| (turn["failed"] == true, turn["cancelled"] == true)).collect()
    }

    /// The same, sorted, with the turns that still waited for a retry.
    pub async fn all_turns(&mut self) -> Vec<(bool, bool)> {
        self.end_turns().await;
        let mut turns = self.turns().await;
        turns.sort_unstable();
        turns
    }

    pub async fn sum(&self, field: &str) -> u64 {
        self.events("turn").await.iter().map(|turn| turn[field].as_u64().unwrap()).sum()
    }

    /// Stops the gateway as `transom run` does once its agent has gone.
    pub async fn end_turns(&mut self) {
        self.stop().await.end_turns().await;
    }

    pub fn request(&self, path: &str) -> reqwest::RequestBuilder {
        http().post(format!("{}{path}", self.url))
    }
}

pub fn http() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap()
}

/// How a turn that ran its course is reported.
pub const FINISHED: (bool, bool) = (false, false);
pub const FAILED: (bool, bool) = (true, false);
pub const CANCELLED: (bool, bool) = (false, true);
