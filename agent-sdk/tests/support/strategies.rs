//! For telling one story on several strategies.

use transom_sdk::{Api, Model, ProviderCompaction, SessionBuilder, Strategy};

use super::fresh;

pub const EVERY_STRATEGY: [Strategy; 5] =
    [Strategy::Summary, Strategy::Provider, Strategy::Incremental, Strategy::FreshWindow, Strategy::Masking];
/// Those that end any window themselves. `masking` leaves some to `summary`.
pub const STRATEGIES: [Strategy; 4] =
    [Strategy::Summary, Strategy::Provider, Strategy::Incremental, Strategy::FreshWindow];
/// Those that ask the model for a summary of their own accord.
pub const SUMMARISING: [Strategy; 2] = [Strategy::Summary, Strategy::Incremental];
/// Those that come with the history tools.
pub const RECALLING: [Strategy; 2] = [Strategy::Incremental, Strategy::FreshWindow];

/// A model that every strategy can work with.
pub fn model(window: u64) -> Model {
    Model::new("m-1", window).provider_compaction(ProviderCompaction::OnDemand)
}

/// Chat Completions has no compaction of its own.
pub fn model_on(api: Api, window: u64) -> Model {
    if api == Api::Chat { Model::new("m-1", window) } else { model(window) }
}

/// Opts a session into `strategy`, and names it in the output of a test that fails.
pub fn using(strategy: Strategy) -> impl Fn(SessionBuilder) -> SessionBuilder + Copy {
    move |session| {
        println!("using {strategy:?}");
        match strategy {
            Strategy::FreshWindow => fresh(session),
            _ => session.flag("summary_mode", serde_json::json!(strategy).as_str().unwrap()),
        }
    }
}
