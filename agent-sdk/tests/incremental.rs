//! The `incremental` strategy.

use transom_sdk::{CompactionOutcome, ProviderError, Purpose, Request, Source, Strategy};

use crate::support::*;

async fn host() -> Host {
    Host::new(using(Strategy::Incremental)).await
}

/// The first and last item that each summary of `request` names.
fn covered(request: &Request) -> Vec<(u64, u64)> {
    let range = |summary: &String| {
        let (first, last) = summary.split('"').nth(1).unwrap().split_once('-').unwrap();
        (first.parse().unwrap(), last.parse().unwrap())
    };
    texts_from(request, Source::Summary).iter().map(range).collect()
}

/// Summaries and the raw tail together stand for every call and result so far.
async fn assert_nothing_is_skipped(host: &Host) {
    let log = host.log().await;
    for window in 2..=host.window() {
        let request = host.requests_in(window)[0];
        let ranges = covered(request);
        assert!(ranges.windows(2).all(|pair| pair[0].1 < pair[1].0), "{ranges:?} overlap");
        let newest = request.items().last().unwrap().id();
        for item in log.iter().filter(|item| item.tool_name().is_some() && item.id() < newest) {
            let is_raw = request.items().iter().any(|shown| shown.id() == item.id());
            let is_covered = ranges.iter().any(|&(first, last)| (first..=last).contains(&item.id()));
            assert!(is_raw || is_covered, "window {window} has lost item {}: {ranges:?}", item.id());
        }
    }
}

#[tokio::test]
async fn each_compaction_adds_one_summary_and_leaves_the_earlier_ones_as_they_are() {
    let mut host = host().await;
    host.summaries.extend(["FIRST", "SECOND", "THIRD"].map(summary));

    host.turn("Fix it.", then_done(reads(50, 300))).await;

    for summaries in 1..=3 {
        let [before, after] = [summaries, summaries + 1].map(|window| host.requests_in(window)[0]);
        assert_eq!(covered(after).len(), summaries as usize);
        // The introduction and the earlier summaries, which the prompt cache still holds.
        let shared = if summaries > 1 { summaries as usize } else { 0 };
        assert_eq!(texts(after)[..shared], texts(before)[..shared]);
        assert!(texts_from(after, Source::Tool).len() > 3, "the raw tail is gone");
    }
    assert_nothing_is_skipped(&host).await;
}

#[tokio::test]
async fn the_history_tools_expand_the_items_that_a_summary_names() {
    let mut host = host().await;
    host.turn("Fix it.", then_done(reads(24, 300))).await;
    let (first, last) = covered(host.last_request())[0];
    assert!(!mentions(host.last_request(), "src/part1.rs"));

    assert_eq!(host.read_whole(first).await, "Fix it.");
    assert_eq!(host.read_whole(first + 2).await, file("src/part1.rs", 300));
    assert_eq!(host.read_whole(last).await, file(&format!("src/part{}.rs", last / 2), 300));
}

#[tokio::test]
async fn summaries_that_outgrow_their_share_are_merged_into_one_that_covers_them_all() {
    let mut host = host().await;
    host.summaries.extend(vec![say(&file("summary", 280)); 99]);

    host.turn("Fix it.", then_done(reads(120, 300))).await;

    let ranges: Vec<_> = (1..=host.window()).map(|window| covered(host.requests_in(window)[0])).collect();
    let [before, after] = ranges.array_windows().find(|[before, after]| after.len() < before.len()).unwrap();
    assert_eq!((after.len(), after[0]), (2, (1, before[before.len() - 1].1)));
    assert!(host.requests(Purpose::Summary).iter().any(|request| mentions(request, "merges the summaries")));
    assert_nothing_is_skipped(&host).await;
}

#[tokio::test]
async fn without_a_new_summary_the_earlier_ones_and_the_tail_stay() {
    let mut host = host().await;
    host.summaries.extend([summary("FIRST"), Err(ProviderError::fatal("no"))]);

    host.turn("Fix it.", then_done(reads(36, 300))).await;

    assert_eq!(host.recorder.outcomes(), [CompactionOutcome::Ok, CompactionOutcome::Fallback]);
    let request = host.requests_in(3)[0];
    assert!(mentions(request, "FIRST") && texts_from(request, Source::Tool).len() > 3);
}

#[tokio::test]
async fn in_a_large_window_it_peaks_at_eighty_thousand_and_lands_between_thirty_and_forty() {
    let mut host = Host::on(&client().await, agent_of(model(200_000)), using(Strategy::Incremental)).await;
    host.context_window = 80_000 + 16_384;
    host.summaries.extend(vec![say(&file("summary", 2_000)); 99]);
    let sizes = [9_000, 300, 14_000, 2_500, 6_000].into_iter().cycle();

    host.turn("Fix it.", then_done(sizes.take(70).map(|tokens| read("a.rs", tokens)))).await;

    let landings: Vec<u64> =
        host.recorder.compactions().iter().filter_map(|ended| ended.tokens_after).collect();
    assert!(
        landings.len() > 6 && landings.iter().all(|size| (30_000..=40_000).contains(size)),
        "{landings:?}"
    );
    assert!(host.requests(Purpose::Turn).iter().all(|request| request.estimated_tokens() <= 80_000));
}
