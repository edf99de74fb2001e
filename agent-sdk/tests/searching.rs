//! What a search of the history must find, and what it must not, however it ranks.

use serde_json::json;
use transom_sdk::{Client, Item, Strategy};

use crate::support::*;

/// Was told `fact` in a window that has since been compacted.
async fn host_that_heard(strategy: Strategy, fact: &str) -> Host {
    let mut host = Host::new(using(strategy)).await;
    host.turn(fact, [say("Noted.")]).await;
    host.turn("Fix it.", then_done(reads(8, 900))).await;
    assert!(host.window() > 1);
    host
}

async fn search(host: &mut Host, query: &str) -> String {
    host.ask("history_search_contents", json!({"query": query})).await.text().into_owned()
}

// https://github.com/NousResearch/hermes-agent/issues/99568
#[tokio::test]
async fn a_plain_search_reaches_what_was_compacted_away() {
    for strategy in RECALLING {
        let mut host = host_that_heard(strategy, "The vault code is 4417.").await;

        assert!(search(&mut host, "vault").await.contains("The vault code is 4417."));
        assert_eq!(host.read_whole(1).await, "The vault code is 4417.");
    }
}

// https://github.com/vshulcz/deja-vu/issues/2067
#[tokio::test]
async fn a_search_never_finds_earlier_searches() {
    let mut host = host_that_heard(Strategy::FreshWindow, "The vault code is 4417.").await;

    for _ in 0..3 {
        let found = search(&mut host, "vault code").await;
        assert!(found.matches("<history_item").count() == 1 && found.contains("4417"), "{found}");
    }
}

// https://github.com/Martian-Engineering/lossless-claw/issues/125
#[tokio::test]
async fn two_characters_find_an_unspaced_chinese_sentence() {
    let mut host = host_that_heard(Strategy::FreshWindow, "我们把数据库迁移到了新的机房").await;

    assert!(search(&mut host, "迁移").await.contains("数据库迁移到了"));
}

// https://github.com/thedotmack/claude-mem/issues/4130
#[tokio::test]
async fn a_whole_question_finds_its_answer_and_nothing_in_it_is_syntax() {
    let mut host = host_that_heard(Strategy::FreshWindow, "We moved foo-bar to port 8443.").await;

    let found = search(&mut host, "which \"port did foo-bar get (NOT the old*) one?").await;

    assert!(found.contains("8443"), "{found}");
}

#[tokio::test]
async fn a_temporary_store_finds_the_first_and_the_last_of_more_than_one_segment_holds() {
    let client = Client::builder().temporary().build().await.unwrap();
    let page = format!("{}\n", "x".repeat(60)).repeat(10_000);
    let items = (1..=15).map(|number| Item::user(format!("ticket t{number}x\n{page}")));
    let id = client.import(vec![items.collect()]).await.unwrap().remove(0).id;

    let archive = client.archive(&id).await.unwrap();
    for (name, item) in [("t1x", 1), ("t15x", 15), ("t2x", 2)] {
        assert_eq!(archive.search(name, 1).await.unwrap()[0].item.id(), item);
    }
}
