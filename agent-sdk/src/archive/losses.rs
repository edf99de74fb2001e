//! What each of a session's compactions lost, and whether that mattered.

use std::collections::HashMap;

use transom_events::Strategy;

use crate::compaction::{has_block, survivals};
use crate::error::Result;
use crate::history::SessionReader;
use crate::item::Source;
use crate::item::readable;
use crate::search::{Index, Query, Scope, rank};
use crate::store::Window;
use crate::text::identifiers::identifiers;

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
    let uses = uses_by_the_model(reader, &windows)?;
    let mut losses = Vec::new();
    for window in &windows {
        let Some(strategy) = window.opened_by else { continue };
        let (old, new) = (reader.window(window.number - 1)?, reader.window(window.number)?);
        let (first_item, carried) = (*window.items.start(), &new.slots[..new.opened_with.0]);
        let fates = survivals(&old.slots, carried, &new.setup).into_iter().map(|(name, kept)| {
            let later = uses.get(&name).and_then(|ids| ids.get(ids.partition_point(|&id| id < first_item)));
            Fate { name, kept, used_again: later.copied(), found_by_search: None }
        });
        let identifiers = fates.collect();
        losses.push(Loss { window: old.window, strategy, has_block: has_block(carried), identifiers });
    }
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

/// For each identifier, the items after the first window in which the model used it, in order.
fn uses_by_the_model(reader: &SessionReader, windows: &[Window]) -> Result<HashMap<String, Vec<u64>>> {
    let mut uses: HashMap<String, Vec<u64>> = HashMap::new();
    let since = windows.get(1).map_or(u64::MAX, |window| *window.items.start());
    for item in reader.items(since..=u64::MAX) {
        let item = item?;
        if item.source != Source::Model {
            continue;
        }
        for name in identifiers(&readable(&item)) {
            uses.entry(name.to_owned()).or_default().push(item.id);
        }
    }
    Ok(uses)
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
