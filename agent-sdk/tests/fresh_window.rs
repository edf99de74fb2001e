//! The fresh-window path.

use serde_json::json;
use transom_sdk::Source::{Guidance, Model, Tool, User};
use transom_sdk::{Purpose, Request, SessionBuilder, ToolOutput};

use crate::support::*;

fn carrying_nothing(session: SessionBuilder) -> SessionBuilder {
    fresh(session).flag("carry_over", "none")
}

fn ends_in_reminder(request: &Request) -> bool {
    texts(request).last().unwrap().contains("tokens are left in this window. Before you go on")
}

#[tokio::test]
async fn each_flag_brings_its_tools() {
    let mut alone = Host::new(|session| session.flag("token_budget", true)).await;
    let mut both = Host::new(fresh).await;

    alone.turn("Hello.", [say("Hi.")]).await;
    both.turn("Hello.", [say("Hi.")]).await;

    assert_eq!(tool_names(alone.last_request()), ["read", "new_context", "get_context_remaining"]);
    let stored = [
        "history_list_windows",
        "history_list_items",
        "history_read_item",
        "history_search_contents",
        "notes_list_files_by_prefix",
        "notes_read_file",
        "notes_search_contents",
        "notes_append_to_file",
        "notes_write_file",
    ];
    assert_eq!(tool_names(both.last_request())[3..], stored);
}

