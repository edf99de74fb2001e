//! A few probes on a real model. It is a tiny one, so this checks the run and not its score.

use serde_json::json;
use transom_sdk::{Api, HttpProvider, Strategy};

use crate::Settings;
use crate::eval::model::Asker;
use crate::eval::run::session;
use crate::eval::subject::Subject;
use crate::eval::{Eval, Ledger, Miss};

#[tokio::test]
#[ignore = "needs a local model: run it under .ci/local-model"]
async fn it_is_asked_with_the_facts_recalled_and_its_tool_calls_are_answered() {
    let url = std::env::var("OLLAMA_URL").expect("run this under .ci/local-model, which serves the model");
    // The model's own stop, a full stop, would cut a call short at its file name.
    let provider =
        HttpProvider::new(Api::Chat, &url).unwrap().body_field("stop", json!(["<|im_end|>", "\n"]));
    // Each reminder would have it read a whole window.
    let flags = ["auto_recall=true", "reminder_threshold_tokens=0"].map(str::to_owned);
    let settings = Settings::parse(&flags).unwrap().choosing(Strategy::FreshWindow);
    let subject = Subject::Strategy(Strategy::FreshWindow, settings);
    let eval = Eval { model: "smol".into(), max_output_tokens: Some(40), ..super::eval(&[], 3_000) };
    let ledger = Ledger::in_memory(None);
    let asker = Asker::new(&provider, &ledger);

    // It calls a tool for about one question in seven, and which one may depend on the processor.
    for number in 0..12 {
        let outcome = session(&eval, &subject, &eval.case(number), &asker, &|_| {}).await.unwrap();
        let not_found = outcome.answers.iter().filter(|answer| answer.miss == Some(Miss::DidNotFind));
        assert!(outcome.compactions >= 2 && not_found.count() <= 1, "{}", json!(outcome.answers));
        if outcome.answers.iter().any(|answer| !answer.calls.is_empty()) {
            return;
        }
    }
    panic!("it called no tool");
}
