//! Why a model stopped. Gateways pass on the word of whichever provider is behind them, so one list serves
//! every API.

use crate::item::Item;
use crate::model::ProviderError;
use crate::request::StopReason;

/// What a server means by ending a reply of `items` with `word`.
pub(super) fn reason(word: &str, items: &[Item]) -> Result<StopReason, ProviderError> {
    // Gemini adds its own reason after a colon.
    let word = word.split(':').next().unwrap_or_default().to_lowercase();
    Ok(match word.as_str() {
        "" | "stop" | "end_turn" | "stop_sequence" | "complete" | "eos" | "eos_token" => StopReason::Finished,
        "tool_calls" | "tool_call" | "tool_use" | "function_call" => StopReason::Finished,
        "length" | "max_tokens" | "max_output_tokens" => StopReason::Length,
        "model_context_window_exceeded" | "context_length_exceeded" | "model_length" => out_of_window(items)?,
        "refusal" | "content_filter" | "content_filtered" | "guardrail_intervened" | "sensitive" => {
            StopReason::Refusal
        }
        "safety" | "recitation" | "blocklist" | "prohibited_content" | "spii" | "image_safety" => {
            StopReason::Refusal
        }
        "pause_turn" => StopReason::Paused,
        "compaction" => StopReason::Compaction,
        "error" | "network_error" => return Err(ProviderError::transient("the server broke off the reply")),
        "server_timeout" => return Err(ProviderError::transient("the server timed out in mid-reply")),
        _ => StopReason::Other,
    })
}

/// The window ran out while the model wrote `items`. If it wrote nothing, the prompt was too long.
fn out_of_window(items: &[Item]) -> Result<StopReason, ProviderError> {
    if items.iter().all(|item| item.opaque_kind().is_some()) {
        return Err(ProviderError::overflow("the prompt left no room in the model's window for a reply"));
    }
    Ok(StopReason::Length)
}
