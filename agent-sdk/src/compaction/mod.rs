//! How a full window is replaced. Each strategy plans, takes the model's answers, and drafts the next
//! window. Nothing here does IO: `session::compact` drives it.

mod draft;
mod fresh_window;
mod incremental;
mod provider;
mod summarizer;
mod summary;
pub(crate) mod unfold;

use std::collections::HashSet;

use transom_events::{Strategy, Trigger};

#[cfg(feature = "unstable-bridge")]
pub(crate) use self::fresh_window::quote_notes;
use crate::item::Source;
use crate::provider::ProviderError;
use crate::request::Reply;
use crate::session::budget::Budget;
use crate::session::prompt::Prompt;
use crate::session::settings::Settings;
use crate::session::setup::Setup;
use crate::session::slot::{Slot, total};
use crate::session::state::State;
use crate::text::identifiers::{identifiers, readable};
use crate::tools::{BuiltIn, Note};
use draft::Draft;
use incremental::Incremental;
use provider::Provided;
pub(crate) use provider::provider_can_compact;
use summary::Summary;

/// The window that is ending, under the flags as they were when its compaction began.
pub(crate) struct Ending<'a> {
    pub state: &'a State,
    pub settings: &'a Settings,
    pub trigger: Trigger,
}

impl Ending<'_> {
    /// How it is to end. A window that does not suit the provider is summarised, and since nothing has gone
    /// wrong that is no fallback. `is_offered` says that the provider has compacted it already.
    pub(crate) fn strategy(&self, is_offered: bool) -> Strategy {
        match self.state.setup.strategy(self.settings) {
            Strategy::Provider if !is_offered && !Provided::new(self).is_suitable(self) => Strategy::Summary,
            chosen => chosen,
        }
    }

    /// The host asked after a turn failed, so it may be something in this window that the provider refuses.
    fn is_rescue(&self) -> bool {
        self.trigger == Trigger::Manual && self.state.lasting.last_turn_failed
    }

    fn budget(&self) -> Budget {
        self.state.budget(self.settings)
    }
}

/// A compaction under way.
#[derive(Debug)]
pub(crate) struct Plan {
    way: Way,
    /// Why `way` is not the strategy that was chosen.
    fell_back: Option<String>,
}

#[derive(Debug)]
enum Way {
    FreshWindow,
    Incremental(Box<Incremental>),
    Provider(Provided),
    Summary(Summary),
}

/// The next window's conversation.
pub(crate) struct Rebuilt {
    pub slots: Vec<Slot>,
    /// The real size of the next prompt.
    pub size: u64,
    /// Why the chosen strategy was given up for a simpler one.
    pub fell_back: Option<String>,
}

impl Plan {
    /// `offered` is the reply of a provider that has compacted unasked, on passing its threshold.
    pub(crate) fn new(strategy: Strategy, ending: &Ending<'_>, offered: Option<&Reply>) -> Self {
        let way = match strategy {
            Strategy::FreshWindow => Way::FreshWindow,
            Strategy::Incremental => Way::Incremental(Box::new(Incremental::plan(ending))),
            Strategy::Provider => Way::Provider(Provided::new(ending)),
            _ => Way::Summary(Summary::plan(ending)),
        };
        let mut plan = Self { way, fell_back: None };
        match (&plan.way, offered) {
            (Way::Provider(_), Some(reply)) => plan.answer(ending, Ok(reply)),
            (Way::Provider(_), None) if ending.state.lasting.gauge.block_refused => {
                plan.fall_back(ending, "the provider refused its last block".to_owned());
            }
            _ => {}
        }
        plan
    }

    /// What to ask the model, or `None` once the plan is ready to rebuild.
    pub(crate) fn prompt(&self, ending: &Ending<'_>) -> Option<Prompt> {
        match &self.way {
            Way::FreshWindow => None,
            Way::Incremental(incremental) => incremental.prompt(ending),
            Way::Provider(provided) => provided.prompt(ending),
            Way::Summary(summary) => summary.prompt(ending),
        }
    }

    pub(crate) fn answer(&mut self, ending: &Ending<'_>, answer: Result<&Reply, &ProviderError>) {
        match &mut self.way {
            Way::FreshWindow => {}
            Way::Incremental(incremental) => incremental.answer(ending, answer),
            Way::Provider(provided) => {
                if let Err(problem) = provided.answer(ending, answer) {
                    self.fall_back(ending, problem);
                }
            }
            Way::Summary(summary) => summary.answer(ending, answer),
        }
    }

    fn fall_back(&mut self, ending: &Ending<'_>, problem: String) {
        *self = Self { way: Way::Summary(Summary::plan(ending)), fell_back: Some(problem) };
    }

    /// Drafts the next window and checks that its first request fits. An error says why not.
    pub(crate) fn rebuild(
        &self,
        ending: &Ending<'_>,
        next: &Setup,
        notes: &[Note],
    ) -> Result<Rebuilt, String> {
        let budget = Budget::new(next, ending.settings, &ending.state.lasting.gauge);
        let draft = Draft::new(ending.state, &budget, next.offer);
        let (slots, problem) = match &self.way {
            Way::FreshWindow => (fresh_window::rebuild(ending, draft, notes), None),
            Way::Incremental(incremental) => incremental.rebuild(ending, draft)?,
            Way::Provider(provided) => (provided.rebuild(ending, draft), None),
            Way::Summary(summary) => summary.rebuild(ending, draft)?,
        };
        let fell_back =
            self.fell_back.iter().cloned().chain(problem).reduce(|first, then| format!("{first}; {then}"));
        let size = budget.size_of(total(&slots));
        if size > budget.limit {
            return Err(format!(
                "the instructions, tools and request alone take about {size} tokens, and only {} fit",
                budget.limit
            ));
        }
        if ending.state.lasting.overflows_in_a_row > 1 && size >= ending.state.size() {
            return Err("the provider refuses the little that is left; shorten the request".to_owned());
        }
        Ok(Rebuilt { slots, size, fell_back })
    }
}

/// The identifiers that the user or the model used in the old window, each with whether the new one has
/// it. That is unknown where only a provider's block could.
pub(crate) fn survivals(old: &[Slot], new: &[Slot], next: &Setup) -> Vec<(String, Option<bool>)> {
    let new_texts: Vec<_> =
        new.iter().map(|slot| readable(&slot.shown)).chain([(*next.instructions).into()]).collect();
    let kept: HashSet<&str> = new_texts.iter().flat_map(|text| identifiers(text)).collect();
    let otherwise = (!has_block(new)).then_some(false);

    let said = old.iter().filter(|slot| matches!(slot.source(), Source::User | Source::Model));
    // Search leaves out its own calls, so a query would seem lost beyond finding.
    let said = said.filter(|slot| slot.item.tool_name().and_then(BuiltIn::named).is_none());
    let old_texts: Vec<_> = said.map(|slot| readable(&slot.shown)).collect();
    let mut seen = HashSet::new();
    let used = old_texts.iter().flat_map(|text| identifiers(text)).filter(|name| seen.insert(*name));
    used.map(|name| (name.to_owned(), if kept.contains(name) { Some(true) } else { otherwise })).collect()
}

/// How many of those the new window lacks, if that can be known.
pub(crate) fn identifiers_lost(old: &[Slot], new: &[Slot], next: &Setup) -> Option<usize> {
    let lost = || survivals(old, new, next).iter().filter(|(_, kept)| *kept == Some(false)).count();
    (!has_block(new)).then(lost)
}

pub(crate) fn has_block(slots: &[Slot]) -> bool {
    slots.iter().any(|slot| slot.item.opaque_kind().is_some())
}
