//! Real agents meet a real control plane's rollout: who is compared, and what a rollback does for them.

mod host;
mod tap;

use serde_json::{Value, json};
use transom_sdk::{ProviderError, Reply, Request, Strategy};

use self::host::Host;
use self::tap::Tap;
use crate::support::{Home, Server, Sidecar, assert_contains, eventually};

const FRESH_WINDOWS: &str = "token_budget = true, use_history_notes_history = true";
const INCREMENTAL: &str = "summary_mode = 'incremental'";

/// A rollout by session that stays at `percent`, or is completed at 100.
fn plan(name: &str, set: &str, percent: f64) -> String {
    let stages = format!("stages = [{{ percent = {percent}, bake = '1d' }}]");
    format!("[rollouts.{name}]\nset = {{ {set} }}\nunit = 'session'\n{stages}\n")
}

fn answers(_: &Request) -> Result<Reply, ProviderError> {
    Ok(Reply::text("Hi"))
}

fn refuses_tools(request: &Request) -> Result<Reply, ProviderError> {
    if request.tools().is_empty() { answers(request) } else { Err(ProviderError::fatal("unknown tool type")) }
}

fn assignment<'a>(event: &'a Value, rollout: &str) -> Option<&'a Value> {
    event["assignments"].as_array().unwrap().iter().find(|assignment| assignment["rollout"] == rollout)
}

/// Forty users take a turn each, and the rollout `modes` must exclude them all.
#[track_caller]
fn assert_all_are_excluded(server: &Server, tap: &Tap, reason: &str) {
    let host = Host::start(server, &tap.url, None);
    for user in 0..40 {
        assert!(host.turn(&mut host.open(&format!("u-{user}"), &format!("s-{user}")), answers));
    }

    let events = tap.events();
    let expected = json!({"rollout": "modes", "attempt": 1, "stage": 1, "arm": "excluded", "reason": reason});
    assert_eq!(events.len(), 80);
    for event in &events {
        assert_eq!(assignment(event, "modes"), Some(&expected));
    }
    let status = eventually("all are counted", || {
        Some(server.admin.json("rollout status modes"))
            .filter(|status| status["excluded"] == json!({ reason: 40 }))
    });
    let arms = &status["arms"];
    assert_eq!([&arms["treatment"]["units"], &arms["control"]["units"]], [0, 0]);
}

#[test]
fn a_rollout_of_summaries_compares_nobody_while_fresh_windows_are_on_for_everyone() {
    let file = plan("fresh", FRESH_WINDOWS, 100.0) + &plan("modes", INCREMENTAL, 50.0);
    let server = Server::with(&file, &["fresh", "modes"]);

    assert_all_are_excluded(&server, &Tap::on(&server), "no_effect");

    let explained = server.admin.ok("explain summary_mode --user u-1").stdout;
    assert_contains(&explained, "Arm in modes: excluded (no_effect), because another flag");
}

#[test]
fn a_value_that_the_agent_does_not_know_excludes_it_in_both_arms() {
    let server = Server::with(&plan("modes", INCREMENTAL, 50.0), &["modes"]);
    let newer_server = Tap::rewording(&server, |snapshot| snapshot.replace("incremental", "something-new"));

    assert_all_are_excluded(&server, &newer_server, "unsupported");
}

#[test]
fn of_forty_users_who_each_name_their_session_main_about_half_are_treated() {
    let server = Server::with(&plan("fresh", FRESH_WINDOWS, 50.0), &["fresh"]);

    let is_treated = |user: &u32| {
        let host = Host::start(&server, &server.url, None);
        let mut session = host.open(&format!("u-{user}"), "main");
        assert!(host.turn(&mut session, answers));
        session.window_use().strategy == Strategy::FreshWindow
    };
    let treated = (0..40).filter(is_treated).count();

    assert!((12..=28).contains(&treated), "{treated}");
    eventually("each is a unit", || {
        let arms = &server.admin.json("rollout status fresh")["arms"];
        (arms["treatment"]["units"] == treated && arms["control"]["units"] == 40 - treated).then_some(())
    });
}

#[test]
fn sessions_opened_on_staging_are_assigned_afresh_on_production() {
    let staging = Server::with(&plan("fresh", FRESH_WINDOWS, 99.999), &["fresh"]);
    let production = Server::with(&plan("fresh", FRESH_WINDOWS, 0.001), &["fresh"]);
    let (home, tap) = (Home::new(), Tap::on(&production));
    let ids: Vec<String> = (0..20).map(|number| format!("s-{number}")).collect();
    let host = Host::start(&staging, &staging.url, Some(home.path("agent")));
    for id in &ids {
        let mut session = host.open("u-1", id);
        assert!(host.turn(&mut session, answers));
        assert_eq!(session.window_use().strategy, Strategy::FreshWindow);
    }
    drop(host);

    let host = Host::start(&production, &tap.url, Some(home.path("agent")));
    for id in &ids {
        assert!(host.turn(&mut host.open("u-1", id), refuses_tools));
    }

    for event in tap.events() {
        assert_eq!(assignment(&event, "fresh").unwrap()["arm"], "control", "{event}");
    }
    let status = eventually("every turn is counted", || {
        let status = production.admin.json("rollout status fresh");
        (status["arms"]["control"]["turns"] == 20).then_some(status)
    });
    assert_eq!((&status["state"], &status["arms"]["treatment"]["units"]), (&json!("running"), &json!(0)));
}

#[test]
fn a_session_whose_tools_are_refused_works_at_its_next_turn_after_a_rollback_or_a_kill() {
    for cure in ["rollout rollback fresh", "flag kill token_budget"] {
        let server = Server::with(&plan("fresh", FRESH_WINDOWS, 99.999), &["fresh"]);
        let host = Host::start(&server, &server.url, None);
        let mut session = host.open("u-1", "s-1");
        assert!(!host.turn(&mut session, refuses_tools));

        server.admin.ok(cure);
        host.catch_up_with(&server);

        assert!(host.turn(&mut session, refuses_tools), "{cure}");
    }
}

#[test]
fn a_shipped_flag_with_only_a_new_default_still_lets_users_opt_out() {
    let server = Server::with("[flags.token_budget]\ndefault = true\n", &[]);
    let (ada, bob) = (server.home_of("ada", "agent"), server.home_of("bob", "agent"));
    ada.ok("opt out");

    let mut sidecar = Sidecar::start(&bob, "");
    eventually("the flags arrive", || (sidecar.strategy(json!({})) == "fresh_window").then_some(()));

    let explained = ada.json("explain token_budget");
    assert_eq!((&explained["value"], &explained["reason"]), (&json!(false), &json!("user_override")));
    assert_eq!(sidecar.strategy(json!({"flags": {"token_budget": false}})), "summary");
}

#[test]
fn a_replays_sessions_hold_the_gate() {
    let server = Server::with(&plan("fresh", FRESH_WINDOWS, 50.0).replace("1d", "100ms"), &["fresh"]);
    let home = server.home_of("tester", "agent");
    let messages = json!([{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]);
    home.write("run.json", json!({"messages": messages}).to_string());

    home.ok(&format!("replay run.json --context-window 4000 --repeat 3 --report-to {}", server.url));

    eventually("it holds", || {
        let status = server.admin.json("rollout status fresh");
        let why = status["why"].as_str().unwrap();
        (status["reason"] == "replayed_evidence" && why.contains("3 sessions from `replay`")).then_some(())
    });
}
