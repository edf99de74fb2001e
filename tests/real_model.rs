//! `chat` with a real model. It is a small one, so these check the protocol and not the answers.

use crate::support::{APIS, Chat, Home, assert_contains};

const NEEDS: &str = "run this under .ci/local-model, which serves the model";
/// More than llama.cpp, or Ollama's `smol-small`, really has.
const TOO_LARGE_A_WINDOW: u32 = 4_000;

fn options(server: &str, model: &str, api: &str, window: u32) -> String {
    let url = std::env::var(server).expect(NEEDS);
    format!("--api {api} --base-url {url} --model {model} --context-window {window}")
}

/// Each entry takes 22 tokens.
pub(crate) fn diary(day: usize, entries: usize) -> String {
    let entry =
        format!("On day {day} we walked along the river, ate bread and cheese, and slept in a barn. ");
    format!("{} Reply with one short sentence: where did we sleep?", entry.repeat(entries))
}

/// Talks until a window has ended, and once more.
fn talk_through_a_compaction(home: &Home, options: &str) -> Chat {
    let mut chat = Chat::start(home, options);
    for day in 1.. {
        assert!(day < 10, "the window never filled: {options}");
        assert!(!chat.say(&diary(day, 25)).trim().is_empty());
        if !chat.compactions("outcome").is_empty() {
            break;
        }
    }
    assert!(!chat.say("Say hello.").trim().is_empty());
    assert_eq!(chat.compactions("status")[..2], ["started", "completed"], "{options}");
    chat
}

#[test]
#[ignore = "needs a local model: run it under .ci/local-model"]
fn a_conversation_goes_on_through_a_summary() {
    let chat = talk_through_a_compaction(&Home::new(), &options("OLLAMA_URL", "smol", "chat", 2_000));

    assert_eq!(chat.compactions("strategy")[0], "summary");
    assert_eq!(chat.compactions("outcome")[0], "ok", "{:?}", chat.compactions("problem"));
}

#[test]
#[ignore = "needs a local model: run it under .ci/local-model"]
fn llama_cpps_overflow_starts_a_compaction_on_each_api() {
    for api in APIS {
        let options = options("LLAMA_CPP_URL", "smol", api, TOO_LARGE_A_WINDOW);

        let chat = talk_through_a_compaction(&Home::new(), &options);

        assert_eq!(chat.compactions("trigger")[0], "overflow", "{api}");
    }
}

#[test]
#[ignore = "needs a local model: run it under .ci/local-model"]
fn ollamas_silent_truncation_is_noticed_on_each_api() {
    for api in APIS {
        let home = Home::new();
        let mut chat = Chat::start(&home, &options("OLLAMA_URL", "smol-small", api, TOO_LARGE_A_WINDOW));
        chat.say(&diary(1, 42));
        assert!(!chat.warnings().contains("the server read only"), "{api}");

        chat.say(&diary(2, 32));

        assert_contains(&chat.warnings(), "the server read only");
    }
}
