mod change_control;

use serde_json::json;
use transom_flags::SHIPPED;

use crate::support::{Plane, ROLLOUT};

const BOTH_FLAGS_ON: &str = "
[flags.token_budget]
default = true
[flags.use_history_notes_history]
default = true
";

#[tokio::test]
async fn an_export_applies_as_no_change_even_after_a_restart() {
    let plane = Plane::start().await;
    let file = r#"
        [cohorts.staff]
        users = ["u-17"]
        [flags.temperature]
        default = 1.0
        rules = [{ cohort = "staff", percent = 12.345, value = 0.7 }]
    "#;
    let notice = |name| format!("The rollout `{name}` (planned) is left out, which deletes it.");
    let notices = json!(["fresh-windows", "recall"].map(notice));
    assert_eq!(plane.apply(file).await.ok()["notices"], notices);

    let plane = plane.restart().await;
    let exported = plane.get("/v1/definitions").await.ok();
    let exported = exported["toml"].as_str().unwrap();
    assert!(exported.contains("u-17") && exported.contains("[flags.token_budget]"));
    for same in [file, exported] {
        let nothing = json!({ "edits": [], "moves": [] });
        let unchanged = json!({ "revision": 2, "changed": false, "difference": nothing, "warnings": [] });
        assert_eq!(plane.apply(same).await.ok(), unchanged);
    }
}

#[tokio::test]
async fn every_mistake_comes_back_with_its_place_and_nothing_is_applied() {
    let plane = Plane::start().await;
    let file = "[flags.a]\ndefault = false\nrequires = [\"nope\"]\n[cohorts.c]\nusers_file = \"ids.csv\"";

    let error = plane.apply(file).await.refused(422, "invalid_definitions", "nothing was applied");
    let diagnostics = error["diagnostics"].as_array().unwrap();
    let mistakes = diagnostics.iter().filter(|diagnostic| diagnostic["severity"] != "warning");
    assert_eq!(mistakes.map(|mistake| &mistake["line"]).collect::<Vec<_>>(), [3, 5]);
    assert_eq!(plane.get("/v1/definitions").await.ok()["revision"], 1);
}

#[tokio::test]
async fn a_doubtful_file_is_applied_with_a_warning() {
    let plane = Plane::start().await;
    let applied = plane.apply("[flags.token_budget]\ndefault = true").await.ok();
    assert_eq!(applied["changed"], true);
    assert_eq!(applied["warnings"][0]["severity"], "warning");
}

#[tokio::test]
async fn a_serving_rollout_takes_edits_only_to_later_stages_and_guardrails() {
    let plane = Plane::start().await;
    plane.steer(&["start", "force"]).await;
    let refused = [
        ("use_history_notes_history = true }", "carry_over = \"none\" }", "its `set`"),
        ("unit = \"session\"", "unit = \"user\"", "its `unit`"),
        ("unit = \"session\"", "unit = \"session\"\naudience = \"few\"", "its `audience`"),
        ("percent = 10,", "percent = 5,", "its stage 2"),
        ("rollouts.fresh-windows", "rollouts.fresh_windows", "reshuffle"),
    ];
    for (old, new, objection) in refused {
        let file = format!("{}\n[cohorts.few]\nusers = [\"u-1\"]", SHIPPED.replace(old, new));
        plane.apply(&file).await.refused(409, "rollout_serving", objection);
    }

    let edited = SHIPPED.replace("percent = 50,", "percent = 25,").replace("margin = 0.01", "margin = 0.03");
    plane.apply(&edited).await.ok();
    let status = plane.steer(&["force"]).await;
    assert_eq!((&status["percent"], &status["guardrails"][0]["limit"]), (&json!(25.0), &json!(0.03)));
}

#[tokio::test]
async fn a_rollout_is_dropped_only_when_nobodys_value_would_change() {
    let plane = Plane::start().await;
    plane.steer(&["start"]).await;
    plane.apply("").await.refused(409, "rollout_serving", "dropping it");
    plane.apply(BOTH_FLAGS_ON).await.refused(409, "rollout_serving", "dropping it");

    plane.steer(&["force"; 4]).await;
    plane.apply("").await.refused(409, "rollout_serving", "dropping it");
    plane.apply(BOTH_FLAGS_ON).await.ok();
    assert_eq!(plane.get(ROLLOUT).await.status, 404);

    // The name comes back as a plan that has not started, and never repeats an attempt.
    plane.apply(SHIPPED).await.ok();
    assert_eq!(plane.get(ROLLOUT).await.ok()["state"], "planned");
    assert_eq!(plane.steer(&["start"]).await["attempt"], 2);
}

#[tokio::test]
async fn a_rule_for_everyone_can_take_over_from_a_rollout() {
    let ruled = |rule: &str| {
        let flag = format!("{{ default = false, rules = [{{ {rule} }}] }}");
        format!("flags.token_budget = {flag}\nflags.use_history_notes_history = {flag}")
    };
    let plane = Plane::start().await;
    plane.steer(&["start"]).await;
    plane.apply(&ruled("value = true")).await.refused(409, "rollout_serving", "dropping it");

    plane.steer(&["force"; 4]).await;
    for rule in ["value = false", "percent = 99, value = true"] {
        plane.apply(&ruled(rule)).await.refused(409, "rollout_serving", "dropping it");
    }
    plane.apply(&ruled("value = true")).await.ok();
}
