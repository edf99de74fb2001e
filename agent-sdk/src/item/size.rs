//! The estimated sizes of items and tools.

use super::{Content, Item, Part, ToolSpec};
use crate::text::tokens::estimate_tokens;

/// What providers charge for a large image, whatever the length of its base64. A file's cost cannot be told
/// from its length either, so it counts the same until the provider has reported it.
const ATTACHMENT_TOKENS: u64 = 1_600;
/// Role markers and separators.
const ITEM_OVERHEAD: u64 = 4;
/// Encrypted blocks are base64: four characters for three bytes, and about four bytes a token.
const OPAQUE_CHARACTERS_PER_TOKEN: u64 = 5;

impl Item {
    /// Estimates the tokens that this item adds to a prompt.
    pub fn estimated_tokens(&self) -> u64 {
        let own = match self.content() {
            Content::ToolCall(call) => estimate_tokens(call.name()) + estimate_tokens(call.arguments()),
            Content::Opaque { .. } => {
                self.native().map_or(0, |native| native.json().len() as u64 / OPAQUE_CHARACTERS_PER_TOKEN)
            }
            Content::Message { .. } | Content::ToolOutput { .. } => {
                self.parts().iter().map(part_tokens).sum()
            }
        };
        own + ITEM_OVERHEAD
    }
}

impl ToolSpec {
    /// Estimates the tokens that offering this tool adds to a prompt.
    pub fn estimated_tokens(&self) -> u64 {
        let texts = [self.name(), self.description(), &self.parameters().to_string()];
        // Providers wrap each tool in about 60 characters of JSON.
        texts.into_iter().map(estimate_tokens).sum::<u64>() + 16
    }
}

fn part_tokens(part: &Part) -> u64 {
    part.as_text().map_or(ATTACHMENT_TOKENS, estimate_tokens)
}
