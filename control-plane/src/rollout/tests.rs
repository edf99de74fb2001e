//! Transitions, on a clock that the test sets.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::Command::{self, Pause, Promote, Resume, RollBack, Start};
use super::{Alarm, Check, Evidence, MonitoredTime, SteerError};
use crate::change::{self, Author, Entry, Proposal};
use crate::judge::Verdict;
use crate::judge::tripwire::Trip;
use crate::refusal::Refusal;
use crate::state::State;
use crate::wire::RolloutState::{Completed, Paused, Planned, RolledBack, Running};
use crate::wire::{RolloutState, RolloutStatus};

const PROMOTE: Command = Promote { force: false, from: None };
const FORCE: Command = Promote { force: true, from: None };
const THREE_STAGES: &str = r#"[
    { percent = 5, bake = "10h" },
    { percent = 50, bake = "1h", approve = true },
    { percent = 100 },
]"#;

struct Story {
    state: State,
    now: MonitoredTime,
    /// The same at every stage, and newer than any bake unless a test gives it an age.
    check: Check,
}

impl Story {
    fn with_stages(stages: &str) -> Self {
        let check = Check {
            is_final: false,
            at: Timestamp::UNIX_EPOCH,
            age: Duration::MAX,
            took: Duration::ZERO,
            took_before: Duration::ZERO,
            evidence: Evidence::default(),
        };
        let mut story =
            Self { state: State::seed("salt".into()), now: MonitoredTime(Duration::from_hours(1)), check };
        story.apply_stages(stages);
        story
    }

    fn apply_stages(&mut self, stages: &str) {
        let file =
            format!("[rollouts.r]\nset = {{ token_budget = true }}\nguardrails = []\nstages = {stages}");
        self.apply(&file);
    }

    fn apply(&mut self, file: &str) {
        let definitions = Arc::new(file.parse().unwrap());
        let proposal = Proposal { definitions, expect_revision: None, reverts_to: None };
        change::apply(&mut self.state, &proposal, self.now).unwrap();
    }

    fn after(commands: &[Command]) -> Self {
        let mut story = Self::with_stages(THREE_STAGES);
        for &command in commands {
            story.steer(command).unwrap();
        }
        story
    }

    fn steer(&mut self, command: Command) -> Result<Entry, Refusal> {
        self.state.revision += 1;
        let author = Author::server("test");
        let change = change::steer(&mut self.state, "r", command, &author, Some(&self.check), self.now)?;
        Ok(change.entry.unwrap())
    }

    fn report(&mut self, treated: u64, control: u64) {
        self.check.evidence.arms.treatment.units = treated;
        self.check.evidence.arms.control.units = control;
    }

    fn verdict(&self) -> Verdict {
        self.state.rollout("r").unwrap().verdict(&self.check.evidence, self.now).unwrap()
    }

    /// Carries out a verdict on the rollout as it was in `judged`. Gives the entry's action and reason.
    fn carry_out(&mut self, judged: &State, verdict: &Verdict) -> Option<String> {
        self.state.revision += 1;
        let change = change::decide(&mut self.state, &judged.rollout("r").unwrap(), verdict, self.now);
        let entry = change.unwrap().entry?;
        Some(format!("{} {}", entry.action, entry.detail["reason"].as_str().unwrap()))
    }

    fn look(&mut self) -> Option<String> {
        self.carry_out(&self.state.clone(), &self.verdict())
    }

    fn set_killed(&mut self, killed: bool) {
        match killed {
            true => {
                change::kill(&mut self.state, "token_budget", &Author::judge("a reason"), self.now).unwrap()
            }
            false => change::revive(&mut self.state, "token_budget", None, self.now).unwrap(),
        };
    }

    fn wait_hours(&mut self, hours: u64) {
        self.now.0 += Duration::from_hours(hours);
    }

    fn status(&self) -> RolloutStatus {
        self.state.rollout("r").unwrap().status(Some(&self.check), self.check.at, 0, 0, self.now)
    }

    /// State, attempt and stage.
    fn position(&self) -> (RolloutState, u32, u32) {
        let status = self.status();
        (status.state, status.attempt, status.stage)
    }
}

#[test]
fn each_state_takes_only_its_own_commands() {
    let cases: [(RolloutState, &[Command], &[Command]); 5] = [
        (Planned, &[], &[Start]),
        (Running, &[Start], &[Pause, RollBack, FORCE]),
        (Paused, &[Start, Pause], &[Resume, RollBack, FORCE]),
        (Completed, &[Start, FORCE, FORCE], &[RollBack]),
        (RolledBack, &[Start, RollBack], &[Start]),
    ];
    for (state, history, allowed) in cases {
        assert_eq!(Story::after(history).status().state, state);
        let mut taken = vec![Start, Pause, Resume, RollBack, FORCE];
        taken.retain(|&command| Story::after(history).steer(command).is_ok());
        assert_eq!(taken, allowed, "{state}");
    }
}

