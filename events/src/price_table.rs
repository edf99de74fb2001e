//! The published prices of well-known models, from the `genai-prices` crate.

use std::time::SystemTime;

use genai_prices::{Calculator, PriceRequest, Usage, UsageKey};

use crate::Rates;

/// The day of the newest price check that the table records. The crate has no such field, so its version is pinned.
pub const PRICE_TABLE_DATE: &str = "2026-10-26";

/// Few enough to be below every rate for long contexts.
const SAMPLE_TOKENS: f64 = 1_000.0;

impl Rates {
    /// A model's base rates at some time. A router's name for it, such as `anthropic/claude-sonnet-4-5`, and
    /// Bedrock's work too.
    pub fn listed(model: &str, at: SystemTime) -> Option<Self> {
        let (first, last) = (model.split_once('/'), model.rsplit('/').next());
        let guesses = [
            first.map(|(provider, rest)| (Some(provider), rest)),
            Some((None, model)),
            last.map(|bare| (None, bare)),
            last.filter(|bare| bare.contains('.')).map(|bare| (Some("aws"), bare)),
        ];
        guesses.into_iter().flatten().find_map(|(provider, model)| rates(provider, model, at))
    }
}

fn rates(provider: Option<&str>, model: &str, at: SystemTime) -> Option<Rates> {
    let rate = |kinds: &[UsageKey]| {
        let usage = Usage::from_iter(kinds.iter().map(|kind| (kind.clone(), SAMPLE_TOKENS)));
        let request = PriceRequest::new(model, &usage).with_timestamp(at);
        let request = provider.into_iter().fold(request, PriceRequest::with_provider_id);
        let price = Calculator::bundled().calculate(&request).ok()?;
        // Rounding takes off the noise of the division.
        Some(((price.input_price + price.output_price) / SAMPLE_TOKENS * 1e12).round() / 1e6)
    };
    let rates = Rates {
        input: rate(&[UsageKey::INPUT_TOKENS])?,
        cached: rate(&[UsageKey::INPUT_TOKENS, UsageKey::CACHE_READ_TOKENS])?,
        cache_write: rate(&[UsageKey::INPUT_TOKENS, UsageKey::CACHE_WRITE_TOKENS])?,
        output: rate(&[UsageKey::OUTPUT_TOKENS])?,
    };
    // The table also lists models whose prices it lacks.
    (rates.input > 0.0 || rates.output > 0.0).then_some(rates)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn listed(model: &str) -> Option<Rates> {
        Rates::listed(model, SystemTime::UNIX_EPOCH + Duration::from_secs(1_798_000_000))
    }

    #[test]
    fn a_model_has_its_base_rates_under_each_of_its_names() {
        let sonnet = Rates { input: 3.0, cached: 0.3, cache_write: 3.75, output: 15.0 };
        for name in ["claude-sonnet-4-5-20250929", "anthropic/claude-sonnet-4-5", "proxy/Claude-Sonnet-4.5"] {
            assert_eq!(listed(name), Some(sonnet), "{name}");
        }
        assert!(
            listed("us.anthropic.claude-sonnet-4-5-20250929-v1:0").is_some_and(|rates| rates.input >= 3.0)
        );
        assert_eq!(
            listed("gpt-5"),
            Some(Rates { input: 1.25, cached: 0.125, cache_write: 1.25, output: 10.0 })
        );
    }

    #[test]
    fn an_unknown_model_has_no_price() {
        for name in ["", "unknown", "my-model", "/models/mine.gguf", "openai/"] {
            assert_eq!(listed(name), None, "{name}");
        }
    }
}
