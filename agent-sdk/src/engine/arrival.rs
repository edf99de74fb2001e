//! What a proxy's request does to its branch: it answers calls, adds items, and begins a turn or goes on with one.

use transom_events::{CompactionOutcome, Strategy, Trigger};

use super::brought;
use super::reporting::{Measured, NewWindow};
use super::writer::{INTERRUPTED, Writer};
use crate::compaction;
use crate::item::{Content, Item, Source, ToolOutput};
use crate::model::Model;
use crate::request::{Reply, StopReason};
use crate::window::budget::LEAST_ROOM;
use crate::window::log::{Effect, NO_ITEM, Record};
use crate::window::report::TurnEnd;
use crate::window::setup::Proxied;
use crate::window::slot::{Slot, total};

/// The built-in tools take about this many tokens.
const BUILT_IN_TOKENS: u64 = 1_000;
/// Later system messages are all kept while they take at most one part in this many of a new window.
const LATER_STANDING_SHARE: u64 = 8;

/// What a request brings to its branch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Arrival {
    /// All of the history that follows the branch's mark. Every later window gets its system messages.
    pub items: Vec<Item>,
    /// The system messages from before the mark that any window must have. One that it lacks is added.
    pub standing: Vec<Item>,
    /// The other system messages from before the mark. They are added too, unless they take much of the window.
    /// A system message that is in neither list leaves the window.
    pub later_standing: Vec<Item>,
    /// Which turn it belongs to.
    pub work: Work,
    /// Whether that is part of another turn, as a sub-agent's work or a title is. All but the turn then counts.
    pub is_partial: bool,
    /// The estimated size of the agent's own instructions and tools.
    pub fixed_tokens: u64,
    /// A key for those, where the provider binds its signed blocks to them. A new key leaves such blocks behind.
    pub fixed_key: u64,
    /// Keys to mark this point with.
    pub marks: Vec<u64>,
    /// If not, the request is only watched, and a conversation that begins with it is in no arm.
    pub can_be_managed: bool,
    /// The request is only watched, and settles nothing about its conversation.
    pub stands_alone: bool,
}

/// Which turn a request belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// A new one. Any that is open is cancelled.
    NewTurn,
    /// The open one, or else a new one.
    SameTurn,
    /// The open one, or else the one that has just ended.
    Afterthought,
}

impl Arrival {
    /// A request of the conversation's main agent, which can be managed.
    pub fn new(items: Vec<Item>, work: Work) -> Self {
        let (standing, later_standing, marks) = Default::default();
        Self {
            items,
            standing,
            later_standing,
            work,
            is_partial: false,
            fixed_tokens: 0,
            fixed_key: 0,
            marks,
            can_be_managed: true,
            stands_alone: false,
        }
    }

    /// Whether a window of this model has room for a conversation beside the agent's instructions and tools.
    pub fn leaves_room_in(&self, model: &Model) -> bool {
        self.fixed_tokens + BUILT_IN_TOKENS + LEAST_ROOM < model.context_window - model.max_output_tokens / 2
    }

    pub(crate) fn proxied(&self, is_managed: bool) -> Proxied {
        Proxied { is_managed, fixed_tokens: self.fixed_tokens, fixed_key: self.fixed_key }
    }

    pub(crate) fn drop_native_forms(&mut self) {
        self.items = without_native_forms(std::mem::take(&mut self.items));
    }
}

/// A window that is only watched is never sent, so its items need no native forms.
pub(crate) fn without_native_forms(items: Vec<Item>) -> Vec<Item> {
    items.into_iter().filter(|item| item.opaque_kind().is_none()).map(Item::without_native).collect()
}

/// Answers the open calls with the results at the start of `items`, and gives the other items.
pub(crate) fn answer_round(writer: &mut Writer<'_>, mut items: Vec<Item>) -> Vec<Item> {
    for call in Vec::from_iter(writer.state.open_calls().cloned()) {
        let Some(asked) = call.as_tool_call() else { continue };
        let answers = |item: &Item, is_strict: bool| match item.content() {
            Content::ToolOutput { call_id, .. } if is_strict => call_id == asked.id(),
            Content::ToolOutput { call_id, .. } => {
                writer.state.open_calls().filter_map(Item::as_tool_call).all(|open| open.id() != call_id)
            }
            _ => false,
        };
        let before_reply = || items.iter().take_while(|item| item.source != Source::Model);
        let exact = before_reply().position(|item| answers(item, true));
        // A call whose id came twice, or not at all, was logged under another.
        let found = exact.or_else(|| before_reply().position(|item| answers(item, false)));
        let given = found.map(|index| items.remove(index));
        let output = match given.as_ref().map(Item::content) {
            Some(Content::ToolOutput { output, .. }) => output.clone(),
            _ => ToolOutput::error(INTERRUPTED),
        };
        let native = given.and_then(|item| item.native).filter(|_| exact.is_some());
        writer.answer_with(
            &call,
            Item { native, ..Item::tool_output(asked.id(), asked.name(), output) },
            Effect::None,
        );
    }
    items
}