#[tokio::test]
async fn the_turn_goes_on_in_the_new_window_with_its_task_notes_and_last_work() {
    let mut host = Host::new(fresh).await;
    host.turn("An old request.", [say("An old answer.")]).await;
    let note = ("notes_write_file", json!({"path": "plan.md", "text": "Next: b.rs"}));

    host.turn("Fix it.", then_done([read("a.rs", 50), calls([("new_context", json!({})), note])])).await;

    let next = host.requests_in(2)[0];
    assert_eq!(sources(next), [Guidance, Guidance, User, Model, User, Model, Tool, Model, Model, Tool, Tool]);
    assert!(texts(next)[0].starts_with(r#"<context_window window_id="2" previous_window_id="1">"#));
    assert_eq!(texts(next)[1], "<saved_note path=\"plan.md\">\nNext: b.rs\n</saved_note>");
    assert_eq!(
        texts(next)[2..5],
        ["<earlier_request>\nAn old request.\n</earlier_request>", "An old answer.", "Fix it."]
    );
    assert_eq!(texts(next)[6], file("a.rs", 50));
    assert!(host.requests(Purpose::Summary).is_empty());
}

#[tokio::test]
async fn what_is_carried_besides_the_task_takes_at_most_a_quarter_of_the_window() {
    let mut host = Host::new(fresh).await;
    let note = call("notes_write_file", json!({"path": "plan.md", "text": file("plan", 2_500)}));

    host.turn("Fix it.", then_done([note, read("a.rs", 9_000), new_context()])).await;

    let carried = host.requests_in(2)[0].items().iter().skip(1).filter(|item| item.source() != User);
    let tokens: u64 = carried.map(|item| item.estimated_tokens()).sum();
    assert!((WINDOW / 8..=WINDOW / 4).contains(&tokens), "{tokens}");
}

#[tokio::test]
async fn with_no_carry_over_the_new_window_has_only_its_introduction() {
    let mut host = Host::new(carrying_nothing).await;

    host.turn("Fix it.", then_done([read("a.rs", 50), new_context()])).await;

    assert_eq!(sources(host.requests_in(2)[0]), [Guidance]);
}

#[tokio::test]
async fn a_request_that_the_model_has_not_seen_is_carried_regardless() {
    let mut host = Host::new(carrying_nothing).await;
    host.turn("Look around.", then_done(reads(4, 900))).await;
    let request = file("the request", 4_000);

    host.turn(&request, [say("Done.")]).await;

    assert_eq!(texts(host.requests_in(2)[0])[1..], [request]);
}

#[tokio::test]
async fn the_model_is_reminded_once_before_its_window_ends() {
    let mut host = Host::new(fresh).await;

    host.turn("Fix it.", then_done(reads(24, 300))).await;

    let reminded: Vec<_> =
        host.requests_in(1).into_iter().filter(|request| ends_in_reminder(request)).collect();
    assert_eq!((reminded.len(), host.window()), (1, 2));
    assert!((6_000..6_500).contains(&reminded[0].estimated_tokens()));
}

#[tokio::test]
async fn a_round_that_jumps_past_both_thresholds_is_cut_so_that_the_reminder_fits() {
    let mut host = Host::new(fresh).await;
    host.session.begin_turn("Fix it.").await.unwrap();
    while host.session.window_use().tokens < 5_700 {
        host.play([read("small.rs", 150)]).await.unwrap();
    }
    let note = call("notes_write_file", json!({"path": "plan.md", "text": "Saved in time."}));

    host.play(then_done([read("huge.rs", 9_000), note])).await.unwrap();

    let last = host.requests_in(1).pop().unwrap();
    assert!(ends_in_reminder(last) && last.estimated_tokens() > 7_000 && mentions(last, "end of huge.rs"));
    assert!(mentions(host.requests_in(2)[0], "Saved in time."));
}

#[tokio::test]
async fn a_new_window_ends_with_the_work_and_not_with_the_call_that_asked_for_it() {
    let mut host = Host::new(fresh).await;
    host.turn("Fix it.", [read("a.rs", 10), new_context(), say("Done.")]).await;

    let tools = host.requests_in(2)[0].items().iter().filter_map(|item| item.tool_name());
    assert!(tools.clone().count() == 2 && tools.clone().all(|name| name != "new_context"));
}

#[tokio::test]
async fn a_fourth_new_window_with_no_work_between_is_refused() {
    let mut host = Host::new(fresh).await;

    host.turn("Fix it.", then_done([vec![new_context(); 4], vec![read("a.rs", 1), new_context()]].concat()))
        .await;

    let refused: Vec<bool> = host.outputs().iter().map(ToolOutput::is_error).collect();
    assert_eq!((refused, host.window()), (vec![false, false, false, true, false, false], 5));
}

#[tokio::test]
async fn the_model_can_ask_how_much_room_is_left() {
    let mut host = Host::new(fresh).await;

    let output = host.ask("get_context_remaining", json!({})).await;

    let asked = host.last_request();
    let before_answer = asked.estimated_tokens() - asked.items().last().unwrap().estimated_tokens();
    assert_eq!(output.text(), format!("About {} tokens are left in window 1.", 7_000 - before_answer));
}

#[tokio::test]
async fn the_plan_that_the_user_agreed_to_lasts_for_as_many_windows_as_the_work() {
    let mut host = Host::new(fresh).await;
    host.turn("Hello.", [say("Hi.")]).await;
    host.turn("What now?", [read("a.rs", 50), say("The plan: drop the index.")]).await;
    host.compact().await;

    host.turn("Yes, do that.", then_done(reads(20, 900))).await;

    assert!(host.window() > 3 && !mentions(host.last_request(), "Hello."));
    for window in 2..=host.window() {
        assert_eq!(texts(host.requests_in(window)[0])[2..4], ["The plan: drop the index.", "Yes, do that."]);
    }
}

#[tokio::test]
async fn a_long_note_shows_its_goal_and_its_newest_checkpoints() {
    let mut host = Host::new(fresh).await;
    let append = |number| {
        let text = format!("Checkpoint {number}: {}\n", "word ".repeat(200));
        call("notes_append_to_file", json!({"path": "log.md", "text": text}))
    };

    host.turn("Fix it.", then_done((1..=8).map(append).chain([new_context()]))).await;

    let is_shown = |number: &u32| texts(host.last_request())[1].contains(&format!("Checkpoint {number}:"));
    assert_eq!(Vec::from_iter((1..=8).filter(is_shown)), [1, 7, 8]);
}