#[test]
fn a_stage_does_not_age_while_paused_or_killed_or_both() {
    let mut story = Story::after(&[Start]);
    story.wait_hours(1);
    story.steer(Pause).unwrap();
    story.wait_hours(100);
    story.set_killed(true);
    story.steer(Resume).unwrap();
    story.wait_hours(100);
    assert_eq!(story.status().reason, "killed");
    story.set_killed(false);
    story.wait_hours(2);

    assert_eq!(story.status().age_s, 3 * 3600);
    assert!(story.status().why.starts_with("The stage bakes for 7 h more."));
    assert!(!story.status().why.contains("transom rollout promote"));
}

#[test]
fn a_promotion_waits_for_the_bake_and_then_serves_as_the_approval() {
    let mut story = Story::after(&[Start]);
    story.wait_hours(9);
    assert!(matches!(story.steer(PROMOTE), Err(Refusal::Steer(SteerError::Holds { .. }))));
    story.wait_hours(1);
    assert_eq!(story.status().reason, "too_little_traffic");
    assert!(story.steer(PROMOTE).is_err());
    story.report(10, 190);
    assert_eq!(story.status().reason, "guardrails_passed");
    story.steer(PROMOTE).unwrap();
    assert_eq!((story.position(), story.status().age_s), ((Running, 1, 2), 0));

    story.report(100, 100);
    assert!(story.steer(PROMOTE).is_err());
    story.wait_hours(1);
    assert_eq!(story.status().reason, "awaiting_approval");
    assert!(story.steer(PROMOTE).unwrap().detail["overrode"].is_null());
    assert_eq!(story.position(), (Completed, 1, 3));
}

#[test]
fn a_baked_stage_still_holds_while_killed_and_force_records_that() {
    let mut story = Story::after(&[Start]);
    story.wait_hours(10);
    story.report(10, 190);
    story.set_killed(true);
    assert!(story.steer(PROMOTE).is_err());
    assert_eq!(story.steer(FORCE).unwrap().detail["overrode"], "killed");

    story.wait_hours(5);
    assert_eq!((story.position(), story.status().age_s), ((Running, 1, 2), 0));
}

#[test]
fn a_last_stage_with_a_bake_or_an_approval_needs_one_more_promotion() {
    for last in [r#"[{ percent = 100, bake = "1h" }]"#, "[{ percent = 100, approve = true }]"] {
        let mut story = Story::with_stages(last);
        story.steer(Start).unwrap();
        story.report(1, 0);
        story.wait_hours(1);
        assert_eq!(story.position(), (Running, 1, 1));
        story.steer(PROMOTE).unwrap();
        assert_eq!(story.position(), (Completed, 1, 1));
    }
}

#[test]
fn a_start_after_a_rollback_is_a_new_attempt_from_the_first_stage() {
    assert_eq!(Story::after(&[Start, FORCE, RollBack]).position(), (RolledBack, 1, 2));
    assert_eq!(Story::after(&[Start, FORCE, RollBack, Start]).position(), (Running, 2, 1));
}

#[test]
fn a_clock_that_is_set_back_makes_no_age() {
    let mut story = Story::after(&[Start]);
    story.now.0 -= Duration::from_hours(1);
    assert_eq!(story.status().age_s, 0);
}

