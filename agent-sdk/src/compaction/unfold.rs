//! Rebuilds a window under a new setup, without the blocks that its provider would refuse there.

use super::draft::in_order;
use super::empty_budget;
use crate::item::{Item, Source};
use crate::text::frame::Frame;
use crate::window::setup::Setup;
use crate::window::slot::{Slot, View, share_out, steps};
use crate::window::state::State;

const INTRODUCTION: &str = "The conversation so far follows. Its oldest part may be missing.";
/// The most windows of history to restore, which bounds the cost of summarising them in parts.
const MOST_WINDOWS: u64 = 8;

/// The first and last of the items that a provider's block stands for, and how many tokens of them to bring
/// back, unless the block can stay. `refused` says that the provider has just refused one of its blocks.
pub(crate) fn folded(state: &State, next: &Setup, refused: bool) -> Option<((u64, u64), u64)> {
    if keeps_blocks(state, next, refused) {
        return None;
    }
    let covers = state.provided().iter().find_map(|slot| slot.item.covers)?;
    Some((covers, next.model.context_window * MOST_WINDOWS))
}

/// Whether the next window goes to a server that wrote this one's blocks, and has refused none.
fn keeps_blocks(state: &State, next: &Setup, refused: bool) -> bool {
    let same_server = state.setup.model.name == next.model.name && state.setup.endpoint == next.endpoint;
    // Anthropic checks a compaction block against the tools.
    let block_holds = state.provided().is_empty() || state.setup.tools == next.tools;
    same_server && block_holds && !refused
}

/// The same conversation for `next`. The same server loses only the blocks that are bound to the old prompt.
/// Another, or one that has `refused` a block, gets plain items only. `logged` are the newest of the
/// [`folded`] items, in order.
pub(crate) fn plain_window(state: &State, next: &Setup, logged: &[Item], refused: bool) -> Vec<Slot> {
    let readable = next.offer.history;
    if keeps_blocks(state, next, refused) {
        let carried = state.slots.iter().filter_map(|slot| slot.carried(readable));
        return state.provided().iter().cloned().chain(carried).collect();
    }
    let kept: Vec<Slot> = state.slots.iter().filter_map(|slot| slot.plain(readable)).collect();
    if state.provided().is_empty() {
        return kept;
    }
    let is_kept = |item: &Item| kept.iter().any(|slot| slot.item.id == item.id);
    let was_said = |item: &Item| item.is_conversation() && item.opaque_kind().is_none();
    // A request that only the block held must come back even if it is older than all the rest.
    let request = state.request().filter(|request| logged.iter().all(|item| item.id != request.id));
    let whole = request.into_iter().chain(logged).filter(|item| was_said(item) && !is_kept(item));
    let whole: Vec<Slot> = whole.map(|item| Slot::whole(item, View::Plain)).collect();

    let allowance = empty_budget(next, &next.settings, &Default::default()).round();
    let unfolded = steps(&whole).flat_map(|step| {
        let (outputs, said): (Vec<&Slot>, Vec<&Slot>) =
            step.iter().partition(|slot| slot.source() == Source::Tool);
        let outputs: Vec<&Item> = outputs.iter().map(|slot| &slot.item).collect();
        said.into_iter().cloned().chain(share_out(&outputs, View::Plain, allowance, readable))
    });

    // Summaries and handoffs stay ahead of the conversation, which is put back in the order said.
    let unfolded: Vec<Slot> = unfolded.collect();
    let (conversation, ahead): (Vec<Slot>, Vec<Slot>) =
        kept.iter().cloned().partition(|slot| was_said(&slot.item) && slot.entry.view != View::Past);
    let introduction = Item::written(Source::Guidance, Frame::ContextWindow.around(&[], INTRODUCTION));
    let summaries = ahead.into_iter().filter(|slot| slot.source() == Source::Summary).collect();
    [vec![Slot::whole(&introduction, View::Plain)], summaries, in_order([unfolded, conversation])].concat()
}
