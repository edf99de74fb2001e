//! What a scripted model says, and ways to read what it was sent.

use serde_json::{Value, json};
use transom_sdk::{Item, Native, OpaqueKind, ProviderError, Reply, Request, Source, ToolCall, ToolSpec};

/// The model's answer to one request.
pub type Step = Result<Reply, ProviderError>;

pub fn say(text: &str) -> Step {
    Ok(Reply::text(text))
}

/// A summary that can be told from others, and that keeps something of a [`file`].
pub fn summary(mark: &str) -> Step {
    say(&format!("{mark} Each abc was read, from the top."))
}

pub fn call(name: &str, arguments: Value) -> Step {
    calls([(name, arguments)])
}

/// Several calls in one reply. Ids repeat from reply to reply, as they do on some servers.
pub fn calls<'a>(calls: impl IntoIterator<Item = (&'a str, Value)>) -> Step {
    let items = calls.into_iter().zip(1..).map(|((name, arguments), number)| {
        Item::tool_call(ToolCall::new(format!("call-{number}"), name, arguments.to_string()))
    });
    Ok(Reply::new(items.collect()))
}

/// Calls the host's one tool, which answers with `file(path, tokens)`.
pub fn read(path: &str, tokens: usize) -> Step {
    call("read", json!({"path": path, "tokens": tokens}))
}

/// Reads `count` different files, one a step.
pub fn reads(count: usize, tokens: usize) -> Vec<Step> {
    (1..=count).map(|number| read(&format!("src/part{number}.rs"), tokens)).collect()
}

/// `steps`, and an answer that ends the turn.
pub fn then_done(steps: impl IntoIterator<Item = Step>) -> Vec<Step> {
    steps.into_iter().chain([say("Done.")]).collect()
}

pub fn new_context() -> Step {
    call("new_context", json!({}))
}

/// What a provider's own compaction returns.
pub fn block(content: &str) -> Step {
    Ok(Reply::new(vec![Item::opaque(
        OpaqueKind::Compaction,
        Native::new("api", json!({"content": content}).to_string()),
    )]))
}

pub fn busy() -> Step {
    Err(ProviderError::transient("busy").with_retry_after(std::time::Duration::ZERO))
}

pub fn overflow() -> Step {
    Err(ProviderError::overflow("too long"))
}

pub fn read_spec() -> ToolSpec {
    ToolSpec::new("read", "Reads a file.", json!({"type": "object"}))
}

/// Text of about `tokens`, whose two ends can be recognised.
pub fn file(path: &str, tokens: usize) -> String {
    format!("top of {path} {}end of {path}", "abc ".repeat(tokens))
}

pub fn texts(request: &Request) -> Vec<String> {
    request.items().iter().map(|item| item.text().into_owned()).collect()
}

/// The texts that `source` wrote.
pub fn texts_from(request: &Request, source: Source) -> Vec<String> {
    let items = request.items().iter().filter(|item| item.source() == source);
    items.map(|item| item.text().into_owned()).collect()
}

pub fn sources(request: &Request) -> Vec<Source> {
    request.items().iter().map(Item::source).collect()
}

pub fn tool_names(request: &Request) -> Vec<&str> {
    request.tools().iter().map(ToolSpec::name).collect()
}

pub fn mentions(request: &Request, text: &str) -> bool {
    request.items().iter().any(|item| item.text().contains(text))
}
