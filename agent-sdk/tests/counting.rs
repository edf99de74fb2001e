//! How full the window is taken to be, and what happens when a server disagrees.

use serde_json::json;
use transom_sdk::{
    ErrorKind, Item, Model, Part, ProviderError, Purpose, Reply, Session, ToolSpec, Trigger, Usage,
    estimate_tokens,
};

use crate::mock::{APIS, Exchange, Mock, Speech};
use crate::support::*;

/// Runs a turn in which `mock` only ever says "Done.", and gives what it read.
async fn chat(session: &mut Session, mock: &mut Mock, input: &str) -> Vec<Exchange> {
    let mut exchanges = Vec::new();
    session.begin_turn(input).await.unwrap();
    while let Some(request) = session.next_request().await.unwrap() {
        let exchange = mock.exchange(&request, Ok(Speech::saying("Done.")));
        session.record_reply(&request, exchange.reply.clone()).await.unwrap();
        exchanges.push(exchange);
    }
    exchanges
}

fn counted(step: Step, input_tokens: u64) -> Step {
    step.map(|reply| reply.with_usage(Usage::new(input_tokens, 10)))
}

// https://github.com/justrach/codegraff/issues/260
#[tokio::test]
async fn an_image_costs_the_same_however_long_its_base64_but_base64_in_text_is_text() {
    let url = format!("data:image/png;base64,{}", "QUJD".repeat(500_000));
    for strategy in STRATEGIES {
        let mut host = Host::new(using(strategy)).await;

        let as_text = host.session.begin_turn(url.as_str()).await.unwrap_err();
        host.session.begin_turn(vec![Part::Text("Look.".into()), Part::Image(url.clone())]).await.unwrap();
        host.play([say("A cat.")]).await.unwrap();

        assert_eq!((as_text.kind(), host.window()), (ErrorKind::ContextFull, 1));
        assert!((1_600..1_700).contains(&host.last_request().items()[0].estimated_tokens()));
    }
}

// https://github.com/agentscope-ai/agentscope-java/issues/2985
#[tokio::test]
async fn chinese_text_is_compacted_before_a_dear_tokenizer_overflows() {
    for (strategy, api) in STRATEGIES.into_iter().zip(APIS.into_iter().cycle()) {
        let (mut host, mut mock) = (Host::new(using(strategy)).await, Mock::new(api, "m-1", WINDOW));
        mock.server.density = 170;

        for _ in 0..20 {
            let exchanges = chat(&mut host.session, &mut mock, &"上下文窗口已经满了".repeat(30)).await;
            assert!(exchanges.iter().all(|exchange| exchange.refusal.is_none()));
        }

        assert!(host.window() > 1);
    }
}

// https://github.com/langchain-ai/langchain/issues/34664
#[tokio::test]
async fn instructions_and_tool_schemas_count_towards_the_trigger() {
    let agent =
        agent().tool_spec(ToolSpec::new("wide", "Does all.", json!({"title": file("schema", 3_200)})));
    for strategy in STRATEGIES {
        let mut host = Host::on(&client().await, agent.clone(), using(strategy)).await;

        // The conversation alone stays under the trigger. The host checks that each request fits.
        host.turn("Fix it.", then_done(reads(12, 500))).await;

        assert_eq!(host.recorder.compactions()[0].trigger, Trigger::Auto);
    }
}

// https://github.com/anomalyco/opencode/issues/4416 and https://github.com/openclaw/openclaw/issues/66520
#[tokio::test]
async fn cached_tokens_count_once_however_the_api_reports_them() {
    for api in APIS {
        let (mut host, mut mock) = (Host::new(plain).await, Mock::new(api, "m-1", WINDOW));

        let exchanges = chat(&mut host.session, &mut mock, &file("request", 4_000)).await;

        let reply = Item::assistant("Done.").estimated_tokens();
        assert!(
            host.session.window_use().tokens.abs_diff(exchanges[0].prompt.tokens() + reply) < 3,
            "{api:?}"
        );
    }
}

// https://github.com/openclaw/openclaw/issues/99843
#[tokio::test]
async fn the_last_call_gives_the_size_and_the_sum_only_the_bill() {
    for strategy in STRATEGIES {
        let mut host = Host::new(using(strategy)).await;
        let steps = then_done(reads(11, 1)).into_iter().zip((4_000..).step_by(25));

        host.turn("Fix it.", steps.map(|(step, tokens)| counted(step, tokens))).await;

        assert_eq!((host.window(), host.session.last_turn().unwrap().input_tokens), (1, 49_650));
        assert!((4_275..4_313).contains(&host.session.window_use().tokens));
    }
}

