use serde_json::json;

use crate::support::{ADMIN, Plane, event, eventually, turn, turn_in};

async fn series(plane: &Plane, name: &str) -> Vec<String> {
    let reply = plane.get("/metrics").await;
    let samples = reply.text().lines().filter_map(|line| line.strip_prefix(name));
    let own = samples.filter(|rest| rest.starts_with(['{', ' ']));
    own.map(|rest| rest.trim().replace('"', "")).collect()
}

async fn above_zero(plane: &Plane, name: &str) -> Vec<String> {
    series(plane, name).await.into_iter().filter(|sample| !sample.ends_with(" 0")).collect()
}

#[tokio::test]
async fn summaries_show_in_control_and_window_switches_in_treatment_once_for_each_batch() {
    let plane = Plane::start().await;
    plane.steer(&["start"]).await;
    let events = [
        event("compaction", "c", "control", json!({ "trigger": "auto", "outcome": "ok" })),
        event("compaction", "t", "treatment", json!({ "trigger": "model", "outcome": "ok" })),
        event("window_switch", "t", "treatment", json!({ "trigger": "model" })),
        event("retrieval", "t", "treatment", json!({ "tool": "notes_read_file", "miss": true })),
        json!("not an event"),
    ];
    plane.report("b-1", &events).await.ok();
    plane.report("b-1", &events).await.ok();
    plane.report("", &events).await.refused(400, "malformed", "batch_id");

    assert_eq!(
        above_zero(&plane, "transom_rollout_compactions_total").await,
        [
            "{arm=control,outcome=ok,rollout=fresh-windows,strategy=summary,trigger=auto} 1",
            "{arm=treatment,outcome=ok,rollout=fresh-windows,strategy=fresh_window,trigger=model} 1",
        ]
    );
    assert_eq!(
        above_zero(&plane, "transom_rollout_window_switches_total").await,
        ["{arm=treatment,rollout=fresh-windows,strategy=fresh_window,trigger=model} 1"]
    );
    assert_eq!(
        above_zero(&plane, "transom_retrieval_misses_total").await,
        ["{model=unknown,strategy=fresh_window,tool=notes_read_file} 1"]
    );
    assert_eq!(
        above_zero(&plane, "transom_ingest_batches_total").await,
        ["{result=duplicate} 1", "{result=malformed} 1", "{result=stored} 1"]
    );
    assert_eq!(
        series(&plane, "transom_ingest_events_total").await,
        ["{result=accepted} 4", "{result=rejected} 1"]
    );
}

#[tokio::test]
async fn events_outside_any_rollout_count_for_the_fleet() {
    let plane = Plane::start().await;
    let usage = json!({
        "assignments": [],
        "input_tokens": 100, "cached_tokens": 70, "cache_write_tokens": 20, "output_tokens": 5,
    });
    let events = [event("turn", "s", "control", usage), turn_in("invented", 1, 1), turn("s", "control")];
    plane.report("b-1", &events).await.ok();

    assert_eq!(
        above_zero(&plane, "transom_turns_total").await,
        ["{model=unknown,outcome=ok,strategy=summary} 3"]
    );
    assert_eq!(
        series(&plane, "transom_tokens_total").await,
        [
            "{kind=cache_write,model=unknown,strategy=summary} 20",
            "{kind=cached,model=unknown,strategy=summary} 70",
            "{kind=output,model=unknown,strategy=summary} 5",
            "{kind=uncached,model=unknown,strategy=summary} 10",
        ]
    );
    assert_eq!(series(&plane, "transom_rollout_turns_total").await, [""; 0]);
    assert_eq!(series(&plane, "transom_ingest_unknown_assignments_total").await, ["2"]);
}

#[tokio::test]
async fn a_label_takes_fifty_values_and_junk_cannot_crowd_out_the_real_ones() {
    let plane = Plane::start().await;
    let retrieval = |tool: &str| event("retrieval", "s", "treatment", json!({ "tool": tool }));
    let mut events: Vec<_> = (0..200).map(|number| retrieval(&format!("junk-{number}"))).collect();
    events.push(retrieval("history_search_contents"));
    plane.report("b-1", &events).await.ok();

    let tools = above_zero(&plane, "transom_retrievals_total").await;
    assert!(tools.len() <= 51);
    assert!(tools.iter().any(|sample| sample.ends_with("tool=history_search_contents} 1")));
    assert!(tools.iter().any(|sample| sample.ends_with("tool=other} 154")));
}

