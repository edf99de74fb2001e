//! `chat` on Chat Completions, Responses and Anthropic's Messages, against a strict mock of each.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;
use transom_test_kit::Dialect;

use crate::support::{APIS, Answer, Asked, Chat, Home, MockModel, assert_contains, filler};

const WINDOW: usize = 4_000;
const FACT: &str = "The port is 7731.";

/// Looks at the folder in each turn, then says whether the fact is in its prompt.
fn diligent(asked: &Asked) -> Answer {
    let knows = asked.text().contains(FACT);
    if asked.is_for_block || asked.is_for_summary() {
        Answer::Say(format!("The user sent several paragraphs. {}", if knows { FACT } else { "" }))
    } else if asked.last("user").is_some() {
        Answer::Call("list_files", json!({}))
    } else {
        Answer::Say(if knows { FACT } else { "I forget." }.into())
    }
}

fn start(home: &Home, options: &str) -> Chat {
    home.write("project/a.txt", "one");
    Chat::start(home, &format!("{options} --dir project --session s"))
}

/// States the fact in its second turn, and talks until so many windows have ended.
fn talk(chat: &mut Chat, compactions: usize) {
    chat.say("Hello.");
    chat.say(FACT);
    for turn in 0.. {
        assert!(turn < 100, "the window never filled");
        if chat.compactions("outcome").len() >= compactions {
            break;
        }
        chat.say(&filler(turn, 400));
    }
}

#[test]
fn a_conversation_with_tools_and_reasoning_goes_on_through_a_summary() {
    for api in APIS {
        let (home, model) = (Home::new(), MockModel::start(WINDOW, diligent));
        let mut chat = start(&home, &model.options_for(api, WINDOW));

        talk(&mut chat, 2);

        assert_eq!(chat.say("Which port?"), FACT, "{api}");
        assert_eq!(chat.compactions("outcome"), ["ok"; 2], "{api}");
        assert_eq!(model.asked().iter().filter(|asked| asked.is_for_summary()).count(), 2, "{api}");
        assert_eq!(chat.warnings(), "", "{api}");
    }
}

#[test]
fn a_server_with_a_smaller_window_than_configured_starts_a_compaction() {
    for api in APIS {
        let (home, model) = (Home::new(), MockModel::start(WINDOW, diligent));
        let mut chat = start(&home, &model.options_for(api, WINDOW * 2));

        talk(&mut chat, 1);

        assert_eq!(chat.compactions("trigger")[0], "overflow", "{api}");
        assert_eq!(chat.say("Which port?"), FACT, "{api}");
        assert!(model.refusals().iter().all(|why| why == "too long"), "{:?}", model.refusals());
    }
}

#[test]
fn a_providers_block_goes_back_to_it_and_another_api_gets_the_plain_log() {
    for (api, other) in [("responses", "anthropic"), ("anthropic", "responses")] {
        let (home, model) = (Home::new(), MockModel::start(WINDOW, diligent));
        home.write("config.toml", "[features]\nsummary_mode = \"provider\"\n");
        let mut chat = start(&home, &format!("{} --provider-compaction", model.options_for(api, WINDOW)));

        talk(&mut chat, 2);

        assert_eq!(chat.say("Which port?"), FACT, "{api}");
        assert_eq!(chat.compactions("strategy"), ["provider"; 4], "{api}");
        assert_eq!(chat.compactions("outcome"), ["ok"; 2], "{api}: {:?}", chat.compactions("problem"));
        assert!(model.asked().last().unwrap().has_block());
        assert!(!model.asked().iter().any(Asked::is_for_summary));
        chat.leave();

        let mut resumed = start(&home, &model.options_for(other, WINDOW));

        assert_eq!(resumed.say("Which port?"), FACT, "{other}");
        assert!(!model.asked().last().unwrap().has_block());
    }
}

#[test]
fn calls_that_one_api_made_are_acceptable_to_the_next() {
    let (home, model) = (Home::new(), MockModel::start(WINDOW, diligent));

    for api in ["chat", "chat", "anthropic", "responses", "chat"] {
        let mut chat = start(&home, &model.options_for(api, WINDOW));
        assert_eq!(chat.say(FACT), FACT);
        chat.leave();
    }

    assert_eq!(model.asked().last().unwrap().text().matches("a.txt").count(), 5);
}

#[test]
fn each_api_gets_its_own_key_which_reaches_neither_the_output_nor_the_store() {
    let keys = ["plum-for-openai", "plum-for-openai", "plum-for-anthropic"];
    for (api, key) in APIS.into_iter().zip(keys) {
        let (mut home, model) = (Home::new(), MockModel::start(WINDOW, |_| Answer::RefuseKey));
        home.set("OPENAI_API_KEY", keys[0]);
        home.set("ANTHROPIC_API_KEY", keys[2]);
        home.set("TRANSOM_LOG", "trace");
        let mut chat = start(&home, &model.options_for(api, WINDOW));

        chat.send("Hello, store.");
        let events = json!(chat.read_until(&["error"])).to_string();
        chat.leave();

        assert_eq!(model.asked()[0].key, key);
        assert_contains(&events, "Incorrect key: [redacted]");
        let files = ignore::WalkBuilder::new(home.path("")).standard_filters(false).build();
        let bytes: Vec<u8> =
            files.flat_map(|file| fs::read(file.unwrap().path()).unwrap_or_default()).collect();
        let written = String::from_utf8_lossy(&bytes) + events.as_str();
        assert!(written.contains("Hello, store.") && !written.contains("plum-for"), "{api}");
    }
}

#[test]
fn a_server_that_drops_old_messages_in_silence_is_noticed() {
    let home = Home::new();
    let model = MockModel::truncating(2_000, |_| Answer::Say("Noted.".into()));
    let mut chat = Chat::start(&home, &model.options_for("chat", 16_000));
    chat.say(&filler(0, 1_200));
    assert_eq!(chat.warnings(), "");

    chat.say(&filler(1, 1_000));

    assert_contains(&chat.warnings(), "the server read only");
}

#[test]
fn a_reply_that_breaks_off_is_marked_as_discarded_before_it_starts_again() {
    for api in APIS {
        let (home, has_broken) = (Home::new(), AtomicBool::new(false));
        let model = MockModel::start(WINDOW, move |_| match has_broken.swap(true, Ordering::Relaxed) {
            false => Answer::BreakOff("Half".into()),
            true => Answer::Say("Whole.".into()),
        });
        let mut chat = Chat::start(&home, &model.options_for(api, WINDOW));

        chat.send("Hello.");

        let events = chat.read_until(&["turn_ended"]);
        let shown = events.iter().filter_map(|event| event["delta"].as_str().or(event["type"].as_str()));
        assert_eq!(shown.collect::<Vec<_>>(), ["Half", "warning", "reply_restarted", "Whole.", "turn_ended"]);
        chat.read_until(&["window_use"]);
        chat.say("And again.");
        assert!(!model.asked().last().unwrap().text().contains("Half"));
    }
}

#[test]
fn a_user_adds_a_field_and_a_header_and_sets_the_cap() {
    let (home, model) = (Home::new(), MockModel::start(WINDOW, diligent).speaking(Dialect::Gpt56));
    let added = "--body-field reasoning_effort=none --header X-Team:payments --max-output-tokens 700";
    let mut chat = start(&home, &format!("{} {added}", model.options()));

    assert_eq!(chat.say(FACT), FACT);

    let request = &model.asked()[0].request;
    assert_eq!((request.headers["x-team"].as_str(), &request.body["max_tokens"]), ("payments", &json!(700)));
}
