//! The flags that replace the built-in prompts.

use transom_flags::{Definitions, FlagSet};
use transom_sdk::{Client, Purpose, Source, Strategy};

use crate::support::*;

async fn reworded(strategy: Strategy, wording: [(&str, &str); 2]) -> Host {
    let mut file = transom_flags::SHIPPED.to_owned();
    for (key, text) in wording {
        let table = file.find(&format!("[flags.{key}]")).unwrap();
        let default = table + file[table..].find("default = \"\"").unwrap();
        file.insert_str(default + "default = \"".len(), text);
    }
    let (snapshot, lists) = file.parse::<Definitions>().unwrap().snapshot().build();
    let client =
        Client::builder().flags(FlagSet::compile(&snapshot, &lists)).in_memory().build().await.unwrap();
    Host::on(&client, agent(), using(strategy)).await
}

#[tokio::test]
async fn flags_replace_the_wording_around_a_summary() {
    for strategy in SUMMARISING {
        let mut host =
            reworded(strategy, [("summary_prompt", "SUM UP"), ("handoff_prompt", "OVER TO YOU")]).await;

        host.turn("Fix it.", then_done(reads(8, 900))).await;

        let question = texts(host.requests(Purpose::Summary)[0]).pop().unwrap();
        assert!(question.starts_with("SUM UP\n\nUse at most"), "{question}");
        assert!(texts(host.last_request())[0].starts_with("<context_window>\nOVER TO YOU"));
        assert!(!mentions(host.last_request(), "outgrew"));
    }
}

#[tokio::test]
async fn flags_replace_the_guidance_and_the_reminder() {
    let wording =
        [("guidance_message", "MIND THE WINDOW"), ("reminder_message_template", "ONLY {n_remaining} LEFT")];
    let mut host = reworded(Strategy::FreshWindow, wording).await;

    host.turn("Fix it.", then_done(reads(16, 400))).await;

    assert_eq!(host.last_request().instructions(), "You fix bugs.\n\nMIND THE WINDOW");
    let reminder = texts_from(host.requests_in(1).pop().unwrap(), Source::Guidance).remove(0);
    assert_eq!(reminder.replace(char::is_numeric, ""), "<context_window>\nONLY  LEFT\n</context_window>");
}
