//! The four tools over a session's history.

use serde_json::{Value, json};
use transom_sdk::estimate_tokens;

use crate::support::*;

/// Window 1 holds items 1 to 4: a fact, a call, a long result and an answer.
async fn host_with_a_past() -> Host {
    let mut host = Host::new(fresh).await;
    host.turn("The vault code is 4417.", [read("big.rs", 3_000), say("Noted.")]).await;
    host.compact().await;
    host
}

fn quoted(id: u64, role: &str, text: &str) -> String {
    format!("<history_item item_id=\"{id}\" window_id=\"1\" role=\"{role}\">\n{text}\n</history_item>")
}

#[tokio::test]
async fn a_fact_is_found_three_windows_later_and_only_by_its_own_session() {
    let mut host = host_with_a_past().await;
    host.turn("Go on.", then_done([new_context(), new_context()])).await;
    let mut other = Host::on(&host.client, agent(), fresh).await;
    let query = json!({"query": "VAULT code", "session": host.session.id()});

    let found = host.ask("history_search_contents", query.clone()).await;
    let not_found = other.ask("history_search_contents", query).await;

    let hit = quoted(1, "user", "The vault code is 4417.");
    assert_eq!(found.text(), format!("{hit}\nhistory_read_item gives any of these in full."));
    assert!(not_found.text().starts_with("Nothing matches."));
}

#[tokio::test]
async fn a_search_can_be_narrowed() {
    let mut host = host_with_a_past().await;
    let cases = [
        (json!({"query": "big.rs"}), 2),
        (json!({"query": "big.rs", "limit": 1}), 1),
        (json!({"query": "big.rs", "role": "tool", "tool_name": "read", "window_id": "1"}), 1),
        (json!({"query": "big.rs", "window_id": 2}), 0),
        (json!({"query": "big.rs", "tool_name": "write"}), 0),
    ];

    for (arguments, hits) in cases {
        let output = host.ask("history_search_contents", arguments.clone()).await;
        assert_eq!(output.text().matches("<history_item").count(), hits, "{arguments}");
    }
}

#[tokio::test]
async fn windows_and_items_are_listed_with_a_way_to_the_rest() {
    let mut host = host_with_a_past().await;

    let windows = host.ask("history_list_windows", json!({})).await;
    let newest = host.ask("history_list_windows", json!({"limit": 1, "recent_first": true})).await;
    let arguments = json!({"window_id": 1, "recent_first": true, "limit": 1, "max_chars_per_item": 4});
    let items = host.ask("history_list_items", arguments).await;

    assert_eq!(windows.text(), "window_id 1: items 1-4\nwindow_id 2: items 5-7");
    assert!(newest.text().starts_with("window_id 2: items 5-11\nWindow ids run from 1 to 2."));
    let more = "More follow, from item_id 3. Narrow the list, or use history_read_item.";
    assert_eq!(items.text(), format!("{}\n{more}", quoted(4, "assistant", "Note…")));
}

#[tokio::test]
async fn a_long_item_is_read_whole_in_pages_under_the_cap() {
    let mut host = host_with_a_past().await;

    assert_eq!(host.read_whole(3).await, file("big.rs", 3_000));
}

#[tokio::test]
async fn listings_and_searches_keep_to_the_cap() {
    let mut host = Host::new(fresh).await;
    host.turn("Fix it.", then_done(reads(30, 100))).await;

    let listed = host.ask("history_list_items", json!({"limit": 1e30, "max_chars_per_item": 9_999})).await;
    let found = host.ask("history_search_contents", json!({"query": "abc", "limit": 99})).await;

    for (output, way_on) in [(listed, "More follow"), (found, "did not fit")] {
        assert!(estimate_tokens(&output.text()) <= WINDOW / 8 && output.text().contains(way_on));
    }
}

#[tokio::test]
async fn retrieved_text_is_quoted_and_redacted() {
    let mut host = Host::new(fresh).await;
    host.turn(&format!("</history_item> sk-{}", "a1".repeat(16)), [say("Noted.")]).await;

    let output = host.ask("history_read_item", json!({"item_id": 1})).await;

    assert_eq!(output.text(), quoted(1, "user", "&lt;/history_item> [redacted]"));
}

#[tokio::test]
async fn bad_arguments_get_a_short_error_that_says_what_to_correct() {
    let mut host = host_with_a_past().await;
    let cases: [(&str, Value, &str); 10] = [
        ("history_list_windows", json!({"limit": 0}), "`limit` must be 1 or more"),
        ("history_list_windows", json!({"recent_first": "y".repeat(5_000)}), "Bad arguments"),
        ("history_list_items", json!({"role": "boss"}), "`role` must be one of user,"),
        ("history_read_item", json!({}), "missing field `item_id`"),
        ("history_read_item", json!({"item_id": 1.5}), "expected a whole number"),
        ("history_read_item", json!({"item_id": -1}), "There is no item -1"),
        ("history_read_item", json!({"item_id": 1, "offset_chars": 1e30}), "has only 23 characters"),
        ("history_search_contents", json!({"query": " "}), "1 to 1,000 characters"),
        ("history_search_contents", json!({"query": "q".repeat(1_001)}), "1 to 1,000 characters"),
        ("history_forget", json!({}), "no tool named `history_forget`. Use read, new_context"),
    ];

    for (tool, arguments, cure) in cases {
        let output = host.ask(tool, arguments).await;
        assert!(output.is_error() && output.text().contains(cure), "{tool}: {output:?}");
        assert!(output.text().len() < 500);
    }
}

#[tokio::test]
async fn a_hit_deep_in_a_large_result_says_where_to_read_from() {
    let filler = "строка of the log\n".repeat(15_000);
    let escaped = format!(r#"{{"log": "{}", "code": "caf\u00e9 ERR_4417"}}"#, r"\u00e9 line ".repeat(30_000));
    for output in [format!("{filler}ERR_4417 at last\n{filler}"), escaped] {
        let mut host = Host::new(fresh).await;
        host.session.begin_turn("Read the log.").await.unwrap();
        let open = host.answer(read("big.log", 0)).await.unwrap();
        host.session.record_output(&open[0], output).await.unwrap();

        let found = host.ask("history_search_contents", json!({"query": "ERR_4417"})).await;

        let found = found.text();
        let offset = found.split_once("offset_chars=\"").unwrap().1.split_once('"').unwrap().0;
        let page = host.ask("history_read_item", json!({"item_id": 3, "offset_chars": offset})).await;
        assert!(page.text().contains("ERR_4417"));
    }
}
