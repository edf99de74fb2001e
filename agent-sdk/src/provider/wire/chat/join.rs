//! Joins a stream's pieces into the value that the server would have sent whole, whatever its fields.

use serde_json::{Value, json};

use crate::provider::wire::json::text;

/// The fields that hold the words of a list's element.
const WORDS: [&str; 3] = ["text", "thinking", "summary"];
/// The other fields that are known to come in pieces.
const IN_PIECES: [&str; 5] = ["content", "refusal", "reasoning", "reasoning_content", "arguments"];

/// Adds `piece` to `whole`.
pub(super) fn join(whole: &mut Value, piece: &Value) {
    join_field("", whole, piece);
}

fn join_field(name: &str, whole: &mut Value, piece: &Value) {
    match (&mut *whole, piece) {
        (_, Value::Null) => {}
        (Value::String(so_far), Value::String(more)) => {
            // A label, such as an id or a type, may be repeated in every piece.
            if so_far != more || WORDS.contains(&name) || IN_PIECES.contains(&name) {
                so_far.push_str(more);
            }
        }
        (Value::Object(fields), Value::Object(more)) => {
            for (name, piece) in more {
                join_field(name, fields.entry(name).or_insert(Value::Null), piece);
            }
        }
        (Value::Array(elements), Value::Array(more)) => more.iter().for_each(|piece| extend(elements, piece)),
        // Mistral sends its thinking as a list of parts, and the answer after it as a string.
        (Value::Array(parts), Value::String(more)) => {
            text_part(more).iter().for_each(|part| extend(parts, part));
        }
        (Value::String(so_far), Value::Array(_)) => {
            *whole = text_part(so_far).into_iter().collect();
            join_field(name, whole, piece);
        }
        _ => *whole = piece.clone(),
    }
}

fn text_part(text: &str) -> Option<Value> {
    (!text.is_empty()).then(|| json!({"type": "text", "text": text}))
}

fn extend(elements: &mut Vec<Value>, piece: &Value) {
    if let Some(last) = elements.last_mut().filter(|last| continues(last, piece)) {
        // LiteLLM may say a whole block again with its signature.
        if is_signed(piece) && WORDS.iter().all(|field| last[field] == piece[field]) {
            *last = piece.clone();
        } else {
            join(last, piece);
        }
    } else if !piece.is_object() || !elements.contains(piece) {
        elements.push(piece.clone());
    }
}

/// Whether `piece` is more of the element `last`. An index alone does not tell, since OpenRouter gives the
/// same one to blocks of different types.
fn continues(last: &Value, piece: &Value) -> bool {
    let has_words = |element: &Value| WORDS.iter().any(|field| !element[field].is_null());
    let agree = |field| last[field] == piece[field] || last[field].is_null() || piece[field].is_null();
    let is_same_block = ["type", "index", "id"].into_iter().all(agree);
    is_same_block && has_words(last) && !is_signed(last) && (has_words(piece) || is_signed(piece))
}

/// A signature ends a block.
fn is_signed(element: &Value) -> bool {
    !text(&element["signature"]).is_empty()
}
