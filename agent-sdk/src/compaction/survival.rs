//! Which identifiers survive a compaction.

use foldhash::HashSet;

use crate::item::{OpaqueKind, Source, readable};
use crate::model::BuiltIn;
use crate::text::identifiers::identifiers;
use crate::window::setup::Setup;
use crate::window::slot::Slot;

/// The identifiers that the user or the model used in the old window, each with whether the new one has
/// it. That is unknown where only a provider's block could.
pub(crate) fn survivals(old: &[Slot], new: &[Slot], next: &Setup) -> Vec<(String, Option<bool>)> {
    let new_texts: Vec<_> =
        new.iter().map(|slot| readable(&slot.shown)).chain([(*next.instructions).into()]).collect();
    let kept: HashSet<&str> = new_texts.iter().flat_map(|text| identifiers(text)).collect();
    let otherwise = (!has_block(new)).then_some(false);

    let said = old.iter().filter(|slot| matches!(slot.source(), Source::User | Source::Model));
    // Skip calls to built-in tools. Search does not index them, so their identifiers could never be found
    // again.
    let said = said.filter(|slot| slot.item.tool_name().and_then(BuiltIn::named).is_none());
    let old_texts: Vec<_> = said.map(|slot| readable(&slot.shown)).collect();
    let mut seen = HashSet::default();
    let used = old_texts.iter().flat_map(|text| identifiers(text)).filter(|name| seen.insert(*name));
    used.map(|name| (name.to_owned(), if kept.contains(name) { Some(true) } else { otherwise })).collect()
}

/// How many of those the new window lacks, if that can be known.
pub(crate) fn identifiers_lost(old: &[Slot], new: &[Slot], next: &Setup) -> Option<usize> {
    let lost = || survivals(old, new, next).iter().filter(|(_, kept)| *kept == Some(false)).count();
    (!has_block(new)).then(lost)
}

pub(crate) fn has_block(slots: &[Slot]) -> bool {
    slots.iter().any(|slot| slot.item.opaque_kind() == Some(OpaqueKind::Compaction))
}