#[tokio::test]
async fn a_rollback_by_the_tripwire_is_counted_once() {
    let plane = Plane::start().await;
    plane.steer(&["start"]).await;
    let failure = |user| event("turn", "main", "treatment", json!({ "user": user, "failed": true }));
    let failures = Vec::from_iter(["a", "b", "c"].repeat(3).into_iter().map(failure));
    plane.report("b-1", &failures).await.ok();
    for _ in 0..3 {
        plane.checked_status().await;
    }

    let mut decisions = series(&plane, "transom_rollout_decisions_total").await;
    decisions.retain(|sample| !sample.contains("action=hold"));
    assert_eq!(decisions, ["{action=rollback,reason=tripwire,rollout=fresh-windows} 1"]);
    assert!(above_zero(&plane, "transom_checks_total").await[0].starts_with("{result=ok}"));
}

#[tokio::test]
async fn gauges_follow_the_revision_the_stage_and_the_streams() {
    let plane = Plane::start().await;
    plane.steer(&["start", "force"]).await;
    let stream = plane.stream(ADMIN).await;
    assert_eq!(series(&plane, "transom_revision").await, ["3"]);
    assert_eq!(series(&plane, "transom_streams").await, ["1"]);
    assert_eq!(
        series(&plane, "transom_rollout_stage").await,
        ["{rollout=fresh-windows} 2", "{rollout=recall} 0"]
    );
    assert_eq!(
        series(&plane, "transom_rollout_treated_ratio").await,
        ["{rollout=fresh-windows} 0.1", "{rollout=recall} 0"]
    );

    drop(stream);
    plane.steer(&["rollback"]).await;
    let state = above_zero(&plane, "transom_rollout_state").await;
    assert_eq!(state, ["{rollout=fresh-windows,state=rolled_back} 1", "{rollout=recall,state=planned} 1"]);
    assert_eq!(
        series(&plane, "transom_rollout_treated_ratio").await,
        ["{rollout=fresh-windows} 0", "{rollout=recall} 0"]
    );
    eventually(async || (series(&plane, "transom_streams").await == ["0"]).then_some(())).await;
}

#[tokio::test]
async fn failures_have_a_series_at_zero_before_the_first_of_them() {
    let plane = Plane::start().await;
    plane.report("b-1", &[turn("s", "control")]).await.ok();

    let turns = series(&plane, "transom_turns_total").await;
    assert_eq!(turns[0], "{model=unknown,outcome=cancelled,strategy=summary} 0");
    assert_eq!(turns[1], "{model=unknown,outcome=failed,strategy=summary} 0");
    let failed = "{model=unknown,outcome=failed,strategy=summary,trigger=auto} 0".to_owned();
    assert!(series(&plane, "transom_compactions_total").await.contains(&failed));
}

#[tokio::test]
async fn sizes_are_those_of_compactions_that_made_a_window() {
    let plane = Plane::start().await;
    let compaction = |outcome| {
        let fields = json!({ "outcome": outcome, "tokens_before": 9000, "duration_ms": 1500, "model": "m" });
        event("compaction", "s", "control", fields)
    };
    plane.report("b-1", &["ok", "fallback", "failed", "vetoed"].map(compaction)).await.ok();

    let sum = async |name| series(&plane, &format!("transom_compaction_{name}_sum")).await;
    assert_eq!(sum("before_tokens").await, ["{model=m,strategy=summary} 18000"]);
    assert_eq!(sum("duration_seconds").await, ["{model=m,strategy=summary} 4.5"]);
}

#[tokio::test]
async fn requests_are_timed_by_their_routes_template_so_that_clients_cannot_make_series() {
    let plane = Plane::start().await;
    for path in ["/v1/rollouts/a", "/v1/rollouts/b", "/made/up", "/made/up/too"] {
        plane.get(path).await;
    }

    let mut requests = series(&plane, "transom_http_request_duration_seconds_count").await;
    requests.retain(|sample| sample.contains("404"));
    assert_eq!(requests, ["{code=404,route=/v1/rollouts/{name}} 2", "{code=404,route=unknown} 2"]);
}

#[tokio::test]
async fn the_next_expiry_shows_by_role_and_without_the_tokens_name() {
    let plane = Plane::start().await;
    for (name, days) in [("later", 90), ("sooner", 2), ("latest", 365)] {
        let token = json!({ "name": name, "role": "agent", "expires_in_s": days * 86_400 });
        plane.post("/v1/tokens", token).await.ok();
    }

    let expiries = series(&plane, "transom_token_expiry_timestamp_seconds").await;
    let expiry: i64 = expiries[0].strip_prefix("{role=agent} ").unwrap().parse().unwrap();
    assert_eq!((expiry - jiff::Timestamp::now().as_second() + 3_600) / 86_400, 2);
}
