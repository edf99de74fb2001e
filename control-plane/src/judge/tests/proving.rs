//! Goals, waiting, scores, prices, and the figures of a report.

use std::time::Duration;

use serde_json::{Value, json};
use transom_events::{Counter, Counters, Metric};
use transom_flags::{Metrics, Plan};

use super::super::{
    Comparison, Look, MetricSums, Models, PerArm, Reason, Savings, Status, Sums, Verdict, judge,
};
use super::unadjusted;

const DAY: Duration = Duration::from_hours(24);

fn plan(additions: Value) -> Plan {
    let stages = json!([{"percent": 50, "bake": "1d"}, {"percent": 100}]);
    let mut plan = json!({"set": {}, "unit": "session", "stages": stages, "guardrails": []});
    plan.as_object_mut().unwrap().extend(additions.as_object().unwrap().clone());
    serde_json::from_value(plan).unwrap()
}

fn saving_goal() -> Value {
    json!({"metric": "dollars", "relative_gain": 0.05})
}

/// So many units with one value each: half of them `spread` above the mean, and half below.
fn values(n: u64, mean: f64, spread: f64) -> Sums {
    let mut sums = Sums::default();
    (0..n).for_each(|unit| sums.add(if unit % 2 == 0 { mean + spread } else { mean - spread }, 1.0));
    sums
}

fn turns(turns: u64) -> Counters {
    let mut counters = Counters::default();
    counters[Counter::Turns] = turns;
    counters
}

/// A day of the first stage, in which each unit had ten turns on one model.
fn look(metric: &str, treatment: Sums, control: Sums) -> Look {
    let units = PerArm { treatment: treatment.n, control: control.n };
    Look {
        stage: 1,
        age: DAY,
        units,
        sums: [(metric.to_owned(), unadjusted(PerArm { treatment, control }))].into(),
        models: Models([("m".to_owned(), units.map(|units| turns(10 * units)))].into()),
        ..Look::default()
    }
}

fn at_a_cost_of(dollars: f64) -> Look {
    look("dollars", values(2_000, dollars, 0.3), values(2_000, 1.0, 0.3))
}

fn verdict(additions: Value, look: &Look) -> Verdict {
    judge(&plan(additions), look).unwrap()
}

#[test]
fn a_gate_with_a_goal_opens_once_the_gain_is_proven_and_holds_if_it_is_proven_absent() {
    let at = |dollars| verdict(json!({"goal": saving_goal()}), &at_a_cost_of(dollars));
    assert_eq!(
        [0.8, 0.94, 1.0].map(|dollars| at(dollars).reason),
        [Reason::GuardrailsPassed, Reason::ProvingGoal, Reason::GoalMissed]
    );
    assert!(at(0.94).forecast.is_some_and(|forecast| forecast.more_units > 4_000));
    assert!(at(1.0).why.starts_with("The goal is proven missed: `dollars` gains 0 ("), "{}", at(1.0).why);
}

#[test]
fn a_gain_that_only_the_weights_make_passes_no_goal() {
    let mut look = at_a_cost_of(0.8);
    let sums = look.sums["dollars"];
    let plain = PerArm { treatment: values(2_000, 1.1, 0.3), ..sums.plain };
    look.sums.insert("dollars".to_owned(), MetricSums { plain, ..sums });

    let verdict = verdict(json!({"goal": saving_goal()}), &look);

    assert!(
        verdict.reason == Reason::ProvingGoal && verdict.why.contains("counted in full, it loses $0.100.")
    );
}

#[test]
fn a_gate_waits_from_when_it_was_first_ready() {
    let reason = |ready_at| verdict(json!({"wait": "2h"}), &Look { ready_at, ..at_a_cost_of(1.0) }).reason;
    let hours_ago = |hours| Some(DAY - Duration::from_hours(hours));
    assert_eq!([None, hours_ago(1)].map(reason), [Reason::AwaitingFeedback; 2]);
    assert_eq!(reason(hours_ago(2)), Reason::GuardrailsPassed);
}

