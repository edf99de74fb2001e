//! The price of the model that a measurement is for.

use std::fmt;
use std::time::SystemTime;

use serde::Serialize;
use transom_events::{PRICE_TABLE_DATE, Rates};
use transom_sdk::flags::Definitions;

/// A model's rates, and where they come from.
#[derive(Clone, Serialize)]
pub struct Price {
    /// The model's name.
    pub model: String,
    /// In dollars for a million tokens.
    #[serde(flatten)]
    pub rates: Rates,
    /// The date of the built-in table, unless the rates are the user's own.
    pub as_of: Option<&'static str>,
}

impl Price {
    /// The price that `definitions` give the model, or else its published one.
    pub fn of(model: &str, definitions: Option<&Definitions>) -> Option<Self> {
        let own = definitions.and_then(|definitions| definitions.price(model));
        let rates = own.or_else(|| Rates::listed(model, SystemTime::now()))?;
        Some(Self { model: model.to_owned(), rates, as_of: own.is_none().then_some(PRICE_TABLE_DATE) })
    }
}

impl fmt::Display for Price {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.as_of {
            Some(date) => write!(formatter, "the base rates of {} as published on {date}", self.model),
            None => write!(formatter, "your rates for {}", self.model),
        }
    }
}
