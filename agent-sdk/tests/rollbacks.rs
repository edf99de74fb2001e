//! A rollback, a kill or an exclusion reaches a live session at its next turn.

use serde_json::{Value, json};
use transom_sdk::flags::{Definitions, SnapshotBuilder};
use transom_sdk::{ProviderError, SessionBuilder};

use crate::support::*;

const SEARCH: &str = "history_search_contents";

/// Puts the session `s-1` in the control arm.
fn at_one_percent(snapshot: SnapshotBuilder<'_>) -> SnapshotBuilder<'_> {
    snapshot.serve("fresh-windows", 1, 1)
}

fn rolled_back(snapshot: SnapshotBuilder<'_>) -> SnapshotBuilder<'_> {
    snapshot
}

/// A session that has taken one turn.
struct Story {
    plane: Plane,
    definitions: Definitions,
    host: Host,
}

impl Story {
    async fn new(steer: impl FnOnce(SnapshotBuilder<'_>) -> SnapshotBuilder<'_>) -> Self {
        Self::of(transom_sdk::flags::SHIPPED, steer, plain).await
    }

    async fn of(
        file: &str,
        steer: impl FnOnce(SnapshotBuilder<'_>) -> SnapshotBuilder<'_>,
        choose: impl FnOnce(SessionBuilder) -> SessionBuilder,
    ) -> Self {
        let (plane, definitions) = (Plane::start().await, file.parse().unwrap());
        plane.publish_definitions(&definitions, steer);
        let mut host = Host::on(&plane.client().await, agent(), |session| choose(session.id("s-1"))).await;
        host.turn("Hello.", [say("Hi.")]).await;
        Self { plane, definitions, host }
    }

    async fn turn_after(&mut self, steer: impl FnOnce(SnapshotBuilder<'_>) -> SnapshotBuilder<'_>) {
        self.plane.publish_definitions(&self.definitions, steer);
        self.plane.reaches(&self.host.client).await;
        self.turn().await;
    }

    async fn turn(&mut self) {
        self.host.turn("Again.", [say("Hi.")]).await;
    }

    async fn fail_a_turn(&mut self) {
        self.host.try_turn("Fix it.", [Err(ProviderError::fatal("bad tools"))]).await.unwrap_err();
    }

    /// The window, arm and reason that the last turn was reported under.
    async fn standing(&self) -> Value {
        self.host.client.flush().await.unwrap();
        let turn = self.plane.events().pop().unwrap();
        json!([turn["window"], turn["assignments"][0]["arm"], turn["assignments"][0]["reason"]])
    }

    fn tools(&self) -> Vec<&str> {
        tool_names(self.host.last_request())
    }
}

#[tokio::test]
async fn after_a_rollback_a_treated_session_goes_on_in_a_new_window_with_the_same_items() {
    let mut story = Story::new(rolled_out).await;

    story.turn_after(rolled_back).await;

    assert_eq!(story.standing().await, json!([2, null, null]));
    assert_eq!((story.tools(), story.host.last_request().instructions()), (vec!["read"], "You fix bugs."));
    assert_eq!(texts(story.host.last_request()), ["Hello.", "Hi.", "Again."]);
    assert_eq!(story.plane.event_types(), ["exposure", "turn", "exposure", "turn"]);
}

#[tokio::test]
async fn a_control_session_stops_counting_too_but_keeps_its_window_even_when_resumed() {
    let mut story = Story::new(at_one_percent).await;
    assert_eq!(story.standing().await, json!([1, "control", null]));

    story.turn_after(rolled_back).await;
    assert_eq!(story.standing().await, json!([1, null, null]));

    story.plane.publish(at_one_percent);
    story.plane.reaches(&story.host.client).await;
    story.host = Host::on(&story.host.client, agent(), |session| session.id("s-1")).await;
    story.turn().await;
    assert_eq!(story.standing().await, json!([1, null, null]));
}

#[tokio::test]
async fn a_kill_excludes_both_arms_and_a_revival_brings_both_back() {
    for (stage, arm, windows) in [(1, "control", [1, 1]), (4, "treatment", [2, 3])] {
        let mut story = Story::new(|snapshot| snapshot.serve("fresh-windows", 1, stage)).await;

        story.turn_after(|snapshot| snapshot.serve("fresh-windows", 1, stage).kill("token_budget")).await;
        assert_eq!(story.standing().await, json!([windows[0], "excluded", "killed"]));
        assert_eq!(story.tools(), ["read"]);

        story.turn_after(|snapshot| snapshot.serve("fresh-windows", 1, stage)).await;
        assert_eq!(story.standing().await, json!([windows[1], arm, null]));
        assert_eq!(story.tools().contains(&"new_context"), arm == "treatment");
    }
}

#[tokio::test]
async fn a_stage_that_advances_changes_nothing_within_a_window() {
    let mut story = Story::new(at_one_percent).await;

    story.turn_after(rolled_out).await;

    assert_eq!(story.standing().await, json!([1, "control", null]));
}

#[tokio::test]
async fn a_cohort_keeps_its_window_when_its_stage_is_over_and_loses_it_at_a_rollback() {
    let file = "cohorts.staff.users = ['u-17']
                rollouts.r.set.token_budget = true
                rollouts.r.stages = [{ cohort = 'staff', bake = '1d' }, { percent = 50, bake = '1d' }]";
    let mut story = Story::of(file, |snapshot| snapshot.serve("r", 1, 1), plain).await;

    story.turn_after(|snapshot| snapshot.serve("r", 1, 2)).await;
    assert_eq!(story.standing().await, json!([1, "treatment", null]));
    story.host.compact().await;
    story.turn().await;
    assert_eq!(story.standing().await, json!([2, "excluded", "earlier_cohort"]));

    story.turn_after(rolled_back).await;
    assert_eq!(story.tools(), ["read"]);
}

#[tokio::test]
async fn a_user_who_opts_out_leaves_the_treatment_when_the_session_is_resumed() {
    let mut story = Story::new(rolled_out).await;

    let opted_out = |session: SessionBuilder| session.id("s-1").flag("token_budget", false);
    story.host = Host::on(&story.host.client, agent(), opted_out).await;
    story.turn().await;

    assert_eq!(story.standing().await, json!([2, "excluded", "opted_out"]));
    assert_eq!(story.tools(), ["read"]);
}

#[tokio::test]
async fn a_kill_takes_the_tools_of_a_user_who_opted_in_with_no_rollout_and_does_so_once() {
    for (key, tools) in [("token_budget", 1), ("use_history_notes_history", 3), ("carry_over", 12)] {
        let mut story = Story::of("", |snapshot| snapshot, fresh).await;

        story.turn_after(|snapshot| snapshot.kill(key)).await;
        story.turn().await;

        assert_eq!(
            (story.tools().len(), story.host.window()),
            (tools, if tools < 12 { 2 } else { 1 }),
            "{key}"
        );
    }
}

#[tokio::test]
async fn a_kill_takes_away_wording() {
    let file = "flags.guidance_message = { default = '', rules = [{ value = 'Shout.' }] }";
    let mut story = Story::of(file, |snapshot| snapshot, fresh).await;
    assert!(story.host.last_request().instructions().contains("Shout."));

    story.turn_after(|snapshot| snapshot.kill("guidance_message")).await;

    assert!(!story.host.last_request().instructions().contains("Shout."));
}

#[tokio::test]
async fn after_a_fresh_window_the_history_tools_outlast_a_rollback_but_not_their_own_kill() {
    let mut story = Story::new(rolled_out).await;
    story.host.compact().await;

    story.turn_after(rolled_back).await;
    assert!(story.tools().contains(&SEARCH) && !story.tools().contains(&"new_context"));

    story.turn_after(|snapshot| snapshot.kill("use_history_notes_history")).await;
    assert_eq!(story.tools(), ["read"]);
}

#[tokio::test]
async fn a_failed_turn_before_or_after_the_rollback_takes_the_history_tools_for_good() {
    for fails_before in [true, false] {
        let mut story = Story::new(rolled_out).await;
        story.host.compact().await;
        if !fails_before {
            story.turn_after(rolled_back).await;
        }
        story.fail_a_turn().await;

        story.turn_after(rolled_back).await;
        assert_eq!(story.tools(), ["read"]);

        story.host.compact().await;
        story.turn().await;
        assert_eq!(story.tools(), ["read"]);
    }
}

#[tokio::test]
async fn a_compaction_that_was_asked_for_outlasts_the_new_window() {
    let mut story = Story::new(rolled_out).await;
    story.host.session.request_compaction().await.unwrap();

    story.turn_after(rolled_back).await;

    assert!(mentions(story.host.last_request(), SUMMARY));
}
