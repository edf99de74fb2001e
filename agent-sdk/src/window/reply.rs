//! Makes a model's reply fit to log, and judges the counts that came with it.

use std::collections::HashSet;

use super::log::Count;
use super::slot::Slot;
use super::state::State;
use crate::item::ToolCall;
use crate::item::{Content, Item, Role, Source};
use crate::request::{Reply, Request, StopReason, Usage};

/// A shortfall under this many tokens is put down to the estimate.
const NOTICEABLE_LOSS: u64 = 512;

/// The items of a reply that can be sent back to a provider, each call with an id of its own.
pub(crate) fn usable_items(reply: Reply, last_item: u64) -> Vec<Item> {
    let mut items: Vec<Item> = Vec::new();
    let is_cut_off = |item: &Item| reply.stop == StopReason::Length && item.as_tool_call().is_some();
    for item in reply.items.into_iter().filter(|item| !is_cut_off(item)) {
        // Reasoning is refused without the item that it led to, even if that says nothing.
        let follows_reasoning = items.last().is_some_and(|before| before.opaque_kind().is_some());
        if is_usable(&item) || (follows_reasoning && item.is_assistants() && item.native().is_some()) {
            items.push(item);
        }
    }
    // Reasoning that leads to no item is refused too, unless the provider has yet to finish it.
    let is_said =
        |item: &Item| is_usable(item) && (item.opaque_kind().is_none() || reply.stop == StopReason::Paused);
    items.truncate(items.iter().rposition(is_said).map_or(0, |last| last + 1));

    let mut call_ids = HashSet::new();
    for (item, id) in items.iter_mut().zip(last_item + 1..) {
        item.source = Source::Model;
        if let Some(call) = item.as_tool_call()
            && (call.id().is_empty() || !call_ids.insert(call.id().to_owned()))
        {
            // Mistral takes only nine letters and digits.
            let call = ToolCall::new(format!("c{id:08}"), call.name(), call.arguments());
            item.content = Content::ToolCall(call).into();
        }
    }
    items
}

fn is_usable(item: &Item) -> bool {
    match item.content() {
        Content::Message { role, .. } => *role == Role::Assistant && !item.text().trim().is_empty(),
        Content::ToolCall(_) => true,
        Content::Opaque { .. } => item.native().is_some(),
        Content::ToolOutput { .. } => false,
    }
}

/// The provider's counts, or else our own.
pub(crate) fn usage(request: &Request, reply: &Reply) -> Usage {
    let estimate =
        || Usage::new(request.estimated_tokens, reply.items.iter().map(Item::estimated_tokens).sum());
    reported(reply).unwrap_or_else(estimate)
}

/// The provider's counts, if they are plausible. Some servers send zeros when they have not counted, and a
/// count larger than any window is ignored too.
pub(crate) fn reported(reply: &Reply) -> Option<Usage> {
    reply.usage.filter(|usage| (1..=u64::from(u32::MAX)).contains(&usage.input_tokens))
}

/// Ollama drops the oldest messages of a long prompt and answers 200. The signs are a count that falls
/// or levels off although the window only grows, or one of fewer tokens than the prompt has words.
pub(crate) fn judge_count(state: &State, reply: &Reply) -> Count {
    let Some(Usage { input_tokens: counted, .. }) = reported(reply) else { return Count::Estimated };
    let (before, then) = state.anchor.unwrap_or_default();
    if counted == before && !(then / 2..=(state.setup.tokens + then) * 2).contains(&before) {
        // A count that never changes and was never near the estimate is a placeholder.
        return Count::Estimated;
    }
    let added = state.tokens.saturating_sub(then);
    let lags = state.anchor.is_some()
        && counted <= before + added / 4
        && counted <= before + newest_words(state, added) / 2;
    // Reasoning from earlier turns is dropped by design, and its size is only a guess.
    let is_reasoning =
        |slot: &&Slot| slot.item.opaque_kind().is_some() || slot.shown.text().contains("</think>");
    let reasoning = || state.slots.iter().filter(is_reasoning).map(|slot| slot.tokens * 2).sum::<u64>();
    let is_far_behind = lags && counted + NOTICEABLE_LOSS + reasoning() < before + added;
    let too_few = counted * 2 + NOTICEABLE_LOSS < state.tokens && counted < newest_words(state, state.tokens);

    if too_few || is_far_behind {
        Count::Truncated
    } else if lags {
        // Keeping the old anchor lets a small shortfall add up to one that is noticed.
        Count::Estimated
    } else {
        Count::Reported
    }
}

/// What a reply means for its turn.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// It ends the turn, or calls tools.
    Answered,
    /// The provider goes on with it when it is sent back.
    Paused,
    /// The output cap cut it off with calls in it, whose arguments cannot be trusted.
    CallsCutOff,
    /// It has neither words nor calls. This says why.
    Empty(String),
}

pub(crate) fn outcome(request: &Request, reply: &Reply) -> Outcome {
    let has_calls = reply.calls().next().is_some();
    match reply.stop {
        StopReason::Length if has_calls => Outcome::CallsCutOff,
        StopReason::Paused if !has_calls && reply.items.iter().any(is_usable) => Outcome::Paused,
        _ if has_calls || !reply.said().trim().is_empty() => Outcome::Answered,
        StopReason::Length => Outcome::Empty(format!(
            "the model used its {} output tokens before it had answered; raise `max_output_tokens`, or have it \
             think less",
            request.max_output_tokens
        )),
        _ => Outcome::Empty("the model's reply was empty".to_owned()),
    }
}

/// A warning for the user about a reply that is accepted despite a flaw.
pub(crate) fn flaw(reply: &Reply, usage: &Usage) -> Option<String> {
    match reply.stop {
        StopReason::Length => Some(format!("the reply was cut off at {} tokens", usage.output_tokens)),
        StopReason::Other => Some("the model was stopped before it had finished".to_owned()),
        _ => None,
    }
}

/// The words in the window's last `tokens`. No tokenizer makes fewer tokens than that.
fn newest_words(state: &State, tokens: u64) -> u64 {
    let mut taken = 0;
    let newest = state.slots.iter().rev().take_while(|slot| {
        taken += slot.tokens;
        taken <= tokens
    });
    newest.map(|slot| slot.shown.text().split_whitespace().count() as u64).sum()
}
