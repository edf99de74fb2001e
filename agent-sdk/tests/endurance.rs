//! One long session on each strategy and API.

use serde_json::json;
use transom_sdk::{Api, CompactionOutcome, Purpose, Strategy};

use crate::mock::{Mock, Speech};
use crate::support::*;

const COMPACTIONS: u32 = 200;
const SMALL_WINDOW: u64 = 3_000;
const TASK: &str = "Read every file.";

// https://github.com/openai/codex/issues/24948
async fn endure(api: Api, strategy: Strategy) {
    let (plane, home) = (Plane::start().await, home_with("telemetry = false"));
    let agent = agent_of(model_on(api, SMALL_WINDOW)).max_model_calls(u32::MAX);
    let mut host = Host::on(&plane.client_on_disk(&home).await, agent, using(strategy)).await;
    let mut mock = Mock::new(api, "m-1", SMALL_WINDOW);
    let task = format!("{TASK} {}", file("the task", 150));
    let mut files = 0;

    host.session.begin_turn(task.as_str()).await.unwrap();
    while host.window() <= COMPACTIONS {
        let request = host.session.next_request().await.unwrap().unwrap();
        let is_turn = request.purpose() == Purpose::Turn;
        let calls = vec![("read", json!({"path": format!("{files}.rs"), "tokens": 700}))];
        let speech = if is_turn {
            Speech { thinks: true, calls, ..Speech::default() }
        } else {
            Speech::saying(SUMMARY)
        };
        let exchange = mock.exchange(&request, Ok(speech));
        assert!(exchange.refusal.is_none() && (!is_turn || exchange.prompt.rendered.contains(TASK)));
        for call in host.session.record_reply(&request, exchange.reply).await.unwrap() {
            host.session.record_output(&call, run_tool(&call)).await.unwrap();
            files += 1;
        }
    }

    assert_eq!(host.recorder.outcomes(), [CompactionOutcome::Ok; COMPACTIONS as usize]);
    let log = host.log().await;
    assert_eq!(log.iter().filter(|item| item.text().starts_with("top of ")).count(), files);

    let disk = Disk::rig(&home);
    // OpenAI's compaction returns a copy of its own.
    let copies = 1 + u64::from((api, strategy) == (Api::Responses, Strategy::Provider));
    assert_eq!(disk.count("SELECT count(*) FROM items WHERE text LIKE '%top of the task%'"), copies);
    assert!(disk.count("SELECT count(*) FROM setups") <= 2);
    assert!(disk.count("SELECT max(length(opening)) FROM windows") < 2_000);
    assert!(disk.count("SELECT max(length(json)) FROM records") < 300);
}

#[tokio::test]
async fn two_hundred_compactions_store_references_and_no_copies_on_chat_completions() {
    for strategy in STRATEGIES {
        endure(Api::Chat, strategy).await;
    }
}

#[tokio::test]
async fn two_hundred_compactions_store_references_and_no_copies_on_responses() {
    for strategy in STRATEGIES {
        endure(Api::Responses, strategy).await;
    }
}

#[tokio::test]
async fn two_hundred_compactions_store_references_and_no_copies_on_anthropic() {
    for strategy in STRATEGIES {
        endure(Api::Anthropic, strategy).await;
    }
}
