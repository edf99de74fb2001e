//! Old tool results give way to references, and all else stays.

use serde_json::json;
use transom_events::CompactionOutcome;
use transom_sdk::{Purpose, SessionEvent, Source, Strategy};

use crate::support::*;

fn endings(host: &Host) -> Vec<(Strategy, CompactionOutcome)> {
    let ended = host.recorder.events().into_iter().filter_map(|event| match event {
        SessionEvent::ContextCompaction(compaction) => Some((compaction.strategy, compaction.outcome?)),
        _ => None,
    });
    ended.collect()
}

#[tokio::test]
async fn old_results_name_the_item_that_has_them_and_no_model_is_asked() {
    let mut host = Host::new(using(Strategy::Masking)).await;
    host.turn("Never touch vendor/.", [say("I will leave vendor/ alone.")]).await;
    host.turn("Read it all.", then_done(reads(16, 900))).await;

    assert!(endings(&host).len() > 1);
    assert!(endings(&host).iter().all(|ending| *ending == (Strategy::Masking, CompactionOutcome::Ok)));
    assert!(host.requests(Purpose::Summary).is_empty());
    let last = host.last_request().clone();
    assert_eq!(texts_from(&last, Source::User), ["Never touch vendor/.", "Read it all."]);
    assert_eq!(texts_from(&last, Source::Model).len(), 17);
    assert_eq!(texts_from(&last, Source::Guidance).len(), 1);
    let results = texts_from(&last, Source::Tool);
    assert_eq!(results[15], file("src/part16.rs", 900));

    let id = results[0].split("item_id ").nth(1).unwrap().split(',').next().unwrap();
    let read = host.ask("history_read_item", json!({"item_id": id})).await;
    assert!(read.text().contains("top of src/part1.rs"));
}

#[tokio::test]
async fn a_window_of_talk_is_summarised_and_that_is_no_fallback() {
    let mut host = Host::new(using(Strategy::Masking)).await;
    for number in 0..8 {
        host.turn(&file(&format!("letter{number}.txt"), 900), [say("Noted.")]).await;
    }
    assert_eq!(endings(&host), [(Strategy::Summary, CompactionOutcome::Ok)]);
}
