//! OpenAI's Responses API, used statelessly, and its compact endpoint.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::json::{Checked, check_name, list, only_fields, string, words};
use crate::mock::{OUTPUT_TOKENS, Wire};
use crate::{Asked, Dialect, Mock, Refusal, Request, Speech};

pub(crate) const WIRE: Wire = Wire { read, reply, stream, refuse };
const COMPACT_FIELDS: &str = "model input instructions tools reasoning prompt_cache_key";
const OTHER_FIELDS: &str = "tool_choice max_output_tokens store include stream";

fn read(Request { route, body, .. }: &Request, asked: &mut Asked) -> Checked {
    asked.is_for_block = *route == "/responses/compact";
    if asked.is_the_sdks() && asked.is_for_block {
        only_fields(body, COMPACT_FIELDS)?;
    } else if asked.is_the_sdks() {
        only_fields(body, &format!("{COMPACT_FIELDS} {OTHER_FIELDS}"))?;
        require!(body["store"] == false, "the conversation would be stored");
        require!(body["max_output_tokens"].as_u64().is_some_and(|cap| cap >= 16), "a cap below 16");
    }
    let is_included = list(&body["include"])?.contains(&json!("reasoning.encrypted_content"));
    asked.gets_encrypted_reasoning = is_included || asked.mock.dialect != Dialect::Azure;
    read_tools(&body["tools"], asked)?;
    asked.instructions(body["instructions"].as_str().unwrap_or_default());

    let (input, mut ids) = (list(&body["input"])?, HashSet::new());
    require!(!input.is_empty(), "no input");
    for (index, item) in input.iter().enumerate() {
        require!(item["id"].as_str().is_none_or(|id| ids.insert(id)), "{} comes twice", item["id"]);
        check_reasoning(input[..index].last(), item, input.get(index + 1))?;
        require!(
            item["type"] != "compaction_trigger" || index + 1 == input.len(),
            "a trigger that is not last"
        );
        if asked.is_the_sdks() { read_item(item, asked)? } else { read_any_clients_item(item, asked)? }
    }
    require!(asked.is_for_block || asked.last("assistant").is_none(), "there is nothing to answer");
    Ok(())
}

fn read_tools(tools: &Value, asked: &mut Asked) -> Checked {
    for tool in list(tools)? {
        require!(
            tool["strict"].is_boolean() || !asked.is_the_sdks(),
            "a tool that leaves `strict` to the server"
        );
        let named_by = if tool["type"] == "function" || tool.get("name").is_some() { "name" } else { "type" };
        asked.tool(check_name(string(tool, named_by)?, 64)?, &tool.to_string());
    }
    Ok(())
}

/// Reads the kinds of item that the SDK never sends, and rewrites the others as it would send them.
fn read_any_clients_item(item: &Value, asked: &mut Asked) -> Checked {
    let mut plain = item.clone();
    let fields = plain.as_object_mut().ok_or("an item that is not an object")?;
    fields.retain(|name, value| {
        !value.is_null() && !["status", "internal_chat_message_metadata_passthrough"].contains(&&**name)
    });
    match (item["type"].as_str().unwrap_or("message"), item["role"].as_str()) {
        ("additional_tools", _) => return read_tools(&item["tools"], asked),
        ("configuration_update", _) => return asked.check_answered(),
        ("compaction_trigger", _) => {
            asked.is_for_block = true;
            return asked.check_answered();
        }
        ("message", Some("system" | "developer")) => {
            let text = content(&item["content"], "user", asked)?;
            asked.instructions(&text);
            return asked.check_answered();
        }
        ("reasoning", _) if item["id"].is_null() => {
            plain["id"] = asked.verify(string(item, "encrypted_content")?)?.into();
        }
        ("agent_message", _) => return asked.message("user", &item["content"].to_string()),
        ("custom_tool_call", _) => {
            (plain["type"], plain["arguments"]) = ("function_call".into(), item["input"].clone())
        }
        ("custom_tool_call_output", _) => plain["type"] = "function_call_output".into(),
        (kind, _) => plain["type"] = kind.into(),
    }
    read_item(&plain, asked)
}

