//! Anthropic's Messages API, with thinking that is bound to its prefix and both kinds of compaction.

use serde_json::{Value, json};

use crate::json::{Checked, check_name, list, only_fields, string, words};
use crate::mock::{OUTPUT_TOKENS, THOUGHT, Wire};
use crate::{Asked, Mock, Refusal, Request, Speech};

pub(crate) const WIRE: Wire = Wire { read, reply, stream, refuse };
const FIELDS: &str =
    "model max_tokens system messages tools thinking cache_control stream compaction context_management";
const LEAST_THRESHOLD: u64 = 50_000;
/// After this, Claude Code drops its earlier thinking and asks again.
const UNBOUND_THINKING: &str =
    "Invalid `signature` in `thinking` block: it is bound to a different conversation";
const MOST_CACHE_MARKS: usize = 4;
/// Claude Code's first system block, which is no part of the prompt.
const BILLING_LINE: &str = "x-anthropic-billing-header";

fn read(request: &Request, asked: &mut Asked) -> Checked {
    let body = &request.body;
    if asked.is_the_sdks() {
        only_fields(body, FIELDS)?;
        require!(body["cache_control"]["type"] == "ephemeral", "nothing would be cached");
    }
    require!(cache_marks(body) <= MOST_CACHE_MARKS, "more than {MOST_CACHE_MARKS} cache marks");
    require!(!request.header("anthropic-version").is_empty(), "no anthropic-version");
    require!(body["max_tokens"].as_u64().is_some_and(|cap| cap > 0), "no output cap");
    asked.key = request.header("x-api-key").to_owned();
    asked.has_threshold = asked.is_the_sdks() && !body["context_management"].is_null();
    for tool in list(&body["tools"])? {
        require!(tool["input_schema"].is_object(), "a tool without an input schema");
        let spec = format!("{}{}{}", tool["name"], tool["description"], tool["input_schema"]);
        asked.tool(check_name(string(tool, "name")?, 128)?, &spec);
    }
    let system = match body["system"].as_array().map(Vec::as_slice) {
        Some([first, rest @ ..]) if string(first, "text")?.starts_with(BILLING_LINE) => {
            content(&json!(rest), asked)?
        }
        _ => content(&body["system"], asked)?,
    };
    asked.instructions(&system);

    for message in list(&body["messages"])? {
        let (role, content) = (string(message, "role")?, &message["content"]);
        let as_block = [json!({"type": "text", "text": content})];
        let blocks = if content.is_string() && !asked.is_the_sdks() { &as_block } else { list(content)? };
        if role == "system" && !asked.is_the_sdks() {
            require!(
                matches!(asked.speaker.as_str(), "user" | "system"),
                "a system message that follows no user's"
            );
            asked.turn_to(role);
            let text = self::content(content, asked)?;
            asked.check_answered()?;
            asked.instructions(&text);
            continue;
        }
        require!(asked.speaker != "system" || role == "assistant", "a user's message after a system message");
        require!(role != asked.speaker, "roles must alternate");
        require!(!blocks.is_empty(), "an empty message");
        let is_first = asked.speaker.is_empty();
        require!(
            !is_first || role == "user" || blocks[0]["type"] == "compaction",
            "the assistant speaks first"
        );
        if role == "assistant" {
            asked.check_answered()?;
        }
        blocks.iter().try_for_each(|block| read_block(block, role, asked))?;
    }
    require!(matches!(asked.speaker.as_str(), "user" | "system"), "there is nothing to answer");
    if asked.is_the_sdks() { read_compaction_settings(request, asked) } else { Ok(()) }
}

fn cache_marks(value: &Value) -> usize {
    match value {
        Value::Array(values) => values.iter().map(cache_marks).sum(),
        Value::Object(fields) => {
            let inside = ["tools", "system", "messages", "content"].map(|name| cache_marks(&value[name]));
            usize::from(fields.contains_key("cache_control")) + inside.iter().sum::<usize>()
        }
        _ => 0,
    }
}

