//! The words by which servers' errors are known, in lower case.

/// Each server's way of saying "too long", in its code or its message.
pub(super) const OVERFLOW: &[&str] = &[
    "context_length_exceeded",              // OpenAI
    "exceeds the context window",           // OpenAI, through gateways that drop the code
    "tokens exceed the configured limit",   // OpenAI
    "prompt is too long",                   // Anthropic
    "exceed context limit",                 // Anthropic's older models
    "model_context_window_exceeded",        // Anthropic's stop reason, as gateways report it
    "input is too long",                    // Bedrock
    "exceeds the maximum number of tokens", // Gemini
    "maximum context length",               // vLLM, OpenRouter, DeepSeek, Mistral
    "longer than the maximum model length", // vLLM
    "exceed_context_size_error",            // llama.cpp
    "exceeds the available context",        // llama.cpp
    "context size has been exceeded",       // llama.cpp, while it writes
    "longer than the context length",       // Ollama
    "exceeds the context length",           // Ollama
    "prompt too long",                      // Ollama
    "maximum prompt length",                // xAI
    "exceeded model token limit",           // Kimi
    "longer than the model's context",      // Together
    "reduce the length of the messages",    // Groq
    "greater than the context length",      // LM Studio
    "context window exceeds limit",         // MiniMax
    "prompt token count of",                // GitHub Copilot
    "prompt exceeds max length",            // Z.ai
    "more than max tokens allowed",         // Z.ai
    "range of input length",                // Qwen
    "tokens + `max_new_tokens` must be",    // Text Generation Inference
    "contextwindowexceedederror",           // LiteLLM
    "context length exceeded",
    "maximum allowed input length",
    "maximum context limit",
    "maximum context size",
];

/// A provider's refusal of something that it wrote itself has all the words of one of these.
pub(super) const STALE_BLOCK: &[&[&str]] = &[
    &["invalid_encrypted_content"],
    &["encrypted content", "could not be"],
    &["reasoning", "provided without its required"],
    &["items are not persisted"],
    &["thinking", "signature"],
    &["thinking", "block", "cannot be modified"],
    &["thinking", "block", "bound to"],
    &["redacted_thinking", "invalid"],
    &["compaction", "block"],
    &["thought signature"],
    // A citation of a document that an earlier window held.
    &["citation", "index"],
    // A field that the server writes, but does not take back.
    &["messages", "assistant", "extra inputs are not permitted"],
    &["messages", "assistant", "is unsupported"],
    &["messages[", "unknown parameter"],
];
