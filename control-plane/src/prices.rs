//! Prices each turn as it arrives.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use jiff::Timestamp;
use transom_events::{Charge, Event, EventKind, Rates};
use transom_flags::Definitions;

/// Agents choose the names of their models, so only this many are remembered.
const MOST_MODELS: usize = 1_000;

/// The published rates that have been looked up in this minute. Some change with the time of day.
#[derive(Default)]
pub(crate) struct Prices(Mutex<(i64, HashMap<String, Option<Rates>>)>);

impl Prices {
    /// One for each event.
    pub(crate) fn charges(&self, events: &[Event], definitions: &Definitions, now: Timestamp) -> Vec<Charge> {
        let mut charges = Vec::with_capacity(events.len());
        for run in events.chunk_by(|one, other| one.model == other.model) {
            let has_turn = run.iter().any(|event| matches!(event.kind, EventKind::Turn(_)));
            let model = run.first().and_then(|event| event.model.as_deref()).filter(|_| has_turn);
            let rates = model.and_then(|model| definitions.price(model).or_else(|| self.listed(model, now)));
            charges.extend(run.iter().map(|event| Charge::of(&event.kind, rates.as_ref())));
        }
        charges
    }

    fn listed(&self, model: &str, now: Timestamp) -> Option<Rates> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let minute = now.as_second() / 60;
        if known.0 != minute || known.1.len() > MOST_MODELS {
            *known = (minute, HashMap::new());
        }
        if let Some(rates) = known.1.get(model) {
            return *rates;
        }
        *known.1.entry(model.to_owned()).or_insert(Rates::listed(model, now.try_into().ok()?))
    }
}
