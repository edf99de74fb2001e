//! Puts a finding into words.

use std::time::Duration;

use transom_events::Scale;
use transom_flags::{Gain, Limit, Plan, Unit};

use super::figures::{count, figure, rounded_up};
use super::finding::{Finding, Ready};
use super::forecast::{Bottleneck, Forecast};
use super::statistics::ENOUGH_UNITS;
use super::{Assessment, GoalAssessment, Look, OptOuts, in_words};
use crate::judge::numbers;

impl Finding<'_> {
    /// Harm that is seen but not yet proven is mentioned first, whatever the finding.
    pub(super) fn in_words(self, plan: &Plan, look: &Look, guardrails: &[Assessment]) -> String {
        let suspects = guardrails.iter().filter_map(|guardrail| Some((guardrail, guardrail.excess()?)));
        let suspect = suspects.max_by(|(_, one), (_, other)| one.total_cmp(other));
        let Some((suspect, _)) = suspect.filter(|_| !self.is_harm()) else { return self.alone(plan, look) };
        let rest = match self {
            // Widening a limit that the estimate is already over would ship the harm.
            Self::CannotFinish(_) => {
                format!(
                    "Unlikely to finish at this traffic: consider rolling it back.{}",
                    advice_on(plan.unit())
                )
            }
            _ => self.alone(plan, look),
        };
        format!("{} {rest}", unproven_harm(suspect, look))
    }

    fn alone(self, plan: &Plan, look: &Look) -> String {
        let unit = plan.unit();
        match self {
            Self::Tripwire(trip) => trip.in_words(),
            Self::Breached(guardrail) => breach(guardrail, look),
            Self::Killed => {
                "One of its flags is killed, so the stage does not age. Guardrails still act.".to_owned()
            }
            Self::Paused => "It is paused, so the stage does not age. Guardrails still act.".to_owned(),
            Self::Alarm => "An alarm has sounded, so it waits for an hour without one.".to_owned(),
            Self::SplitIsOff { percent } => {
                let seen = figure(100.0 * look.units.treatment as f64 / look.units.total() as f64);
                format!("Expected {percent}% treated, saw {seen}%: look for lost events.")
            }
            Self::Baking { left } => format!("The stage bakes for {} more.", in_words(left)),
            Self::OptingOut(OptOuts { treated_users, opted_out }) => format!(
                "Of {treated_users} users who were treated, {opted_out} have since opted out, and their trouble \
                 is in no metric. Ask them why, and then roll back or promote by hand."
            ),
            Self::Replayed { sessions } => format!(
                "The stage counts {} from `replay`, which cannot show that a change is safe. Start a new \
                 attempt on real traffic, or promote by hand.",
                count(sessions, "session")
            ),
            Self::SuspectSlice(suspect) => format!(
                "{} That is too few users or control sessions to show whether the change is the cause. Wait \
                 for more, or find out and then roll back or promote by hand.",
                suspect.in_words()
            ),
            Self::AwaitingTurns(unfinished) => format!(
                "Of {} treated sessions that compacted, {} have ended no turn since. If they never do, suspect a crash.",
                unfinished.sessions, unfinished.hit
            ),
            Self::TooLittleTraffic { compared: true } => format!(
                "Too little traffic: {} reported, and a comparison needs {}.",
                count(look.units.total(), unit.as_str()),
                2 * ENOUGH_UNITS
            ),
            Self::TooLittleTraffic { compared: false } => {
                format!("Too little traffic: no treated {} has reported.", unit.as_str())
            }
            Self::RampWaiting { gate, left } => {
                format!("{} This stage watches for up to {} more.", ramp(gate, look, unit), in_words(left))
            }
            Self::ModelsDiffer { model, shares } => format!(
                "The model `{model}` serves {}% of treatment and {}% of control, so tokens do not show what the \
                 change costs. Add a guardrail on `dollars`, or promote by hand.",
                figure(100.0 * shares.treatment),
                figure(100.0 * shares.control)
            ),
            Self::GoalMissed(goal) => format!(
                "The goal is proven missed: {} Roll it back, lower the goal or promote by hand.",
                goal.in_words(look)
            ),
            Self::GoalOutOfReach(goal) => format!(
                "The guardrails have passed, but the goal is unlikely to be proven at this traffic: {} Lower \
                 the goal, roll it back or promote by hand.",
                goal.in_words(look)
            ),
            Self::ProvingGoal(goal, forecast) => {
                let needs =
                    forecast.map(|forecast| format!(" At that gain it needs {}.", more(forecast, unit)));
                let needs = needs.unwrap_or_default();
                format!(
                    "The guardrails have passed, and the goal is not yet proven: {}{needs}",
                    goal.in_words(look)
                )
            }
            Self::AwaitingFeedback { left } => {
                format!("The gate is ready, and waits {} more for late feedback.", in_words(left))
            }
            Self::NoData(metric) => no_data(metric, plan, look),
            Self::CannotFinish(bottleneck) => cannot_finish(bottleneck) + advice_on(unit),
            Self::Collecting(bottleneck, forecast) => {
                collecting(bottleneck, forecast, unit) + advice_on(unit)
            }
            Self::Ready(ready) => ready.in_words(plan, look),
        }
    }
}

