//! Every strategy, and what each needs of the rest of the SDK. Nothing else tells one from another.

use transom_events::Strategy;

use super::{OldWindow, Plan, fresh_window, incremental, masking, provider, summary};
use crate::model::Model;
use crate::window::state::State;

/// One strategy.
pub(crate) struct Row {
    pub strategy: Strategy,
    pub(super) plan: fn(&OldWindow<'_>) -> Box<dyn Plan>,
    /// The next window has nothing of the old one's past. The model is reminded first and gets its notes
    /// afterwards, the history tools stay for good, and a `window_switch` is reported.
    pub starts_afresh: bool,
    /// Its windows have the history tools, whatever their own flag says.
    pub needs_history: bool,
    /// It compacts at this size unless `compact_at_tokens` says otherwise, and sends no larger prompt.
    pub prompt_cap: Option<u64>,
    /// Whether the model can use this strategy. If this or the next test fails, [`SUMMARY`] is used, which is
    /// not reported as a fallback.
    pub suits_model: fn(&Model) -> bool,
    pub(super) suits_window: fn(&OldWindow<'_>) -> bool,
    /// Whether the provider, by its own count, will say when this trigger is reached.
    pub leaves_trigger_to_provider: fn(&State, u64) -> bool,
}

/// The summary strategy suits every window, so the others fall back to it. Their rows say how they differ
/// from it.
pub(super) const SUMMARY: Row = Row {
    strategy: Strategy::Summary,
    plan: summary::plan,
    starts_afresh: false,
    needs_history: false,
    prompt_cap: None,
    suits_model: |_| true,
    suits_window: |_| true,
    leaves_trigger_to_provider: |_, _| false,
};

/// The array's length makes a strategy without a row a compile error. Only `Other` has none.
pub(crate) static STRATEGIES: [Row; Strategy::ALL.len() - 1] = [
    SUMMARY,
    Row { strategy: Strategy::FreshWindow, plan: fresh_window::plan, starts_afresh: true, ..SUMMARY },
    Row {
        strategy: Strategy::Incremental,
        plan: incremental::plan,
        needs_history: true,
        prompt_cap: Some(80_000),
        ..SUMMARY
    },
    Row {
        strategy: Strategy::Masking,
        plan: masking::plan,
        needs_history: true,
        suits_window: masking::frees_enough,
        ..SUMMARY
    },
    Row {
        strategy: Strategy::Provider,
        plan: provider::plan,
        suits_model: provider::suits_model,
        suits_window: provider::suits_window,
        leaves_trigger_to_provider: provider::watches_trigger,
        ..SUMMARY
    },
];

/// A strategy that only a newer release knows is run as a summary.
pub(crate) fn row(strategy: Strategy) -> &'static Row {
    STRATEGIES.iter().find(|row| row.strategy == strategy).unwrap_or(&SUMMARY)
}
