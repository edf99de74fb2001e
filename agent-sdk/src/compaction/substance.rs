//! Tells a summary from an apology. No list of wordings could be complete, so it goes by what is kept.

use std::collections::{HashMap, HashSet};

use crate::item::{Source, readable};
use crate::search::{english_grammar_percent, topic_words};
use crate::text::identifiers::identifiers;
use crate::text::tokens::{estimate_tokens, head};
use crate::window::slot::{Slot, total};

/// Less conversation than this may have nothing in it worth keeping.
const LEAST_CONVERSATION: u64 = 512;
/// A reply of this many tokens passes whatever it says, if it may be in another language than the
/// conversation. So does one of the length that was asked for.
const LONG_REPLY: u64 = 150;
/// The least percentage of words of grammar in English prose, and in a request, which is terser.
const GRAMMAR_IN_PROSE: usize = 33;
const GRAMMAR_IN_A_REQUEST: usize = 20;
/// A conversation's topics are the words that the most of its items use.
const TOPICS: usize = 40;
const LEAST_TOPICS_KEPT: usize = 2;
/// The start of an item says enough of its topics.
const READ_OF_EACH_ITEM: u64 = 250;

/// Whether `summary` has one of the conversation's identifiers, or a few of its topics. `request` asked for it,
/// in so many `words`.
pub(super) fn keeps_something(summary: &str, conversation: &[Slot], request: &str, words: u64) -> bool {
    if summary.trim().is_empty() {
        return false;
    }
    let is_long = estimate_tokens(summary) >= LONG_REPLY.min(words);
    if total(conversation) < LEAST_CONVERSATION || (is_long && !are_both_english(summary, conversation)) {
        return true;
    }
    let said = conversation.iter().filter(|slot| slot.source() != Source::Guidance);
    let texts = Vec::from_iter(said.map(|slot| readable(&slot.item)));
    let names: HashSet<&str> = identifiers(summary).collect();
    if texts.iter().flat_map(|text| identifiers(text)).any(|name| names.contains(name)) {
        return true;
    }

    // "I cannot read the file" names a tool and echoes the request, and shows nothing of what was said.
    let tools = conversation.iter().filter_map(|slot| slot.item.tool_name());
    let generic: HashSet<String> = tools.chain([request]).flat_map(topic_words).collect();
    let topics = topics(texts.iter().map(AsRef::as_ref));
    let used: HashSet<String> = topic_words(summary).collect();
    let kept = Vec::from_iter(topics.iter().filter(|topic| used.contains(*topic)));
    let is_specific = |topic: &String| !generic.contains(topic);
    let keeps_a_specific_one = kept.iter().copied().any(is_specific) || !topics.iter().any(is_specific);
    keeps_a_specific_one && kept.len() >= LEAST_TOPICS_KEPT.min(topics.len())
}

fn are_both_english(summary: &str, conversation: &[Slot]) -> bool {
    let requests = Vec::from_iter(conversation.iter().filter(|slot| slot.source() == Source::User));
    let is_in_english = |slot: &&Slot| {
        english_grammar_percent(head(&slot.item.text(), READ_OF_EACH_ITEM)) >= GRAMMAR_IN_A_REQUEST
    };
    let in_english = requests.iter().copied().filter(is_in_english).count();
    english_grammar_percent(summary) >= GRAMMAR_IN_PROSE && in_english * 2 > requests.len()
}

fn topics<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut items_with: HashMap<String, usize> = HashMap::new();
    for text in texts {
        for word in HashSet::<_>::from_iter(topic_words(head(text, READ_OF_EACH_ITEM))) {
            *items_with.entry(word).or_default() += 1;
        }
    }
    let mut ranked = Vec::from_iter(items_with.into_iter().map(|(word, items)| (items, word)));
    ranked.sort_unstable_by(|first, second| second.cmp(first));
    ranked.into_iter().take(TOPICS).map(|(_, word)| word).collect()
}
