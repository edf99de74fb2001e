//! `auto_recall`: what to search the history for, and which hits to show for the open request.

use std::collections::HashSet;

use transom_events::{EventKind, Recall, Trigger};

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
use crate::window::slot::Slot;
use crate::window::state::State;

const INTRODUCTION: &str = include_str!("../../prompts/recall.md");
const MOST_HITS: usize = 3;
const MOST_TOKENS: u64 = 1_000;
/// A long request says what it wants at its start or its end, so this many bytes of each are searched for.
const QUERY_END_BYTES: usize = 480;

/// What the search found.
pub(crate) struct Found {
    pub hit: Excerpt,
    /// The model's answer, if the hit is a request.
    pub answer: Option<Excerpt>,
}

/// The part of an item to quote.
pub(crate) struct Excerpt {
    pub id: u64,
    pub source: Source,
    pub text: String,
}

impl Found {
    /// Each of its excerpts, and the same in its frame.
    fn quotes(&self) -> Vec<(&str, String)> {
        let Excerpt { id, source, text } = &self.hit;
        let hit = Frame::Item.around(&[("item_id", &id.to_string()), ("role", source.role_name())], text);
        let answer = self.answer.iter().map(|Excerpt { id, text, .. }| {
            (text.as_str(), Frame::EarlierAnswer.around(&[("item_id", &id.to_string())], text))
        });
        [(text.as_str(), hit)].into_iter().chain(answer).collect()
    }

    fn has_answer(&self, id: u64) -> bool {
        self.answer.as_ref().is_some_and(|answer| answer.id == id)
    }
}

/// The flag must have been on when the window opened, since that is when the session got its arm.
pub(crate) fn is_due(state: &State, settings: &Settings) -> bool {
    let Some(turn) = state.carried.turn.as_ref().filter(|turn| !turn.has_recalled) else { return false };
    let has_request = !turn.has_reply || state.live_request().is_some();
    let awaits_reply = state
        .slots
        .last()
        .is_some_and(|slot| matches!(slot.source(), Source::User | Source::Tool | Source::Guidance));
    settings.auto_recall && state.setup.settings.auto_recall && state.since > 1 && has_request && awaits_reply
}

/// A compaction may drop what the open request needs, so it makes another search due. One that recovers from a refusal
/// does not, since the excerpts may be what was refused.
pub(crate) fn note_compaction(state: &mut State, trigger: Trigger) {
    // One plain overflow is only a matter of length. A second, or an unclear error, counts as a refusal.
    let was_refused = trigger == Trigger::Overflow && state.carried.overflows_in_a_row != 1;
    if let Some(turn) = &mut state.carried.turn {
        turn.has_recalled = was_refused;
    }
}

/// Whether the slot quotes what was found for the open request.
pub(crate) fn is_excerpts(state: &State, slot: &Slot) -> bool {
    state.carried.turn.as_ref().is_some_and(|turn| turn.excerpts == Some(slot.item.id))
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
    let mut chosen = Vec::new();
    // A hit that is in view keeps its place, or a repeated question would bring ever weaker ones.
    for found in best(query, &found) {
        let quotes = found.quotes();
        let is_new = quotes.iter().any(|(excerpt, quote)| !is_shown(state, excerpt, quote));
        let quote = Vec::from_iter(quotes.into_iter().map(|(_, quote)| quote)).join("\n");
        let tokens = estimate_tokens(&quote) + 1;
        if is_new && taken + tokens <= allowance {
            taken += tokens;
            chosen.push((found.hit.id, quote));
        }
    }
    chosen.sort();
    chosen.into_iter().map(|(_, quote)| quote).collect()
}

/// The first few that bear on the request, each saying something of its own.
fn best<'a>(query: &str, all: &'a [Found]) -> Vec<&'a Found> {
    let relevant = relevant(query, all);
    let (mut best, mut said) = (Vec::new(), HashSet::new());
    for found in &relevant {
        // An answer whose request was found too comes with that, and takes no place of its own.
        let found = *relevant.iter().find(|request| request.has_answer(found.hit.id)).unwrap_or(found);
        if said.insert((&found.hit.text, found.answer.as_ref().map(|answer| &answer.text))) {
            best.push(found);
        }
    }
    best.truncate(MOST_HITS);
    best
}

/// Those that share an identifier or two words with the request. One word does for a request of a few, unless
/// something shares more than two.
fn relevant<'a>(query: &str, all: &'a [Found]) -> Vec<&'a Found> {
    let asked: HashSet<String> = topic_words(query).collect();
    let shared =
        |found: &Found| HashSet::from_iter(topic_words(&found.hit.text)).intersection(&asked).count();
    let one_is_enough = asked.len() <= 3 && all.iter().all(|found| shared(found) <= 2);
    let enough = if one_is_enough { 1 } else { 2 };
    let has_identifier = |found: &Found| identifiers(query).any(|name| found.hit.text.contains(name));
    all.iter().filter(|found| shared(found) >= enough || has_identifier(found)).collect()
}

/// The window may have it in a cut result, in a search's result, or from an earlier recall.
fn is_shown(state: &State, excerpt: &str, quote: &str) -> bool {
    let words = excerpt.trim_matches('…');
    let others = state.slots.iter().filter(|slot| !state.is_of_request(slot));
    others.map(|slot| slot.shown.text()).any(|text| text.contains(words) || text.contains(quote))
}