#[test]
fn a_completed_rollout_goes_on_once_its_plan_has_a_further_stage() {
    let mut story = Story::with_stages(r#"[{ percent = 5, bake = "10h" }]"#);
    story.steer(Start).unwrap();
    story.steer(FORCE).unwrap();
    assert!(story.status().why.contains("add a stage"));
    assert!(story.steer(FORCE).is_err());

    story.apply_stages(THREE_STAGES);
    assert_eq!((story.position(), story.status().reason.as_str()), ((Completed, 1, 1), "awaiting_promotion"));
    story.set_killed(true);
    assert!(story.steer(PROMOTE).is_err());
    story.set_killed(false);
    story.steer(PROMOTE).unwrap();
    assert_eq!((story.position(), story.status().reason.as_str()), ((Running, 1, 2), "baking"));
}

#[test]
fn a_hold_that_needs_a_person_is_logged_once_for_each_stage_and_reason() {
    let mut story = Story::after(&[Start]);
    story.report(100, 100);
    assert_eq!((story.status().reason.as_str(), story.look()), ("sample_ratio_mismatch", None));
    story.wait_hours(10);
    assert_eq!(story.look().unwrap(), "rollout.hold sample_ratio_mismatch");
    story.report(0, 0);
    assert_eq!(story.look().unwrap(), "rollout.hold too_little_traffic");
    story.report(100, 100);
    assert_eq!(story.look(), None);

    story.report(10, 190);
    assert_eq!(story.look().unwrap(), "rollout.advance guardrails_passed");
    story.wait_hours(1);
    assert_eq!(story.look().unwrap(), "rollout.hold sample_ratio_mismatch");
    story.report(100, 100);
    assert_eq!(story.look().unwrap(), "rollout.hold awaiting_approval");
    assert_eq!((story.look(), story.position()), (None, (Running, 1, 2)));
}

#[test]
fn a_verdict_is_void_once_its_rollout_has_been_steered_killed_or_edited() {
    let interruptions: [fn(&mut Story); 4] = [
        |story| drop(story.steer(Pause)),
        |story| drop(story.steer(FORCE)),
        |story| story.set_killed(true),
        |story| story.apply_stages(&THREE_STAGES.replace("percent = 50", "percent = 40")),
    ];
    for interrupt in interruptions {
        let mut story = Story::after(&[Start]);
        story.report(10, 190);
        story.wait_hours(10);
        let (judged, verdict) = (story.state.clone(), story.verdict());
        interrupt(&mut story);
        assert_eq!(story.carry_out(&judged, &verdict), None);

        story.state = judged.clone();
        assert_eq!(story.carry_out(&judged, &verdict).unwrap(), "rollout.advance guardrails_passed");
    }
}

#[test]
fn a_large_stage_rests_between_sums_and_longer_once_no_verdict_depends_on_it() {
    let rest_s = |commands: &[Command], took_ms: [u64; 2]| {
        let Story { state, mut check, .. } = Story::after(commands);
        [check.took_before, check.took] = took_ms.map(Duration::from_millis);
        state.rollout("r").unwrap().rest_after(&check, check.at).unwrap().as_secs()
    };
    assert_eq!(rest_s(&[Start, Pause], [5_000, 6_000]), 50);
    assert_eq!(rest_s(&[Start], [10, 200_000]), 0, "one slow sum is a stall");
    assert_eq!(rest_s(&[Start, FORCE, FORCE], [900, 900]), 0);
    assert_eq!(rest_s(&[Start, FORCE, FORCE], [0, 6_000]), 600);
}

#[test]
fn an_alarm_holds_a_stage_for_an_hour() {
    let mut story = Story::with_stages(r#"[{ percent = 100, bake = "1m" }]"#);
    story.steer(Start).unwrap();
    story.report(50, 0);
    let trip =
        Trip::WithoutControl { metric: "failed_turns".into(), broken: 9, treatment: 1.0, control: None };
    let (before, alarm) = (story.state.clone(), Alarm::new(&trip, 1, Timestamp::UNIX_EPOCH, story.now));
    change::sound_alarm(&mut story.state, &before.rollout("r").unwrap(), change::Cause::Trip(&trip), alarm)
        .unwrap();

    story.now.0 += Duration::from_mins(59);
    assert_eq!((story.look(), story.status().alarm.is_some()), (None, true));
    story.now.0 += Duration::from_mins(1);
    assert!(story.status().alarm.is_none());
    assert_eq!(story.look().unwrap(), "rollout.complete baked_uncompared");
}

#[test]
fn a_killed_prerequisite_holds_the_rollout_and_stops_its_clock() {
    let mut story = Story::after(&[]);
    let file = format!(
        "[flags.middle]\ndescription = 'm'\ndefault = true\nrequires = ['token_budget']\n\
         [flags.top]\ndescription = 't'\ndefault = false\nrequires = ['middle']\n\
         [rollouts.r]\nset = {{ top = true }}\nguardrails = []\nstages = {THREE_STAGES}"
    );
    story.apply(&file);
    story.steer(Start).unwrap();
    story.report(10, 190);
    story.wait_hours(10);
    story.set_killed(true);
    story.wait_hours(100);
    assert_eq!((story.status().reason.as_str(), story.look()), ("killed", None));
    assert!(story.status().why.contains("transom flag revive token_budget"));

    story.set_killed(false);
    story.wait_hours(1);
    assert_eq!(story.status().age_s, 11 * 3600);
    assert_eq!(story.look().unwrap(), "rollout.advance guardrails_passed");
}

#[test]
fn a_promotion_needs_sums_from_after_the_bake() {
    let mut story = Story::after(&[Start]);
    story.report(10, 190);
    story.check.age = Duration::from_hours(9);
    story.wait_hours(10);
    assert_eq!(story.status().reason, "awaiting_check");
    assert!(story.steer(PROMOTE).is_err());

    story.check.age = Duration::from_hours(10);
    story.steer(PROMOTE).unwrap();
}
