//! The answer to a request that is not streamed, put together from the events of a stream.

use serde_json::{Value, json};

use super::{list, text};

pub(super) fn answer(route: &str, events: &[Value]) -> Value {
    match route {
        "chat/completions" => completion(events),
        "responses" => response(events),
        _ => message(events),
    }
}

fn append(whole: &mut Value, piece: &Value) {
    *whole = (text(whole) + &text(piece)).into();
}

fn completion(events: &[Value]) -> Value {
    let mut choice = json!({"index": 0, "message": {"role": "assistant", "content": null}});
    for piece in events.iter().flat_map(|event| list(&event["choices"])) {
        let (message, delta) = (&mut choice["message"], &piece["delta"]);
        if delta["content"].is_string() {
            append(&mut message["content"], &delta["content"]);
        }
        for call in list(&delta["tool_calls"]) {
            if call["id"].is_string() {
                message["tool_calls"] =
                    json!([{"id": call["id"], "type": "function", "function": call["function"]}]);
            }
            append(&mut message["tool_calls"][0]["function"]["arguments"], &call["function"]["arguments"]);
        }
        choice["finish_reason"] = piece["finish_reason"].clone();
    }
    let usage = events.iter().find_map(|event| event.get("usage"));
    json!({"object": "chat.completion", "choices": [choice], "usage": usage})
}

fn response(events: &[Value]) -> Value {
    let mut response = events.last().unwrap()["response"].clone();
    response["output"] = events.iter().filter_map(|event| event.get("item")).cloned().collect();
    response
}

fn message(events: &[Value]) -> Value {
    let mut message = events[0]["message"].clone();
    let mut blocks: Vec<Value> = Vec::new();
    for event in events {
        blocks.extend(event.get("content_block").cloned());
        let (Some(delta), Some(block)) = (event.get("delta"), blocks.last_mut()) else { continue };
        match delta["type"].as_str().and_then(|kind| kind.strip_suffix("_delta")) {
            Some("input_json") => block["input"] = text(&delta["partial_json"]).parse().unwrap(),
            Some(field) => append(&mut block[field], &delta[field]),
            None => {
                message["stop_reason"] = delta["stop_reason"].clone();
                message["usage"]["output_tokens"] = event["usage"]["output_tokens"].clone();
            }
        }
    }
    message["content"] = blocks.into();
    message
}
