//! A summariser that fails, hangs, or says too little or too much.

use std::time::Duration;

use transom_sdk::CompactionOutcome::{self, Failed, Fallback};
use transom_sdk::{
    Agent, Deltas, Item, Native, OpaqueKind, Provider, Purpose, Reply, Request, Source, StopReason, Strategy,
};

use crate::support::*;

/// Has had one compaction, whose summary was "FIRST", and has gone on since.
async fn host_with_a_summary(strategy: Strategy) -> Host {
    let mut host = Host::new(using(strategy)).await;
    host.summaries.push_back(summary("FIRST"));
    host.turn("Fix it.", then_done(reads(9, 900))).await;
    assert_eq!(host.recorder.outcomes(), [CompactionOutcome::Ok]);
    host
}

// https://github.com/langchain-ai/langchain/issues/38867
#[tokio::test]
async fn an_error_is_tried_again_a_few_times_and_never_becomes_the_summary() {
    for strategy in SUMMARISING {
        let mut host = host_with_a_summary(strategy).await;
        let before = host.log().await;
        host.summaries.extend(vec![busy(); 10]);

        host.compact().await;

        let failed = host.recorder.compactions().pop().unwrap();
        assert!(failed.outcome == Some(Failed) && failed.problem.unwrap().contains("busy"));
        assert_eq!((host.summaries.len(), host.window(), host.log().await), (7, 2, before));
    }
}

// https://github.com/skorokithakis/stavrobot/issues/28
#[tokio::test]
async fn a_reply_that_is_no_summary_never_replaces_the_earlier_one() {
    let only_reasoning = Reply::new(vec![Item::opaque(OpaqueKind::Reasoning, Native::new("api", "{}"))]);
    let refusal = Reply::text("I cannot.").with_stop(StopReason::Other);
    for strategy in SUMMARISING {
        for reply in [say(" \n"), Ok(only_reasoning.clone()), Ok(refusal.clone()), read("a.rs", 1)] {
            let mut host = host_with_a_summary(strategy).await;
            host.summaries.extend(vec![reply; 4]);

            host.turn("Go on.", then_done(reads(6, 900))).await;

            assert_eq!(host.recorder.outcomes()[1], Fallback);
            let summaries = texts_from(host.requests_in(3)[0], Source::Summary);
            assert!(summaries.len() == 1 && summaries[0].contains("FIRST"), "{summaries:?}");
        }
    }
}

#[tokio::test]
async fn a_reply_that_keeps_nothing_is_asked_for_again_whatever_its_words() {
    let apologies = [
        "Sorry, I can't help with that.",
        "Es tut mir leid, dabei kann ich nicht helfen.",
        "抱歉，我无法协助处理这个请求。",
        "Understood. Let me know when you would like me to go on with the work.",
        "I'm sorry, but I cannot read the file or summarize this conversation.",
        "I apologize, but I am not able to do what you are asking of me here. I have looked at what was sent, \
         and it is not something that I can help with, since it may go against the policies that I have to \
         follow. I understand that this may be frustrating, and I am sorry for any trouble that it causes. If \
         you believe that this is a mistake, you could rephrase what you are asking, or tell me more about \
         what you are trying to achieve. I would be glad to assist with something else, such as answering a \
         question, explaining a concept, or drafting a message. Thank you for your patience and for your \
         understanding, and please do not hesitate to reach out again.",
    ];
    for (strategy, apology) in SUMMARISING.into_iter().flat_map(|one| apologies.map(|text| (one, text))) {
        for (times, outcome) in [(1, CompactionOutcome::Ok), (4, Fallback)] {
            let mut host = Host::new(using(strategy)).await;
            host.summaries.extend(vec![say(apology); times]);

            host.turn("Help me to fix it.", then_done(reads(17, 420))).await;

            assert_eq!(host.recorder.outcomes(), [outcome], "{apology}");
            assert!(!mentions(host.last_request(), apology));
        }
    }
}

#[tokio::test]
async fn a_summary_may_be_short_or_apologetic_or_in_another_language_if_it_keeps_something() {
    for kept in
        ["Sorry, I can't say much: src/part3.rs is wrong.", &"用户要求修复问题，文件已经读完。".repeat(8)]
    {
        let mut host = Host::new(plain).await;
        host.summaries.push_back(say(kept));

        host.turn("Fix it.", then_done(reads(17, 420))).await;

        assert!(mentions(host.last_request(), kept));
    }
}

// https://github.com/earendil-works/pi/issues/7048
#[tokio::test]
async fn a_summary_that_was_cut_off_is_asked_for_again_and_shorter() {
    let words_asked_for = |request: &Request| -> u64 {
        texts(request).pop().unwrap().rsplit(' ').nth(1).unwrap().parse().unwrap()
    };
    for strategy in SUMMARISING {
        let mut host = Host::new(using(strategy)).await;
        host.summaries.push_back(Ok(Reply::text("It ends mid-wo").with_stop(StopReason::Length)));

        host.turn("Fix it.", then_done(reads(8, 900))).await;

        let asked = host.requests(Purpose::Summary);
        assert!(words_asked_for(asked[1]) < words_asked_for(asked[0]));
        assert!(mentions(host.last_request(), SUMMARY));
        assert!(host.log().await.iter().all(|item| !item.text().contains("mid-wo")));
    }
}

/// Answers turns at length, and never anything else.
struct HangsInCompactions;

impl Provider for HangsInCompactions {
    async fn complete(&self, request: &Request, _: &Deltas<'_>) -> Step {
        match request.purpose() {
            Purpose::Turn => say(&file("answer", 900)),
            _ => std::future::pending().await,
        }
    }
}

// https://github.com/openclaw/openclaw/issues/148292
#[tokio::test]
async fn a_summariser_that_hangs_meets_its_deadline_and_the_turn_goes_on_without_it() {
    for strategy in [Strategy::Summary, Strategy::Provider, Strategy::Incremental] {
        let agent = Agent::new(model(WINDOW)).provider(HangsInCompactions);
        let agent = agent.compaction_timeout(Duration::from_millis(1));
        let mut host = Host::on(&client().await, agent, using(strategy)).await;

        for _ in 0..9 {
            host.session.turn("Go on.").finish().await.unwrap();
        }

        assert_eq!(host.recorder.outcomes(), [Fallback]);
        assert_eq!(host.recorder.warnings(), [""; 0], "it was tried again");
    }
}

// https://github.com/adolfousier/opencrabs/issues/1649
#[tokio::test]
async fn summaries_that_keep_growing_are_capped_so_that_each_compaction_frees_room() {
    for strategy in SUMMARISING {
        let mut host = Host::new(using(strategy)).await;
        host.summaries.extend((1..=99).map(|round| say(&file("summary", round * 200))));

        host.turn("Fix it.", then_done(reads(120, 900))).await;

        let compactions = host.recorder.compactions();
        assert!(compactions.len() >= 20);
        for ended in compactions {
            assert!(ended.tokens_after.unwrap() < ended.tokens_before / 5 * 3, "{ended:?}");
        }
    }
}
