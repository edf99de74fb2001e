//! Writes a report from its stages' looks. Pure.

use jiff::Timestamp;
use transom_events::{Metric, PRICE_TABLE_DATE, Scale};
use transom_flags::Plan;

use super::prose;
use crate::attempt::Attempt;
use crate::judge::numbers::{self, ABSENT};
use crate::judge::{Bounds, Comparison, Look, Savings, figure};
use crate::wire::{ComparedMetric, Dollars, Estimate, Finding, Report, ReportedStage, WrittenMetric};

/// `looks` has one for each of the attempt's stages.
pub(super) fn report(attempt: &Attempt, plan: &Plan, looks: &[Look], now: Timestamp) -> Report {
    let judged = plan.judged_metrics();
    let mut metrics =
        Vec::from_iter(attempt.definitions.metrics().all().map(|metric| compare(&metric, plan, looks)));
    // A count that is zero in both arms says only that nothing reports it, or that it never happens.
    let has_data =
        |row: &ComparedMetric| [row.treatment, row.control].into_iter().flatten().any(|value| value != 0.0);
    let was_given = |row: &ComparedMetric| {
        row.treatment.is_some()
            && attempt.definitions.metrics().get(&row.metric).is_some_and(|own| own.range.is_some())
    };
    metrics.retain(|row| {
        has_data(row) || was_given(row) || (judged.contains(&*row.metric) && !looks.is_empty())
    });

    let savings = Savings::of(plan, looks);
    let estimate = |Bounds { estimate, lower, upper }| Estimate { estimate, lower, upper };
    let stage = |(stage, look): (_, &Look)| ReportedStage {
        stage: look.stage,
        reach: prose::reach(plan, look.stage),
        opened_at: attempt.opened_at(stage).map(|at| format!("{at:.0}")),
        treated: look.units.treatment,
        control: look.units.control,
    };
    Report {
        name: attempt.name.clone(),
        attempt: attempt.number,
        attempts: attempt.of,
        state: attempt.state,
        as_of: format!("{now:.0}"),
        headline: prose::headline(attempt, &metrics, savings.as_ref()),
        story: prose::story(attempt, plan, looks),
        stages: attempt.stages.iter().zip(looks).map(stage).collect(),
        metrics,
        dollars: savings.as_ref().map(|savings| Dollars {
            saved_so_far: estimate(savings.so_far),
            per_month_at_100: estimate(savings.per_month),
        }),
        money: prose::money(savings.as_ref(), plan, looks),
        assumptions: prose::assumptions(savings.as_ref(), plan, looks),
        prices_as_of: PRICE_TABLE_DATE.to_owned(),
    }
}

fn compare(metric: &Metric, plan: &Plan, looks: &[Look]) -> ComparedMetric {
    let compared = Comparison::of(metric, plan, looks);
    let harm =
        compared.bounds.map(|bounds| [bounds.lower, bounds.upper].map(|bound| metric.direction() * bound));
    ComparedMetric {
        metric: metric.name.to_string(),
        meaning: metric.meaning.to_string(),
        better: metric.better,
        treatment: compared.values.treatment,
        control: compared.values.control,
        difference: compared.difference,
        lower: compared.bounds.map(|bounds| bounds.lower),
        upper: compared.bounds.map(|bounds| bounds.upper),
        verdict: match harm {
            Some(harm) if harm.iter().all(|bound| *bound < 0.0) => Finding::Better,
            Some(harm) if harm.iter().all(|bound| *bound > 0.0) => Finding::Worse,
            _ => Finding::Undecided,
        },
        written: written(metric, &compared),
    }
}

fn written(metric: &Metric, Comparison { values, difference, bounds }: &Comparison) -> WrittenMetric {
    let value = |value: Option<f64>| {
        value.map_or_else(|| ABSENT.to_owned(), |value| numbers::value(metric.scale, value))
    };
    let signed = |difference: f64| numbers::difference(metric.scale, difference);
    let share = difference.zip(values.control).filter(|&(_, control)| metric.is_unbounded() && control > 0.0);
    let share = share
        .map(|(difference, control)| 100.0 * difference / control)
        .filter(|percent| percent.abs() >= 0.1);
    let share =
        share.map(|percent| format!(" ({}{}%)", if percent > 0.0 { "+" } else { "" }, figure(percent)));
    let interval = match bounds {
        Some(bounds) => format!("{} to {}", signed(bounds.lower), signed(bounds.upper)),
        None if difference.is_some() => "too few to tell".to_owned(),
        None if values.treatment.is_some() => "only with the change".to_owned(),
        None if values.control.is_some() => "only without the change".to_owned(),
        None if metric.scale == Scale::Dollars => "not priced".to_owned(),
        None => "no data".to_owned(),
    };
    WrittenMetric {
        treatment: value(values.treatment),
        control: value(values.control),
        difference: difference.map_or_else(|| ABSENT.to_owned(), signed) + &share.unwrap_or_default(),
        interval,
    }
}