#[test]
fn a_score_gets_the_same_interval_on_any_scale() {
    let upper_in_ranges = |least: f64, width: f64| {
        let range = [least, least + width];
        let metrics: Metrics =
            serde_json::from_value(json!({"csat": {"better": "higher", "range": range}})).unwrap();
        let arm = |mean: f64| values(40, least + mean * width, 0.1 * width);
        let guardrails = json!([{"metric": "csat", "margin": 0.05 * width}]);
        let verdict =
            verdict(json!({"guardrails": guardrails}), &Look { metrics, ..look("csat", arm(0.7), arm(0.8)) });
        verdict.guardrails[0].upper.unwrap() / width
    };
    for (least, width) in [(1.0, 4.0), (-100.0, 200.0), (0.0, 0.001)] {
        assert!((upper_in_ranges(least, width) - upper_in_ranges(0.0, 1.0)).abs() < 1e-6, "{least}");
    }
}

#[test]
fn unpriced_turns_are_never_taken_for_a_saving() {
    let with_unpriced = |count| {
        let mut look = at_a_cost_of(0.8);
        look.models.0.get_mut("m").unwrap().treatment[Counter::UnpricedTurns] = count;
        verdict(json!({"goal": saving_goal()}), &look)
    };
    assert_eq!(with_unpriced(200).reason, Reason::GuardrailsPassed);
    let verdict = with_unpriced(201);
    assert!(
        verdict.goal.unwrap().status == Status::NoData && verdict.why.contains("201 turns on the model `m`")
    );
}

#[test]
fn tokens_do_not_pass_the_gate_alone_where_treatment_uses_another_model() {
    let mut look = look("cost", values(2_000, 900.0, 300.0), values(2_000, 900.0, 300.0));
    look.sums.extend(at_a_cost_of(1.0).sums);
    look.models.0.insert("dear".to_owned(), PerArm { treatment: turns(400), control: turns(0) });
    let [cost, dollars] =
        ["cost", "dollars"].map(|metric| json!({"metric": metric, "relative_margin": 0.15}));

    let alone = verdict(json!({"guardrails": [cost]}), &look);

    assert!(alone.reason == Reason::ModelsDiffer && alone.why.contains("`dear` serves 1.96% of treatment"));
    assert_eq!(verdict(json!({"guardrails": [cost, dollars]}), &look).reason, Reason::GuardrailsPassed);
}

#[test]
fn stages_are_compared_each_within_itself_and_an_uncompared_one_saves_as_they_did() {
    let stages = json!([{"percent": 10, "bake": "1d"}, {"percent": 50, "bake": "1d"}, {"percent": 100}]);
    let plan = plan(json!({"stages": stages}));
    // Traffic grew dearer between the stages, so raw totals would make treatment look worse.
    let looks = [
        look("dollars", values(100, 0.9, 0.1), values(900, 1.0, 0.1)),
        Look { stage: 2, ..look("dollars", values(500, 4.9, 0.1), values(500, 5.0, 0.1)) },
        Look { stage: 3, ..look("dollars", values(400, 4.9, 0.1), Sums::default()) },
    ];
    let is_near = |actual: f64, expected: f64| (actual - expected).abs() < 1e-6;

    let compared = Comparison::of(&Metric::DOLLARS, &plan, &looks);
    let Savings { so_far, per_month, assumed_turns, .. } = Savings::of(&plan, &looks).unwrap();

    assert!(
        is_near(compared.difference.unwrap(), -0.1) && compared.bounds.unwrap().upper < 0.0,
        "{compared:?}"
    );
    assert!(is_near(so_far.estimate, 100.0) && so_far.lower > 50.0 && assumed_turns == 4_000, "{so_far:?}");
    assert!(is_near(per_month.estimate, 3_000.0), "{per_month:?}");
}

#[test]
fn a_reports_interval_for_a_share_stays_within_a_hundred_points() {
    let looks = [look("failed_turns", values(10, 0.5, 0.5), values(10, 0.5, 0.5))];

    let bounds = Comparison::of(&Metric::FAILED_TURNS, &plan(json!({})), &looks).bounds.unwrap();

    assert_eq!((bounds.lower, bounds.upper), (-1.0, 1.0));
}
