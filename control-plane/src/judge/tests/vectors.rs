//! Every case of `tests/data/decision-vectors.json`.

use std::time::Duration;

use serde_json::{Value, json};
use transom_events::{Counter, Metric};
use transom_flags::Plan;

use super::super::{Look, PerArm, Sums, Units, Verdict, judge};
use super::unadjusted;

fn vectors() -> Value {
    serde_json::from_str(include_str!("../../../tests/data/decision-vectors.json")).unwrap()
}

fn plan(vector: &Value) -> Plan {
    let mut plan = vector.clone();
    plan["set"] = json!({});
    plan["unit"] = json!("session");
    for stage in plan["stages"].as_array_mut().unwrap() {
        if let Some(seconds) = stage["bake_s"].as_u64() {
            stage["bake"] = json!(format!("{seconds}s"));
        }
    }
    serde_json::from_value(plan).unwrap()
}

fn sums(vector: &Value) -> Sums {
    let [n, y, x, yy, xy, xx]: [f64; 6] = serde_json::from_value(vector.clone()).unwrap();
    Sums { n: n as u64, y, x, yy, xy, xx }
}

fn arms(vector: &Value) -> PerArm<Sums> {
    let arm = |name| vector.get(name).map(sums).unwrap_or_default();
    PerArm { treatment: arm("treatment"), control: arm("control") }
}

fn look(vector: &Value) -> Look {
    let [treatment, control] = serde_json::from_value(vector["units"].clone()).unwrap();
    let by_metric = vector["sums"].as_object().into_iter().flatten();
    Look {
        stage: vector["stage"].as_u64().unwrap() as u32,
        age: Duration::from_secs(vector["age_s"].as_u64().unwrap()),
        units: PerArm { treatment, control },
        sums: by_metric.map(|(name, sums)| (name.clone(), unadjusted(arms(sums)))).collect(),
        paused: vector["paused"] == true,
        killed: vector["killed"] == true,
        ..Look::default()
    }
}

/// Each case's name, what it expects, and what the rules say.
fn judged() -> Vec<(String, Value, Verdict)> {
    let vectors = vectors();
    let judge_case = |case: &Value| {
        let plan = plan(&vectors["plans"][case["plan"].as_str().unwrap()]);
        let verdict = judge(&plan, &look(&case["look"])).unwrap();
        (case["name"].as_str().unwrap().to_owned(), case["expect"].clone(), verdict)
    };
    vectors["cases"].as_array().unwrap().iter().map(judge_case).collect()
}

fn is_close(actual: f64, expected: f64) -> bool {
    (actual - expected).abs() <= 1e-6 * expected.abs() + 1e-9
}

#[test]
fn every_case_gets_its_action_reason_and_forecast() {
    for (name, expected, verdict) in judged() {
        let actual = json!(verdict);
        for field in ["action", "reason", "metric"] {
            assert_eq!(actual[field], expected[field], "{name}: {field}");
        }
        assert_eq!(verdict.reason.as_str(), expected["reason"], "{name}");
        for field in ["more_units", "more_s"] {
            match (actual["forecast"][field].as_u64(), expected[field].as_u64()) {
                (Some(actual), Some(expected)) => assert!(actual.abs_diff(expected) <= 1, "{name}: {field}"),
                (actual, expected) => assert_eq!(actual, expected, "{name}: {field}"),
            }
        }
    }
}

#[test]
fn every_guardrail_gets_its_status_and_interval() {
    for (name, expected, verdict) in judged() {
        let expected = expected["guardrails"].as_array().unwrap();
        assert_eq!(verdict.guardrails.len(), expected.len(), "{name}");
        for (guardrail, expected) in verdict.guardrails.iter().zip(expected) {
            let actual = json!(guardrail);
            assert_eq!(actual["status"], expected["status"], "{name}");
            assert_eq!(guardrail.status.as_str(), expected["status"], "{name}");
            for field in ["estimate", "lower", "upper", "limit"] {
                if let Some(expected) = expected[field].as_f64() {
                    let actual = actual[field].as_f64().unwrap();
                    assert!(is_close(actual, expected), "{name}: {field} is {actual}, not {expected}");
                }
            }
        }
    }
}

#[test]
fn a_rollback_says_what_it_saw() {
    let judged = judged();
    let why = |case: &str| &judged.iter().find(|(name, ..)| name == case).unwrap().2.why;
    assert_eq!(
        why("harm acts while paused"),
        "`failed_turns` is worse by 2 pt (1.55 pt to 2.38 pt); the limit is 1 pt."
    );
}

#[test]
fn an_outlier_cannot_raise_its_own_cap() {
    let expected = &vectors()["aggregate"];
    let mut units = Units::for_metrics(&[Metric::FAILED_TURNS], 0);
    let mut users = 0..;
    for (arm, is_treated) in [("treatment", true), ("control", false)] {
        let rows: Vec<[f64; 2]> = serde_json::from_value(expected["rows"][arm].clone()).unwrap();
        for ([y, x], user) in rows.into_iter().zip(&mut users) {
            units.push(
                is_treated,
                user,
                None,
                |counter| if counter == Counter::Turns { x } else { y } as u64,
            );
        }
    }

    let sums = units.measure(&Metric::FAILED_TURNS).sums.weighted;
    // Of the treated units that have data, three weigh 4, 6 and 10, and the fourth weighs the cap.
    assert_eq!(sums.treatment.x - 20.0, expected["cap"]);
    let numbers = |PerArm { treatment, control }: PerArm<Sums>| {
        [treatment, control].map(|arm| [arm.n as f64, arm.y, arm.x, arm.yy, arm.xy, arm.xx]).concat()
    };
    for (actual, expected) in numbers(sums).into_iter().zip(numbers(arms(&expected["sums"]))) {
        assert!(is_close(actual, expected), "{actual} is not {expected}");
    }
}
