//! The `incremental` strategy: summarise only the oldest raw run, and keep the rest as it is.
//!
//! A window is its summaries, oldest first, then a raw tail. A compaction adds one summary and leaves
//! the others byte for byte, so the prompt cache holds up to there. When they outgrow their share, the
//! earlier ones are first merged into one.

use std::ops::Range;

use super::draft::{Draft, in_order, is_live, is_raw};
use super::summarizer::Summarizer;
use super::summary::{FALLBACK, HANDOFF, NewestStep};
use super::{Drafted, OldWindow, Plan};
use crate::item::Source;
use crate::model::ProviderError;
use crate::request::Reply;
use crate::window::Note;
use crate::window::budget::Budget;
use crate::window::prompt::Prompt;
use crate::window::settings::wording;
use crate::window::slot::{Slot, steps, total};
use crate::window::state::State;

const REQUEST: &str = include_str!("../../prompts/incremental.md");
const MERGE: &str = include_str!("../../prompts/merge.md");
const EXPAND: &str = include_str!("../../prompts/expand.md");
/// The longest summary of raw messages, in tokens. The figure is lossless-claw's.
const LONGEST_LEAF: u64 = 2_400;

#[derive(Debug)]
struct Incremental {
    newest: NewestStep,
    /// The slots that the new summary stands for. Summaries come before, and the tail after.
    run: Range<usize>,
    /// The estimated size to bring the conversation down to.
    target: u64,
    leaf: Option<Summarizer>,
    merge: Option<Summarizer>,
}

pub(super) fn plan(old: &OldWindow<'_>) -> Box<dyn Plan> {
    Box::new(Incremental::new(old))
}

impl Incremental {
    fn new(old: &OldWindow<'_>) -> Self {
        let (state, budget) = (old.state, old.budget());
        let newest = NewestStep::find(old);
        let start =
            state.slots.iter().rposition(|slot| slot.source() == Source::Summary).map_or(0, |last| last + 1);
        let start = start.max(state.provided().len());
        let earlier: Vec<&Slot> = earlier_summaries(state).collect();
        let earlier_tokens: u64 = earlier.iter().map(|slot| slot.tokens).sum();

        let target = target(state, &budget);
        let leaf_share = leaf_share(&budget);
        let merges = earlier.len() > 1 && earlier_tokens + leaf_share > leaf_share * 5;
        let summaries = leaf_share + if merges { leaf_share * 2 } else { earlier_tokens };
        let request = total(&Draft::new(state, &budget, state.setup.offer).live_request());
        let tail_allowance = target.saturating_sub(total(state.provided()) + summaries + request);

        let run = start..tail_start(state, start..newest.start, tail_allowance);
        let is_new = state.slots[run.clone()].iter().any(|slot| is_raw(state, slot));
        let summary_prompt = wording(&old.settings.summary_prompt, REQUEST);
        Self {
            leaf: is_new.then(|| Summarizer::new(old, run.clone(), summary_prompt, leaf_share)),
            merge: merges.then(|| Summarizer::new(old, state.provided().len()..start, MERGE, leaf_share * 2)),
            newest,
            run,
            target,
        }
    }

    /// The size of the steps that no summary stands for, and that must therefore stay.
    fn tail(&self, state: &State) -> u64 {
        let tail = self.newest.older(state)[self.run.end..].iter().filter(|slot| is_raw(state, slot));
        tail.map(|slot| slot.tokens).sum()
    }

    /// The round before `tail`, cut to the room that is left, so that one large result cannot empty the tail.
    fn bridge(&self, state: &State, tail: &[Slot], draft: &mut Draft<'_>) -> Vec<Slot> {
        let is_kept =
            |step: &&[Slot]| step.iter().any(|slot| tail.iter().any(|kept| kept.item.id == slot.item.id));
        let older = &self.newest.older(state)[self.run.start..];
        let before = steps(older).take_while(|step| !is_kept(step)).last();
        let round = before.filter(|step| step.iter().any(|slot| slot.source() == Source::Tool));
        let left = self.target.saturating_sub(draft.taken());
        if left < self.target / 8 { Vec::new() } else { draft.round(round.unwrap_or_default(), left) }
    }
}

