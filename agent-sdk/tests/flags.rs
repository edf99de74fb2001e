//! How flags reach a client, and a session that is already running.

use std::time::Duration;

use axum::http::StatusCode;
use transom_sdk::flags::{Context, Definitions, FlagSet};
use transom_sdk::{Client, ErrorKind, Purpose, Strategy, Trigger};

use crate::support::*;

async fn strategy_of(client: &Client) -> Strategy {
    Host::on(client, agent(), plain).await.session.window_use().strategy
}

fn has_fresh_windows(client: &Client) -> bool {
    let (flags, context) = (client.flags(), Context::new("u-17"));
    flags.evaluate("token_budget", &context).unwrap().value().as_bool().unwrap()
}

/// Gives fresh windows to a cohort that is too big to go inside a snapshot.
fn big_cohort() -> Definitions {
    let users: Vec<String> = (0..1_500).map(|number| format!("u-{number}")).collect();
    let flag = r#"rules = [{ cohort = "staff", value = true }]"#;
    format!("[cohorts.staff]\nusers = {users:?}\n[flags.token_budget]\ndefault = false\n{flag}")
        .parse()
        .unwrap()
}

#[tokio::test]
async fn flags_that_the_host_gives_know_the_members_of_a_big_cohort() {
    let (snapshot, lists) = big_cohort().snapshot().build();
    let builder = Client::builder().flags(FlagSet::compile(&snapshot, &lists));

    assert!(has_fresh_windows(&builder.in_memory().build().await.unwrap()));
}

#[tokio::test]
async fn a_change_arrives_by_the_stream() {
    let plane = Plane::start().await;
    let client = plane.client().await;
    assert_eq!(strategy_of(&client).await, Strategy::Summary);

    plane.publish(rolled_out);
    plane.reaches(&client).await;

    assert_eq!(strategy_of(&client).await, Strategy::FreshWindow);
}

#[tokio::test]
async fn a_heartbeat_shows_that_a_change_was_lost_on_the_way() {
    let plane = Plane::start().await;
    let client = plane.client().await;
    plane.set(|world| world.loses_snapshots = true);

    plane.publish(rolled_out);
    plane.reaches(&client).await;

    assert!(has_fresh_windows(&client));
}

#[tokio::test]
async fn the_first_session_waits_for_fresh_flags_whether_streamed_or_polled() {
    let _clock = StoppedClock::new();
    for refusal in [None, Some(StatusCode::SERVICE_UNAVAILABLE)] {
        let plane = Plane::start().await;
        plane.set(|world| world.refuses_streams = refusal);
        plane.publish_definitions(&big_cohort(), |snapshot| snapshot);

        let client = plane.builder().in_memory().build().await.unwrap();

        assert_eq!(strategy_of(&client).await, Strategy::FreshWindow);
    }
}

#[tokio::test]
async fn a_silent_stream_holds_up_no_session_and_gives_way_to_polling() {
    let plane = Plane::start().await;
    plane.set(|world| world.silent = true);
    plane.publish(rolled_out);
    let clock = StoppedClock::new();
    let client = plane.builder().in_memory().build().await.unwrap();

    tokio::time::advance(Duration::from_millis(501)).await;
    assert_eq!(strategy_of(&client).await, Strategy::Summary);

    drop(clock);
    plane.reaches(&client).await;
    assert_eq!(strategy_of(&client).await, Strategy::FreshWindow);
}

#[tokio::test]
async fn without_the_control_plane_a_client_has_its_cached_flags_or_else_the_built_in_ones() {
    let (plane, home, new_home) = (Plane::start().await, home_with(""), home_with(""));
    plane.publish_definitions(&big_cohort(), |snapshot| snapshot);
    let first = plane.client_in(&home).await;
    eventually("the list arrives", || has_fresh_windows(&first)).await;
    first.close().await;

    plane.set(|world| world.stopped = true);

    assert_eq!(strategy_of(&plane.client_in(&home).await).await, Strategy::FreshWindow);
    assert_eq!(strategy_of(&plane.client_in(&new_home).await).await, Strategy::Summary);
}

#[tokio::test]
async fn a_wrong_token_leaves_the_built_in_flags_and_is_not_quoted() {
    let plane = Plane::start().await;
    plane.publish(rolled_out);
    let client = plane.builder().token("wrong-secret").in_memory().build().await.unwrap();

    assert_eq!(strategy_of(&client).await, Strategy::Summary);

    let error = client.flush().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::ControlPlane);
    assert!(error.to_string().contains("a token with the agent role"), "{error}");
    assert!(!format!("{error:?} {client:?}").contains("wrong-secret"));
}

#[tokio::test]
async fn a_big_list_comes_apart_and_a_kill_does_not_wait_for_it() {
    let plane = Plane::start().await;
    plane.set(|world| world.holds_lists = true);
    plane.publish_definitions(&big_cohort(), |snapshot| snapshot);
    let client = plane.client().await;
    eventually("the list is asked for", || plane.world().lists_asked_for > 0).await;
    assert!(!has_fresh_windows(&client));

    plane.publish_definitions(&big_cohort(), |snapshot| snapshot.kill("token_budget"));
    plane.reaches(&client).await;
    assert!(client.flags().is_killed("token_budget"));

    plane.publish_definitions(&big_cohort(), |snapshot| snapshot);
    plane.set(|world| world.holds_lists = false);
    eventually("the list arrives", || has_fresh_windows(&client)).await;
}

#[tokio::test]
async fn a_kill_reaches_a_running_session_before_its_next_reset() {
    let plane = Plane::start().await;
    let mut host = Host::on(&plane.client().await, agent(), fresh).await;
    host.session.begin_turn("Fix it.").await.unwrap();
    host.play([read("a.rs", 50), new_context(), read("b.rs", 50)]).await.unwrap();

    plane.publish(|snapshot| snapshot.kill("TokenBudget"));
    plane.reaches(&host.client).await;
    host.play(then_done([new_context()])).await.unwrap();

    let ran: Vec<_> = host.recorder.compactions().iter().map(|ran| (ran.strategy, ran.trigger)).collect();
    assert_eq!(ran, [(Strategy::FreshWindow, Trigger::Model), (Strategy::Summary, Trigger::Model)]);
    assert!(host.recorder.warnings().iter().any(|warning| warning.contains("killed")));
    // What the first reset dropped is in no summary, so the way back to it stays.
    let tools = tool_names(host.last_request());
    assert!(tools.contains(&"history_search_contents") && !tools.contains(&"new_context"), "{tools:?}");
}

#[tokio::test]
async fn a_window_that_opened_without_the_flag_still_ends_in_a_summary() {
    let plane = Plane::start().await;
    let mut host = Host::on(&plane.client().await, agent(), plain).await;
    host.turn("Hello.", [say("Hi.")]).await;

    plane.publish(rolled_out);
    plane.reaches(&host.client).await;
    host.turn("Again.", [say("Hi.")]).await;
    assert_eq!(tool_names(host.last_request()), ["read"]);
    host.compact().await;

    assert_eq!(host.requests(Purpose::Summary).len(), 1);
    assert_eq!(host.session.window_use().strategy, Strategy::FreshWindow);
}
