//! The `provider` strategy: the provider compacts, and what it returns goes back to it unchanged.

use serde_json::{Map, Value};

use super::draft::{Draft, covered_by, in_order, is_raw};
use super::summary::NewestStep;
use super::{Drafted, OldWindow, Plan};
use crate::item::{Item, OpaqueKind, Source};
use crate::model::ProviderError;
use crate::model::{Model, ProviderCompaction};
use crate::request::{Purpose, Reply};
use crate::text::redact::redact;
use crate::window::Note;
use crate::window::prompt::Prompt;
use crate::window::slot::{Slot, View, total};
use crate::window::state::State;

/// The lowest threshold that Anthropic accepts.
const LEAST_THRESHOLD: u64 = 50_000;
const PAUSE: &str = "[The conversation is paused to be compacted.]";

#[derive(Debug)]
struct Provided {
    newest: NewestStep,
    /// What the provider returned, once it has.
    block: Option<Vec<Slot>>,
    problem: Option<String>,
}

pub(super) fn plan(old: &OldWindow<'_>) -> Box<dyn Plan> {
    let was_refused = old.state.carried.calibration.block_refused;
    let problem = was_refused.then(|| "the provider refused its last block".to_owned());
    Box::new(Provided { newest: NewestStep::find(old), block: None, problem })
}

pub(super) fn suits_model(model: &Model) -> bool {
    takes_prompt_of(model, model.context_window)
}

pub(super) fn suits_window(old: &OldWindow<'_>) -> bool {
    let (state, budget, newest) = (old.state, old.budget(), NewestStep::find(old));
    let size = Prompt::of_window(state, Purpose::ProviderCompaction, newest.start).size;
    let has_history = newest.older(state).iter().any(|slot| is_raw(state, slot));
    takes_prompt_of(&state.setup.model, size) && has_history && size <= budget.limit.min(budget.window)
}

pub(super) fn watches_trigger(state: &State, trigger: u64) -> bool {
    state.setup.model.provider_compaction == Some(ProviderCompaction::AtThreshold)
        && !state.carried.calibration.block_refused
        && trigger >= LEAST_THRESHOLD
}

fn takes_prompt_of(model: &Model, size: u64) -> bool {
    match model.provider_compaction {
        None => false,
        Some(ProviderCompaction::AtThreshold) => size > LEAST_THRESHOLD,
        Some(ProviderCompaction::OnDemand) => true,
    }
}

impl Plan for Provided {
    fn prompt(&self, old: &OldWindow<'_>) -> Option<Prompt> {
        if self.block.is_some() {
            return None;
        }
        let mut prompt = Prompt::of_window(old.state, Purpose::ProviderCompaction, self.newest.start);
        // The two kinds of block cannot be mixed, so a threshold model is made to compact by setting a
        // threshold that the prompt already exceeds.
        let by_threshold = old.state.setup.model.provider_compaction == Some(ProviderCompaction::AtThreshold);
        prompt.compaction_threshold = by_threshold.then_some(LEAST_THRESHOLD);
        // A threshold request is an ordinary one, and some models refuse those if they end with the model's
        // own words.
        if by_threshold && prompt.items.last().is_some_and(Item::is_assistants) {
            let pause = Item::written(Source::Guidance, PAUSE);
            prompt.size += pause.estimated_tokens();
            prompt.items.push(pause);
        }
        Some(prompt)
    }

    fn answer(&mut self, old: &OldWindow<'_>, answer: Result<&Reply, &ProviderError>) {
        self.problem = self.take_block(old, answer).err();
    }

    fn given_up(&self) -> Option<&str> {
        self.problem.as_deref()
    }

    fn rebuild(&self, old: &OldWindow<'_>, draft: Draft<'_>, _: &[Note]) -> Result<Drafted, String> {
        Ok((self.assemble(old, draft, self.block.as_deref().unwrap_or_default()), None))
    }
}

impl Provided {
    /// Takes the provider's block, or says why it will not do.
    fn take_block(
        &mut self,
        old: &OldWindow<'_>,
        answer: Result<&Reply, &ProviderError>,
    ) -> Result<(), String> {
        let reply = answer.map_err(|error| format!("the provider's compaction failed: {error}"))?;
        let last =
            reply.items.iter().rposition(is_block).ok_or("the provider returned no compaction block")?;
        if reply.items.iter().filter(|item| is_block(item)).any(shows_a_key) {
            return Err("the provider's block holds what looks like a key".to_owned());
        }
        // Drop whatever the model said after the block, since the next window will ask for that answer again.
        let said = reply.items[last..].iter().skip(1).position(|item| item.source == Source::Model);
        let returned = &reply.items[..said.map_or(reply.items.len(), |offset| last + 1 + offset)];

        let block = self.slots_of(old.state, returned);

        let budget = old.budget();
        let trial = self.assemble(old, Draft::new(old.state, &budget, old.state.setup.offer), &block);
        if total(&trial) > budget.room() / 8 * 7 {
            return Err("the provider's compaction freed too little room".to_owned());
        }
        self.block = Some(block);
        Ok(())
    }

    /// OpenAI returns the same kept messages each time. They are logged once, and referred to from then on.
    fn slots_of(&self, state: &State, returned: &[Item]) -> Vec<Slot> {
        let covers = covered_by(self.newest.older(state));
        let mut kept_before: Vec<&Slot> = state.provided().iter().collect();
        let slot_of = |item: &Item| {
            let is_same = |slot: &&Slot| item.opaque_kind().is_none() && slot.item.content == item.content;
            if let Some(index) = kept_before.iter().position(is_same) {
                return kept_before.remove(index).clone();
            }
            let (source, covers) =
                if is_block(item) { (Source::Summary, covers) } else { (Source::Guidance, None) };
            Slot::whole(&Item { id: 0, source, covers, ..item.clone() }, View::Provided)
        };
        returned.iter().map(slot_of).collect()
    }

    /// The block must come first, so there is no introduction.
    fn assemble(&self, old: &OldWindow<'_>, mut draft: Draft<'_>, block: &[Slot]) -> Vec<Slot> {
        let block = draft.take(block.to_vec());
        // OpenAI keeps the user's messages beside its block, and a second copy would be kept next time.
        let is_kept = |request: &Item| block.iter().any(|slot| slot.item.content == request.content);
        let has_round = self.newest.round(old.state).is_some();
        let is_there = has_round && old.state.request().is_some_and(is_kept);
        let open = if is_there { Vec::new() } else { draft.open_request() };
        let mut interrupted = draft.interrupted_requests();
        interrupted.retain(|slot| !is_kept(&slot.item));
        let round = self.newest.carry(old.state, &mut draft);
        [block, in_order([interrupted, open, round])].concat()
    }
}

fn is_block(item: &Item) -> bool {
    item.opaque_kind() == Some(OpaqueKind::Compaction) && item.native().is_some()
}

/// Whether a block's prose holds a key, which cannot be redacted because the block is signed. Ciphertext is
/// ignored, since it can look like anything.
fn shows_a_key(block: &Item) -> bool {
    let json = block.native().map_or("", |native| native.json());
    let fields: Map<String, Value> = serde_json::from_str(json).unwrap_or_default();
    let mut prose = fields.values().filter_map(Value::as_str).filter(|text| text.contains(' '));
    prose.any(|text| redact(text) != text)
}
