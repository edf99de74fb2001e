//! Puts a finding, or a trip of the tripwire, into words.

use std::time::Duration;

use transom_flags::{Limit, Plan, Unit};

use super::figures::{count, figure, rounded_up};
use super::forecast::{Bottleneck, Forecast};
use super::rules::{Finding, Ready};
use super::statistics::ENOUGH_UNITS;
use super::tripwire::{Hits, Sign, Slice, Trip};
use super::{Assessment, Look, OptOuts, PerArm, in_words};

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
        format!("{} {rest}", unproven_harm(suspect))
    }

    fn alone(self, plan: &Plan, look: &Look) -> String {
        let unit = plan.unit();
        match self {
            Self::Tripwire(trip) => trip.in_words(),
            Self::Breached(guardrail) => breach(guardrail),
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
            Self::NoData(metric) => {
                format!("No data for `{metric}`: report it, drop the guardrail or promote by hand.")
            }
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
            Self::GuardrailsPassed if plan.guardrails().is_empty() => {
                "The stage baked with no alarm, and the plan has no guardrail to prove.".to_owned()
            }
            Self::GuardrailsPassed => "All guardrails are within their limits.".to_owned(),
            Self::RampInconclusive { gate } => ramp(gate, look, plan.unit()),
        }
    }
}

fn breach(guardrail: &Assessment) -> String {
    let [estimate, lower, upper, limit] =
        [guardrail.estimate, guardrail.lower, guardrail.upper, guardrail.limit]
            .map(|number| number.map_or_else(|| "unknown".to_owned(), figure));
    let is = verb(guardrail);
    let share = match guardrail.planned {
        Limit::RelativeMargin(share) => format!(", {}% of control", figure(100.0 * share)),
        _ => String::new(),
    };
    format!("`{}` {is} {estimate} ({lower} to {upper}); the limit is {limit}{share}.", guardrail.metric)
}

fn unproven_harm(guardrail: &Assessment) -> String {
    let [estimate, limit] = [guardrail.estimate, guardrail.limit]
        .map(|number| number.map_or_else(|| "unknown".to_owned(), figure));
    format!(
        "`{}` {} {estimate}, over the limit of {limit}, though not yet proven.",
        guardrail.metric,
        verb(guardrail)
    )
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
            let to = if matches!(planned, Limit::RelativeMargin(_)) { "to at least" } else { "to" };
            format!("widen the limit of `{metric}` {to} {}", figure(rounded_up(limit)))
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
    let Some(Forecast { more_units, more_s }) = forecast else {
        return format!("There is no forecast: at today's rates, no amount of data would pass {subject}.");
    };
    let wait = more_s.map(|seconds| format!(", about {} more", in_words(Duration::from_secs(seconds))));
    let plural = if more_units == 1 { "" } else { "s" };
    format!(
        "If the change is harmless, {subject} needs about {more_units} more {}{plural}{}.",
        unit.as_str(),
        wait.unwrap_or_default()
    )
}

fn advice_on(unit: Unit) -> &'static str {
    match unit {
        Unit::Session => "",
        _ => " Waiting adds few users: `unit = \"session\"` gathers evidence faster.",
    }
}

impl Trip {
    pub(crate) fn in_words(&self) -> String {
        match self {
            Self::InSlice { slice, sign, hits, culprit } => in_slice(slice, *sign, *hits, culprit.as_ref()),
            Self::WithoutControl { metric, broken, treatment, control } => {
                let against = match control {
                    Some(control) => format!(" against {} in control", figure(*control)),
                    None => ", with no control".to_owned(),
                };
                let broken = count(*broken, "user");
                format!("`{metric}` is {}{against}; {broken} are badly hit.", figure(*treatment))
            }
        }
    }
}

fn in_slice(slice: &Slice, sign: Sign, hits: PerArm<Hits>, culprit: Option<&Slice>) -> String {
    let PerArm { treatment, control } = hits;
    let what = match sign {
        Sign::FailedTurns => "are hit by `failed_turns`",
        Sign::CancelledTurns => "are hit by `cancelled_turns`",
        Sign::FailedCompactions => "are hit by `failed_compactions`",
        Sign::FailedAfterCompaction => "are hit by `failed_turns` afterwards",
        Sign::Silent | Sign::Unfinished => "went silent without ending the turn",
    };
    let mostly = culprit.map(|culprit| format!(" Most of those that are hit are {}.", which(culprit)));
    format!(
        "Of {} {}, {} {what}, against {} of {} in control.{}",
        count(treatment.sessions, "treated session"),
        which(slice),
        treatment.hit,
        control.hit,
        control.sessions,
        mostly.unwrap_or_default()
    )
}

fn which(slice: &Slice) -> String {
    match slice {
        Slice::All => "in all".to_owned(),
        Slice::Model(model) => format!("on the model `{model}`"),
        Slice::Version(version) => format!("on agent version `{version}`"),
        Slice::Compacted => "that compacted".to_owned(),
        Slice::Newest => "that reported last".to_owned(),
    }
}
