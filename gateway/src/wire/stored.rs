//! Responses that the provider keeps, for a later request to name in place of its history.
//!
//! An agent knows a managed reply by the id of its first round, but only the last round's response holds all of it.
//! That response may also hold calls of ours, which the agent cannot answer.

use transom_sdk::proxy::is_built_in;
use transom_sdk::{Api, Item, Native, OpaqueKind, Source};

use super::entry::pieces;
use super::messages::messages;
use super::request::Body;
use crate::json::{self, Object, array, object};

/// The form of an item that holds a response's id, and is never sent. This name is stored.
const RESPONSE_ID: &str = "gateway/response-id";

/// The item by which a window remembers this response.
pub(crate) fn id_item(response: &str) -> Item {
    let id = Object::parse(response).raw("id");
    Item::opaque(OpaqueKind::Reasoning, Native::new(RESPONSE_ID, id).movable())
}

pub(super) fn is_id_item(item: &Item) -> bool {
    item.native().is_some_and(|native| native.issuer() == RESPONSE_ID)
}

/// `body` as the provider needs it, given the window that the response which it names had left.
pub(crate) fn following(body: &Body<'_>, window: &[Item]) -> Option<String> {
    let (marker, round) = window[window.iter().rposition(is_id_item)?..].split_first()?;
    let is_our_output =
        |item: &&Item| item.source() == Source::Tool && item.tool_name().is_some_and(is_built_in);
    let outputs = Vec::from_iter(round.iter().filter(is_our_output).cloned());
    let mut input = messages(Api::Responses, &outputs);
    input.extend(pieces(body.fields.raw("input")).into_iter().map(|piece| match json::is_string(piece) {
        true => object(&[("role", r#""user""#), ("content", piece)]).into(),
        false => piece.into(),
    }));
    let input = if outputs.is_empty() { body.fields.raw("input").to_owned() } else { array(&input) };
    Some(body.fields.with(&[("previous_response_id", marker.native()?.json()), ("input", &input)]))
}
