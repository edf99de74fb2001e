use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Plane, ROLLOUT, event, open_database, send, turn};

fn position(status: &Value) -> Value {
    json!([status["state"], status["attempt"], status["stage"], status["percent"], status["reason"]])
}

#[tokio::test]
async fn the_shipped_rollout_is_steered_by_hand_to_everyone_and_back() {
    let plane = Plane::start().await;
    let planned = plane.get("/v1/rollouts/FreshWindows").await.ok();
    assert_eq!(position(&planned), json!(["planned", 0, 0, 0.0, "not_started"]));

    let started = plane.steer(&["start"]).await;
    assert_eq!(position(&started), json!(["running", 1, 1, 1.0, "baking"]));
    assert!(started["why"].as_str().unwrap().starts_with("The stage bakes for "));
    plane.post(&format!("{ROLLOUT}/promote"), json!({})).await.refused(409, "rollout_holds", "--force");
    plane.post(&format!("{ROLLOUT}/start"), json!({})).await.refused(409, "wrong_state", "is running");

    let paused = plane.steer(&["force", "force", "pause"]).await;
    assert_eq!(position(&paused), json!(["paused", 1, 3, 50.0, "paused"]));
    let holdback = plane.steer(&["resume", "force"]).await;
    assert_eq!(position(&holdback), json!(["running", 1, 4, 95.0, "baking"]));
    let completed = plane.steer(&["force"]).await;
    assert_eq!(position(&completed), json!(["completed", 1, 5, 100.0, "fully_rolled_out"]));

    plane.post(&format!("{ROLLOUT}/rollback"), json!({ "why": "costs doubled" })).await.ok();
    let plane = plane.restart().await;
    let undone = &plane.get("/v1/rollouts").await.ok()["rollouts"][0];
    assert_eq!(position(undone), json!(["rolled_back", 1, 5, 0.0, "rolled_back_by_hand"]));
    assert!(undone["why"].as_str().unwrap().contains("costs doubled"));
    assert_eq!(plane.get("/v1/snapshot").await.ok()["rollouts"], json!({}));
    assert_eq!(position(&plane.steer(&["start"]).await), json!(["running", 2, 1, 1.0, "baking"]));
}

#[tokio::test]
async fn status_shows_each_arm_of_the_current_stage_and_no_other() {
    let plane = Plane::start().await;
    plane.steer(&["start"]).await;
    let events = [
        event("turn", "t-1", "treatment", json!({ "failed": true })),
        turn("t-1", "treatment"),
        event("exposure", "t-2", "treatment", json!({})),
        event("compaction", "t-1", "treatment", json!({ "outcome": "ok" })),
        event("window_switch", "t-1", "treatment", json!({})),
        event("retrieval", "t-1", "treatment", json!({ "miss": true })),
        turn("c-1", "control"),
        turn("x-1", "excluded"),
    ];
    plane.report("b-1", &events).await.ok();

    let status = plane.checked_status().await;
    let counts = |arm: &str| {
        ["units", "turns", "compactions", "window_switches", "retrievals"]
            .map(|key| &status["arms"][arm][key])
    };
    assert_eq!([counts("treatment"), counts("control")], [[2, 2, 1, 1, 1], [1, 1, 0, 0, 0]]);
    assert_eq!(
        status["guardrails"][0],
        json!({
            "metric": "failed_turns", "kind": "margin", "limit": 0.01, "treatment": 0.5, "control": 0.0,
            "status": "few_units", "estimate": 0.5, "lower": null, "upper": null, "threshold": 0.01,
            "dominated_by": null,
            "written": {"unit": "share", "treatment": "50%", "control": "0%", "difference": "+50 pt", "interval": "-", "limit": "1 pt"},
        })
    );
    assert_eq!(
        status["guardrails"][4],
        json!({
            "metric": "retrieval_misses", "kind": "ceiling", "limit": 0.5, "treatment": 1.0, "control": null,
            "status": "few_units", "estimate": 1.0, "lower": null, "upper": null, "threshold": 0.5,
            "dominated_by": null,
            "written": {"unit": "share", "treatment": "100%", "control": "-", "difference": "-", "interval": "-", "limit": "50% (ceiling)"},
        })
    );

    assert_eq!(plane.steer(&["force"]).await["arms"]["treatment"]["units"], 0);
    assert_eq!(plane.checked_status().await["arms"]["treatment"]["units"], 0);
}

#[tokio::test]
async fn status_names_treated_sessions_to_read_even_when_the_unit_is_the_user() {
    let plane = Plane::start().await;
    plane.apply(&transom_flags::SHIPPED.replace("unit = \"session\"", "unit = \"user\"")).await.ok();
    plane.steer(&["start"]).await;
    let treated = |kind, session, fields| event(kind, session, "treatment", fields);
    let events = [
        event("turn", "in-control", "control", json!({ "failed": true })),
        treated("turn", "once", json!({ "failed": true })),
        treated("turn", "twice", json!({ "failed": true })),
        treated("turn", "twice", json!({ "failed": true })),
        treated("turn", "again", json!({ "tool_calls": 3, "repeated_calls": 2 })),
        treated("window_switch", "blind", json!({})),
        treated("window_switch", "looked", json!({})),
    ];
    plane.report("b-1", &events).await.ok();
    plane.report("b-2", &[treated("retrieval", "looked", json!({ "first_in_window": true }))]).await.ok();

    let expected = json!({ "failed": ["twice", "once"], "blind": ["blind"], "repeating": ["again"] });
    assert_eq!(plane.checked_status().await["sessions"], expected);
}

