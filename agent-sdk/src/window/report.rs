//! Events, from a session's state.

use serde::{Deserialize, Serialize};
use transom_events::{Event, EventKind, MAX_ID_BYTES, Strategy};

use super::log::Attribution;
use super::state::State;
use transom_events::Turn as TurnReport;

/// How a turn ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TurnEnd {
    /// It ran its course.
    Finished,
    /// The host or its user stopped it.
    Cancelled,
    /// An error or a crash stopped it.
    Failed,
}

/// An event of the current window.
pub(crate) fn event(state: &State, kind: EventKind, strategy: Strategy, now_ms: i64) -> Event {
    build(state, kind, (state.window, strategy, &state.attribution), now_ms)
}

/// The open turn's counts and its event, which belongs to the window that the turn began in.
pub(crate) fn turn(state: &State, end: TurnEnd, ended_ms: i64) -> Option<(TurnReport, Event)> {
    let turn = state.carried.turn.as_ref()?;
    let mut report = state.carried.tally.clone();
    report.partial = turn.is_partial;
    report.failed = end == TurnEnd::Failed && !turn.is_partial;
    report.cancelled = end == TurnEnd::Cancelled && !turn.is_partial;
    // The time of a sub-agent or a title is within that of the turn which it is part of.
    report.duration_ms = if turn.is_partial { 0 } else { milliseconds(turn.began_ms, ended_ms) };
    let window = (turn.window, turn.strategy, &turn.attribution);
    Some((report.clone(), build(state, EventKind::Turn(report), window, ended_ms)))
}

fn build(state: &State, kind: EventKind, window: (u32, Strategy, &Attribution), now_ms: i64) -> Event {
    let (number, strategy, attribution) = window;
    let at = jiff::Timestamp::from_millisecond(now_ms).unwrap_or_default().to_string();
    let session = attribution.session.as_deref().unwrap_or(&state.id);
    let mut event = Event::new(kind, at, &attribution.user, session, number, strategy);
    event.assignments.clone_from(&attribution.assignments);
    event.deployment.clone_from(&attribution.deployment);
    event.model = Some(label(&state.setup.model.name));
    event.agent = attribution.agent.as_deref().map(label);
    event
}

/// A name in the form that the control plane takes. A local model is often named by a long path.
pub(crate) fn label(name: &str) -> String {
    let start = name.ceil_char_boundary(name.len().saturating_sub(MAX_ID_BYTES));
    name[start..].replace(|character: char| character.is_ascii_control(), " ")
}

pub(crate) fn count(amount: u64) -> u32 {
    u32::try_from(amount).unwrap_or(u32::MAX)
}

/// The time between two readings of a clock that may have been set back.
pub(crate) fn milliseconds(from_ms: i64, to_ms: i64) -> u32 {
    count(u64::try_from(to_ms.saturating_sub(from_ms)).unwrap_or(0))
}
