//! A prompt cache that never expires. A prompt is its instructions, then its tools, then its items, and
//! what is cached is the longest run of those that an earlier prompt also began with.

use std::collections::HashSet;
use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::FixedState;
use transom_sdk::{Content, Item, Native, Part, ToolSpec, estimate_tokens};

/// The start of a prompt, up to the end of some piece of it.
#[derive(Clone, Copy, Debug, Default)]
struct Prefix {
    digest: u64,
    tokens: u64,
}

impl Prefix {
    fn followed_by(self, piece: impl Hash, tokens: u64) -> Self {
        Self { digest: FixedState::default().hash_one((self.digest, piece)), tokens: self.tokens + tokens }
    }
}

/// Holds the last prompt, so that a prompt which extends it costs only the reading of what is new.
#[derive(Debug, Default)]
pub(super) struct PromptCache {
    instructions: String,
    tools: Vec<ToolSpec>,
    items: Vec<Item>,
    /// One for the instructions, one for the tools, and one for each item.
    prefixes: Vec<Prefix>,
    stored: HashSet<u64>,
}

const PIECES_BEFORE_ITEMS: usize = 2;

impl PromptCache {
    /// Reads a prompt, and gives its size.
    pub(super) fn read(&mut self, instructions: &str, tools: &[ToolSpec], items: &[Item]) -> u64 {
        if self.prefixes.is_empty() || self.instructions != instructions || self.tools != tools {
            self.begin_with(instructions, tools);
        }
        // Clones of an item share their content, so they compare without reading it.
        let shared = self.items.iter().zip(items).take_while(|(old, new)| old == new).count();
        self.items.truncate(shared);
        self.prefixes.truncate(PIECES_BEFORE_ITEMS + shared);

        let mut prefix = self.prefixes.last().copied().unwrap_or_default();
        for item in &items[shared..] {
            prefix = prefix.followed_by(Sent(item), item.estimated_tokens());
            self.prefixes.push(prefix);
            self.items.push(item.clone());
        }
        prefix.tokens
    }

    /// Caches the prompt last read, and gives the tokens of it that were cached already.
    pub(super) fn store(&mut self) -> u64 {
        for prefix in self.prefixes.iter().rev() {
            if !self.stored.insert(prefix.digest) {
                return prefix.tokens;
            }
        }
        0
    }

    fn begin_with(&mut self, instructions: &str, tools: &[ToolSpec]) {
        let described =
            |tool: &ToolSpec| format!("{} {} {}", tool.name(), tool.description(), tool.parameters());
        let descriptions: Vec<String> = tools.iter().map(described).collect();
        let instructed = Prefix::default().followed_by(instructions, estimate_tokens(instructions));
        let equipped =
            instructed.followed_by(descriptions, tools.iter().map(ToolSpec::estimated_tokens).sum());

        self.instructions = instructions.to_owned();
        self.tools = tools.to_vec();
        self.items.clear();
        self.prefixes = vec![instructed, equipped];
    }
}

/// What a provider sees of an item, which leaves out its id and its date.
struct Sent<'a>(&'a Item);

impl Hash for Sent<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Self(item) = self;
        std::mem::discriminant(item.content()).hash(hasher);
        (item.tool_name(), item.text(), item.native().map(Native::json)).hash(hasher);
        let parts = match item.content() {
            Content::Message { role, parts, .. } => {
                std::mem::discriminant(role).hash(hasher);
                parts.as_slice()
            }
            Content::ToolOutput { call_id, output, .. } => {
                call_id.hash(hasher);
                output.parts()
            }
            Content::ToolCall(call) => return call.id().hash(hasher),
            _ => return,
        };
        for part in parts {
            if let Part::Image(url) | Part::File { url, .. } = part {
                url.hash(hasher);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The prompt's size, and how much of it was cached. Each of `texts` takes five tokens.
    fn send(cache: &mut PromptCache, tools: &[ToolSpec], texts: &[&str]) -> (u64, u64) {
        let items: Vec<Item> = texts.iter().copied().map(Item::user).collect();
        (cache.read("Be brief", tools, &items), cache.store())
    }

    #[test]
    fn a_prompt_is_cached_as_far_as_any_earlier_one_began_the_same() {
        let cache = &mut PromptCache::default();
        assert_eq!(send(cache, &[], &["a", "b"]), (12, 0));
        assert_eq!(send(cache, &[], &["a", "b", "c"]), (17, 12));
        assert_eq!(send(cache, &[], &["x", "b", "c"]), (17, 2));
        assert_eq!(send(cache, &[], &["a", "b", "c", "d"]), (22, 17));
    }

    #[test]
    fn other_tools_leave_only_the_instructions_cached() {
        let cache = &mut PromptCache::default();
        send(cache, &[], &["a"]);
        let tool = ToolSpec::new("ls", "Lists", serde_json::json!({}));
        let size = 7 + tool.estimated_tokens();
        assert_eq!(send(cache, &[tool], &["a"]), (size, 2));
    }
}
