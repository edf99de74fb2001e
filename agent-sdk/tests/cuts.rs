//! Where a result or a conversation is cut, and what may never be parted.

use serde_json::json;
use transom_sdk::{Api, Item, Purpose, Reply, Source, ToolCall};

use crate::mock::{Mock, Speech};
use crate::support::*;

fn parallel_reads(sizes: impl IntoIterator<Item = usize>) -> Step {
    let arguments = |(number, tokens)| ("read", json!({"path": format!("{number}.rs"), "tokens": tokens}));
    calls(sizes.into_iter().enumerate().map(arguments))
}

// https://github.com/openclaw/openclaw/issues/13464
#[tokio::test]
async fn a_result_larger_than_the_window_is_stored_whole_and_shown_as_head_and_tail() {
    for strategy in STRATEGIES {
        let mut host = Host::new(using(strategy)).await;

        host.turn("Fix it.", then_done([reads(4, 900), vec![read("big.rs", 50_000)]].concat())).await;

        let shown = host.last_request().items().iter().rfind(|item| item.source() == Source::Tool).unwrap();
        assert!(shown.text().starts_with("top of big.rs") && shown.text().ends_with("end of big.rs"));
        let has_handle = shown.text().contains("history_read_item has them: item_id 11");
        assert_eq!(has_handle, RECALLING.contains(&strategy));
        assert!(shown.estimated_tokens() <= WINDOW / 4);
        assert_eq!(host.log().await[10].text(), file("big.rs", 50_000));
    }
}

// https://github.com/openclaw/openclaw/issues/113701
#[tokio::test]
async fn the_results_of_one_round_share_a_quarter_of_the_window() {
    for strategy in STRATEGIES {
        let mut host = Host::new(using(strategy)).await;

        host.turn("Fix it.", then_done([parallel_reads([1_900, 1_900, 5, 1_900, 1_900, 1_900])])).await;

        let results = host.last_request().items().iter().filter(|item| item.source() == Source::Tool);
        assert!(results.map(Item::estimated_tokens).sum::<u64>() <= WINDOW / 4);
        assert!((0..6).all(|number| mentions(host.last_request(), &format!("end of {number}.rs"))));
        assert!(mentions(host.last_request(), &file("2.rs", 5)) && host.window() == 1);
    }
}

// https://github.com/justrach/codegraff/issues/706
#[tokio::test]
async fn a_turn_of_three_hundred_rounds_is_cut_between_them_and_keeps_its_request() {
    for strategy in STRATEGIES {
        let mut host = Host::new(using(strategy)).await;

        host.turn("Fix it.", then_done(reads(300, 100))).await;

        assert!(host.window() > 4);
        for request in host.requests(Purpose::Turn) {
            assert_eq!(texts_from(request, Source::User), ["Fix it."]);
        }
    }
}

// https://github.com/langchain-ai/langchain/issues/38352
#[tokio::test]
async fn wherever_the_cut_falls_parallel_calls_keep_their_results() {
    for strategy in STRATEGIES {
        for (trigger, summaries_fail) in (2_000..4_000).step_by(170).zip([false, true].into_iter().cycle()) {
            let mut host =
                Host::new(|session| using(strategy)(session).flag("compact_at_tokens", trigger)).await;
            host.summaries.extend(vec![busy(); if summaries_fail { 99 } else { 0 }]);

            // The host checks the pairs of every request.
            host.turn("Fix it.", then_done(vec![parallel_reads([150, 20, 300]); 9])).await;

            assert!(host.window() > 1);
        }
    }
}

// https://github.com/NousResearch/hermes-agent/issues/70724
#[tokio::test]
async fn calls_that_share_an_id_each_keep_their_own_result() {
    let read_as_call_0 = |path: String| {
        let arguments = json!({"path": path, "tokens": 450}).to_string();
        Item::tool_call(ToolCall::new("call_0", "read", arguments))
    };
    let round =
        |number| Ok(Reply::new(["a", "b"].map(|name| read_as_call_0(format!("{name}{number}"))).into()));
    for strategy in STRATEGIES {
        let mut host = Host::new(using(strategy)).await;

        host.turn("Fix it.", then_done((0..9).map(round))).await;

        assert!(host.window() > 1);
        for request in host.requests(Purpose::Turn) {
            let calls = request.items().iter().filter_map(Item::as_tool_call);
            let wanted: Vec<_> = calls.map(|call| run_tool(call).text()[..10].to_owned()).collect();
            let results = texts_from(request, Source::Tool);
            assert_eq!(results.iter().map(|text| &text[..10]).collect::<Vec<_>>(), wanted);
        }
    }
}

#[tokio::test]
async fn reasoning_keeps_the_message_that_it_led_to_even_if_that_is_blank() {
    let (mut host, mut mock) = (Host::new(plain).await, Mock::new(Api::Responses, "m-1", WINDOW));
    let calls = vec![("read", json!({"path": "a.rs", "tokens": 1}))];
    host.session.begin_turn("Fix it.").await.unwrap();
    let first = host.next_turn_request().await.unwrap().unwrap();
    let speech = Speech { thinks: true, calls, ..Speech::saying("\n\n") };

    host.play([mock.exchange(&first, Ok(speech)).reply, say("Done.")]).await.unwrap();

    let read = mock.exchange(host.last_request(), Ok(Speech::default())).prompt;
    assert!(read.rendered.contains("<|reasoning|>\n\n<|call|>"), "{}", read.rendered);
}

// https://github.com/vercel/eve/issues/3062
#[tokio::test]
async fn no_cut_or_page_splits_a_character() {
    for (strategy, padding) in STRATEGIES.into_iter().zip(["", "a", "aa", "aaa"]) {
        let text = format!("{padding}{}", "é漢🦀".repeat(2_000));
        let mut host = Host::new(using(strategy)).await;
        host.summaries.extend([overflow(), say(&text)]);
        host.session.begin_turn("Fix it.").await.unwrap();
        for _ in 0..4 {
            let open = host.answer(read("a.rs", 0)).await.unwrap();
            host.session.record_output(&open[0], text.as_str()).await.unwrap();
        }
        host.play([say("Done.")]).await.unwrap();

        assert!(host.window() > 1);
        if RECALLING.contains(&strategy) {
            assert_eq!(host.read_whole(3).await, text);
        }
        let requests = [Purpose::Turn, Purpose::Summary].map(|purpose| host.requests(purpose)).concat();
        assert!(requests.iter().all(|request| !mentions(request, "\u{fffd}")));
    }
}