impl Ready {
    fn in_words(self, plan: &Plan, look: &Look) -> String {
        match self {
            Self::FullyRolledOut => match plan.audience() {
                Some(audience) => format!("On for everyone in `{audience}`."),
                None => "On for everyone.".to_owned(),
            },
            Self::BakedUncompared => "The stage baked with no alarm, but nothing was compared.".to_owned(),
            Self::HoldbackBaked => "The holdback baked, and no harm was proven.".to_owned(),
            Self::GuardrailsPassed if plan.goal().is_some() && plan.gate() == Some(look.stage) => {
                "The goal is proven, and all guardrails are within their limits.".to_owned()
            }
            Self::GuardrailsPassed if plan.guardrails().is_empty() => {
                "The stage baked with no alarm, and the plan has no guardrail to prove.".to_owned()
            }
            Self::GuardrailsPassed => "All guardrails are within their limits.".to_owned(),
            Self::RampInconclusive { gate } => ramp(gate, look, plan.unit()),
        }
    }
}

impl GoalAssessment {
    fn in_words(&self, look: &Look) -> String {
        let write = |gain| numbers::amount(numbers::scale_of(&look.metrics, &self.metric), gain);
        let [gain, target] = [self.gain, self.target].map(|number| write(number.unwrap_or_default()));
        let interval = self
            .lower
            .zip(self.upper)
            .map(|(lower, upper)| format!(" ({} to {})", write(lower), write(upper)));
        let share = match self.planned {
            Gain::Relative(share) => format!(", {}% of control", figure(100.0 * share)),
            Gain::Absolute(_) => String::new(),
        };
        let caveat = match self.plain_gain {
            Some(plain) if plain <= 0.0 && self.lower >= self.target => {
                format!(" With the heaviest units counted in full, it loses {}.", write(-plain))
            }
            _ => String::new(),
        };
        format!(
            "`{}` gains {gain}{}; the goal is {target}{share}.{caveat}",
            self.metric,
            interval.unwrap_or_default()
        )
    }
}

fn no_data(name: &str, plan: &Plan, look: &Look) -> String {
    let is_guarded = plan.guardrails().iter().any(|guardrail| guardrail.metric() == name);
    let ways_on = format!("drop the {} or promote by hand", if is_guarded { "guardrail" } else { "goal" });
    let is_in_dollars = look.metrics.get(name).is_some_and(|metric| metric.scale == Scale::Dollars);
    match look.models.unpriced().first().filter(|_| is_in_dollars && !look.models.are_priced()) {
        Some((model, turns)) => format!(
            "No data for `{name}`: {} on the model `{model}` had no price or no token counts. Give its price \
             under `[prices]` and start a new attempt, or {ways_on}.",
            count(*turns, "turn")
        ),
        None => format!("No data for `{name}`: report it, {ways_on}."),
    }
}

