use serde_json::{Value, json};

use crate::support::{Plane, ROLLOUT};

async fn listed(plane: &Plane, key: &str) -> Value {
    let list = plane.get("/v1/flags").await.ok();
    list["flags"].as_array().unwrap().iter().find(|flag| flag["key"] == key).unwrap().clone()
}

#[tokio::test]
async fn a_kill_says_whom_it_affects_and_holds_the_rollout() {
    let plane = Plane::start().await;
    plane.steer(&["start", "force"]).await;
    let affects = json!([
        "10% of sessions, through the rollout `fresh-windows`",
        "users who set it in their own config",
        "users of `use_history_notes_history`, which requires it",
    ]);
    assert_eq!(
        plane.post("/v1/flags/TokenBudget/kill", json!({})).await.ok(),
        json!({
            "key": "token_budget", "killed": true, "changed": true, "revision": 4,
            "affects": affects, "warning": null, "outcome": "Killed token_budget in revision 4.",
        })
    );
    let again = plane.post("/v1/flags/token_budget/kill", json!({})).await.ok();
    assert_eq!((&again["changed"], &again["revision"]), (&json!(false), &json!(4)));
    assert_eq!(plane.get(ROLLOUT).await.ok()["reason"], "killed");
    let flag = listed(&plane, "token_budget").await;
    assert_eq!((&flag["killed"], &flag["rollout"]), (&json!(true), &json!("fresh-windows")));

    assert_eq!(plane.post("/v1/flags/token-budget/revive", json!({})).await.ok()["affects"], affects);
    assert_eq!(plane.restart().await.get(ROLLOUT).await.ok()["reason"], "baking");
}

#[tokio::test]
async fn a_kill_that_changes_nobodys_value_warns() {
    let plane = Plane::start().await;
    let warning = async |key: &str| {
        let switched = plane.post(&format!("/v1/flags/{key}/kill"), json!({})).await.ok();
        switched["warning"].as_str().unwrap().to_owned()
    };
    assert!(warning("summary_prompt").await.starts_with("this affects nobody:"));
    assert!(warning("token_budget").await.contains("but users who set it themselves"));
    assert!(warning("use_history_notes_extension").await.contains("`token_budget`, which is killed"));
}

#[tokio::test]
async fn a_kill_survives_an_apply_that_renames_its_flag() {
    let plane = Plane::start().await;
    plane.apply("[flags.old]\ndefault = true").await.ok();
    plane.post("/v1/flags/old/kill", json!({})).await.ok();
    plane.apply("[flags.new]\ndefault = true\naliases = [\"old\"]").await.ok();
    assert_eq!(listed(&plane, "new").await["killed"], true);

    plane.post("/v1/flags/new/revive", json!({})).await.ok();
    assert_eq!(listed(&plane, "new").await["killed"], false);
}

#[tokio::test]
async fn explain_follows_overrides_and_says_which_it_refused() {
    let plane = Plane::start().await;
    let overrides = json!({ "token_budget": true, "summary_prompt": "be brief" });
    let explain =
        || plane.post("/v1/flags/TokenBudget/explain", json!({ "user": "u-1", "overrides": overrides }));

    let opted_in = explain().await.ok();
    assert_eq!((&opted_in["value"], &opted_in["reason"]), (&json!(true), &json!("user_override")));
    assert_eq!(opted_in["refused_overrides"][0]["key"], "summary_prompt");

    plane.post("/v1/flags/token_budget/kill", json!({})).await.ok();
    let killed = explain().await.ok();
    assert_eq!((&killed["value"], &killed["reason"]), (&json!(false), &json!("killed")));
    assert_eq!(killed["refused_overrides"][1]["key"], "token_budget");
}

#[tokio::test]
async fn explain_reads_attributes_and_buckets_the_session() {
    let plane = Plane::start().await;
    let file = r#"
        [flags.beta]
        default = 0
        rules = [{ match = [{ attribute = "seats", at_least = 5 }], value = 2 }]
        [rollouts.fresh-windows]
        set = { token_budget = true }
        unit = "session"
        stages = [{ percent = 80.389, bake = "1d" }, { percent = 100 }]
    "#;
    plane.apply(file).await.ok();
    plane.steer(&["start"]).await;

    let by_rule = json!({ "user": "u-1", "attributes": { "seats": 9 } });
    assert_eq!(plane.post("/v1/flags/beta/explain", by_rule).await.ok()["value"], 2);
    let by_session = json!({ "user": "u-1", "session": "s-1" });
    let explained = plane.post("/v1/flags/token_budget/explain", by_session).await.ok();
    assert!(explained["why"].as_str().unwrap().contains("bucket 80388"));
    assert_eq!(explained["assignments"][0]["arm"], "treatment");

    let nested = json!({ "user": "u-1", "attributes": { "seats": [9] } });
    plane.post("/v1/flags/beta/explain", nested).await.refused(400, "malformed", "`seats` must be");
    let misspelt = plane.post("/v1/flags/token_budgte/explain", json!({ "user": "u-1" })).await;
    misspelt.refused(404, "not_found", "did you mean `token_budget`");
}
