//! The limit on streams, tried with a number that needs no 20,000 sockets.

use std::future::pending;
use std::time::Duration;

use tokio::time::{interval, timeout};

use crate::{Server, Settings};

#[tokio::test]
async fn past_the_limit_an_agent_is_told_to_poll_until_a_stream_closes() {
    let folder = tempfile::TempDir::new().unwrap();
    let settings = Settings::new(folder.path().join("plane.db").to_str().unwrap());
    let mut settings = settings.listen(([127, 0, 0, 1], 0).into()).admin_token("admin");
    assert_eq!(settings.max_streams, 20_000);
    settings.max_streams = 2;
    let server = Server::bind(settings).await.unwrap();
    let address = server.local_addr();
    tokio::spawn(server.run(pending()));
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let get = async |path| client.get(format!("http://{address}{path}")).bearer_auth("admin").send().await;

    let first = get("/v1/stream").await.unwrap().error_for_status().unwrap();
    let _second = get("/v1/stream").await.unwrap().error_for_status().unwrap();
    let refused = get("/v1/stream").await.unwrap();
    assert_eq!(refused.status(), 503);
    assert!(refused.text().await.unwrap().contains("limit of 2 streams; poll"));
    assert_eq!(get("/v1/snapshot").await.unwrap().status(), 200);

    drop(first);
    let admitted = async {
        let mut ticks = interval(Duration::from_millis(10));
        while get("/v1/stream").await.unwrap().status() != 200 {
            ticks.tick().await;
        }
    };
    timeout(Duration::from_secs(30), admitted).await.unwrap();
}
