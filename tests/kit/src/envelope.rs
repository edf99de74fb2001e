//! The ids, counters and opening events that the vendors write, and that their clients insist on. The SDK must do
//! without them, since other servers leave them out.

use serde_json::{Value, json};

use crate::json::words;
use crate::{Asked, Mock};

const CREATED_AT: u64 = 1_800_000_000;

pub(crate) fn complete(reply: &mut Value, mock: &Mock, asked: &Asked) {
    (reply["id"], reply["model"]) = (mock.id("reply", 0).into(), asked.request.body["model"].clone());
    let total = asked.tokens() + crate::mock::OUTPUT_TOKENS;
    match asked.route {
        "/messages" => {}
        "/chat/completions" => {
            (reply["created"], reply["usage"]["total_tokens"]) = (CREATED_AT.into(), total.into())
        }
        _ => {
            (reply["created_at"], reply["usage"]["total_tokens"]) = (CREATED_AT.into(), total.into());
            reply["usage"]["output_tokens_details"] = json!({"reasoning_tokens": 0});
            let items = reply["output"].as_array_mut().unwrap().iter_mut();
            for item in items.filter(|item| item["type"] != "reasoning" && item["type"] != "compaction") {
                item["status"] = "completed".into();
            }
        }
    }
}

pub(crate) fn complete_stream(mut events: Vec<Value>, reply: &Value, asked: &Asked) -> Vec<Value> {
    match asked.route {
        "/messages" => {}
        "/chat/completions" => {
            let gives_usage = asked.request.body["stream_options"]["include_usage"] == true;
            events.retain(|chunk| gives_usage || chunk.get("usage").is_none());
            events[0]["choices"][0]["delta"]["role"] = "assistant".into();
            for chunk in events.iter_mut().filter(|chunk| chunk.is_object()) {
                chunk["object"] = "chat.completion.chunk".into();
                for field in ["id", "model", "created"] {
                    chunk[field] = reply[field].clone();
                }
            }
        }
        _ => events = response_events(reply),
    }
    events
}

fn response_events(reply: &Value) -> Vec<Value> {
    let mut begun = reply.clone();
    (begun["status"], begun["output"], begun["usage"]) = ("in_progress".into(), json!([]), Value::Null);
    let mut events = vec![json!({"type": "response.created", "response": begun})];
    for (index, item) in reply["output"].as_array().unwrap().iter().enumerate() {
        for mut event in item_events(item) {
            (event["output_index"], event["item_id"]) = (index.into(), item["id"].clone());
            events.push(event);
        }
    }
    events
        .push(json!({"type": format!("response.{}", reply["status"].as_str().unwrap()), "response": reply}));
    for (number, event) in events.iter_mut().enumerate() {
        event["sequence_number"] = number.into();
    }
    events
}

fn item_events(item: &Value) -> Vec<Value> {
    let (mut begun, mut between) = (item.clone(), Vec::new());
    if item["type"] == "message" {
        let (part, empty) =
            (&item["content"][0], json!({"type": "output_text", "text": "", "annotations": []}));
        begun["content"] = json!([]);
        between.push(json!({"type": "response.content_part.added", "content_index": 0, "part": empty}));
        let delta = |word| json!({"type": "response.output_text.delta", "content_index": 0, "delta": word});
        between.extend(words(&part["text"]).map(delta));
        between.push(json!({"type": "response.content_part.done", "content_index": 0, "part": part}));
    } else if item["type"] == "function_call" {
        begun["arguments"] = "".into();
        between.push(json!({"type": "response.function_call_arguments.delta", "delta": item["arguments"]}));
    }
    let added = json!({"type": "response.output_item.added", "item": begun});
    [vec![added], between, vec![json!({"type": "response.output_item.done", "item": item})]].concat()
}
