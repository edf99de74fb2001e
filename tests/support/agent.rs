use reqwest::RequestBuilder;
use serde_json::Value;
use tokio::runtime::Runtime;
use transom_sdk::Client;

use super::{Home, PATIENCE, eventually};

/// The SDK's client, following a control plane in the background.
pub(crate) struct Follower {
    client: Client,
    _runtime: Runtime,
}

impl Follower {
    pub(crate) fn of(url: &str, token: &str, home: &Home) -> Self {
        let runtime = Runtime::new().unwrap();
        let building = Client::builder().home(home.path("agent")).url(url).token(token).build();
        Self { client: runtime.block_on(building).unwrap(), _runtime: runtime }
    }

    pub(crate) fn revision(&self) -> u64 {
        self.client.flags().revision()
    }

    pub(crate) fn sees_killed(&self, key: &str) -> bool {
        self.client.flags().is_killed(key)
    }

    #[track_caller]
    pub(crate) fn wait_until_killed(&self, key: &str, killed: bool) {
        let what = format!("the agent sees that {key} is killed: {killed}");
        eventually(&what, || (self.sees_killed(key) == killed).then_some(()));
    }
}

/// Plain requests with one token, each on a connection of its own.
pub(crate) struct Http {
    client: reqwest::Client,
    token: String,
    runtime: Runtime,
}

pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) etag: Option<String>,
    pub(crate) body: Value,
}

impl Http {
    pub(crate) fn with(token: &str) -> Self {
        let client = reqwest::Client::builder().no_proxy().pool_max_idle_per_host(0).build().unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        Self { client, token: token.to_owned(), runtime }
    }

    /// `None` if no whole reply came.
    pub(crate) fn snapshot(&self, url: &str, held: Option<&str>) -> Option<Reply> {
        let request = self.client.get(format!("{url}/v1/snapshot"));
        self.send(held.into_iter().fold(request, |request, etag| request.header("if-none-match", etag)))
    }

    pub(crate) fn report(&self, url: &str, batch: &Value) -> Option<Reply> {
        self.post(url, "/v1/events", batch)
    }

    pub(crate) fn post(&self, url: &str, route: &str, body: &Value) -> Option<Reply> {
        self.send(self.client.post(format!("{url}{route}")).json(body))
    }

    /// Opens a stream, and returns what waits for its end.
    pub(crate) fn stream(&self, url: &str) -> impl FnOnce() {
        let request = self.client.get(format!("{url}/v1/stream")).bearer_auth(&self.token).timeout(PATIENCE);
        let response =
            self.runtime.block_on(async { request.send().await }).unwrap().error_for_status().unwrap();
        move || drop(self.runtime.block_on(response.bytes()).expect("the stream did not end"))
    }

    fn send(&self, request: RequestBuilder) -> Option<Reply> {
        self.runtime.block_on(async {
            let response = request.bearer_auth(&self.token).timeout(PATIENCE).send().await.ok()?;
            let status = response.status().as_u16();
            let etag = response.headers().get("etag").map(|etag| etag.to_str().unwrap().to_owned());
            let body = serde_json::from_slice(&response.bytes().await.ok()?).unwrap_or_default();
            Some(Reply { status, etag, body })
        })
    }
}
