//! What differs between the servers of one API.

/// What one server needs. It is guessed from the names of the host and the model, which a gateway can hide,
/// so `HttpProvider` also learns it from refusals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::provider) struct Dialect {
    pub stream: bool,
    /// The server is not OpenAI's own: it may know only older fields, and feed a strict chat template.
    pub compatible: bool,
    /// It refuses a reply without `reasoning_content`, as DeepSeek does.
    pub needs_reasoning: bool,
    /// It refuses a call without a thought signature, as Gemini does.
    pub needs_signature: bool,
    /// It refuses a call id that is not nine letters and digits, as Mistral does.
    pub needs_short_ids: bool,
    /// It refuses text and calls in one message, as Mistral's oldest templates do.
    pub needs_calls_alone: bool,
    /// It may be asked for encrypted reasoning. Azure sends none unasked, and refuses to be asked for that
    /// of a model that has none.
    pub takes_include: bool,
}

const OPENAI_HOSTS: [&str; 3] = [".openai.com", ".openai.azure.com", ".cognitiveservices.azure.com"];
const WITHOUT_ENCRYPTED_REASONING: [&str; 4] = ["gpt-3", "gpt-4", "-chat", "deepseek"];

impl Dialect {
    /// The dialect of `model` on the server with this host name, without streaming.
    pub(in crate::provider) fn of(host: &str, model: &str) -> Self {
        let model = model.to_lowercase();
        Self {
            stream: false,
            compatible: !OPENAI_HOSTS.iter().any(|end| host.ends_with(end)),
            needs_reasoning: host.ends_with(".deepseek.com") || model.contains("deepseek"),
            needs_signature: host == "generativelanguage.googleapis.com" || model.contains("gemini"),
            needs_short_ids: host.ends_with(".mistral.ai"),
            needs_calls_alone: false,
            takes_include: !WITHOUT_ENCRYPTED_REASONING.iter().any(|name| model.contains(name)),
        }
    }

    /// The dialect that would not have met this refusal, if there is one.
    #[cfg(feature = "providers")]
    pub(in crate::provider) fn corrected(self, refusal: &str) -> Option<Self> {
        let refusal = refusal.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| refusal.contains(phrase));
        let mut next = self;
        next.needs_reasoning |= says(&["reasoning_content"]) && says(&["missing", "must be passed back"]);
        next.needs_signature |= says(&["missing a thought_signature", "missing a `thought_signature`"]);
        if says(&["is unsupported", "not permitted", "unknown", "unrecognized"]) {
            next.needs_reasoning &= !says(&["reasoning_content"]);
            next.needs_signature &= !says(&["extra_content"]);
        }
        next.needs_short_ids |= says(&["with a length of 9", "with length 9"]);
        next.needs_calls_alone |= says(&[
            "either content or tool_calls, but not both",
            "tool calls and content defined in the same",
        ]);
        next.takes_include &= !says(&["encrypted content is not supported", "`include`", "'include'"]);
        (next != self).then_some(next)
    }
}