fn read_block(block: &Value, role: &str, asked: &mut Asked) -> Checked {
    let (is_first, prefix) = (asked.speaker.is_empty(), asked.digest());
    asked.turn_to(role);
    match (string(block, "type")?, role) {
        ("compaction", "assistant") => {
            require!(is_first, "a compaction block that is not the first block");
            let seal = if block.get("signature").is_some() { "signature" } else { "encrypted_content" };
            only_fields(block, &format!("type content {seal}"))?;
            require!(seal != "signature" || !asked.has_threshold, "a threshold beside a signed block");
            let summary = string(block, "content")?;
            require!(asked.verify(string(block, seal)?)? == checksum(summary), "a changed compaction block");
            asked.message("block", summary)
        }
        ("thinking", "assistant") => {
            only_fields(block, "type thinking signature")?;
            let reason =
                if asked.is_the_sdks() { "thinking whose prefix has changed" } else { UNBOUND_THINKING };
            require!(
                asked.verify(string(block, "signature")?)? == prefix || !binds_thinking(asked),
                "{reason}"
            );
            require!(block["thinking"] == THOUGHT, "a changed thinking block");
            asked.write(THOUGHT);
            Ok(())
        }
        ("tool_use", "assistant") => {
            require!(block["input"].is_object(), "input that is not an object");
            asked.call(
                check_name(string(block, "id")?, 128)?,
                string(block, "name")?,
                &block["input"].to_string(),
            )
        }
        ("tool_result", "user") => {
            let text = content(&block["content"], asked)?;
            asked.result(string(block, "tool_use_id")?, text)
        }
        ("text", "assistant") | ("text" | "image" | "document", "user") => {
            let text = plain(block, asked)?;
            asked.message(role, text)
        }
        (kind, _) => Err(format!("a `{kind}` block from `{role}`")),
    }
}

/// Only the models that think adaptively refuse thinking whose prefix has changed, and a client may waive that.
fn binds_thinking(asked: &Asked) -> bool {
    let thinking = &asked.request.body["thinking"];
    let is_waived = thinking["block_binding"]["prefix_mismatch_behavior"] == "drop_block";
    asked.is_the_sdks() || (thinking["type"] == "adaptive" && !is_waived)
}

/// The text of a string, or of a list of plain blocks.
fn content(content: &Value, asked: &mut Asked) -> Checked<String> {
    let Some(text) = content.as_str() else {
        return list(content)?.iter().map(|block| plain(block, asked)).collect();
    };
    require!(text.is_empty() || !text.trim().is_empty(), "an empty text block");
    Ok(text.to_owned())
}

fn plain<'a>(block: &'a Value, asked: &mut Asked) -> Checked<&'a str> {
    match (string(block, "type")?, block["source"]["type"].as_str()) {
        ("text", _) if string(block, "text")?.trim().is_empty() => Err("an empty text block".into()),
        ("text", _) => string(block, "text"),
        ("image", Some("base64")) => asked.attachment(string(&block["source"], "data")?),
        ("image", Some("url")) => asked.attachment(string(&block["source"], "url")?),
        ("document", Some("base64")) if block["source"]["media_type"] == "application/pdf" => {
            asked.attachment(string(&block["source"], "data")?)
        }
        _ => Err(format!("{block} is not text, an image or a PDF")),
    }
}

/// Each kind of compaction has a beta, which is needed to ask for a block and to send one back.
fn read_compaction_settings(request: &Request, asked: &mut Asked) -> Checked {
    let body = &request.body;
    let is_on_demand = !body["compaction"].is_null();
    if is_on_demand {
        require!(body["compaction"]["type"] == "summarize", "an unknown kind of compaction");
        require!(!asked.has_threshold, "a threshold beside a compaction on demand");
        asked.is_for_block = true;
    } else if asked.has_threshold {
        let edit = &body["context_management"]["edits"][0];
        let threshold = edit["trigger"]["value"].as_u64().unwrap_or_default();
        require!(
            edit["type"] == "compact_20260112" && edit["pause_after_compaction"] == true,
            "the edit {edit}"
        );
        require!(threshold >= LEAST_THRESHOLD, "a threshold of {threshold}");
        asked.is_for_block = asked.tokens() >= threshold;
    }

    let first = &body["messages"][0]["content"][0];
    let sealed_by = |field| first["type"] == "compaction" && first.get(field).is_some();
    let betas = [
        (is_on_demand || sealed_by("signature")).then_some("compact-2026-09-04"),
        (asked.has_threshold || sealed_by("encrypted_content")).then_some("compact-2026-01-12"),
    ];
    let needed = betas.into_iter().flatten().collect::<Vec<_>>().join(",");
    require!(request.header("anthropic-beta") == needed, "the betas must be `{needed}`");
    Ok(())
}