fn breach(guardrail: &Assessment, look: &Look) -> String {
    let [estimate, lower, upper, limit] =
        [guardrail.estimate, guardrail.lower, guardrail.upper, guardrail.limit]
            .map(|number| written(guardrail, number, look));
    let is = verb(guardrail);
    let share = match guardrail.planned {
        Limit::RelativeMargin(share) => format!(", {}% of control", figure(100.0 * share)),
        _ => String::new(),
    };
    format!("`{}` {is} {estimate} ({lower} to {upper}); the limit is {limit}{share}.", guardrail.metric)
}

fn unproven_harm(guardrail: &Assessment, look: &Look) -> String {
    let [estimate, limit] =
        [guardrail.estimate, guardrail.limit].map(|number| written(guardrail, number, look));
    format!(
        "`{}` {} {estimate}, over the limit of {limit}, though not yet proven.",
        guardrail.metric,
        verb(guardrail)
    )
}

/// A number on the scale of the guardrail's estimate.
fn written(guardrail: &Assessment, number: Option<f64>, look: &Look) -> String {
    let write = if guardrail.is_ceiling() { numbers::value } else { numbers::amount };
    let scale = numbers::scale_of(&look.metrics, &guardrail.metric);
    number.map_or_else(|| "unknown".to_owned(), |number| write(scale, number))
}

fn verb(guardrail: &Assessment) -> &'static str {
    if guardrail.is_ceiling() { "is" } else { "is worse by" }
}

fn ramp(gate: u32, look: &Look, unit: Unit) -> String {
    let treated = count(look.units.treatment, unit.as_str());
    format!("No harm proven in the {treated} treated, which says little; stage {gate} must prove it safe.")
}

fn cannot_finish(bottleneck: Bottleneck<'_>) -> String {
    let remedy = match (bottleneck.guardrail, bottleneck.passing_limit()) {
        (Some(Assessment { metric, planned, .. }), Some(limit)) => {
            let (key, to) = match planned {
                Limit::RelativeMargin(_) => ("relative_margin", "to at least"),
                Limit::Ceiling(_) => ("ceiling", "to"),
                _ => ("margin", "to"),
            };
            format!("widen the `{key}` of `{metric}` {to} {}", figure(rounded_up(limit)))
        }
        (Some(Assessment { metric, .. }), None) => {
            format!("`{metric}` has too little to go on, so drop the guardrail")
        }
        (None, _) => "one arm is too small, so add a stage nearer 50%".to_owned(),
    };
    format!("Unlikely to finish at this traffic: {remedy} or promote by hand.")
}

fn collecting(bottleneck: Bottleneck<'_>, forecast: Option<Forecast>, unit: Unit) -> String {
    let subject = match bottleneck.guardrail {
        Some(guardrail) => format!("`{}`", guardrail.metric),
        None => "the comparison".to_owned(),
    };
    match forecast {
        Some(forecast) => format!("If the change is harmless, {subject} needs {}.", more(forecast, unit)),
        None => format!("There is no forecast: at today's rates, no amount of data would pass {subject}."),
    }
}

fn more(Forecast { more_units, more_s }: Forecast, unit: Unit) -> String {
    let wait = more_s.map(|seconds| format!(", about {} more", in_words(Duration::from_secs(seconds))));
    let plural = if more_units == 1 { "" } else { "s" };
    format!("about {more_units} more {}{plural}{}", unit.as_str(), wait.unwrap_or_default())
}

fn advice_on(unit: Unit) -> &'static str {
    match unit {
        Unit::Session => "",
        _ => " Waiting adds few users: `unit = \"session\"` gathers evidence faster.",
    }
}
