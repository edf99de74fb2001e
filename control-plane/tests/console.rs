//! What the console is served, and what it reads.

use reqwest::Method;
use serde_json::json;

use crate::support::{Plane, ROLLOUT, event, eventually, send, turn};

#[tokio::test]
async fn its_files_need_no_token_and_come_under_a_strict_policy() {
    let plane = Plane::start().await;
    for (path, kind) in [("/", "text/html"), ("/console/main.js", "text/javascript")] {
        let file = send(plane.anonymous(Method::GET, path)).await;
        assert!(file.headers["content-type"].to_str().unwrap().starts_with(kind));
        let policy = file.headers["content-security-policy"].to_str().unwrap();
        assert!(policy.starts_with("default-src 'none';") && !policy.contains("unsafe"), "{policy}");
    }
    plane.get("/console/..%2FCargo.toml").await.refused(404, "not_found", "no such route");
}

#[tokio::test]
async fn activity_counts_every_event_once_by_its_strategy_with_or_without_a_rollout() {
    let plane = Plane::start().await;
    let compaction = |outcome| {
        let sizes =
            json!({ "outcome": outcome, "tokens_before": 900, "tokens_after": 100, "summary_tokens": 40 });
        event("compaction", "s-1", "control", sizes)
    };
    let failed = event("turn", "s-2", "treatment", json!({ "failed": true, "model": "m-2" }));
    let events = [compaction("ok"), compaction("failed"), turn("s-2", "treatment"), failed];
    plane.report("b-1", &events).await.ok();
    plane.report("b-1", &events).await.ok();

    let activity = plane.get("/v1/activity?within_s=300").await.ok();
    let [summary, fresh] = [0, 1].map(|index| &activity["strategies"][index]["total"]);
    let expected = json!({
        "compactions": 2, "failed_compactions": 1, "tokens_before": 900, "tokens_after": 100, "summary_tokens": 80,
    });
    assert_eq!(summary["counts"], expected);
    assert_eq!(fresh["metrics"]["failed_turns"], 0.5);
    assert_eq!(activity["models"], json!(["m-2", "unknown"]));

    let of_one_model = plane.get("/v1/activity?model=m-2").await.ok();
    assert_eq!(of_one_model["strategies"][0]["total"]["metrics"]["failed_turns"], 1.0);
    plane.get("/v1/activity?within_s=5").await.refused(400, "malformed", "at least a minute");
}

#[tokio::test]
async fn the_last_look_is_what_the_status_shows() {
    let plane = Plane::start().await;
    plane.steer(&["start"]).await;
    let failed = event("turn", "s-1", "treatment", json!({ "failed": true }));
    plane.report("b-1", &[failed, turn("s-1", "treatment"), turn("s-2", "control")]).await.ok();

    let shown = plane.checked_status().await["guardrails"][0].clone();
    assert_eq!(shown["estimate"], 0.5);
    eventually(async || {
        let looks = plane.get(&format!("{ROLLOUT}/looks")).await.ok();
        let last = looks["looks"].as_array()?.last()?["guardrails"][0].clone();
        ["metric", "estimate", "lower", "upper", "threshold"]
            .iter()
            .all(|key| last[key] == shown[key])
            .then_some(())
    })
    .await;
}

#[tokio::test]
async fn of_two_people_who_promote_the_stage_that_they_saw_only_one_does() {
    let plane = Plane::start().await;
    plane.steer(&["start"]).await;
    let promote =
        async || plane.post(&format!("{ROLLOUT}/promote"), json!({ "force": true, "expect_stage": 1 })).await;
    assert_eq!(promote().await.ok()["stage"], 2);
    promote().await.refused(409, "wrong_state", "has moved to stage 2");
}