fn checksum(text: &str) -> String {
    text.bytes().map(u64::from).sum::<u64>().to_string()
}

fn reply(mock: &Mock, asked: &Asked, speech: &Speech) -> Value {
    let cached = asked.tokens().saturating_sub(3);
    let mut usage = json!({
        "input_tokens": 3,
        "cache_read_input_tokens": cached / 2,
        "cache_creation_input_tokens": cached - cached / 2,
        "output_tokens": OUTPUT_TOKENS,
    });
    let (content, stop) = if asked.is_for_block {
        usage["type"] = "compaction".into();
        usage = json!({"input_tokens": 0, "output_tokens": 0, "iterations": [usage]});
        compaction(mock, asked, &speech.text)
    } else {
        answer(mock, asked, speech)
    };
    json!({"type": "message", "role": "assistant", "content": content, "stop_reason": stop, "usage": usage})
}

fn answer(mock: &Mock, asked: &Asked, speech: &Speech) -> (Vec<Value>, &'static str) {
    let mut content = Vec::new();
    if speech.thinks {
        content
            .push(json!({"type": "thinking", "thinking": THOUGHT, "signature": mock.sign(&asked.digest())}));
    }
    if !speech.text.is_empty() {
        content.push(json!({"type": "text", "text": speech.text}));
    }
    for (index, (name, input)) in speech.calls.iter().enumerate() {
        let id = mock.call_id("toolu", index);
        content.push(json!({"type": "tool_use", "id": id, "name": name, "input": input}));
    }
    let stop = if speech.calls.is_empty() { "end_turn" } else { "tool_use" };
    (content, if speech.cut_off { "max_tokens" } else { stop })
}

fn compaction(mock: &Mock, asked: &Asked, summary: &str) -> (Vec<Value>, &'static str) {
    let seal = mock.sign(&checksum(summary));
    let block = match (asked.has_threshold, summary.trim().is_empty()) {
        (false, true) => return (Vec::new(), "refusal"),
        (false, false) => json!({"type": "compaction", "content": summary, "signature": seal}),
        (true, true) => json!({"type": "compaction", "content": null}),
        (true, false) => json!({"type": "compaction", "content": summary, "encrypted_content": seal}),
    };
    (vec![block], "compaction")
}

fn stream(mut reply: Value) -> Vec<Value> {
    let blocks = std::mem::take(reply["content"].as_array_mut().unwrap());
    let (stop, output) = (reply["stop_reason"].take(), reply["usage"]["output_tokens"].take());
    reply["usage"]["output_tokens"] = 0.into();
    let mut events = vec![json!({"type": "message_start", "message": reply}), json!({"type": "ping"})];
    for (index, mut block) in blocks.into_iter().enumerate() {
        let mut deltas = Vec::new();
        if let Some(input) = block.get_mut("input") {
            deltas.push(json!({"type": "input_json_delta", "partial_json": input.to_string()}));
            *input = json!({});
        } else if block["type"] != "compaction" {
            for field in ["text", "thinking", "signature"] {
                let Some(text) = block.get_mut(field) else { continue };
                deltas.extend(words(text).map(|word| json!({"type": format!("{field}_delta"), field: word})));
                *text = "".into();
            }
        }
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.extend(
            deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})),
        );
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.push(
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": output}}),
    );
    events.push(json!({"type": "message_stop"}));
    events
}

fn refuse(&Mock { window, .. }: &Mock, refusal: Refusal) -> (u16, Value) {
    let too_long = format!("prompt is too long: {} tokens > {window} maximum", window + 1);
    let (status, kind, message) = match refusal {
        Refusal::TooLong => (400, "invalid_request_error", too_long.as_str()),
        Refusal::StaleBlock => (400, "invalid_request_error", "Invalid `signature` in `thinking` block"),
        Refusal::Busy => (429, "rate_limit_error", "Slow down."),
        Refusal::Down => (529, "overloaded_error", "Overloaded"),
        Refusal::Forbidden => (403, "permission_error", "Not allowed."),
    };
    (status, json!({"type": "error", "error": {"type": kind, "message": message}}))
}
