//! A host sees the same compaction whichever strategy runs, and whatever starts it.

use transom_sdk::CompactionStatus::Completed;
use transom_sdk::{ErrorKind, Purpose, Strategy, Trigger};

use crate::support::*;

#[tokio::test]
async fn every_trigger_runs_one_lifecycle_on_every_strategy() {
    for strategy in STRATEGIES {
        for trigger in [Trigger::Auto, Trigger::Manual, Trigger::Overflow] {
            let mut host = Host::new(using(strategy)).await;

            match trigger {
                Trigger::Auto => host.turn("Fix it.", then_done(reads(8, 900))).await,
                Trigger::Overflow => {
                    host.turn("Fix it.", then_done([reads(5, 900), vec![overflow()]].concat())).await;
                }
                _ => {
                    host.turn("Fix it.", then_done(reads(3, 900))).await;
                    host.compact().await;
                }
            }

            assert_eq!(host.recorder.lifecycle(), whole_life(trigger, Completed), "{strategy:?}");
            let ended = &host.recorder.compactions()[0];
            assert_eq!((ended.strategy, ended.window, host.window()), (strategy, 1, 2));
            assert!(ended.tokens_after.unwrap() < ended.tokens_before);
        }
    }
}

/// The model can ask on the summary path only when the flag goes off in the middle of its turn.
#[tokio::test]
async fn the_models_wish_runs_the_same_lifecycle_on_both_paths() {
    for (killed, strategy) in [(false, Strategy::FreshWindow), (true, Strategy::Summary)] {
        let plane = Plane::start().await;
        let mut host = Host::on(&plane.client().await, agent(), fresh).await;
        host.session.begin_turn("Fix it.").await.unwrap();
        plane.publish(|snapshot| if killed { snapshot.kill("token_budget") } else { snapshot });
        plane.reaches(&host.client).await;

        host.play(then_done([read("a.rs", 900), new_context()])).await.unwrap();

        assert_eq!(host.recorder.lifecycle(), whole_life(Trigger::Model, Completed));
        assert_eq!(host.recorder.compactions()[0].strategy, strategy);
    }
}

#[tokio::test]
async fn a_vetoed_wish_leaves_the_window_as_it_is() {
    let mut host = Host::new(fresh).await;
    host.recorder.veto(&[Trigger::Model, Trigger::Manual]);

    host.turn("Fix it.", then_done([new_context()])).await;
    host.compact().await;

    let offered = [(Moment::PreCompact, Trigger::Model), (Moment::PreCompact, Trigger::Manual)];
    assert_eq!((host.recorder.lifecycle(), host.window()), (offered.into(), 1));
}

#[tokio::test]
async fn a_vetoed_compaction_is_offered_again_until_the_window_overflows() {
    for strategy in STRATEGIES {
        let mut host = Host::new(using(strategy)).await;
        host.recorder.veto(&[Trigger::Auto]);

        host.turn("Fix it.", then_done(reads(30, 250))).await;

        let lifecycle = host.recorder.lifecycle();
        let (vetoes, last) = lifecycle.split_at(lifecycle.len() - 4);
        assert!(vetoes.len() > 1 && vetoes.iter().all(|veto| *veto == (Moment::PreCompact, Trigger::Auto)));
        assert_eq!(last, whole_life(Trigger::Overflow, Completed));
    }
}

#[tokio::test]
async fn a_veto_on_overflow_fails_the_turn_but_not_the_session() {
    for strategy in STRATEGIES {
        let mut host = Host::new(using(strategy)).await;
        host.recorder.veto(&[Trigger::Overflow]);

        let error = host.try_turn("Fix it.", [read("a.rs", 900), overflow()]).await.unwrap_err();

        assert_eq!(error.kind(), ErrorKind::ContextFull);
        assert!(host.session.last_turn().unwrap().failed);
        host.turn("Try again.", [say("Done.")]).await;
    }
}

#[tokio::test]
async fn a_model_that_refuses_everything_ends_the_turn() {
    for strategy in STRATEGIES {
        let mut host = Host::new(using(strategy)).await;

        let error = host.try_turn("Fix it.", vec![overflow(); 10]).await.unwrap_err();

        assert_eq!((error.kind(), host.requests(Purpose::Turn).len()), (ErrorKind::ContextFull, 2));
    }
}

#[tokio::test]
async fn compacting_again_with_nothing_between_compacts_once() {
    for strategy in STRATEGIES {
        let mut host = Host::new(using(strategy)).await;
        host.turn("Hello.", [say("Hi.")]).await;

        for _ in 0..5 {
            host.compact().await;
        }

        assert_eq!(host.recorder.lifecycle(), whole_life(Trigger::Manual, Completed));
    }
}

#[tokio::test]
async fn odd_sizes_neither_overfill_a_window_nor_compact_in_a_loop() {
    let sizes = [(1_500, 1), (1_500, 700), (2_048, 256), (3_001, 2_900), (9_999, 5_000)];
    for strategy in STRATEGIES {
        for ((window, output), trigger) in sizes.into_iter().flat_map(|size| [(size, 0), (size, 1)]) {
            let agent = agent_of(model(window).max_output_tokens(output));
            let choice = |session| using(strategy)(session).flag("compact_at_tokens", trigger);
            let mut host = Host::on(&client().await, agent, choice).await;
            host.context_window = window;

            for tokens in [3, 400, 20_000] {
                host.turn("Fix it.", then_done(reads(3, tokens))).await;
            }

            let (compactions, steps) = (host.recorder.compactions(), host.requests(Purpose::Turn));
            assert!(compactions.len() <= steps.len(), "{strategy:?} in {window} less {output}");
        }
    }
}
