//! Previews, expected revisions and reverts.

use reqwest::Method;
use serde_json::{Value, json};
use transom_flags::SHIPPED;

use crate::support::{Plane, ROLLOUT, Reply, send};

const PREVIEW: &str = "/v1/definitions/preview";
const REVERT: &str = "/v1/definitions/revert";
const PREVIEW_REVERT: &str = "/v1/definitions/revert/preview";

async fn post_as(plane: &Plane, token: &str, path: &str, body: &Value) -> Reply {
    send(plane.anonymous(Method::POST, path).bearer_auth(token).json(body)).await
}

async fn newest_entry(plane: &Plane) -> Value {
    plane.get("/v1/audit?limit=1").await.ok()["entries"][0].take()
}

#[tokio::test]
async fn a_viewer_previews_just_what_an_apply_then_does_and_logs() {
    let plane = Plane::start().await;
    let viewer = plane.token("ci", "viewer").await;
    let file = format!("{SHIPPED}\n[flags.beta]\ndefault = true");
    let preview = post_as(&plane, &viewer, PREVIEW, &json!({ "toml": file })).await.ok();
    assert_eq!((&preview["revision"], &preview["changed"]), (&json!(2), &json!(true)));
    assert_eq!(preview["difference"]["edits"][0]["name"], "beta");
    assert_eq!(newest_entry(&plane).await["revision"], 2);

    assert_eq!(plane.apply(&file).await.ok()["difference"], preview["difference"]);
    assert_eq!(newest_entry(&plane).await["detail"]["difference"], preview["difference"]);

    let back = json!({ "revision": 1 });
    assert_eq!(post_as(&plane, &viewer, PREVIEW_REVERT, &back).await.ok()["revision"], 3);
    post_as(&plane, &viewer, REVERT, &back).await.refused(403, "forbidden", "editor");
    assert_eq!(newest_entry(&plane).await["revision"], 3);
}

#[tokio::test]
async fn a_preview_and_a_revert_are_refused_as_an_apply_is() {
    let plane = Plane::start().await;
    plane.apply(&SHIPPED.replace("unit = \"session\"", "unit = \"user\"")).await.ok();
    plane.steer(&["start"]).await;

    plane.post(PREVIEW, json!({ "toml": "[flags.f]" })).await.refused(422, "invalid_definitions", "mistakes");
    let requests = [
        (PREVIEW, json!({ "toml": SHIPPED })),
        (REVERT, json!({ "revision": 1 })),
        (PREVIEW_REVERT, json!({ "revision": 1 })),
    ];
    for (route, mut body) in requests {
        plane.post(route, body.clone()).await.refused(409, "rollout_serving", "its `unit`");
        body["expect_revision"] = json!(2);
        plane.post(route, body).await.refused(409, "unexpected_revision", "is 3, not 2");
    }
    for revision in [0, 4, u64::MAX] {
        plane.post(REVERT, json!({ "revision": revision })).await.refused(404, "not_found", "no revision");
    }
}

#[tokio::test]
async fn a_revert_is_a_new_revision_that_keeps_kills_and_progress() {
    let plane = Plane::start().await;
    let original = plane.get("/v1/definitions").await.ok()["toml"].take();
    plane.steer(&["start"]).await;
    plane.apply(&SHIPPED.replace("percent = 50,", "percent = 25,")).await.ok();
    plane.steer(&["force"]).await;
    plane.post("/v1/flags/carry_over/kill", json!({})).await.ok();

    let reverted =
        plane.post(REVERT, json!({ "revision": 2, "expect_revision": 5, "why": "too slow" })).await.ok();
    assert_eq!(reverted["revision"], 6);
    assert!(reverted["notices"][0].as_str().unwrap().contains("these are revision 1's"));

    let plane = plane.restart().await;
    assert_eq!(plane.get("/v1/definitions").await.ok()["toml"], original);
    assert_eq!(plane.get(ROLLOUT).await.ok()["stage"], 2);
    assert_eq!(plane.get("/v1/snapshot").await.ok()["flags"]["carry_over"]["killed"], true);
    let entry = newest_entry(&plane).await;
    assert_eq!((&entry["action"], &entry["detail"]["reverts_to"]), (&json!("definitions.revert"), &json!(2)));
    assert_eq!(plane.post(REVERT, json!({ "revision": 1 })).await.ok()["changed"], false);
}

#[tokio::test]
async fn the_log_keeps_a_bounded_part_of_a_large_difference_and_counts_the_rest() {
    let plane = Plane::start().await;
    let file: String = (0..400).map(|number| format!("flags.f{number}.default = 1\n")).collect();
    let edits = plane.apply(&file).await.ok()["difference"]["edits"].as_array().unwrap().len();

    let detail = newest_entry(&plane).await["detail"].take();
    assert!(detail.to_string().len() < 34_000);
    let kept = detail["difference"]["edits"].as_array().unwrap().len();
    assert!(kept < edits);
    assert_eq!(detail["left_out"]["edits"], edits - kept);
}

#[tokio::test]
async fn no_listed_id_is_in_a_snapshot_a_stream_or_a_list_and_other_changes_keep_the_list() {
    let plane = Plane::start().await;
    let file = |members: usize, default: u8| {
        let ids: Vec<String> = (0..members).map(|number| format!("member-{number}")).collect();
        format!(
            "cohorts.big.users = {ids:?}\ncohorts.few.users = ['member-x']\n[flags.f]\ndefault = {default}\n\
             rules = [{{ cohort = 'big', value = 8 }}, {{ cohort = 'few', value = 9 }}]"
        )
    };
    let mut stream = plane.stream(&plane.token("fleet", "agent").await).await;
    stream.next().await;
    let mut hashes = Vec::new();
    for (members, default) in [(2_000, 1), (2_000, 2), (2_001, 2)] {
        plane.apply(&file(members, default)).await.ok();
        let snapshot = plane.get("/v1/snapshot").await;
        let hash = snapshot.ok()["cohorts"]["big"]["list"].as_str().unwrap().to_owned();
        let list = plane.get(&format!("/v1/lists/{hash}")).await;
        let event = stream.next().await.unwrap();
        assert!(event.contains(&hash) && event.len() < 5_000 && list.bytes.len() > 8 * members);
        for sent in [&snapshot.bytes, &list.bytes, event.as_bytes()] {
            assert!(!String::from_utf8_lossy(sent).contains("member-"));
        }
        hashes.push(hash);
    }
    assert!(hashes[0] == hashes[1] && hashes[1] != hashes[2]);
    assert!(newest_entry(&plane).await.to_string().len() < 1_000);
}
