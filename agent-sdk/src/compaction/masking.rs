//! The `masking` strategy: keep all that was said and called, and replace old tool results with references. It
//! calls no model. They all go in one batch, so the prompt cache is lost only once.

use super::draft::Draft;
use super::{Drafted, OldWindow, Plan};
use crate::item::Source;
use crate::window::Note;
use crate::window::slot::{Entry, Slot, View, steps, total};

const INTRODUCTION: &str = "Old tool results below were left out to make room. All else is as it was said.";

#[derive(Debug)]
struct Masking;

pub(super) fn plan(_: &OldWindow<'_>) -> Box<dyn Plan> {
    Box::new(Masking)
}

/// Whether masking would free a third of the window. With less, compactions would come too often.
pub(super) fn frees_enough(old: &OldWindow<'_>) -> bool {
    let kept = total(old.state.provided()) + total(&masked(old, old.state.setup.offer.history));
    !old.is_rescue() && kept <= old.state.tokens.min(old.budget().room()) / 3 * 2
}

impl Plan for Masking {
    fn rebuild(&self, old: &OldWindow<'_>, mut draft: Draft<'_>, _: &[Note]) -> Result<Drafted, String> {
        let block = draft.provider_block(u64::MAX);
        let mut conversation = masked(old, draft.offer.history);
        // The draft brings these itself.
        conversation.retain(|slot| slot.source() != Source::Instructions);
        let conversation = draft.take(conversation);
        Ok(([block, draft.introduction(&[], INTRODUCTION), conversation].concat(), None))
    }
}

/// The window after any provider's block. Its newest step stays whole, and so do those before it that fit with it in
/// a quarter of the room.
fn masked(old: &OldWindow<'_>, readable: bool) -> Vec<Slot> {
    let slots = &old.state.slots[old.state.provided().len()..];
    let allowance = old.state.tokens.min(old.budget().room()) / 4;
    let (mut newest, mut taken) = (0, 0);
    for step in steps(slots).rev() {
        taken += total(step);
        if newest > 0 && taken > allowance {
            break;
        }
        newest += step.len();
    }
    let (older, newest) = slots.split_at(slots.len() - newest);
    let is_introduction =
        |slot: &Slot| slot.source() == Source::Guidance && slot.item.text().contains(INTRODUCTION);
    let older = older.iter().filter(|slot| !is_introduction(slot)).filter_map(|slot| mask(slot, readable));
    older.chain(newest.iter().filter_map(|slot| slot.carried(readable))).collect()
}

/// A result that is shorter than its reference stays.
fn mask(slot: &Slot, readable: bool) -> Option<Slot> {
    let entry = Entry { item: slot.item.id, view: View::Plain, cut: Some((0, 0)) };
    let reference = (slot.source() == Source::Tool).then(|| Slot::new(entry, slot.item.clone(), readable));
    reference.filter(|reference| reference.tokens < slot.tokens).or_else(|| slot.carried(readable))
}