#[tokio::test]
async fn a_split_keeps_fifty_values_across_a_restart_and_loses_no_turn() {
    let on = |number: u32| event("turn", "s", "control", json!({ "model": format!("m-{number:02}") }));
    let plane = Plane::start().await;
    plane.steer(&["start"]).await;
    plane.report("b-1", &Vec::from_iter((0..55).map(on))).await.ok();
    let plane = plane.restart().await;
    plane.report("b-2", &[on(7), on(99)]).await.ok();
    plane.checked_status().await;

    let turns_by = async |label: &str| {
        let status = plane.get(&format!("{ROLLOUT}?by={label}")).await.ok();
        let rows = status["split"].as_array().unwrap().iter();
        Vec::from_iter(rows.map(|row| json!([row["value"], row["control"]["turns"]])))
    };
    let models = turns_by("model").await;
    assert_eq!(models.len(), 51);
    assert_eq!(models[..3], [json!(["other", 6]), json!(["m-07", 2]), json!(["m-00", 1])]);
    assert_eq!(turns_by("version").await, [json!(["unknown", 57])]);
    plane.get(&format!("{ROLLOUT}?by=colour")).await.refused(400, "malformed", "`model`, `version`, `agent`");
}

#[tokio::test]
async fn no_token_can_sign_as_the_automatic_decisions_do() {
    let plane = Plane::start().await;
    let request = json!({ "name": "transom", "role": "operator" });
    plane.post("/v1/tokens", request).await.refused(400, "malformed", "automatic decisions");
}

#[tokio::test]
async fn a_flag_is_in_one_serving_rollout_at_most() {
    let plane = Plane::start().await;
    let rival = "[rollouts.rival]\nset = { token_budget = true }\nstages = [{ percent = 100 }]";
    plane.apply(&format!("{}\n{rival}", transom_flags::SHIPPED)).await.ok();
    plane.steer(&["start"]).await;

    let start_rival = || plane.post("/v1/rollouts/rival/start", json!({}));
    start_rival().await.refused(409, "flag_in_use", "`fresh-windows` already sets `token_budget`");
    plane.steer(&["rollback"]).await;
    assert_eq!(start_rival().await.ok()["state"], "completed");
}

#[tokio::test]
async fn the_thirty_third_rollout_is_refused() {
    let plane = Plane::start().await;
    let define = |n| {
        format!(
            "[flags.f{n}]\ndefault = false\n\
             [rollouts.r{n}]\nset.f{n} = true\nstages = [{{ percent = 100 }}]\n"
        )
    };
    plane.apply(&(0..=32).map(define).collect::<String>()).await.ok();
    for number in 0..32 {
        plane.post(&format!("/v1/rollouts/r{number}/start"), json!({})).await.ok();
    }
    plane.post("/v1/rollouts/r32/start", json!({})).await.refused(409, "too_many_rollouts", "32");
}

#[tokio::test]
async fn the_audit_log_holds_who_did_what_and_why_and_nothing_that_was_refused() {
    let plane = Plane::start().await;
    let token = plane.token("dana", "operator").await;
    plane.steer(&["start"]).await;
    let promote = plane.anonymous(Method::POST, &format!("{ROLLOUT}/promote")).bearer_auth(token);
    send(promote.json(&json!({ "force": true, "why": "demo day" }))).await.ok();
    assert_eq!(plane.post(&format!("{ROLLOUT}/resume"), json!({})).await.status, 409);

    let mut database = open_database(plane.folder.path()).await;
    let newest = sqlx::query_scalar::<_, String>(
        "SELECT json_array(revision, author, action, subject, why, detail ->> 'overrode')
         FROM revisions ORDER BY revision DESC LIMIT 1",
    );
    let expected = json!([4, "dana", "rollout.promote", "fresh-windows", "demo day", "baking"]);
    assert_eq!(newest.fetch_one(&mut database).await.unwrap(), expected.to_string());
}

#[tokio::test]
async fn a_mistaken_request_is_told_the_cure() {
    let plane = Plane::start().await;
    plane.get("/v1/rollouts/fresh-window").await.refused(404, "not_found", "did you mean `fresh-windows`");
    plane.get("/v1/rollouts/%FF").await.refused(400, "malformed", "UTF-8");
    plane.get("/v2/rollouts").await.refused(404, "not_found", "no such route");
    plane.get(&format!("{ROLLOUT}/start")).await.refused(405, "wrong_method", "Allow");

    let start = async |body| plane.post(&format!("{ROLLOUT}/start"), body).await;
    start(json!({ "reason": "x" })).await.refused(400, "malformed", "`expect_pin` or `why`");
    start(json!({ "why": "\u{1b}[2J" })).await.refused(400, "malformed", "plain text");
    assert_eq!(plane.get(ROLLOUT).await.ok()["state"], "planned");
}