// https://github.com/aaif-goose/goose/issues/11049
#[tokio::test]
async fn the_stated_window_wins_over_the_models_name() {
    let mut host = Host::on(&client().await, agent_of(Model::new("gpt-4.1", WINDOW)), plain).await;

    host.turn("Fix it.", then_done(reads(8, 900))).await;

    assert_eq!((host.session.window_use().trigger_tokens, host.window()), (7_000, 2));
}

#[tokio::test]
async fn a_window_that_is_smaller_than_stated_is_learned_from_its_overflows() {
    for (strategy, api) in STRATEGIES.into_iter().flat_map(|strategy| APIS.map(|api| (strategy, api))) {
        let mut host = Host::on(&client().await, agent_of(model_on(api, 32_000)), using(strategy)).await;
        let mut mock = Mock::new(api, "m-1", WINDOW);
        let mut refusals = Vec::new();

        for _ in 0..30 {
            let exchanges = chat(&mut host.session, &mut mock, &file("request", 700)).await;
            refusals.push(exchanges.iter().filter(|exchange| exchange.refusal.is_some()).count());
        }

        assert!(
            refusals[..15].iter().sum::<usize>() > 0 && refusals[15..] == [0; 15],
            "{api:?}: {refusals:?}"
        );
    }
}

#[tokio::test]
async fn a_server_that_silently_drops_old_messages_is_noticed_and_sent_less() {
    const TRUE_WINDOW: u64 = 4_000;
    for strategy in STRATEGIES {
        let mut host = Host::new(using(strategy)).await;
        let mut truncated = Vec::new();
        host.session.begin_turn("Fix it.").await.unwrap();

        for step in reads(30, 300) {
            let request = host.next_turn_request().await.unwrap().unwrap();
            let tools: u64 = request.tools().iter().map(ToolSpec::estimated_tokens).sum();
            let sizes = request.items().iter().rev().scan(
                tools + estimate_tokens(request.instructions()),
                |size, item| {
                    *size += item.estimated_tokens();
                    Some(*size)
                },
            );
            let (read, dropped): (Vec<u64>, Vec<u64>) = sizes.partition(|&size| size <= TRUE_WINDOW);
            truncated.push(!dropped.is_empty());
            let open =
                host.session.record_reply(&request, counted(step, read[read.len() - 1])).await.unwrap();
            host.session.record_output(&open[0], run_tool(&open[0])).await.unwrap();
        }

        assert!(host.recorder.warnings()[0].contains("smaller than configured"));
        assert_eq!(truncated[20..], [false; 10], "{truncated:?}");
    }
}

// https://github.com/Martian-Engineering/lossless-claw/issues/282
#[tokio::test]
async fn two_hundred_turns_compact_rarely_and_deeply() {
    for strategy in STRATEGIES {
        let mut host = Host::new(using(strategy)).await;

        // The host checks that a window's requests only grow at the end.
        for _ in 0..200 {
            host.turn("Go on.", [Ok(Reply::text(file("answer", 100)))]).await;
        }

        let compactions = host.recorder.compactions();
        assert!((2..=host.requests(Purpose::Turn).len() / 20).contains(&compactions.len()));
        assert!(compactions.iter().all(|ended| ended.tokens_after.unwrap() < ended.tokens_before / 2));
    }
}

#[tokio::test]
async fn a_server_that_names_its_window_is_believed() {
    let mut host = Host::new(plain).await;
    let refusal = ProviderError::overflow("This model's maximum context length is 4,000 tokens.");

    host.turn("Fix it.", [read("a.rs", 300), Err(refusal), say("Done.")]).await;

    assert_eq!(host.session.window_use().trigger_tokens, 3_500);
    assert_eq!(
        host.recorder.warnings(),
        [format!("the server says that its window is 4000 tokens, not {WINDOW}")]
    );
}

#[tokio::test]
async fn a_count_that_levels_off_is_truncation_but_one_that_was_always_made_up_is_not() {
    for (first, is_truncation) in [(1_000, true), (5_000, false)] {
        let mut host = Host::new(plain).await;

        host.turn(&"some word ".repeat(400), [counted(say("Noted."), first)]).await;
        let warned_before = host.recorder.warnings().len();
        host.turn(&"more text ".repeat(400), [counted(say("Noted."), first)]).await;

        assert_eq!(host.recorder.warnings().len() > warned_before, is_truncation, "{first}");
    }
}