impl Plan for Incremental {
    fn prompt(&self, old: &OldWindow<'_>) -> Option<Prompt> {
        self.leaf.iter().chain(&self.merge).find_map(|summarizer| summarizer.prompt(old))
    }

    fn answer(&mut self, old: &OldWindow<'_>, answer: Result<&Reply, &ProviderError>) {
        if let Some(asking) =
            self.leaf.iter_mut().chain(&mut self.merge).find(|summarizer| summarizer.is_asking())
        {
            asking.answer(old, answer);
        }
        // If the model has just failed to summarise, do not wait on it a second time.
        if self.leaf.as_ref().is_some_and(|leaf| !leaf.is_asking() && leaf.summary().is_err()) {
            self.merge = None;
        }
    }

    fn rebuild(&self, old: &OldWindow<'_>, mut draft: Draft<'_>, _: &[Note]) -> Result<Drafted, String> {
        let state = old.state;
        let leaf = self.leaf.as_ref().map(Summarizer::summary).transpose();
        let merged = self.merge.as_ref().map(Summarizer::summary).transpose();
        if let Err(failure) = &leaf {
            failure.allow_fallback(old)?;
        }
        let problem = leaf.as_ref().err().or(merged.as_ref().err()).map(|failure| failure.problem.clone());
        let drops_tail = leaf.is_err() && old.is_rescue();

        let handoff =
            if leaf.is_ok() { wording(&old.settings.handoff_prompt, HANDOFF) } else { FALLBACK.trim() };
        let expand = if draft.offer.history { EXPAND.trim() } else { "" };
        let (room, share) = (draft.budget.room(), leaf_share(draft.budget));
        let request = draft.live_request();
        let introduction = draft.introduction(&[], format!("{handoff} {expand}").trim_end());
        let block = draft.provider_block(room / 3);
        let leaf = leaf
            .unwrap_or_else(|failure| failure.partial)
            .map(|leaf| draft.summary(&leaf, share))
            .unwrap_or_default();
        let earlier = match merged {
            Ok(Some(merged)) => draft.summary(&merged, share * 2),
            _ => draft.earlier_summaries(earlier_summaries(state), (share * 6).max(room / 4)),
        };

        // A large newest round may take all that is left, but always gets enough to be of use.
        let round_share = self.target.saturating_sub(draft.taken()).max(self.target / 2);
        let round = draft.round(self.newest.round(state).unwrap_or_default(), round_share);
        let older = &self.newest.older(state)[self.run.start..];
        let tail = draft.recent_steps(older, self.target.saturating_sub(draft.taken()).max(self.tail(state)));
        let bridge = self.bridge(state, &tail, &mut draft);

        let recent = if drops_tail { Vec::new() } else { [bridge, tail].concat() };
        let conversation = in_order([recent, request, round]);
        Ok(([block, introduction, earlier, leaf, conversation].concat(), problem))
    }
}

fn earlier_summaries(state: &State) -> impl DoubleEndedIterator<Item = &Slot> {
    state.slots.iter().skip(state.provided().len()).filter(|slot| slot.source() == Source::Summary)
}

/// Seven sixteenths of the prompt, or of the trigger if that is less: 80,000 tokens come down to 35,000.
fn target(state: &State, budget: &Budget) -> u64 {
    let prompt = state.size().min(budget.trigger) / 16 * 7;
    let conversation = budget.allowance(prompt.saturating_sub(state.setup.tokens));
    // Large instructions must not squeeze the conversation out.
    conversation.max(state.tokens.min(budget.room()) / 4)
}

fn leaf_share(budget: &Budget) -> u64 {
    (budget.room() / 20).clamp(64, LONGEST_LEAF)
}

/// The first step of `older` from which all the rest of the window fits in `allowance`.
fn tail_start(state: &State, older: Range<usize>, allowance: u64) -> usize {
    let size = |slots: &[Slot]| {
        slots.iter().filter(|slot| !is_live(state, slot)).map(|slot| slot.tokens).sum::<u64>()
    };
    let mut taken = size(&state.slots[older.end..]);
    let mut start = older.end;
    for step in steps(&state.slots[older]).rev() {
        taken += size(step);
        if taken > allowance {
            break;
        }
        start -= step.len();
    }
    start
}