/// A reasoning item `rs_X` and the item `…_X_led` that it led to come together or not at all.
fn check_reasoning(before: Option<&Value>, item: &Value, after: Option<&Value>) -> Checked {
    let stem = |item: Option<&Value>| Some(item?["id"].as_str()?.split_once('_')?.1.to_owned());
    let Some(own) = stem(Some(item)) else { return Ok(()) };
    if item["type"] == "reasoning" {
        require!(stem(after) == Some(format!("{own}_led")), "reasoning without the item that it led to");
    } else if let Some(reasoning) = own.strip_suffix("_led") {
        require!(stem(before).as_deref() == Some(reasoning), "an item without its reasoning");
    }
    Ok(())
}

fn read_item(item: &Value, asked: &mut Asked) -> Checked {
    match string(item, "type")? {
        "message" => {
            let role = string(item, "role")?;
            require!(matches!(role, "user" | "assistant"), "a `{role}` message in the conversation");
            let text = content(&item["content"], role, asked)?;
            asked.message(role, &text)
        }
        "function_call" => {
            require!(string(item, "call_id")?.len() <= 64, "a call id over 64 characters");
            asked.turn_to("assistant");
            asked.call(string(item, "call_id")?, string(item, "name")?, string(item, "arguments")?)
        }
        "function_call_output" => {
            let text = content(&item["output"], "tool", asked)?;
            asked.result(string(item, "call_id")?, text)
        }
        "reasoning" => {
            only_fields(item, "type id summary encrypted_content")?;
            require!(
                item.get("encrypted_content").is_some(),
                "Items are not persisted when `store` is false."
            );
            let is_own = asked.verify(string(item, "encrypted_content")?)? == string(item, "id")?;
            require!(is_own && item["summary"] == json!([]), "a changed reasoning item");
            asked.turn_to("assistant");
            asked.write("<|reasoning|>");
            Ok(())
        }
        "compaction" => {
            only_fields(item, "type id encrypted_content")?;
            let summary = reversed(asked.verify(string(item, "encrypted_content")?)?);
            asked.turn_to("compaction");
            asked.message("block", &summary)
        }
        other => Err(format!("an item of the unknown type `{other}`")),
    }
}

/// Gives the turn to `role`, and returns what it says.
fn content(content: &Value, role: &str, asked: &mut Asked) -> Checked<String> {
    asked.turn_to(role);
    if let Some(text) = content.as_str() {
        return Ok(text.to_owned());
    }
    let texts =
        content.as_array().ok_or("no content")?.iter().map(|part| match (string(part, "type")?, role) {
            ("output_text", "assistant") | ("input_text", "user" | "tool") => string(part, "text"),
            ("input_image", "user" | "tool") => asked.attachment(string(part, "image_url")?),
            ("input_file", "user" | "tool") => {
                string(part, "filename").and(asked.attachment(string(part, "file_data")?))
            }
            (kind, _) => Err(format!("a `{kind}` part from `{role}`")),
        });
    texts.collect()
}

/// A cipher good enough to keep a block's words from whoever searches for them.
fn reversed(text: &str) -> String {
    text.chars().rev().collect()
}

fn reply(mock: &Mock, asked: &Asked, speech: &Speech) -> Value {
    let usage = json!({
        "input_tokens": asked.tokens(),
        "input_tokens_details": {"cached_tokens": asked.tokens() / 10 * 9},
        "output_tokens": OUTPUT_TOKENS,
    });
    if asked.route == "/responses/compact" {
        return json!({"object": "response.compaction", "output": compacted(mock, asked, speech), "usage": usage});
    }
    let mut reply = json!({
        "id": mock.id("resp", 0), "object": "response", "status": "completed",
        "output": output(mock, asked, speech), "usage": usage,
    });
    if asked.is_for_block {
        reply["output"] = json!([compacted(mock, asked, speech).pop()]);
    }
    if speech.cut_off {
        reply["status"] = "incomplete".into();
        reply["incomplete_details"] = json!({"reason": "max_output_tokens"});
    }
    reply
}

