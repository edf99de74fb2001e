//! What to try when a provider refuses a request for no clear reason, from what loses least to what loses most.

use std::collections::VecDeque;

use super::recall;
use crate::item::{Item, Source};
use crate::window::slot::{Entry, Slot, View, steps};
use crate::window::state::State;

const STEP_LEFT_OUT: &str = "[The provider refused the last step of this turn, which is left out.";

#[derive(Debug)]
pub(crate) enum Remedy {
    /// The same window, less something. The words say what, for a warning.
    LeaveOut(Vec<Slot>, String),
    /// A compaction by the session's strategy, in case a prompt of this size is too long.
    Compact { size: u64 },
    /// A window with the open request alone.
    Bare,
}

pub(crate) fn remedies(state: &State) -> VecDeque<Remedy> {
    let mut remedies = VecDeque::new();
    if state.slots.len() <= usize::from(state.live_request().is_some()) {
        return remedies;
    }
    // Only a request that is refused straight after a failed turn can be suffering from what that turn left.
    let is_stranded = is_stranded(state);
    let without_failed = without_unanswered(state, true);
    if is_stranded && state.slots.iter().any(|slot| is_lost(slot, &without_failed)) {
        remedies.push_back(Remedy::LeaveOut(without_failed, "the end of the turn that failed".to_owned()));
    }
    remedies.extend(without_excerpts(state));
    remedies.extend(without_own_fields(state));
    remedies.extend(fewer_attachments(state));
    remedies.push_back(Remedy::Compact { size: state.size() });
    remedies.extend(is_stranded.then_some(Remedy::Bare));
    remedies
}

/// Whether the last turn failed, and the open one has had no reply either.
pub(crate) fn is_stranded(state: &State) -> bool {
    state.carried.last_turn_failed && state.carried.turn.as_ref().is_some_and(|turn| !turn.has_reply)
}

/// The window as far as the model has answered it, and then perhaps the open request. A round goes whole, since its calls
/// cannot be sent without their results.
pub(crate) fn without_unanswered(state: &State, keeps_request: bool) -> Vec<Slot> {
    let last_reply = steps(&state.slots).rfind(|step| step.iter().any(|slot| slot.source() == Source::Model));
    let last_reply = last_reply.unwrap_or_default();
    let tools = Vec::from_iter(last_reply.iter().filter_map(|slot| Some(slot.item.as_tool_call()?.name())));
    let position = |slot: &Slot| state.slots.iter().position(|other| other.item.id == slot.item.id);
    let start = last_reply.first().and_then(position);
    let following = start.and_then(|start| state.slots.get(start + last_reply.len()));
    let answered = match start {
        Some(start) if tools.is_empty() => start + last_reply.len(),
        // The model answered this round. It was the next that was refused, and that one has gone already.
        Some(start) if following.is_some_and(marks_a_step_left_out) => start + last_reply.len() + 1,
        Some(start) => start,
        None => state.slots.iter().take_while(|slot| !is_request(slot)).count(),
    };

    let mut slots = state.slots[..answered].to_vec();
    if slots.last().is_some_and(|slot| !slot.is_models()) {
        let ran =
            if tools.is_empty() { String::new() } else { format!(" It had called {}.", tools.join(", ")) };
        let remark = format!("{STEP_LEFT_OUT}{ran}]");
        slots.push(Slot::whole(&Item { source: Source::Guidance, ..Item::assistant(remark) }, View::Plain));
    }
    let stays =
        |slot: &&Slot| slot.source() == Source::Instructions || (keeps_request && state.is_of_request(slot));
    slots.extend(state.slots[answered..].iter().filter(stays).cloned());
    slots
}

fn marks_a_step_left_out(slot: &Slot) -> bool {
    slot.source() == Source::Guidance && slot.item.text().starts_with(STEP_LEFT_OUT)
}

fn is_request(slot: &Slot) -> bool {
    slot.source() == Source::User && slot.entry.view != View::Past
}

fn is_lost(slot: &Slot, kept: &[Slot]) -> bool {
    slot.source() != Source::Guidance && kept.iter().all(|other| other.item.id != slot.item.id)
}

/// What was recalled may be the very text that was refused in an earlier turn.
fn without_excerpts(state: &State) -> Option<Remedy> {
    let place = state.slots.iter().position(|slot| recall::is_excerpts(state, slot))?;
    let later = state.slots[place + 1..].iter().filter_map(|slot| slot.carried(state.setup.offer.history));
    let slots = state.slots[..place].iter().cloned().chain(later).collect();
    Some(Remedy::LeaveOut(slots, "what was recalled".to_owned()))
}

/// The window with its replies in their plain form, since a server may refuse a field that it wrote itself.
fn without_own_fields(state: &State) -> Option<Remedy> {
    let mut slots = state.provided().to_vec();
    let rest = &state.slots[slots.len()..];
    if rest.iter().all(|slot| slot.shown.native.is_none()) {
        return None;
    }
    slots.extend(rest.iter().filter_map(|slot| slot.plain(state.setup.offer.history)));
    Some(Remedy::LeaveOut(slots, "the provider's own blocks".to_owned()))
}

/// Windows with a half, an eighth and none of the attachments. Those of the open request always stay.
fn fewer_attachments(state: &State) -> Vec<Remedy> {
    let attachments = |slot: &Slot| {
        let stays = state.is_of_request(slot) || slot.entry.view == View::Provided;
        if stays { 0 } else { slot.shown.parts().iter().filter(|part| part.is_attachment()).count() }
    };
    let all: usize = state.slots.iter().map(attachments).sum();
    let (mut remedies, mut dropped_before) = (Vec::new(), 0);
    for most in [all / 2, all / 8, 0] {
        let (mut slots, mut dropped) = (state.provided().to_vec(), 0);
        for slot in &state.slots[slots.len()..] {
            let gives_way = attachments(slot) > 0 && all - dropped > most;
            dropped += if gives_way { attachments(slot) } else { 0 };
            let carried = slot.carried(state.setup.offer.history);
            slots.extend(carried.map(|slot| if gives_way { as_text(slot, state) } else { slot }));
        }
        if dropped > std::mem::replace(&mut dropped_before, dropped) {
            remedies.push(Remedy::LeaveOut(slots, format!("the {dropped} oldest of {all} images and files")));
        }
    }
    remedies
}

/// A cut that keeps all of the text leaves only a reference to the attachments.
fn as_text(slot: Slot, state: &State) -> Slot {
    let entry = Entry { cut: Some((slot.item.text().len(), 0)), ..slot.entry };
    Slot::new(entry, slot.item, state.setup.offer.history)
}
