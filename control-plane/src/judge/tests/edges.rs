//! What the vectors leave out: unusable sums, every metric, and the words.

use std::time::Duration;

use serde_json::{Value, json};
use transom_events::Metric;
use transom_flags::{Plan, Unit};

use super::super::simulation::shipped_plan;
use super::super::{Action, Look, OptOuts, PerArm, Reason, Status, Sums, Verdict, judge};
use super::unadjusted;

const DAY: Duration = Duration::from_hours(24);

/// A day at 50%, and then everyone.
fn plan(unit: Unit, guardrails: Value) -> Plan {
    let stages = json!([{ "percent": 50, "bake": "1d" }, { "percent": 100 }]);
    serde_json::from_value(json!({ "set": {}, "unit": unit, "stages": stages, "guardrails": guardrails }))
        .unwrap()
}

fn margin_on(metric: &Metric, margin: f64) -> Plan {
    plan(Unit::Session, json!([{ "metric": metric.name, "margin": margin }]))
}

/// So many units of ten tries, each at exactly this rate.
fn steady(n: u64, rate: f64) -> Sums {
    let (units, y, x) = (n as f64, 10.0 * rate, 10.0);
    Sums { n, y: units * y, x: units * x, yy: units * y * y, xy: units * x * y, xx: units * x * x }
}

fn after_a_day(metric: &Metric, treatment: Sums, control: Sums) -> Look {
    Look {
        stage: 1,
        age: DAY,
        units: PerArm { treatment: treatment.n, control: control.n },
        sums: [(metric.name.to_string(), unadjusted(PerArm { treatment, control }))].into(),
        ..Look::default()
    }
}

#[test]
fn every_metric_rolls_back_when_worse_and_advances_when_better() {
    for metric in Metric::SHIPPED {
        let (kind, limit) = if metric.lacks_control { ("ceiling", 0.5) } else { ("margin", 0.05) };
        let plan = plan(Unit::Session, json!([{ "metric": metric.name, kind: limit }]));
        let action_at =
            |rate| judge(&plan, &after_a_day(metric, steady(100, rate), steady(100, 0.5))).unwrap().action;
        let (worse, better) = if metric.direction() < 0.0 { (0.3, 0.7) } else { (0.7, 0.3) };
        assert_eq!((action_at(worse), action_at(better)), (Action::Rollback, Action::Advance), "{metric:?}");
    }
}

#[test]
fn an_amount_that_treatment_leaves_out_is_no_saving_and_a_lost_cache_is_harm() {
    let status = |metric: &Metric, treatment, control| {
        let look = after_a_day(metric, steady(100, treatment), steady(100, control));
        judge(&margin_on(metric, 0.1), &look).unwrap().guardrails[0].status
    };
    for metric in [&Metric::COST, &Metric::SPEND, &Metric::LATENCY] {
        assert_eq!([status(metric, 0.0, 0.0), status(metric, 0.0, 900.0)], [Status::NoData; 2]);
    }
    assert_eq!(status(&Metric::CACHE_HITS, 0.0, 0.0), Status::NoData);
    assert_eq!(status(&Metric::CACHE_HITS, 0.0, 0.8), Status::Breached);
    assert_eq!(status(&Metric::FAILED_TURNS, 0.0, 0.0), Status::Passed);
}

#[test]
fn a_margin_on_failed_compactions_is_a_ceiling_once_control_plainly_never_compacts() {
    let status = |rate, control| {
        let look = after_a_day(&Metric::FAILED_COMPACTIONS, steady(100, rate), Sums::default());
        let look = Look { units: PerArm { treatment: 400, control }, ..look };
        judge(&margin_on(&Metric::FAILED_COMPACTIONS, 0.05), &look).unwrap().guardrails[0].status
    };
    assert_eq!([status(0.0, 400), status(0.2, 400)], [Status::Passed, Status::Breached]);
    assert_eq!(status(0.2, 20), Status::NoData);
}

#[test]
fn only_the_gate_holds_for_opt_outs_and_replayed_sessions() {
    let plan = shipped_plan(Unit::Session);
    let reason = |stage, treated_users, opted_out, replayed| {
        let opt_outs = OptOuts { treated_users, opted_out };
        judge(&plan, &Look { stage, age: 7 * DAY, opt_outs, replayed, ..Look::default() }).unwrap().reason
    };
    assert_eq!([reason(3, 60, 3, 0), reason(3, 200, 10, 0)], [Reason::UsersOptingOut; 2]);
    assert_eq!([reason(3, 10, 2, 0), reason(3, 201, 10, 0)], [Reason::TooLittleTraffic; 2]);
    assert_eq!(reason(3, 0, 0, 1), Reason::ReplayedEvidence);
    assert_eq!(
        [reason(2, 60, 30, 9), reason(4, 60, 30, 9)],
        [Reason::TooLittleTraffic, Reason::HoldbackBaked]
    );
}

