//! Tells a summary from an apology. No list of wordings could be complete, so it goes by what is kept.

use std::collections::{HashMap, HashSet};

use crate::item::{Source, readable};
use crate::search::topic_words;
use crate::text::identifiers::identifiers;
use crate::text::tokens::{estimate_tokens, head};
use crate::window::slot::{Slot, total};

/// Less conversation than this may have nothing in it worth keeping.
const LEAST_CONVERSATION: u64 = 512;
/// A reply of this many tokens passes whatever it says, since it may be in another language than the
/// conversation. So does one of the length that was asked for.
const LONG_REPLY: u64 = 150;
/// A conversation's topics are the words that the most of its items use.
const TOPICS: usize = 40;
const LEAST_TOPICS_KEPT: usize = 2;
/// The start of an item says enough of its topics.
const READ_OF_EACH_ITEM: u64 = 250;

/// Whether `summary` has one of the conversation's identifiers, or a few of its topics. `words` were asked for.
pub(super) fn keeps_something(summary: &str, conversation: &[Slot], words: u64) -> bool {
    if summary.trim().is_empty() {
        return false;
    }
    if total(conversation) < LEAST_CONVERSATION || estimate_tokens(summary) >= LONG_REPLY.min(words) {
        return true;
    }
    let said = conversation.iter().filter(|slot| slot.source() != Source::Guidance);
    let texts = Vec::from_iter(said.map(|slot| readable(&slot.item)));
    let names: HashSet<&str> = identifiers(summary).collect();
    if texts.iter().flat_map(|text| identifiers(text)).any(|name| names.contains(name)) {
        return true;
    }
    let (topics, words) =
        (topics(texts.iter().map(AsRef::as_ref)), HashSet::<_>::from_iter(topic_words(summary)));
    topics.iter().filter(|topic| words.contains(*topic)).count() >= LEAST_TOPICS_KEPT.min(topics.len())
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
