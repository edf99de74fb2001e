//! Chat Completions, at its strictest: a template that wants roles to alternate, on a server that
//! counts the output cap against the window.

use serde_json::{Value, json};

use crate::json::{Checked, check_name, list, only_fields, string, words};
use crate::mock::{OUTPUT_TOKENS, THOUGHT, Wire};
use crate::{Asked, Dialect, Mock, Refusal, Request, Speech};

pub(crate) const WIRE: Wire = Wire { read, reply, stream, refuse };
const FIELDS: &str = "model messages tools tool_choice max_tokens max_completion_tokens \
                      prompt_cache_key store stream stream_options reasoning_effort";

fn read(Request { body, .. }: &Request, asked: &mut Asked) -> Checked {
    let cap = body["max_completion_tokens"].as_u64().or(body["max_tokens"].as_u64());
    asked.reserved = cap.unwrap_or(0);
    if asked.is_the_sdks() {
        only_fields(body, FIELDS)?;
        require!(asked.reserved > 0, "no output cap");
    }
    asked.mock.dialect.check_body(body)?;
    require!(asked.is_streamed || body["stream_options"].is_null(), "stream options without a stream");
    require!(body["tools"] != json!([]), "an empty list of tools");
    for tool in list(&body["tools"])? {
        asked.tool(check_name(string(&tool["function"], "name")?, 64)?, &tool["function"].to_string());
    }
    list(&body["messages"])?.iter().try_for_each(|message| read_message(message, asked))?;
    require!(matches!(asked.speaker.as_str(), "user" | "tool"), "there is nothing to answer");
    Ok(())
}

fn read_message(message: &Value, asked: &mut Asked) -> Checked {
    let (role, calls) = (string(message, "role")?, list(&message["tool_calls"])?);
    let in_turn = matches!(
        (asked.speaker.as_str(), role),
        ("", "system")
            | ("" | "system" | "assistant" | "tool", "user")
            | ("user" | "tool", "assistant")
            | ("assistant" | "tool", "tool")
    );
    require!(
        in_turn || !asked.is_the_sdks(),
        "roles must alternate, but `{role}` follows `{}`",
        asked.speaker
    );
    require!(calls.is_empty() || role == "assistant", "a call from `{role}`");
    let dialect = asked.mock.dialect;
    require!(
        dialect != Dialect::Mistral || (asked.speaker.as_str(), role) != ("tool", "user"),
        "Unexpected role 'user' after role 'tool'"
    );
    if role == "assistant" {
        dialect.check_reply(message, asked)?;
    }
    asked.turn_to(role);
    let is_only_calls = !calls.is_empty() && message["content"].is_null();
    let text = if is_only_calls { String::new() } else { content(message, asked)? };
    match role {
        "system" => asked.instructions(&text),
        "tool" => asked.result(string(message, "tool_call_id")?, text)?,
        _ => asked.message(role, &text)?,
    }
    for call in calls {
        let arguments = string(&call["function"], "arguments")?;
        require!(arguments.parse::<Value>().is_ok(), "arguments that are not JSON");
        asked.call(string(call, "id")?, string(&call["function"], "name")?, arguments)?;
    }
    Ok(())
}

fn content(message: &Value, asked: &mut Asked) -> Checked<String> {
    let Some(parts) = message["content"].as_array() else {
        return string(message, "content").map(str::to_owned);
    };
    let texts = parts.iter().map(|part| match (string(part, "type")?, asked.speaker.as_str()) {
        ("text", _) => string(part, "text"),
        ("image_url", "user") => asked.attachment(string(&part["image_url"], "url")?),
        ("file", "user") => {
            string(&part["file"], "filename").and(asked.attachment(string(&part["file"], "file_data")?))
        }
        ("thinking", "assistant") if asked.mock.dialect == Dialect::Mistral => {
            require!(part["thinking"] == json!([{"type": "text", "text": THOUGHT}]), "changed thinking");
            Ok("")
        }
        (kind, role) => Err(format!("a `{kind}` part from `{role}`")),
    });
    texts.collect()
}

