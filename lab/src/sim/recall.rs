//! What a model does about forgetting: it writes notes when reminded, and looks up the identifiers that
//! its next reply needs and its window has lost.

use foldhash::HashSet;
use serde_json::{Value, json};
use transom_sdk::{Item, Request, Source, ToolCall};

use super::model::filler;

const SEARCH: &str = "history_search_contents";
const READ: &str = "history_read_item";
const WRITE_NOTES: &str = "notes_write_file";
/// With an extension this path would be an identifier, which every window would seem to need again.
const NOTES_PATH: &str = "progress";
const MAX_NOTES_TOKENS: u64 = 1_000;
const HITS_ASKED_FOR: usize = 5;
/// A search takes longer as the history grows, so past this many the model reads an earlier search's
/// result in place of each. That keeps a replay's time in proportion to its transcript.
const MAX_REAL_SEARCHES: u64 = 500;
/// Keeps a round's results within about a quarter of the window, the most that a session gives them.
const WINDOW_TOKENS_PER_SEARCH: u64 = 2_000;
/// Search results can fill the window, and the next window may lack them again. This limit ends that loop.
const MAX_ROUNDS_PER_REPLY: u32 = 2;

/// The assumed length of the notes that a reminder brings.
pub(crate) fn notes_tokens(context_window: u64) -> u64 {
    MAX_NOTES_TOKENS.min(context_window / 32)
}

/// Flags can reword a reminder, so it is known by its place: guidance at the end of a prompt, before any hits of
/// `auto_recall`. A window's introduction can be there too, so ask only in a window that was already open.
pub(crate) fn ends_with_reminder(request: &Request) -> bool {
    let mut guidance = request.items().iter().rev().take_while(|item| item.source() == Source::Guidance);
    guidance.any(|item| !item.text().contains("<history_item"))
}

#[derive(Debug, Default)]
pub(crate) struct Recall {
    context_window: u64,
    makes_calls: bool,
    /// Every identifier that the user or the model has used.
    used: HashSet<String>,
    view: WindowView,
    /// Rounds of searches since the last reply.
    rounds: u32,
    calls: u64,
    /// The ids of the searches' results, in order.
    results: Vec<u64>,
    pub(crate) notes_written: u64,
    pub(crate) searches: u64,
    /// Whether any request has offered the search tool.
    pub(crate) can_search: bool,
}

/// One window. Its prompts only grow at the end, so each item is read once.
#[derive(Debug, Default)]
struct WindowView {
    window: u32,
    items_read: usize,
    /// Includes the identifiers that were searched for, so that a search that missed is not repeated.
    identifiers: HashSet<String>,
}

impl Recall {
    pub(crate) fn new(context_window: u64, makes_calls: bool) -> Self {
        Self { context_window, makes_calls, ..Self::default() }
    }

    /// The calls that the model makes before it gives `reply`. With none, it is ready to give it.
    pub(crate) fn calls_before(&mut self, reply: &[Item], request: &Request, window: u32) -> Vec<Item> {
        let offers = |name| request.tools().iter().any(|tool| tool.name() == name);
        self.can_search |= offers(SEARCH);
        if !offers(SEARCH) || !self.makes_calls {
            return Vec::new();
        }
        let reminded = window == self.view.window && ends_with_reminder(request);
        self.read(request, window);
        if reminded && offers(WRITE_NOTES) {
            return vec![self.write_notes()];
        }

        let needed: Vec<String> = reply.iter().flat_map(Item::identifiers).collect();
        let searches = self.search_for_lost(&needed);
        if searches.is_empty() {
            self.rounds = 0;
            self.used.extend(needed);
        }
        searches
    }

    fn read(&mut self, request: &Request, window: u32) {
        if window != self.view.window {
            let identifiers = Item::user(request.instructions()).identifiers().into_iter().collect();
            self.view = WindowView { window, items_read: 0, identifiers };
        }
        for item in request.items().iter().skip(self.view.items_read) {
            let identifiers = item.identifiers();
            if item.source() == Source::User {
                self.used.extend(identifiers.iter().cloned());
            }
            self.view.identifiers.extend(identifiers);
            let is_result = item.source() == Source::Tool && item.tool_name() == Some(SEARCH);
            if is_result && self.results.last() < Some(&item.id()) {
                self.results.push(item.id());
            }
        }
        self.view.items_read = request.items().len();
    }

    fn write_notes(&mut self) -> Item {
        self.notes_written += 1;
        let text = filler(&format!("Notes {}. ", self.notes_written), notes_tokens(self.context_window));
        self.call(WRITE_NOTES, &json!({"path": NOTES_PATH, "text": text}))
    }

    /// One parallel search for each identifier that is needed and no longer in the window.
    fn search_for_lost(&mut self, needed: &[String]) -> Vec<Item> {
        if self.rounds == MAX_ROUNDS_PER_REPLY {
            return Vec::new();
        }
        let most = (self.context_window / WINDOW_TOKENS_PER_SEARCH).max(1) as usize;
        let mut seen = HashSet::default();
        let lost: Vec<&String> = needed
            .iter()
            .filter(|name| self.used.contains(*name) && !self.view.identifiers.contains(*name))
            .filter(|name| seen.insert(*name))
            .take(most)
            .collect();
        self.rounds += 1;
        lost.into_iter().map(|name| self.search(name)).collect()
    }

    fn search(&mut self, name: &str) -> Item {
        self.searches += 1;
        self.view.identifiers.insert(name.to_owned());
        let earlier = self.results.get(self.searches as usize % self.results.len().max(1));
        match earlier.filter(|_| self.searches > MAX_REAL_SEARCHES) {
            Some(&id) => self.call(READ, &json!({"item_id": id})),
            None => self.call(SEARCH, &json!({"query": name, "limit": HITS_ASKED_FOR})),
        }
    }

    fn call(&mut self, tool: &str, arguments: &Value) -> Item {
        self.calls += 1;
        Item::tool_call(ToolCall::new(format!("recall_{}", self.calls), tool, arguments.to_string()))
    }
}
