//! `auto_recall`: what to search the history for, and which hits to put after a new request.

use std::collections::HashSet;

use transom_events::{EventKind, Recall};

use super::writer::Writer;
use crate::compaction;
use crate::item::{Item, Part, Source};
use crate::search::topic_words;
use crate::text::frame::Frame;
use crate::text::identifiers::identifiers;
use crate::text::tokens::estimate_tokens;
use crate::window::budget::Budget;
use crate::window::log::Record;
use crate::window::report::count;
use crate::window::settings::Settings;
use crate::window::state::State;

const INTRODUCTION: &str = include_str!("../../prompts/recall.md");
const MOST_HITS: usize = 3;
const MOST_TOKENS: u64 = 1_000;
/// A long request says what it wants at its start or its end, so this many bytes of each are searched for.
const QUERY_END_BYTES: usize = 480;

/// An item that the search found, and the part of it to quote.
pub(crate) struct Found {
    pub id: u64,
    pub source: Source,
    pub snippet: String,
}

/// The flag must have been on when the window opened, since that is when the session got its arm.
pub(crate) fn is_due(state: &State, settings: &Settings) -> bool {
    let is_new = state.carried.turn.as_ref().is_some_and(|turn| !turn.has_reply && !turn.has_recalled);
    let awaits_reply =
        state.slots.last().is_some_and(|slot| matches!(slot.source(), Source::User | Source::Guidance));
    settings.auto_recall && state.setup.settings.auto_recall && state.since > 1 && is_new && awaits_reply
}

/// The user's last words. Agents put their own context in the parts before.
pub(crate) fn query(state: &State) -> Option<String> {
    let request = state.slots.iter().filter(|slot| state.is_of_request(slot));
    let texts = request.flat_map(|slot| slot.item.parts()).filter_map(Part::as_text);
    let text = texts.map(str::trim).rfind(|text| !text.is_empty())?;
    if text.len() <= 2 * QUERY_END_BYTES {
        return Some(text.to_owned());
    }
    let (end, start) =
        (text.floor_char_boundary(QUERY_END_BYTES), text.ceil_char_boundary(text.len() - QUERY_END_BYTES));
    Some(format!("{} {}", &text[..end], &text[start..]))
}

/// The items that the window shows in full.
pub(crate) fn in_view(state: &State) -> HashSet<u64> {
    state.slots.iter().filter(|slot| slot.entry.cut.is_none()).map(|slot| slot.item.id).collect()
}

/// Adds the best of `found`, which is in the order of rank, and reports the search.
pub(crate) fn add(writer: &mut Writer<'_>, query: &str, found: Vec<Found>, duration_ms: u32) {
    let quotes = choose(writer.state, query, found);
    let mut recall = Recall::default();
    (recall.hits, recall.duration_ms) = (count(quotes.len() as u64), duration_ms);
    let item = (!quotes.is_empty()).then(|| {
        let item = Item::written(Source::Guidance, [introduction(), quotes.join("\n")].join("\n"));
        recall.tokens = count(item.estimated_tokens());
        writer.log_item(item)
    });
    writer.record(Record::Recalled { item });
    writer.report(EventKind::Recall(recall));
}

/// The estimated tokens that hits may take.
pub(crate) fn allowance(budget: &Budget) -> u64 {
    budget.allowance(MOST_TOKENS).min(budget.room() / 3)
}

fn introduction() -> String {
    Frame::ContextWindow.around(&[], INTRODUCTION.trim())
}

/// The quotes are oldest first, so that a value which was changed comes after its old one.
fn choose(state: &State, query: &str, found: Vec<Found>) -> Vec<String> {
    let budget = compaction::budget(state, &state.setup.settings);
    let allowance = allowance(&budget).min(budget.allowance(budget.limit.saturating_sub(state.size())));
    let mut taken = Item::user(introduction()).estimated_tokens();
    let (mut chosen, mut snippets) = (Vec::new(), HashSet::new());
    // A hit that is in view keeps its place, or a repeated question would bring ever weaker ones.
    let best = found.iter().filter(|hit| is_relevant(query, &hit.snippet) && snippets.insert(&hit.snippet));
    for hit in best.take(MOST_HITS) {
        let quote = Frame::Item
            .around(&[("item_id", &hit.id.to_string()), ("role", hit.source.role_name())], &hit.snippet);
        let tokens = estimate_tokens(&quote) + 1;
        if taken + tokens <= allowance && !is_shown(state, &hit.snippet, &quote) {
            taken += tokens;
            chosen.push((hit.id, quote));
        }
    }
    chosen.sort();
    chosen.into_iter().map(|(_, quote)| quote).collect()
}

/// Whether the snippet shares an identifier with the request, or two of its words, or a third of them.
fn is_relevant(query: &str, snippet: &str) -> bool {
    let asked: HashSet<String> = topic_words(query).collect();
    let shared = HashSet::<String>::from_iter(topic_words(snippet)).intersection(&asked).count();
    shared >= 2
        || (shared > 0 && shared * 3 >= asked.len())
        || identifiers(query).any(|name| snippet.contains(name))
}

/// The window may have it in a cut result, in a search's result, or from an earlier recall.
fn is_shown(state: &State, snippet: &str, quote: &str) -> bool {
    let words = snippet.trim_matches('…');
    let others = state.slots.iter().filter(|slot| !state.is_of_request(slot));
    others.map(|slot| slot.shown.text()).any(|text| text.contains(words) || text.contains(quote))
}