fn reply(mock: &Mock, asked: &Asked, speech: &Speech) -> Value {
    let calls = speech.calls.iter().enumerate().map(|(index, (name, arguments))| {
        // Some servers' ids are not unique even within a reply, and not what other APIs take.
        let id =
            if mock.reuses_ids { format!("functions.{name}:{}", index / 2) } else { mock.id("call", index) };
        json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments.to_string()}})
    });
    let (mut message, mut finish) = (json!({"role": "assistant", "content": speech.text}), "stop");
    if !speech.calls.is_empty() {
        message["content"] = json!((!speech.text.is_empty()).then_some(&speech.text));
        (message["tool_calls"], finish) = (calls.collect(), "tool_calls");
    }
    mock.dialect.embellish(mock, &mut message, speech.thinks);
    json!({
        "object": "chat.completion",
        "choices": [{"index": 0, "message": message, "finish_reason": if speech.cut_off { "length" } else { finish }}],
        "usage": {
            "prompt_tokens": asked.tokens(),
            "prompt_tokens_details": {"cached_tokens": asked.tokens() / 10 * 9},
            "completion_tokens": OUTPUT_TOKENS,
        },
    })
}

fn stream(reply: Value) -> Vec<Value> {
    let chunk = |delta: Value| json!({"choices": [{"index": 0, "delta": delta}]});
    let choice = &reply["choices"][0];
    let message = &choice["message"];
    let mut events = Vec::new();
    for field in ["reasoning_content", "reasoning", "reasoning_details", "thinking_blocks", "content"] {
        let blocks = message[field].as_array().into_iter().flatten();
        events.extend(blocks.flat_map(pieces).map(|piece| chunk(json!({field: [piece]}))));
        events.extend(words(&message[field]).map(|word| chunk(json!({field: word}))));
    }
    for (index, call) in message["tool_calls"].as_array().into_iter().flatten().enumerate() {
        let mut start = call.clone();
        start["index"] = index.into();
        let rest = json!({"index": index, "function": {"arguments": start["function"]["arguments"].take()}});
        events.extend([start, rest].map(|piece| chunk(json!({"tool_calls": [piece]}))));
    }
    events.extend([
        json!({"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}),
        json!({"choices": [], "usage": reply["usage"]}),
        json!("[DONE]"),
    ]);
    events
}

/// The pieces in which a block is streamed: its words one by one, and then its signature.
fn pieces(block: &Value) -> Vec<Value> {
    let Some(field) = ["text", "thinking"].into_iter().find(|field| block.get(field).is_some()) else {
        return vec![block.clone()];
    };
    let piece = |value: Value, signature: &str| {
        let mut piece = block.clone();
        piece[field] = value;
        if let Some(signed) = piece.get_mut("signature") {
            *signed = signature.into();
        }
        piece
    };
    let values: Vec<Value> = match block[field].as_array() {
        Some(parts) => parts.iter().flat_map(pieces).map(|part| json!([part])).collect(),
        None => words(&block[field]).map(Value::from).collect(),
    };
    let signed = block["signature"].as_str().map(|signature| piece("".into(), signature));
    values.into_iter().map(|value| piece(value, "")).chain(signed).collect()
}

fn refuse(mock: &Mock, refusal: Refusal) -> (u16, Value) {
    let too_long = mock.dialect.too_long(mock.window);
    let (status, message) = match refusal {
        Refusal::TooLong => (400, too_long.as_str()),
        Refusal::StaleBlock if mock.dialect == Dialect::Gemini => (400, "Corrupted thought signature."),
        Refusal::StaleBlock => (400, "Invalid `signature` in `thinking` block"),
        Refusal::Busy => (429, "Slow down."),
        Refusal::Down => (503, "Loading the model."),
        Refusal::Forbidden => (403, "Not allowed."),
    };
    (status, mock.dialect.error(status, message))
}
