//! What is due next.

use transom_events::Trigger;

use super::recall;
use crate::compaction;
use crate::item::Item;
use crate::text::tokens::estimate_tokens;
use crate::window::log::Reminder;
use crate::window::settings::Settings;
use crate::window::state::State;

#[derive(Debug, PartialEq)]
pub(crate) enum Next {
    /// No turn is open.
    Idle,
    /// The session answers this call itself.
    Answer(Item),
    /// The host has yet to answer this call.
    AwaitOutput(Item),
    Compact(Trigger),
    /// A compaction was asked for, but nothing has happened since the last.
    SkipCompaction,
    Remind(String),
    /// Search the history for the open request.
    Recall,
    /// Send the window, and perhaps let the provider compact it from this size.
    Send {
        threshold: Option<u64>,
    },
    /// The prompt is past the limit, and a compaction could drop nothing.
    Full,
    /// The turn has used all its model calls.
    OutOfCalls,
}

/// `declined` says that a compaction was just vetoed or has just failed.
pub(crate) fn next(state: &State, settings: &Settings, max_model_calls: u32, declined: bool) -> Next {
    let is_hosts = |call: &&Item| call.tool_name().is_some_and(|name| state.setup.is_host_tool(name));
    if let Some(call) = state.open_calls().find(|call| !is_hosts(call)) {
        return Next::Answer(call.clone());
    }
    if let Some(call) = state.open_calls().next() {
        return Next::AwaitOutput(call.clone());
    }
    match state.asked {
        Some(Trigger::Manual) if !has_grown(state) => return Next::SkipCompaction,
        Some(Trigger::Overflow) if !request_can_fit(state, settings) => return Next::Full,
        Some(trigger) => return Next::Compact(trigger),
        None if state.carried.turn.is_none() => return Next::Idle,
        None if state.carried.tally.model_calls >= max_model_calls => return Next::OutOfCalls,
        None => {}
    }

    let (budget, size) = (compaction::budget(state, settings), state.size());
    // Hits may take a prompt past its trigger, and a compaction would drop them unread.
    let has_unread_hits = state.slots.last().is_some_and(|slot| recall::is_excerpts(state, slot));
    if (state.is_reply_paused() || has_unread_hits) && size <= budget.limit {
        return Next::Send { threshold: None };
    }
    let strategy = compaction::row(state.setup.strategy(settings));
    let reminds = strategy.starts_afresh && budget.reminder > 0 && has_grown(state);
    if reminds && state.reminder == Reminder::NotYet && size + budget.reminder >= budget.trigger {
        let reminder = state.setup.reminder(budget.trigger.saturating_sub(size));
        if size + reminder_size(state, &reminder) <= budget.limit {
            return Next::Remind(reminder);
        }
    }

    let fits = size <= budget.limit;
    let can_shrink = state.slots.len() > usize::from(state.live_request().is_some());
    let may_compact = !declined && has_grown(state);
    let threshold = Some(budget.trigger)
        .filter(|&trigger| may_compact && (strategy.leaves_trigger_to_provider)(state, trigger));
    let recalls = recall::is_due(state, settings);
    let lacks_room =
        recalls && size + state.carried.calibration.real(recall::allowance(&budget)) > budget.limit;
    let is_due =
        (size >= budget.trigger || lacks_room) && threshold.is_none() && state.reminder != Reminder::Unread;
    match (fits, declined) {
        (true, _) if may_compact && is_due => Next::Compact(Trigger::Auto),
        (true, _) if recalls => Next::Recall,
        (true, _) => Next::Send { threshold },
        (false, _) if !can_shrink => Next::Full,
        (false, false) => Next::Compact(Trigger::Auto),
        (false, true) => Next::Compact(Trigger::Overflow),
    }
}

fn request_can_fit(state: &State, settings: &Settings) -> bool {
    let budget = compaction::budget(state, settings);
    budget.fixed_and(state.live_request().map_or(0, |slot| slot.tokens)) <= budget.limit
}

/// The real size of a reminder, with its share of the message around it.
pub(crate) fn reminder_size(state: &State, reminder: &str) -> u64 {
    state.carried.calibration.real(estimate_tokens(reminder) + 8)
}

/// Whether the window holds more than it opened with, leaving aside the request, which must stay.
fn has_grown(state: &State) -> bool {
    let request = state.carried.turn.as_ref().map(|turn| turn.request);
    state.slots.iter().skip(state.opened_with.0).any(|slot| Some(slot.item.id) != request)
}
