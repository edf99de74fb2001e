//! What tokens cost.

use serde::{Deserialize, Serialize};

use crate::{Counter, Counters, EventKind};

pub(crate) const DOLLARS_PER_NANODOLLAR: f64 = 1e-9;
/// Fewer dollars than this are written as none.
const LEAST_WRITTEN: f64 = 1e-7;
const TOKENS_IN_A_RATE: f64 = 1e6;
/// Turns are counted as priced while at most one in this many is not.
const UNPRICED_ONE_IN: u64 = 100;

/// The price of each kind of token. A model's is in dollars for a million.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rates {
    /// An input token that the prompt cache has no part in.
    pub input: f64,
    /// An input token read from the prompt cache.
    pub cached: f64,
    /// An input token written to the prompt cache.
    pub cache_write: f64,
    /// A generated token.
    pub output: f64,
}

/// What one event costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Charge {
    /// So many billionths of a dollar.
    Nanodollars(u64),
    /// It is a turn whose model has no known price, or whose tokens were not reported.
    Unpriced,
}

impl Rates {
    /// The usual prices, in uncached input tokens.
    pub const IN_INPUT_TOKENS: Self = Self { input: 1.0, cached: 0.1, cache_write: 1.25, output: 5.0 };

    /// The cost of all the tokens in `counters`, where the rates are for one token.
    pub fn cost(&self, counters: &Counters) -> f64 {
        weighted_sum(&self.terms(), counters)
    }

    /// The cost of all the tokens in `counters`, where the rates are a model's.
    pub fn dollars(&self, counters: &Counters) -> f64 {
        self.cost(counters) / TOKENS_IN_A_RATE
    }

    /// Input tokens include cache reads and writes, so those two add only their difference in price.
    pub(crate) const fn terms(&self) -> [(Counter, f64); 4] {
        [
            (Counter::InputTokens, self.input),
            (Counter::CachedTokens, self.cached - self.input),
            (Counter::CacheWriteTokens, self.cache_write - self.input),
            (Counter::OutputTokens, self.output),
        ]
    }
}

impl Charge {
    /// The charge of any event but a turn.
    pub const NONE: Self = Self::Nanodollars(0);

    /// `rates` are those of the event's model, if they are known.
    pub fn of(event: &EventKind, rates: Option<&Rates>) -> Self {
        let EventKind::Turn(turn) = event else { return Self::NONE };
        if turn.input_tokens == 0 {
            // A turn can end early with no tokens, but no answer comes without a prompt.
            let ended_early = turn.output_tokens == 0 && (turn.failed || turn.cancelled || turn.partial);
            return if ended_early { Self::NONE } else { Self::Unpriced };
        }
        let mut tokens = Counters::default();
        tokens.record(event);
        let nanodollars = |rates: &Rates| (rates.dollars(&tokens) / DOLLARS_PER_NANODOLLAR).round() as u64;
        rates.map(nanodollars).map_or(Self::Unpriced, Self::Nanodollars)
    }
}

impl Counters {
    /// Adds what one event cost.
    pub fn charge(&mut self, charge: Charge) {
        match charge {
            Charge::Nanodollars(amount) => self.add(Counter::Nanodollars, amount),
            Charge::Unpriced => self.add(Counter::UnpricedTurns, 1_u32),
        }
    }

    /// What the priced turns cost.
    pub fn dollars(&self) -> f64 {
        self[Counter::Nanodollars] as f64 * DOLLARS_PER_NANODOLLAR
    }

    /// Whether so few turns are unpriced that [`dollars`](Self::dollars) can stand for them all.
    pub fn is_priced(&self) -> bool {
        self[Counter::UnpricedTurns].saturating_mul(UNPRICED_ONE_IN) <= self[Counter::Turns]
    }
}

pub(crate) fn weighted_sum(terms: &[(Counter, f64)], counters: &Counters) -> f64 {
    let sum: f64 = terms.iter().map(|&(counter, weight)| counters[counter] as f64 * weight).sum();
    sum.max(0.0)
}

/// Such as `$0.00421`, `$12.50` or `-$48,214`.
pub fn written_dollars(dollars: f64) -> String {
    let size = dollars.abs();
    // Rounding to three figures can carry into the next power of ten.
    let decimals = match size * 1.000_5 {
        size if size >= 100.0 => 0,
        size if !(LEAST_WRITTEN..1.0).contains(&size) => 2,
        size => (2.0 - size.log10().floor()) as usize,
    };
    let sign = if dollars <= -LEAST_WRITTEN { "-" } else { "" };
    format!("{sign}${}", with_commas(&format!("{size:.decimals$}")))
}

/// A written number with its thousands set apart.
pub fn with_commas(number: &str) -> String {
    let (first, mut end) = (usize::from(number.starts_with('-')), number.find('.').unwrap_or(number.len()));
    let mut number = number.to_owned();
    while end > first + 3 {
        end -= 3;
        number.insert(end, ',');
    }
    number
}
