//! What each of a session's compactions lost, and whether that mattered.

use foldhash::HashMap;
use transom_events::Strategy;

use crate::compaction::{has_block, survivals};
use crate::error::Result;
use crate::history::SessionReader;
use crate::item::Source;
use crate::item::readable;
use crate::search::{Index, Query, Scope, rank};
use crate::store::Window;
use crate::text::identifiers::identifiers;
use crate::window::state::State;

/// An identifier counts as found if it is among this many hits, which is about as many as a model reads.
const TOP_HITS: usize = 5;

/// One compaction, and what became of the identifiers in the window that it ended.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Loss {
    /// The window that it ended.
    pub window: u32,
    /// The strategy that the flags chose.
    pub strategy: Strategy,
    /// The next window has a provider's block, so what it keeps is unknown.
    pub has_block: bool,
    /// The paths, symbols, URLs and ids that the user or the model used in that window, in order.
    pub identifiers: Vec<Fate>,
}

/// What a compaction did to one identifier.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Fate {
    /// The identifier.
    pub name: String,
    /// Whether the next window has it. `None` if only a provider's block could, which cannot be read.
    pub kept: Option<bool>,
    /// The first later item in which the model used it.
    pub used_again: Option<u64>,
    /// Whether one search of the history as it then stood has it in the top five. `None` if not tried.
    pub found_by_search: Option<bool>,
}

/// Which of the identifiers that were not kept to search for. Each search takes some milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SearchFor {
    /// Every one.
    All,
    /// Those that the model used again, or an even sample of them if they are more than this.
    UsedAgain(usize),
}

pub(super) fn losses(reader: &SessionReader, search_for: SearchFor) -> Result<Vec<Loss>> {
    let windows = reader.windows()?;
    // The windows are read last to first, so that each is read once and its successors' uses are known.
    let (mut losses, mut next_uses) = (Vec::new(), HashMap::default());
    let mut later: Option<(&Window, State)> = None;
    for window in windows.iter().rev() {
        let state = reader.window(window.number)?;
        if let Some((next, new)) = later.take() {
            note_uses(&mut next_uses, next, &new);
            losses.extend(next.opened_by.map(|strategy| loss(&state, &new, strategy, &next_uses)));
        }
        later = Some((window, state));
    }
    losses.reverse();
    try_searches(reader, &windows, &mut losses, search_for)?;
    Ok(losses)
}

fn try_searches(
    reader: &SessionReader,
    windows: &[Window],
    losses: &mut [Loss],
    search_for: SearchFor,
) -> Result<()> {
    let mut wanted: Vec<(u64, &mut Fate)> = Vec::new();
    for loss in losses {
        let last_item = windows.get(loss.window as usize - 1).map_or(0, |window| *window.items.end());
        wanted.extend(
            loss.identifiers.iter_mut().filter(|fate| fate.kept != Some(true)).map(|fate| (last_item, fate)),
        );
    }
    let mut most = usize::MAX;
    if let SearchFor::UsedAgain(sample) = search_for {
        wanted.retain(|(_, fate)| fate.used_again.is_some());
        most = sample;
    }
    if most == 0 || wanted.is_empty() {
        return Ok(());
    }
    let (index, stride) = (reader.index()?, wanted.len().div_ceil(most));
    for (last_item, fate) in wanted.into_iter().step_by(stride) {
        fate.found_by_search = Some(is_found(&index, &fate.name, last_item)?);
    }
    Ok(())
}

fn loss(old: &State, new: &State, strategy: Strategy, next_uses: &HashMap<String, u64>) -> Loss {
    let carried = &new.slots[..new.opened_with.0];
    let fates = survivals(&old.slots, carried, &new.setup).into_iter().map(|(name, kept)| Fate {
        used_again: next_uses.get(&name).copied(),
        name,
        kept,
        found_by_search: None,
    });
    Loss { window: old.window, strategy, has_block: has_block(carried), identifiers: fates.collect() }
}

/// Notes the first item of the window in which the model used each identifier.
fn note_uses(next_uses: &mut HashMap<String, u64>, window: &Window, state: &State) {
    let items = state.slots.iter().rev().map(|slot| &slot.item);
    for item in items.filter(|item| item.source == Source::Model && window.items.contains(&item.id)) {
        for name in identifiers(&readable(item)) {
            next_uses.insert(name.to_owned(), item.id);
        }
    }
}

fn is_found(index: &impl Index, name: &str, last_item: u64) -> Result<bool> {
    let Ok(query) = Query::new(name) else { return Ok(false) };
    let scope = Scope { admits: &|doc, _| (doc as u64) < last_item, by_context: true, limit: TOP_HITS };
    for doc in rank(index, &query, &scope)?.docs {
        if index.texts(&[doc])?.concat().contains(name) {
            return Ok(true);
        }
    }
    Ok(false)
}
