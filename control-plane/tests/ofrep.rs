use reqwest::Method;
use serde_json::{Value, json};
use transom_flags::{FlagSet, Snapshot};

use crate::support::{ADMIN, Plane, Reply, event, eventually, send};

const BULK: &str = "/ofrep/v1/evaluate/flags";

async fn with_flags() -> Plane {
    let plane = Plane::start().await;
    plane.apply(include_str!("data/openfeature.toml")).await.ok();
    plane
}

async fn ask(plane: &Plane, key: &str, context: Value) -> Reply {
    plane.post(&format!("{BULK}/{key}"), json!({ "context": context })).await
}

#[tokio::test]
async fn a_value_comes_with_its_type_a_variant_and_a_standard_reason() {
    let plane = with_flags().await;
    let user = json!({ "targetingKey": "u-1" });
    assert!(ask(&plane, "temperature", user.clone()).await.text().contains(r#""value":2.0,"#));
    assert_eq!(ask(&plane, "summary_prompt", user.clone()).await.ok()["variant"], "default");

    let reply = ask(&plane, "Max-Retries", user.clone()).await.ok();
    let metadata = json!({ "reason": "default", "user": reply["metadata"]["user"] });
    let expected =
        json!({ "key": "Max-Retries", "value": 3, "reason": "STATIC", "variant": "3", "metadata": metadata });
    assert_eq!(reply, expected);

    plane.post("/v1/flags/streaming/kill", json!({})).await.ok();
    let killed = ask(&plane, "streaming", user).await.ok();
    assert_eq!((&killed["value"], &killed["reason"]), (&json!(false), &json!("DISABLED")));
    assert_eq!(killed["metadata"]["reason"], "killed");
}

#[tokio::test]
async fn attributes_that_no_condition_can_test_count_as_missing() {
    let plane = with_flags().await;
    for (context, greeting) in [
        (json!({ "targetingKey": "u-1", "plan": "pro", "a": { "b": [1] }, "c": [], "d": null }), "welcome"),
        (json!({ "targetingKey": "u-1", "plan": ["pro"], "session": null }), "hello"),
        (json!({ "targetingKey": "u-1", "seats": 10.5 }), "hello, all"),
        (json!({ "targetingKey": "u-1", "seats": 11 }), "hello, all"),
        (json!({ "targetingKey": 42 }), "hello, colleague"),
        (json!({ "targetingKey": "u-1", "user": "42" }), "hello"),
    ] {
        assert_eq!(ask(&plane, "greeting", context.clone()).await.ok()["value"], greeting, "{context}");
    }
}

#[tokio::test]
async fn the_metadata_is_all_that_an_agent_needs_to_report_events() {
    let plane = with_flags().await;
    plane.post("/v1/rollouts/planning/start", json!({})).await.ok();
    let snapshot: Snapshot = serde_json::from_value(plane.get("/v1/snapshot").await.ok()).unwrap();
    let opaque_user = FlagSet::compile(&snapshot, &[]).opaque_user("u-1");

    let mut events = Vec::new();
    for session in (0..20).map(|number| format!("s-{number}")) {
        let reply = ask(&plane, "planner", json!({ "targetingKey": "u-1", "session": session })).await.ok();
        let metadata = &reply["metadata"];
        assert_eq!((&reply["reason"], &metadata["user"]), (&json!("SPLIT"), &json!(opaque_user)));
        assert_eq!(reply["value"], metadata["arm"] == "treatment");
        events.push(event(
            "turn",
            &session,
            "",
            json!({ "user": metadata["user"], "assignments": [metadata] }),
        ));
    }
    assert_eq!(plane.report("b-1", &events).await.ok()["accepted"], 20);

    let (treated, control) = eventually(async || {
        let arms = &plane.get("/v1/rollouts/planning").await.ok()["arms"];
        let units = |arm: &str| arms[arm]["units"].as_u64().filter(|&units| units > 0);
        units("treatment").zip(units("control"))
    })
    .await;
    assert_eq!(treated + control, 20);
}

#[tokio::test]
async fn the_bulk_etag_follows_the_reply_and_not_the_revision() {
    let plane = with_flags().await;
    let bulk = async |plan: &str, etag: &str| {
        let request = plane.anonymous(Method::POST, BULK).header("x-api-key", ADMIN);
        let body = json!({ "context": { "targetingKey": "u-1", "plan": plan } });
        send(request.header("if-none-match", etag).json(&body)).await
    };
    let first = bulk("free", "").await;
    let count = |reply: Value| reply["flags"].as_array().unwrap().len();
    assert_eq!(count(first.ok()), count(plane.get("/v1/flags").await.ok()));

    plane.token("unrelated", "agent").await;
    let unchanged = bulk("free", first.etag()).await;
    assert_eq!((unchanged.status, unchanged.text(), unchanged.etag()), (304, "", first.etag()));
    assert_eq!(bulk("pro", first.etag()).await.status, 200);
    plane.post("/v1/flags/streaming/kill", json!({})).await.ok();
    assert_eq!(bulk("free", first.etag()).await.status, 200);
}

#[tokio::test]
async fn a_failure_has_the_protocols_code_and_details() {
    let plane = with_flags().await;
    let user = r#"{"context": {"targetingKey": "u-1"}}"#;
    for (path, body, status, code) in [
        ("/nonesuch", user, 404, "FLAG_NOT_FOUND"),
        ("/%FF", user, 400, "GENERAL"),
        ("/greeting", "", 400, "TARGETING_KEY_MISSING"),
        ("/greeting", r#"{"context": {}}"#, 400, "TARGETING_KEY_MISSING"),
        ("", r#"{"context": {"targetingKey": ""}}"#, 400, "TARGETING_KEY_MISSING"),
        ("", r#"{"context": {"targetingKey": {}}}"#, 400, "INVALID_CONTEXT"),
        ("/greeting", r#"{"context": 1}"#, 400, "INVALID_CONTEXT"),
        ("/greeting", "{", 400, "PARSE_ERROR"),
    ] {
        let reply = send(plane.admin(Method::POST, &format!("{BULK}{path}")).body(body)).await;
        let failure: Value = serde_json::from_str(reply.text()).unwrap();
        assert_eq!((reply.status, &failure["errorCode"]), (status, &json!(code)), "{path} {body}");
        assert!(failure["errorDetails"].is_string() && failure["key"].is_string() != path.is_empty());
    }
}
