//! The `summary` strategy, and what takes its place when no summary can be had.
//!
//! The newest step is not summarised. The model has yet to act on it, and leaving it out makes the
//! summary request an extension of the last prompt, which is cached and known to fit.

use super::draft::{Draft, in_order, is_raw, rounds};
use super::summarizer::Summarizer;
use super::{Drafted, OldWindow, Plan};
use crate::item::Source;
use crate::model::ProviderError;
use crate::request::Reply;
use crate::window::Note;
use crate::window::budget::Budget;
use crate::window::prompt::Prompt;
use crate::window::settings::wording;
use crate::window::slot::{Slot, total};
use crate::window::state::State;

const REQUEST: &str = include_str!("../../prompts/summary.md");
pub(super) const HANDOFF: &str = include_str!("../../prompts/handoff.md");
pub(super) const FALLBACK: &str = include_str!("../../prompts/fallback.md");
const LONGEST_SUMMARY: u64 = 8_000;
const MOST_PAST_REQUESTS: u64 = 20_000;

#[derive(Debug)]
struct Summary {
    newest: NewestStep,
    /// `None` when nothing before the newest step is new.
    summarizer: Option<Summarizer>,
}

pub(super) fn plan(old: &OldWindow<'_>) -> Box<dyn Plan> {
    Box::new(Summary::new(old))
}

impl Summary {
    fn new(old: &OldWindow<'_>) -> Self {
        let (state, newest) = (old.state, NewestStep::find(old));
        let is_new = newest.older(state).iter().any(|slot| is_raw(state, slot));
        let (request, share) = (wording(&old.settings.summary_prompt, REQUEST), summary_share(&old.budget()));
        Self { summarizer: is_new.then(|| Summarizer::new(old, 0..newest.start, request, share)), newest }
    }
}

impl Plan for Summary {
    fn prompt(&self, old: &OldWindow<'_>) -> Option<Prompt> {
        self.summarizer.as_ref()?.prompt(old)
    }

    fn answer(&mut self, old: &OldWindow<'_>, answer: Result<&Reply, &ProviderError>) {
        if let Some(summarizer) = &mut self.summarizer {
            summarizer.answer(old, answer);
        }
    }

    fn rebuild(&self, old: &OldWindow<'_>, mut draft: Draft<'_>, _: &[Note]) -> Result<Drafted, String> {
        let (summary, problem) = match self.summarizer.as_ref().map(Summarizer::summary).transpose() {
            Err(failure) => {
                failure.allow_fallback(old)?;
                (failure.partial, Some(failure.problem))
            }
            Ok(summary) => (summary, None),
        };
        let (state, room) = (old.state, draft.budget.room());
        let older = self.newest.older(state);
        let earlier =
            || older.iter().skip(state.provided().len()).filter(|slot| slot.source() == Source::Summary);
        let has_summary = problem.is_none() && (summary.is_some() || earlier().next().is_some());
        let handoff =
            if has_summary { wording(&old.settings.handoff_prompt, HANDOFF) } else { FALLBACK.trim() };

        let request = draft.live_request();
        let introduction = draft.introduction(&[], handoff);
        let round = self.newest.carry(state, &mut draft);
        let summaries = match &summary {
            Some(summary) => draft.summary(summary, summary_share(draft.budget)),
            None => draft.earlier_summaries(earlier(), room / 3),
        };
        // A provider's block stays unless the new summary was written with it in view.
        let block_was_read = self.summarizer.as_ref().is_some_and(Summarizer::read_the_window);
        let block = if block_was_read { Vec::new() } else { draft.provider_block(room / 3) };
        if problem.is_some() && old.is_rescue() {
            return Ok(([block, introduction, summaries, in_order([request, round])].concat(), problem));
        }
        let spare = (room / 2).saturating_sub(total(&round) + total(&summaries) + total(&block));
        let recent = if problem.is_some() { draft.recent_steps(older, spare) } else { Vec::new() };
        let before = recent.first().map_or(u64::MAX, |slot| slot.item.id);
        let past = draft.past_requests(before, (room / 8).min(MOST_PAST_REQUESTS));

        Ok(([block, introduction, past, summaries, in_order([recent, request, round])].concat(), problem))
    }
}

/// The step that the model has yet to act on: the last round, or else the request itself.
#[derive(Debug)]
pub(super) struct NewestStep {
    /// Its first slot, or the window's length if there is no such step.
    pub start: usize,
}

impl NewestStep {
    /// A round that the next window could not hold does not count, so it is summarised with the rest.
    pub(super) fn find(old: &OldWindow<'_>) -> Self {
        let (state, budget) = (old.state, old.budget());
        let first = match rounds(state).next() {
            Some(round) => {
                let mut trial = Draft::new(state, &budget, state.setup.offer);
                trial.live_request();
                round.first().filter(|_| !trial.round(round, round_share(&budget) / 2).is_empty())
            }
            None => state.live_request(),
        };
        let start = first.and_then(|first| state.slots.iter().position(|slot| slot.item.id == first.item.id));
        Self { start: start.unwrap_or(state.slots.len()) }
    }

    pub(super) fn older<'a>(&self, state: &'a State) -> &'a [Slot] {
        &state.slots[..self.start]
    }

    /// The step, if it is a round.
    pub(super) fn round<'a>(&self, state: &'a State) -> Option<&'a [Slot]> {
        rounds(state).next().filter(|_| self.start < state.slots.len())
    }

    /// That round, cut for the next window.
    pub(super) fn carry(&self, state: &State, draft: &mut Draft<'_>) -> Vec<Slot> {
        draft.round(self.round(state).unwrap_or_default(), round_share(draft.budget))
    }
}

fn summary_share(budget: &Budget) -> u64 {
    (budget.room() / 4).min(LONGEST_SUMMARY)
}

fn round_share(budget: &Budget) -> u64 {
    budget.round().min(budget.room() / 3)
}
