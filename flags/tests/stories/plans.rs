use transom_flags::{Definitions, Guardrail, Limit};

use crate::definitions;

const HALF: &str = "{ percent = 50, bake = '1d' }";
const HOLDBACK: &str = "{ percent = 95, bake = '7d', holdback = true }";

fn plan(stages: &[&str]) -> String {
    format!("cohorts.staff.users = ['u-1']\n[rollouts.r]\nset.a = true\nstages = [{}]\n", stages.join(", "))
}

/// The definitions, which must survive an export and the store.
fn checked(plan: &str) -> Definitions {
    let checked = definitions(&format!("flags.a.default = false\n{plan}"));
    assert_eq!(definitions(&checked.to_toml()), checked);
    assert_eq!(serde_json::from_value::<Definitions>(serde_json::json!(checked)).unwrap(), checked);
    checked
}

fn guardrails(plan: &str) -> Vec<(String, Limit)> {
    let parts = |guardrail: &Guardrail| (guardrail.metric().to_owned(), guardrail.limit());
    checked(plan).rollout("r").unwrap().1.guardrails().iter().map(parts).collect()
}

#[test]
fn the_gate_is_the_last_compared_stage_before_any_holdback() {
    let longer = "{ percent = 99, bake = '7d', holdback = true }";
    let definitions =
        checked(&plan(&["{ percent = 5, bake = '1d' }", HALF, HOLDBACK, longer, "{ percent = 100 }"]));

    assert_eq!(definitions.rollout("r").unwrap().1.gate(), Some(2));
}

#[test]
fn a_holdback_keeps_a_control_arm_and_stands_between_the_gate_and_everyone() {
    let cases: [(&[&str], &str); 5] = [
        (&[HALF, "{ percent = 100, holdback = true }"], "needs a `percent` below 100"),
        (&["{ cohort = 'staff', bake = '1d', holdback = true }", HALF], "needs a `percent` below 100"),
        (&[HOLDBACK], "must come after the gate"),
        (&["{ cohort = 'staff', bake = '1d' }", HOLDBACK], "must come after the gate"),
        (&[HALF, HOLDBACK, "{ percent = 99, bake = '1d' }"], "can follow a holdback"),
    ];
    for (stages, expected) in cases {
        let mistakes = Definitions::check(&format!("flags.a.default = false\n{}", plan(stages))).unwrap_err();
        assert!(mistakes.to_string().contains(expected), "{mistakes}");
    }
}

#[test]
fn a_plan_that_leaves_out_its_guardrails_watches_failed_turns() {
    assert_eq!(guardrails(&plan(&[HALF])), [("failed_turns".into(), Limit::Margin(0.01))]);
}

#[test]
fn guardrails_that_are_written_are_all_there_are_even_if_none() {
    let own = "guardrails = [{ metric = 'overflows', margin = 0.5 }]";
    assert_eq!(guardrails(&(plan(&[HALF]) + own)), [("overflows".into(), Limit::Margin(0.5))]);
    assert_eq!(guardrails(&(plan(&[HALF]) + "guardrails = []")), []);
}
