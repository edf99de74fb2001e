//! Instructions that change, and instructions that crowd the window.

use transom_sdk::{Purpose, SessionBuilder};

use crate::support::*;

fn named(session: SessionBuilder) -> SessionBuilder {
    session.id("s-1")
}

#[tokio::test]
async fn changed_instructions_apply_from_the_next_turn_and_keep_the_conversation() {
    for choice in STRATEGIES.map(using) {
        let (client, choice) = (client().await, |session| named(choice(session)));
        let mut before = Host::on(&client, agent(), choice).await;
        before.turn("Fix it.", then_done(reads(12, 900))).await;
        let mut host = Host::on(&client, agent().pin("Never refund."), choice).await;

        host.turn("Refund me.", [say("No.")]).await;

        assert!(host.last_request().instructions().contains("Never refund."));
        assert!(texts(host.last_request()).starts_with(&texts(before.last_request())));
        assert_eq!((host.recorder.compactions(), host.recorder.warnings()), (vec![], vec![]));
    }
}

#[tokio::test]
async fn a_project_file_that_is_edited_applies_from_the_next_turn() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("AGENTS.md");
    let mut host = Host::on(&client().await, agent().project_file(&path), plain).await;
    host.turn("Hello.", [say("Hi.")]).await;

    std::fs::write(&path, "Use tabs.").unwrap();
    host.turn("Fix it.", [say("Done.")]).await;
    host.turn("Again.", [say("Done.")]).await;

    assert!(host.window() == 2 && host.last_request().instructions().contains("Use tabs."));
}

#[tokio::test]
async fn instructions_that_change_every_turn_draw_one_warning_and_change_no_count() {
    let client = client().await;
    let (mut warnings, mut compactions, mut repeated) = (Vec::new(), 0, 0);
    let mut steady = Host::new(fresh).await;
    for minute in 10..22 {
        let agent = agent().instructions(format!("It is 9:{minute}."));
        let mut host = Host::on(&client, agent, |session| named(fresh(session))).await;
        for host in [&mut host, &mut steady] {
            host.turn("Read it.", then_done([read("a.rs", 900)])).await;
        }
        warnings.extend(host.recorder.warnings());
        compactions += host.recorder.compactions().len();
        repeated += host.session.last_turn().unwrap().repeated_calls;
    }

    assert!(warnings.len() == 1 && warnings[0].contains("prompt cache"), "{warnings:?}");
    assert_eq!(compactions, steady.recorder.compactions().len());
    assert!(repeated as usize <= compactions, "a call that is still in view is no repeat");
}

#[tokio::test]
async fn rules_that_are_over_the_trigger_cause_no_compaction_that_cannot_help() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("RULES.md");
    std::fs::write(&path, file("rules", 21_000)).unwrap();
    for choice in STRATEGIES.map(using) {
        let agent = agent_of(model(64_000)).project_file(&path);
        let mut host =
            Host::on(&client().await, agent, |session| choice(session).flag("compact_at_tokens", 20_000))
                .await;
        host.context_window = 64_000;

        host.turn("Fix it.", then_done(reads(30, 900))).await;
        assert!(host.recorder.compactions().is_empty() && host.requests(Purpose::Turn).len() == 31);
        host.turn("Go on.", then_done(reads(15, 900))).await;

        let warnings = host.recorder.warnings();
        assert!(warnings.len() == 1 && warnings[0].ends_with("shorten RULES.md"), "{warnings:?}");
        assert_eq!(host.recorder.compactions().len(), 1);
    }
}
