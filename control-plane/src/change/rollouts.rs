//! Moving one rollout among the others, at a person's command or on a verdict.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Author, Change, Entry};
use crate::judge::numbers::scale_of;
use crate::judge::tripwire::Trip;
use crate::judge::{Action, Verdict};
use crate::refusal::Refusal;
use crate::rollout::{
    Alarm, Check, Command, MonitoredTime, OpenedStage, Progress, Rollout, StageId, SteerError,
};
use crate::state::{Ended, State};
use crate::wire::RolloutState;

/// The most rollouts that may serve at once. An event carries an assignment for each, and has room for no
/// more.
const MAX_SERVING: usize = 32;
/// What a rollout's `announced` has once late harm has sounded its alarm.
pub(crate) const LATE_HARM: &str = "late_harm";

/// What the author of a command had in front of them, if they say.
pub(crate) struct Seen {
    pub(crate) pin: Option<String>,
    /// The hold that they mean to override.
    pub(crate) reason: Option<String>,
}

impl Seen {
    pub(crate) fn confirm(
        &self,
        state: &State,
        name: &str,
        command: Command,
        check: Option<&Check>,
        now: MonitoredTime,
    ) -> Result<(), Refusal> {
        let rollout = state.rollout(name)?;
        let is_pinned = self.pin.as_ref().is_none_or(|pin| match command {
            // Harm must be stopped whatever else has happened to the attempt.
            Command::RollBack => rollout.is_same_attempt(pin),
            _ => *pin == rollout.pin(state.defined_in),
        });
        let is_same_hold =
            self.reason.as_ref().is_none_or(|reason| reason == rollout.standing(check, now).reason);
        if is_pinned && is_same_hold {
            Ok(())
        } else {
            Err(SteerError::Changed(rollout.name.to_owned()).into())
        }
    }
}

/// Carries out a person's command. `check` is the newest check of the rollout's current stage.
pub(crate) fn steer(
    state: &mut State,
    name: &str,
    command: Command,
    author: &Author,
    check: Option<&Check>,
    now: MonitoredTime,
) -> Result<Change<()>, Refusal> {
    if command == Command::Start {
        // A new attempt follows the plan as it is defined now.
        let name = state.rollout(name)?.name.to_owned();
        state.ended.remove(&name);
    }
    let rollout = state.rollout(name)?;
    let standing = rollout.standing(check, now);
    let transition = rollout.steer(command, &standing, now)?;
    if command == Command::Start {
        check_room(state, &rollout)?;
    }

    let progress = Progress { note: author.to_string(), ..transition.progress };
    let mut detail = describe(&rollout.progress, &progress);
    detail["overrode"] = json!(transition.overrode);
    if matches!(command, Command::Promote { .. }) && check.is_some() {
        add_evidence(&mut detail, &rollout, standing.verdict.as_ref());
    }
    let entry = Entry::new(command.action(), rollout.name, detail);
    record(state, entry, progress)
}

/// Carries out a verdict on `judged`, unless that rollout has been steered, edited or killed since.
pub(crate) fn decide(
    state: &mut State,
    judged: &Rollout<'_>,
    verdict: &Verdict,
    now: MonitoredTime,
) -> Result<Change<()>, Refusal> {
    let Some(progress) = judged.apply_verdict(verdict, now).filter(|_| is_unchanged(state, judged)) else {
        return Ok(Change { outcome: (), entry: None });
    };
    let action = match verdict.action {
        Action::Hold => "rollout.hold",
        Action::Rollback => "rollout.rollback",
        // A last stage with no bake and no approval completes the rollout as soon as it is entered.
        _ if progress.state == RolloutState::Completed => "rollout.complete",
        _ => "rollout.advance",
    };
    let mut detail = describe(&judged.progress, &progress);
    detail["reason"] = json!(verdict.reason);
    add_evidence(&mut detail, judged, Some(verdict));
    record(state, Entry::new(action, judged.name, detail), progress)
}

/// Why an alarm sounds.
#[derive(Clone, Copy)]
pub(crate) enum Cause<'a> {
    Trip(&'a Trip),
    /// This sounds only once.
    LateHarm(&'a Verdict),
}

/// Sounds an alarm on `watched`, unless that rollout has been steered, edited or killed since.
pub(crate) fn sound_alarm(
    state: &mut State,
    watched: &Rollout<'_>,
    cause: Cause<'_>,
    alarm: Alarm,
) -> Result<Change<()>, Refusal> {
    if !is_unchanged(state, watched) {
        return Ok(Change { outcome: (), entry: None });
    }
    let mut progress = Progress { alarm: Some(alarm), ..watched.progress.clone() };
    let mut detail = describe(&watched.progress, &progress);
    match cause {
        Cause::Trip(trip) => detail["tripped"] = json!(trip),
        Cause::LateHarm(verdict) => {
            add_evidence(&mut detail, watched, Some(verdict));
            progress.announced.insert(LATE_HARM.to_owned());
        }
    }
    record(state, Entry::new("rollout.alarm", watched.name, detail), progress)
}

/// A metric can be redefined later, so the entry keeps the unit that each had.
fn add_evidence(detail: &mut Value, rollout: &Rollout<'_>, verdict: Option<&Verdict>) {
    let units = rollout.plan.judged_metrics().into_iter().map(|name| (name, scale_of(rollout.metrics, name)));
    detail["evidence"] = json!(verdict);
    detail["units"] = json!(BTreeMap::from_iter(units));
}

fn is_unchanged(state: &State, seen: &Rollout<'_>) -> bool {
    state.rollout(seen.name).is_ok_and(|rollout| rollout == *seen)
}

/// `stage` is the one that was decided on: the one it was at, unless this begins an attempt.
fn describe(from: &Progress, to: &Progress) -> Value {
    json!({
        "attempt": to.attempt,
        "stage": if from.attempt == to.attempt { from.stage } else { to.stage },
        "state": to.state,
        "from": { "state": from.state, "stage": from.stage },
        "to": { "state": to.state, "stage": to.stage },
    })
}

fn record(state: &mut State, entry: Entry, progress: Progress) -> Result<Change<()>, Refusal> {
    let id = StageId(state.revision.cast_signed());
    let stage = OpenedStage {
        id,
        first_of_attempt: state
            .stages
            .first_of(&entry.subject, progress.attempt)
            .map_or(id, |first| first.id),
        attempt: progress.attempt,
        number: progress.stage,
        unit: state.rollout(&entry.subject)?.plan.unit(),
        session_key: state.stages.session_key(&entry.subject, progress.attempt),
    };
    state.stages.open(&entry.subject, stage);
    if progress.state == RolloutState::RolledBack {
        let ended = Ended { at: state.made_at, definitions: state.definitions.clone() };
        state.ended.insert(entry.subject.clone(), ended);
    }
    state.progress.insert(entry.subject.clone(), progress);
    Ok(Change { outcome: (), entry: Some(entry) })
}

fn check_room(state: &State, starting: &Rollout<'_>) -> Result<(), SteerError> {
    for flag in starting.plan.set().keys() {
        if let Some(other) = state.rollout_setting(flag) {
            return Err(SteerError::FlagInUse { flag: flag.clone(), other: other.name.to_owned() });
        }
    }
    if state.serving().count() >= MAX_SERVING {
        return Err(SteerError::TooManyServing);
    }
    Ok(())
}
