//! What a provider's "too long" tells of its true window.

use serde::{Deserialize, Serialize};

use crate::model::ProviderError;
use crate::request::Request;

/// What servers write just before their window's size.
const BEFORE_WINDOW: &[&str] = &[
    "maximum context length is ",   // OpenAI, vLLM
    "maximum context length of ",   // LiteLLM
    "maximum context length (",     // vLLM
    "configured limit of ",         // OpenAI
    "maximum model length of ",     // vLLM
    "available context size (",     // llama.cpp
    "tokens allowed (",             // Gemini
    "maximum prompt length is ",    // xAI
    "model token limit: ",          // Kimi
    "model's context length (",     // Together
    "too large for model with ",    // Mistral
    "input length should be [1, ",  // Qwen
    "`max_new_tokens` must be <= ", // Text Generation Inference
    "maximum allowed input length of ",
    " > ", // Anthropic
];

/// A request that did not fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Refused {
    /// Its prompt and its output cap, since some servers count both.
    pub tokens: u64,
    /// The window that the server said it has.
    pub window: Option<u64>,
}

impl Refused {
    pub(crate) fn new(request: &Request, error: &ProviderError) -> Self {
        let message = error.to_string().to_lowercase();
        let window = BEFORE_WINDOW.iter().find_map(|words| {
            let (_, rest) = message.split_once(words)?;
            let digits = rest.chars().take_while(|c| c.is_ascii_digit() || *c == ',').filter(|c| *c != ',');
            digits.collect::<String>().parse().ok()
        });
        Self { tokens: request.estimated_tokens.saturating_add(request.max_output_tokens), window }
    }
}