fn output(mock: &Mock, asked: &Asked, speech: &Speech) -> Vec<Value> {
    let mut items = Vec::new();
    let id = |prefix, index| mock.id(prefix, index) + if speech.thinks && index == 0 { "_led" } else { "" };
    if !speech.text.is_empty() {
        let content = json!([{"type": "output_text", "text": speech.text, "annotations": []}]);
        items.push(json!({"type": "message", "id": id("msg", 0), "role": "assistant", "content": content}));
    }
    for (name, arguments) in &speech.calls {
        let mut call = match arguments {
            Value::String(input) if mock.serves_any_client => {
                json!({"type": "custom_tool_call", "id": id("ctc", items.len()), "input": input})
            }
            _ => {
                json!({"type": "function_call", "id": id("fc", items.len()), "arguments": arguments.to_string()})
            }
        };
        (call["call_id"], call["name"]) = (mock.call_id("call", items.len()).into(), json!(name));
        if let Some((namespace, name)) = name.split_once('.') {
            (call["namespace"], call["name"]) = (namespace.into(), name.into());
        }
        items.push(call);
    }
    if speech.thinks {
        let id = mock.id("rs", 0);
        let mut reasoning = json!({"type": "reasoning", "id": id, "summary": []});
        if asked.gets_encrypted_reasoning {
            reasoning["encrypted_content"] = mock.sign(&id).into();
        }
        items.insert(0, reasoning);
    }
    items
}

/// The user's last message is kept, and one item stands for the rest.
fn compacted(mock: &Mock, asked: &Asked, speech: &Speech) -> Vec<Value> {
    let request = asked.messages.iter().rfind(|(role, _)| role == "user").map_or("", |(_, text)| text);
    let content = json!([{"type": "input_text", "text": request}]);
    let kept = json!({"type": "message", "id": mock.id("msg", 0), "role": "user", "content": content});
    let sealed = mock.sign(&reversed(&speech.text));
    let item = json!({"type": "compaction", "id": mock.id("cmp", 1), "encrypted_content": sealed, "created_by": "server"});
    if speech.text.is_empty() { vec![kept] } else { vec![kept, item] }
}

/// The last event leaves the items out, as it does on some servers.
fn stream(mut reply: Value) -> Vec<Value> {
    let mut events =
        vec![json!({"type": "response.created", "response": {"id": reply["id"], "error": null}})];
    for item in std::mem::take(reply["output"].as_array_mut().unwrap()) {
        if item["type"] == "message" {
            let delta = |word| json!({"type": "response.output_text.delta", "delta": word});
            events.extend(words(&item["content"][0]["text"]).map(delta));
            events.push(json!({"type": "response.content_part.done"}));
        }
        events.push(json!({"type": "response.output_item.done", "item": item}));
    }
    events
        .push(json!({"type": format!("response.{}", reply["status"].as_str().unwrap()), "response": reply}));
    events
}

fn refuse(_: &Mock, refusal: Refusal) -> (u16, Value) {
    let (status, code, message) = match refusal {
        Refusal::TooLong => (400, "context_length_exceeded", "Your input exceeds the context window."),
        Refusal::StaleBlock => {
            (400, "invalid_encrypted_content", "The encrypted content could not be verified.")
        }
        Refusal::Busy => (429, "rate_limit_exceeded", "Slow down."),
        Refusal::Down => (500, "server_error", "Something went wrong."),
        Refusal::Forbidden => (429, "insufficient_quota", "You exceeded your quota."),
    };
    (status, json!({"error": {"type": "invalid_request_error", "code": code, "message": message}}))
}
