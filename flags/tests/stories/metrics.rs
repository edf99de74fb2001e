use transom_events::Rates;
use transom_flags::{Definitions, Gain};

const FILE: &str = r#"
[metrics.csat]
better = "Higher"
range = [1, 5]

[metrics.nps]
better = "higher"
range = [-100, 100]

[prices."org/my-model:v1.5"]
input = 3
output = 15.0

[rollouts.r]
set = { token_budget = true }
stages = [{ percent = 50, bake = "1d" }]
goal = { metric = "dollars", relative_gain = 0.05 }
wait = "2h"
guardrails = [{ metric = "CSAT", margin = 0.1 }]
"#;

#[test]
fn metrics_prices_and_a_goal_are_read_and_exported() {
    let definitions: Definitions = FILE.parse().unwrap();

    let (_, plan) = definitions.rollout("r").unwrap();
    assert_eq!(Vec::from_iter(plan.judged_metrics()), ["csat", "dollars"]);
    assert_eq!((plan.goal().unwrap().gain(), plan.wait().as_secs()), (Gain::Relative(0.05), 7_200));
    let rates = Rates { input: 3.0, cached: 3.0, cache_write: 3.0, output: 15.0 };
    assert_eq!(definitions.price("ORG/my-model:v1.5"), Some(rates));
    assert_eq!(definitions.to_toml().parse::<Definitions>().unwrap(), definitions);
}

#[test]
fn each_mistake_names_its_cure() {
    for (from, to, cure) in [
        (r#""CSAT""#, r#""csta""#, "did you mean `csat`?"),
        (r#""CSAT""#, r#""joy""#, "define it in a [metrics.joy] table"),
        ("[1, 5]", "[5, 1]", "the smaller first"),
        (r#""Higher""#, r#""up""#, r#"write "higher" or "lower""#),
        ("[metrics.nps]", "[metrics.Latency]", "already names the metric `latency`"),
        ("input = 3", "input = -3", "cannot be negative"),
        (r#"."org/my-model:v1.5"]"#, ".gpt-5.4]", r#"[prices."gpt-5.4"]"#),
        ("relative_gain = 0.05", "relative_gain = 5", "write 5% as 0.05"),
        ("relative_gain = 0.05", "gain = -0.05", "improves as it gets lower"),
        (r#""dollars""#, r#""nps""#, "give it a `gain`"),
        (r#""dollars""#, r#""blind_windows""#, "control arm never reports it"),
        ("percent = 50", "percent = 100", "a `goal` needs a gate"),
    ] {
        let mistakes = FILE.replace(from, to).parse::<Definitions>().unwrap_err().to_string();
        assert!(mistakes.contains(cure), "{to}: {mistakes}");
    }
}

#[test]
fn feedback_must_name_a_metric_that_takes_it_and_lie_in_its_range() {
    let definitions: Definitions = FILE.parse().unwrap();
    let taking =
        |name, value| definitions.metrics().taking(name, value).map(|metric| metric.name.to_string());

    assert_eq!(taking("Csat", 5.0).as_deref(), Ok("csat"));
    assert_eq!(taking("task_success", 0.0).as_deref(), Ok("task_success"));
    for (name, value, cure) in [
        ("csat", 0.0, "from 1 to 5"),
        ("csat", f64::NAN, "from 1 to 5"),
        ("cast", 3.0, "`csat`?"),
        ("cost", 1.0, "no feedback"),
    ] {
        assert!(taking(name, value).unwrap_err().contains(cure), "{name}");
    }
}
