//! A tool's result, kept within its cap.

use crate::text::frame::Frame;
use crate::text::tokens::{estimate_tokens, head};

/// Kept free for the line that says how to get the rest.
const FOOTER_TOKENS: u64 = 36;
/// A quote shorter than this tells too little to be worth its frame.
const LEAST_QUOTE: u64 = 16;

pub(super) struct Page {
    blocks: Vec<String>,
    left: u64,
}

impl Page {
    pub(super) fn new(cap: u64) -> Self {
        Self { blocks: Vec::new(), left: cap.saturating_sub(FOOTER_TOKENS) }
    }

    /// Adds `block` if it fits.
    pub(super) fn push(&mut self, block: String) -> bool {
        let Some(left) = self.left.checked_sub(estimate_tokens(&block) + 1) else { return false };
        self.left = left;
        self.blocks.push(block);
        true
    }

    /// Quotes `text` if it fits. A page's first block is cut to fit, so that a page is never empty.
    /// Returns the part of `text` that was quoted.
    pub(super) fn quote<'a>(
        &mut self,
        frame: Frame,
        attributes: &[(&str, &str)],
        text: &'a str,
    ) -> Option<&'a str> {
        let whole = head(text, self.left).len() == text.len();
        if whole && self.push(frame.around(attributes, text)) {
            return Some(text);
        }
        if !self.blocks.is_empty() {
            return None;
        }
        // Escaping tags makes a quote longer than its text, so shorten until it fits.
        let mut room = self.left.saturating_sub(estimate_tokens(&frame.around(attributes, "")) + 1);
        while room > LEAST_QUOTE {
            if self.push(frame.around(attributes, head(text, room))) {
                return Some(head(text, room));
            }
            room = room * 7 / 8;
        }
        self.left = 0;
        self.blocks.push(frame.around(attributes, head(text, LEAST_QUOTE)));
        Some(head(text, LEAST_QUOTE))
    }

    pub(super) fn len(&self) -> usize {
        self.blocks.len()
    }

    pub(super) fn finish(mut self, footer: Option<String>) -> String {
        self.blocks.extend(footer);
        self.blocks.join("\n")
    }
}
