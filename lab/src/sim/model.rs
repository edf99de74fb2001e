//! One session's model: its window, its usage, and stand-ins for the summaries that it cannot write.

use transom_sdk::{Item, Native, OpaqueKind, ProviderError, Purpose, Reply, Request, Usage, estimate_tokens};

use super::cache::PromptCache;

pub(crate) const MAX_SUMMARY_TOKENS: u64 = 4_000;
/// A session takes shorter filler for a refusal, since it keeps nothing of the conversation.
const MIN_SUMMARY_TOKENS: u64 = 160;
/// Summaries are dense with names and paths.
const TOKENS_PER_WORD: u64 = 2;
/// Not English, since a session takes English that keeps nothing of the conversation for an apology.
const FILLER: &str = "Lorem ipsum est ";

#[derive(Debug)]
pub(crate) struct SimulatedModel {
    context_window: u64,
    cache: PromptCache,
    peak_tokens: u64,
    /// How many stand-ins it has written.
    stand_ins: u64,
}

impl SimulatedModel {
    pub(crate) fn new(context_window: u64) -> Self {
        Self { context_window, cache: PromptCache::default(), peak_tokens: 0, stand_ins: 0 }
    }

    /// Answers with `items`, unless the prompt leaves no room in the window.
    pub(crate) fn reply(&mut self, request: &Request, items: Vec<Item>) -> Result<Reply, ProviderError> {
        let input_tokens = self.cache.read(request.instructions(), request.tools(), request.items());
        if input_tokens >= self.context_window {
            let window = self.context_window;
            return Err(ProviderError::overflow(format!("{input_tokens} tokens do not fit in {window}")));
        }
        self.peak_tokens = self.peak_tokens.max(input_tokens);
        let usage = Usage::new(input_tokens, tokens(&items)).with_cache(self.cache.store(), 0);
        Ok(Reply::new(items).with_usage(usage))
    }

    /// Answers a compaction's request with filler, as a summary or as a provider's block. It is a tenth
    /// as long as the conversation, and no longer than was asked for.
    pub(crate) fn summarize(&mut self, request: &Request) -> Result<Reply, ProviderError> {
        let asked =
            words_asked_for(request).map_or(request.max_output_tokens() / 2, |words| words * TOKENS_PER_WORD);
        let length = (tokens(request.items()) / 10).clamp(MIN_SUMMARY_TOKENS, MAX_SUMMARY_TOKENS).min(asked);
        self.stand_ins += 1;
        // No two real summaries are alike, so one must not be found in the cache in place of another.
        let opening = format!("Summary {}. ", self.stand_ins);
        let item = match request.purpose() {
            // A block's size is estimated as base64, at five characters to the token and not four.
            Purpose::ProviderCompaction => {
                Item::opaque(OpaqueKind::Compaction, Native::new("pretend", filler(&opening, length * 5 / 4)))
            }
            _ => Item::assistant(filler(&opening, length)),
        };
        self.reply(request, vec![item])
    }

    /// The largest prompt that it has answered.
    pub(crate) fn peak_tokens(&self) -> u64 {
        self.peak_tokens
    }

    /// Whether filler has stood in for a summary or a block.
    pub(crate) fn has_written_filler(&self) -> bool {
        self.stand_ins > 0
    }
}

/// Text of about so many tokens, with no identifier in it.
pub(super) fn filler(opening: &str, tokens: u64) -> String {
    let repeats = tokens.saturating_sub(estimate_tokens(opening)) / estimate_tokens(FILLER);
    opening.to_owned() + &FILLER.repeat(repeats as usize)
}

/// Reads the length that the prompt ends by asking for, as a model would.
fn words_asked_for(request: &Request) -> Option<u64> {
    request.items().last()?.text().strip_suffix(" words.")?.rsplit(' ').next()?.parse().ok()
}

fn tokens(items: &[Item]) -> u64 {
    items.iter().map(Item::estimated_tokens).sum()
}
