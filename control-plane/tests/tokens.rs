use std::fs;

use serde_json::json;

use crate::support::{ADMIN, Plane, database_in};

#[tokio::test]
async fn revoking_a_token_closes_its_stream_and_frees_its_name() {
    let plane = Plane::start().await;
    let token = plane.token("fleet", "agent").await;
    let twin = json!({ "name": "fleet", "role": "agent" });
    plane.post("/v1/tokens", twin.clone()).await.refused(409, "name_taken", "revoke it first");
    let mut stream = plane.stream(&token).await;
    stream.next().await.unwrap();

    plane.post("/v1/tokens/fleet/revoke", json!({})).await.ok();
    assert_eq!(stream.next().await, None);
    assert_eq!(plane.get("/v1/tokens").await.ok(), json!({ "tokens": [] }));

    plane.post("/v1/tokens", twin).await.ok();
    let plane = plane.restart().await;
    plane.get_as(&token, "/v1/snapshot").await.refused(401, "unauthorized", "revoked");
}

#[tokio::test]
async fn a_secret_is_shown_once_and_never_stored() {
    let plane = Plane::start().await;
    let token = plane.token("prometheus", "viewer").await;
    assert!(!plane.get("/v1/tokens").await.text().contains(&token));

    let folder = plane.stop().await;
    let file = fs::read(database_in(folder.path())).unwrap();
    let file = String::from_utf8_lossy(&file);
    assert!(file.contains("prometheus") && !file.contains(&token) && !file.contains(ADMIN));
    Plane::start_in(folder).await.get_as(&token, "/v1/flags").await.ok();
}

#[tokio::test]
async fn a_bad_name_or_lifetime_makes_no_token() {
    let plane = Plane::start().await;
    for (name, lifetime, cure) in [("a b", 1, "name"), ("a", 0, "a second"), ("a", u64::MAX, "9999")] {
        let request = json!({ "name": name, "role": "agent", "expires_in_s": lifetime });
        plane.post("/v1/tokens", request).await.refused(400, "malformed", cure);
    }
}