/// Logs the items, in a window whose system messages are those that the agent now sends.
pub(crate) fn log_in_managed_window(writer: &mut Writer<'_>, items: &[Item], arrival: &Arrival) {
    let Arrival { standing, later_standing, .. } = arrival;
    let mut sent = Vec::from_iter(standing.iter().chain(later_standing));
    let is_still_sent = |slot: &&Slot| {
        let position = || sent.iter().position(|item| item.content == slot.item.content);
        slot.source() != Source::Instructions || position().map(|position| sent.remove(position)).is_some()
    };
    let kept = Vec::from_iter(writer.state.slots.iter().filter(is_still_sent).cloned());
    if kept.len() < writer.state.slots.len() {
        writer.replace_window(kept);
    }
    brought::log(writer, items);

    // A compaction may have left the later ones out for want of room.
    let room =
        compaction::budget(writer.state, &writer.state.setup.settings).capacity() / LATER_STANDING_SHARE;
    let are_few = later_standing.iter().map(Item::estimated_tokens).sum::<u64>() <= room;
    let instructions = || writer.state.slots.iter().filter(|slot| slot.source() == Source::Instructions);
    let is_missing = |item: &&Item| instructions().all(|slot| slot.item.content != item.content);
    let wanted = standing.iter().chain(later_standing.iter().filter(|_| are_few));
    let missing = Vec::from_iter(wanted.filter(is_missing).cloned());
    brought::log(writer, &missing);
}

/// Reports the agent's own compaction, and opens a window with the history that it left.
pub(crate) fn take_compaction(
    writer: &mut Writer<'_>,
    items: &[Item],
    summary_tokens: u64,
    duration_ms: u32,
) {
    let state = &*writer.state;
    let slots = brought::slots(state, items);
    let has_overflowed =
        state.carried.turn.as_ref().is_some_and(|turn| turn.broke_off == Some(TurnEnd::Failed));
    let measured = Measured {
        strategy: Strategy::Summary,
        trigger: if has_overflowed { Trigger::Overflow } else { Trigger::Auto },
        outcome: CompactionOutcome::Ok,
        tokens_before: state.size(),
        tokens_after: state.setup.tokens + state.carried.calibration.real(total(&slots)),
        summary_tokens,
        duration_ms,
    };
    let new = NewWindow {
        attribution: state.attribution.clone(),
        setup: state.setup.clone(),
        slots,
        is_readable: true,
    };
    writer.end_compaction(&measured, Some(new));
}

/// Takes up the open turn, or else begins one whose request is the newest that the window has.
pub(crate) fn join_turn(writer: &mut Writer<'_>, arrival: &Arrival) {
    let Arrival { work, is_partial, .. } = *arrival;
    if writer.state.carried.turn.is_some() {
        return writer.record(Record::Unparked { is_partial });
    }
    let said = writer.state.slots.iter().rev().filter(|slot| slot.source() != Source::Instructions);
    let is_users = |slot: &&Slot| slot.source() == Source::User && slot.entry.view.frame().is_none();
    let request = said.skip_while(|slot| !is_users(slot)).take_while(is_users).last();
    writer.record(Record::TurnJoined {
        request: request.map_or(NO_ITEM, |slot| slot.item.id),
        at_ms: writer.changes.at_ms,
        is_partial: is_partial || work == Work::Afterthought,
    });
}

/// Ends a turn that its agent has left.
pub(crate) fn end_parked_turn(writer: &mut Writer<'_>) {
    let turn = writer.state.carried.turn.as_ref();
    let (end, at_ms) = turn.map_or((None, None), |turn| (turn.broke_off, turn.parked_ms));
    writer.end_turn(end.unwrap_or(TurnEnd::Cancelled), at_ms.unwrap_or(writer.changes.at_ms));
}

/// Ends a turn that goes on in another branch.
pub(crate) fn hand_over_turn(writer: &mut Writer<'_>) {
    writer.record(Record::Unparked { is_partial: true });
    writer.end_turn(TurnEnd::Finished, writer.changes.at_ms);
}

/// How a reply ends its turn, unless the agent is to go on with that.
pub(crate) fn end_after(reply: &Reply) -> Option<TurnEnd> {
    match reply.stop {
        StopReason::Refusal => Some(TurnEnd::Failed),
        StopReason::Paused => None,
        _ if reply.calls().next().is_some() => None,
        StopReason::Length if reply.said().trim().is_empty() => Some(TurnEnd::Failed),
        _ => Some(TurnEnd::Finished),
    }
}
