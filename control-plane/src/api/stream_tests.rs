//! The limits on streams, tried with numbers that need neither 20,000 sockets nor 15 seconds.

use std::future::pending;
use std::time::Duration;

use reqwest::{Client, Response};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::time::{interval, timeout};

use crate::{Server, Settings};

const ADMIN: &str = "admin";
const PATIENCE: Duration = Duration::from_secs(30);

struct Plane {
    url: String,
    client: Client,
    _folder: TempDir,
}

impl Plane {
    async fn start(adjust: impl FnOnce(&mut Settings)) -> Self {
        let folder = TempDir::new().unwrap();
        let settings = Settings::new(folder.path().join("plane.db").to_str().unwrap());
        let mut settings = settings.listen(([127, 0, 0, 1], 0).into()).admin_token(ADMIN);
        adjust(&mut settings);
        let server = Server::bind(settings).await.unwrap();
        let url = format!("http://{}", server.local_addr());
        tokio::spawn(server.run(pending()));
        Self { url, client: Client::builder().no_proxy().timeout(PATIENCE).build().unwrap(), _folder: folder }
    }

    async fn get(&self, token: &str, path: &str) -> Response {
        self.client.get(format!("{}{path}", self.url)).bearer_auth(token).send().await.unwrap()
    }
}

#[tokio::test]
async fn past_the_limit_an_agent_is_told_to_poll_until_a_stream_closes() {
    assert_eq!(Settings::new("").max_streams, 20_000);
    let plane = Plane::start(|settings| settings.max_streams = 2).await;

    let first = plane.get(ADMIN, "/v1/stream").await.error_for_status().unwrap();
    let _second = plane.get(ADMIN, "/v1/stream").await.error_for_status().unwrap();
    let refused = plane.get(ADMIN, "/v1/stream").await;
    assert_eq!(refused.status(), 503);
    assert!(refused.text().await.unwrap().contains("limit of 2 streams; poll"));
    assert_eq!(plane.get(ADMIN, "/v1/snapshot").await.status(), 200);

    drop(first);
    let admitted = async {
        let mut ticks = interval(Duration::from_millis(10));
        while plane.get(ADMIN, "/v1/stream").await.status() != 200 {
            ticks.tick().await;
        }
    };
    timeout(PATIENCE, admitted).await.unwrap();
}

#[tokio::test]
async fn a_quiet_stream_gets_heartbeats_that_carry_the_etag() {
    let plane = Plane::start(|settings| settings.heartbeat_every = Duration::from_millis(20)).await;
    let snapshot = plane.get(ADMIN, "/v1/snapshot").await;
    let heartbeat = format!("event: heartbeat\ndata: {}", snapshot.headers()["etag"].to_str().unwrap());

    let mut stream = plane.get(ADMIN, "/v1/stream").await;
    let mut text = String::new();
    while text.matches("\n\n").count() < 3 {
        text += &String::from_utf8_lossy(&stream.chunk().await.unwrap().unwrap());
    }
    assert_eq!(Vec::from_iter(text.split("\n\n"))[1..3], [&heartbeat, &heartbeat]);
}

#[tokio::test]
async fn a_token_that_expires_loses_its_stream() {
    let plane = Plane::start(|settings| settings.heartbeat_every = Duration::from_millis(50)).await;
    let brief = json!({ "name": "brief", "role": "agent", "expires_in_s": 3 });
    let request = plane.client.post(format!("{}/v1/tokens", plane.url)).bearer_auth(ADMIN).json(&brief);
    let created: Value = request.send().await.unwrap().json().await.unwrap();
    let token = created["token"].as_str().unwrap();

    let stream = plane.get(token, "/v1/stream").await.error_for_status().unwrap();
    stream.bytes().await.expect("the stream did not end");

    let refused = plane.get(token, "/v1/snapshot").await;
    assert_eq!(refused.status(), 401);
    let error: Value = refused.json().await.unwrap();
    assert_eq!(error["code"], "unauthorized");
    assert!(error["message"].as_str().unwrap().contains("expired"));
}
