//! A key for each prefix of a history, which ignores what clients rewrite: cache marks, thinking, instructions,
//! the arguments of calls, the order of parallel results, and how text is split and spaced.

use xxhash_rust::xxh3::Xxh3;

use crate::json::Object;
use crate::wire::edits::without_spacing;
use crate::wire::entry::{Entry, Kind, is_instruction, text_json};

/// A shorter id or text may be another conversation's too.
const SHORTEST_TELLING_ID: usize = 16;
const SHORTEST_TELLING_TEXT: usize = 100;
/// A history of small talk is told by its instructions too, until the user has spoken more often than this.
const LONGEST_SMALL_TALK: u64 = 2;

#[derive(Clone)]
pub(crate) struct Trail {
    /// All that was said, in order.
    words: Xxh3,
    said: u64,
    /// Sums, so that the order within a round does not count.
    calls: u64,
    results: u64,
    /// A key for the instructions, while there is little else to go by. After that it is zero.
    setting: u64,
    pub steps: Vec<Step>,
    pub signs: Vec<Sign>,
}

/// A part of a reply that a model is unlikely to write in another conversation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sign {
    pub key: u64,
    /// Whether it is a call's id, and not a long text.
    pub is_id: bool,
}

/// The history up to some entry.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    /// How many entries that is.
    pub entries: usize,
    pub key: u64,
    /// The same without what the results say, for a client that has cleared old ones.
    pub loose_key: u64,
}

/// A key for anything else that a conversation is found by. Keys are stored, so the hash must not change.
pub(crate) fn key_of(words: &[&str]) -> u64 {
    hashed(&words.join("\0"))
}

fn hashed(text: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(text.as_bytes())
}

impl Trail {
    /// Histories with another `scope` share no key. Nor do those with another `setting`, while they are small talk.
    pub(crate) fn new(scope: &[&str], setting: u64) -> Self {
        let words = Xxh3::with_seed(key_of(scope));
        Self { words, said: 0, calls: 0, results: 0, setting, steps: Vec::new(), signs: Vec::new() }
    }

    /// Both keys of the whole history.
    pub(crate) fn newest_keys(&self) -> Vec<u64> {
        self.steps.last().map(|step| vec![step.key, step.loose_key]).unwrap_or_default()
    }

    pub(crate) fn follow(&mut self, entries: &[Entry<'_>]) {
        for (entry, count) in entries.iter().zip(1..) {
            match entry.kind {
                Kind::Instruction => continue,
                Kind::Said => {
                    self.said += 1;
                    self.words.update(&[&[0][..], &content(entry).to_le_bytes()].concat());
                }
                Kind::Result => {
                    self.add_id("result", &entry.call_id());
                    let result = key_of(&[&entry.call_id(), &format!("{} {}", self.said, content(entry))]);
                    self.results = self.results.wrapping_add(result);
                }
                Kind::Reply => self.follow_reply(entry),
            }
            if self.said > LONGEST_SMALL_TALK || self.calls != 0 || !self.signs.is_empty() {
                self.setting = 0;
            }
            let loose_key = self.words.digest() ^ self.calls ^ self.setting;
            self.steps.push(Step { entries: count, key: loose_key ^ self.results ^ 1, loose_key });
        }
    }

    fn follow_reply(&mut self, entry: &Entry<'_>) {
        let text = without_spacing(&entry.text());
        self.words.update(text.as_bytes());
        if text.len() >= SHORTEST_TELLING_TEXT {
            self.signs.push(Sign { key: key_of(&["text", &text]), is_id: false });
        }
        for call in entry.calls() {
            self.add_id("call", &call.id);
            // Some open models number their calls, as in `functions.read:0`.
            if call.id.len() >= SHORTEST_TELLING_ID && !call.id.contains(':') {
                self.signs.push(Sign { key: key_of(&["call", &call.id]), is_id: true });
            }
        }
    }

    fn add_id(&mut self, kind: &str, id: &str) {
        self.calls = self.calls.wrapping_add(key_of(&[kind, id, &self.said.to_string()]));
    }
}

/// A client writes its own text the same way each time, so that is hashed as it stands, escapes and all.
pub(crate) fn content(entry: &Entry<'_>) -> u64 {
    let mut hasher = Xxh3::new();
    for piece in entry.pieces() {
        match text_json(piece) {
            Some(text) if entry.kind == Kind::Said && is_instruction(text) => {}
            Some(text) => hasher.update(text.as_bytes()),
            None => {
                let fields = Object::parse(piece);
                let lasting = fields.fields().filter(|(name, _)| !matches!(*name, "cache_control" | "id"));
                lasting.for_each(|(_, json)| hasher.update(json.as_bytes()));
            }
        }
    }
    hasher.digest()
}
