//! How a full window is replaced. Each strategy plans, takes the model's answers, and drafts the next
//! window. To add one, write its file and give it a row in `table.rs`.

mod bare;
mod draft;
mod fresh_window;
mod incremental;
mod masking;
mod provider;
mod substance;
mod summarizer;
mod summary;
mod survival;
mod table;
pub(crate) mod unfold;

use std::fmt::Debug;

use transom_events::{Strategy, Trigger};

use crate::model::{Offer, ProviderError};
use crate::request::Reply;
use crate::window::budget::Budget;
use crate::window::prompt::Prompt;
use crate::window::settings::Settings;
use crate::window::setup::Setup;
use crate::window::slot::{Slot, total};
use crate::window::state::State;
use crate::window::{Note, TokenCalibration};
use draft::Draft;
pub(crate) use fresh_window::quote_notes;
pub(crate) use survival::{has_block, identifiers_lost, survivals};
pub(crate) use table::{STRATEGIES, row};

/// One strategy's work on one window.
trait Plan: Debug + Send + Sync {
    /// What to ask the model, or `None` once the plan is ready to rebuild.
    fn prompt(&self, _: &OldWindow<'_>) -> Option<Prompt> {
        None
    }

    /// Takes the model's answer to that prompt.
    fn answer(&mut self, _: &OldWindow<'_>, _: Result<&Reply, &ProviderError>) {}

    /// Why this strategy has failed and a summary must take over, if it has.
    fn given_up(&self) -> Option<&str> {
        None
    }

    /// The next window, and what it lacks that it should have had. An error says why there can be none.
    /// `notes` are newest first.
    fn rebuild(&self, old: &OldWindow<'_>, draft: Draft<'_>, notes: &[Note]) -> Result<Drafted, String>;
}

type Drafted = (Vec<Slot>, Option<String>);

/// The window that is ending, under the flags as they were when its compaction began.
pub(crate) struct OldWindow<'a> {
    pub state: &'a State,
    pub settings: &'a Settings,
    pub trigger: Trigger,
}

impl OldWindow<'_> {
    /// The strategy that ends this window. `is_offered` says that the provider has compacted it already.
    pub(crate) fn strategy(&self, is_offered: bool) -> Strategy {
        let chosen = row(self.state.setup.strategy(self.settings));
        if is_offered || (chosen.suits_window)(self) { chosen.strategy } else { table::SUMMARY.strategy }
    }

    /// Whether the host asked for this compaction after a failed turn. The provider may then be refusing
    /// something in this window.
    fn is_rescue(&self) -> bool {
        self.trigger == Trigger::Manual && self.state.carried.last_turn_failed
    }

    fn budget(&self) -> Budget {
        budget(self.state, self.settings)
    }
}

/// A compaction under way: the chosen strategy's plan, or the summary that took over from it.
#[derive(Debug)]
pub(crate) struct Compactor {
    plan: Box<dyn Plan>,
    fell_back: Option<String>,
}

/// The next window's conversation.
#[derive(Debug)]
pub(crate) struct Rebuilt {
    pub slots: Vec<Slot>,
    /// The real size of the next prompt.
    pub size: u64,
    /// Why the chosen strategy was given up for a simpler one.
    pub fell_back: Option<String>,
}

impl Compactor {
    /// `offered` is the reply of a provider that has compacted unasked, on passing its threshold.
    pub(crate) fn new(strategy: Strategy, old: &OldWindow<'_>, offered: Option<&Reply>) -> Self {
        let mut compactor = Self { plan: (row(strategy).plan)(old), fell_back: None };
        // The flags may have chosen another strategy since the request went out.
        let prompt = offered.and_then(|_| compactor.prompt(old));
        if let Some(reply) =
            offered.filter(|_| prompt.is_some_and(|prompt| prompt.asks_provider_to_compact()))
        {
            compactor.plan.answer(old, Ok(reply));
        }
        compactor.fall_back_if_needed(old);
        compactor
    }

    /// The last resort, whatever the strategy: a window with the open request alone.
    pub(crate) fn bare() -> Self {
        Self { plan: Box::new(bare::Bare), fell_back: None }
    }

    /// What to ask the model, or `None` once it is ready to rebuild.
    pub(crate) fn prompt(&self, old: &OldWindow<'_>) -> Option<Prompt> {
        self.plan.prompt(old)
    }

    pub(crate) fn answer(&mut self, old: &OldWindow<'_>, answer: Result<&Reply, &ProviderError>) {
        self.plan.answer(old, answer);
        self.fall_back_if_needed(old);
    }

    fn fall_back_if_needed(&mut self, old: &OldWindow<'_>) {
        if let Some(problem) = self.plan.given_up() {
            *self = Self { fell_back: Some(problem.to_owned()), plan: (table::SUMMARY.plan)(old) };
        }
    }

    /// Drafts the next window and checks that its first request fits. An error says why not.
    pub(crate) fn rebuild(
        &self,
        old: &OldWindow<'_>,
        next: &Setup,
        notes: &[Note],
    ) -> Result<Rebuilt, String> {
        let budget = empty_budget(next, old.settings, &old.state.carried.calibration);
        let mut draft = Draft::new(old.state, &budget, next.offer);
        let instructions = draft.instructions();
        let (mut slots, problem) = self.plan.rebuild(old, draft, notes)?;
        // They follow the introduction, since Anthropic refuses a system message that comes first.
        let place = slots.len().min(1);
        slots.splice(place..place, instructions);
        slots.extend(draft::remark_after(old.state, &slots));
        let fell_back =
            self.fell_back.iter().cloned().chain(problem).reduce(|first, then| format!("{first}; {then}"));
        let size = budget.size_of(total(&slots));
        if size > budget.limit {
            return Err(format!(
                "the instructions, tools and request alone take about {size} tokens, and only {} fit",
                budget.limit
            ));
        }
        if old.state.carried.overflows_in_a_row > 1 && size >= old.state.size() {
            return Err("the provider refuses the little that is left; shorten the request".to_owned());
        }
        Ok(Rebuilt { slots, size, fell_back })
    }
}

/// The limits of the current window, under the flags as they are now.
pub(crate) fn budget(state: &State, settings: &Settings) -> Budget {
    empty_budget(&state.setup, settings, &state.carried.calibration).opened_with(state.opened_with.1)
}

/// The limits of a window that holds nothing yet.
pub(crate) fn empty_budget(setup: &Setup, settings: &Settings, calibration: &TokenCalibration) -> Budget {
    Budget::new(setup, settings, calibration, row(setup.strategy(settings)).prompt_cap)
}

/// The built-in tools of a window that opens under `settings`. `keeps_history` says that the session has had
/// a fresh window with history and notes.
pub(crate) fn offer(settings: &Settings, keeps_history: bool) -> Offer {
    let notes = !settings.history_killed && (settings.history || keeps_history);
    let needs_history = !settings.history_killed && row(settings.strategy()).needs_history;
    Offer { context: settings.token_budget, history: notes || needs_history, notes }
}