#[test]
fn sums_that_are_not_finite_hold_the_gate_and_never_reach_json() {
    let plan = plan(Unit::Session, json!([{ "metric": "failed_turns", "relative_margin": 0.1 }]));
    let sound = steady(100, 0.5);
    for unusable in [
        Sums { y: f64::NAN, ..sound },
        Sums { y: f64::INFINITY, ..sound },
        Sums { y: f64::MAX, ..sound },
        Sums { yy: f64::NAN, ..sound },
        Sums { x: 0.0, ..sound },
        Sums { xx: sound.x * sound.x, ..sound },
    ] {
        for (treatment, control) in [(unusable, sound), (sound, unusable)] {
            let verdict = judge(&plan, &after_a_day(&Metric::FAILED_TURNS, treatment, control)).unwrap();
            assert_eq!(verdict.reason, Reason::GuardrailNoData, "{unusable:?}");
            // JSON would turn a number that is not finite into null.
            assert_eq!(serde_json::from_value::<Verdict>(json!(verdict)).unwrap(), verdict);
        }
    }
}

#[test]
fn no_traffic_never_completes_the_shipped_plan() {
    let plan = shipped_plan(Unit::Session);
    for stage in 1..=3 {
        let verdict = judge(&plan, &Look { stage, age: Duration::MAX, ..Look::default() }).unwrap();
        assert_eq!((verdict.action, verdict.reason), (Action::Hold, Reason::TooLittleTraffic));
    }
}

#[test]
fn a_stage_that_the_plan_lacks_has_no_verdict() {
    let plan = margin_on(&Metric::FAILED_TURNS, 0.01);
    assert_eq!([0, 3].map(|stage| judge(&plan, &Look { stage, ..Look::default() })), [None, None]);
}

#[test]
fn a_plan_without_guardrails_still_needs_ten_units_an_arm() {
    let look = after_a_day(&Metric::COST, steady(5, 1.0), steady(15, 1.0));
    let verdict = judge(&plan(Unit::Session, json!([])), &look).unwrap();
    assert_eq!((verdict.reason, verdict.metric), (Reason::Collecting, None));
    assert_eq!(
        verdict.why,
        "If the change is harmless, the comparison needs about 20 more sessions, about 1 day more."
    );
}

#[test]
fn a_forecast_by_user_promises_no_time() {
    let plan = plan(Unit::User, json!([{ "metric": "task_success", "margin": 0.01 }]));
    let look = Look {
        units: PerArm { treatment: 50, control: 50 },
        ..after_a_day(&Metric::TASK_SUCCESS, steady(5, 0.9), steady(5, 0.9))
    };
    let verdict = judge(&plan, &look).unwrap();
    assert_eq!(json!(verdict.forecast), json!({ "more_units": 100, "more_s": null }));
    assert_eq!(
        verdict.why,
        "If the change is harmless, `task_success` needs about 100 more users. \
         Waiting adds few users: `unit = \"session\"` gathers evidence faster."
    );
}

#[test]
fn the_limit_that_a_stalled_gate_suggests_would_pass() {
    let look = Look { age: 3 * DAY, ..after_a_day(&Metric::FAILED_TURNS, steady(12, 0.0), steady(12, 0.0)) };
    let stalled = judge(&margin_on(&Metric::FAILED_TURNS, 0.01), &look).unwrap();
    assert_eq!(
        stalled.why,
        "Unlikely to finish at this traffic: widen the `margin` of `failed_turns` to 0.0626 or promote by hand."
    );
    let widened = judge(&margin_on(&Metric::FAILED_TURNS, 0.0626), &look).unwrap();
    assert_eq!(widened.guardrails[0].status, Status::Passed);
}

#[test]
fn a_stalled_gate_suggests_a_relative_margin_only_as_a_least_value() {
    let plan = plan(Unit::Session, json!([{ "metric": "failed_turns", "relative_margin": 0.01 }]));
    let look = Look { age: 3 * DAY, ..after_a_day(&Metric::FAILED_TURNS, steady(12, 0.1), steady(12, 0.1)) };
    assert!(judge(&plan, &look).unwrap().why.contains("`failed_turns` to at least "));
}

#[test]
fn a_stalled_gate_never_suggests_widening_a_limit_that_the_estimate_is_over() {
    let look = Look { age: 3 * DAY, ..after_a_day(&Metric::FAILED_TURNS, steady(12, 0.03), steady(12, 0.0)) };
    assert_eq!(
        judge(&margin_on(&Metric::FAILED_TURNS, 0.01), &look).unwrap().why,
        "`failed_turns` is worse by 3 pt, over the limit of 1 pt, though not yet proven. \
         Unlikely to finish at this traffic: consider rolling it back."
    );
}

#[test]
fn a_small_stage_names_harm_that_it_cannot_prove() {
    let look = Look { age: 2 * DAY, ..after_a_day(&Metric::FAILED_TURNS, steady(2, 1.0), steady(198, 0.0)) };
    assert_eq!(
        judge(&shipped_plan(Unit::Session), &look).unwrap().why,
        "`failed_turns` is worse by 100 pt, over the limit of 1 pt, though not yet proven. \
         No harm proven in the 2 sessions treated, which says little; stage 3 must prove it safe."
    );
}
