//! How much longer the gate needs.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use transom_flags::{Limit, Unit};

use super::assessment::finite;
use super::statistics::ENOUGH_UNITS;
use super::{Assessment, Look, Status};

/// Forecasts are rough, so a gate is not called hopeless before the stage has run for this many bakes.
const BAKES_BEFORE_GIVING_UP: u32 = 3;
/// A gate that needs more bakes than this, in all, is unlikely to finish.
const MOST_BAKES: f64 = 15.0;

/// What the gate still needs, if the change is harmless and traffic stays as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Forecast {
    /// In both arms together.
    pub(crate) more_units: u64,
    /// Seconds. Absent when the unit is the user: waiting adds few users.
    pub(crate) more_s: Option<u64>,
}

/// Whatever needs the most data before the gate can open.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bottleneck<'a> {
    /// `None` when it is the goal, or an arm with too few units.
    pub(super) guardrail: Option<&'a Assessment>,
    /// How many times today's data it needs. `None` when no amount would do.
    growth: Option<f64>,
}

impl<'a> Bottleneck<'a> {
    /// The guardrail or arm that needs the most data. Of equals, the first.
    pub(super) fn among(guardrails: &'a [Assessment], look: &Look) -> Self {
        let unproven = guardrails.iter().filter(|guardrail| guardrail.status != Status::Passed);
        let unproven =
            unproven.map(|guardrail| Self { guardrail: Some(guardrail), growth: guardrail.growth });
        let arm_growth = ENOUGH_UNITS as f64 / look.units.smaller().max(1) as f64;
        let smaller_arm = Self { guardrail: None, growth: Some(arm_growth.max(1.0)) };
        let worst = unproven.reduce(Self::worse);
        worst.map_or(smaller_arm, |guardrail| guardrail.worse(smaller_arm))
    }

    /// A goal that needs this many times today's data.
    pub(super) fn of_goal(growth: Option<f64>) -> Self {
        Self { guardrail: None, growth }
    }

    pub(super) fn is_hopeless(self, age: Duration, bake: Duration) -> bool {
        let too_slow = |growth| age.as_secs_f64() * growth > MOST_BAKES * bake.as_secs_f64();
        age >= bake.saturating_mul(BAKES_BEFORE_GIVING_UP) && self.growth.is_none_or(too_slow)
    }

    pub(super) fn forecast(self, look: &Look, unit: Unit) -> Option<Forecast> {
        let extra = self.growth? - 1.0;
        let more = |so_far: f64| (so_far * extra).ceil() as u64;
        Some(Forecast {
            more_units: more(look.units.total() as f64),
            more_s: (unit == Unit::Session).then(|| more(look.age.as_secs_f64())),
        })
    }

    /// The limit, in the plan's terms, under which it would pass now. A relative margin may need more,
    /// because the interval widens with it.
    pub(super) fn passing_limit(self) -> Option<f64> {
        let guardrail = self.guardrail?;
        match guardrail.planned {
            Limit::RelativeMargin(_) => finite(guardrail.upper? / guardrail.control?),
            _ => guardrail.upper,
        }
    }

    fn worse(self, other: Self) -> Self {
        match (self.growth, other.growth) {
            (Some(own), Some(others)) if others > own => other,
            (Some(_), None) => other,
            _ => self,
        }
    }
}
