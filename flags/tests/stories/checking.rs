use std::time::Duration;

use transom_flags::{Definitions, Rule, SHIPPED};

use crate::{EXAMPLE, definitions, warnings};

fn mistakes(text: &str) -> String {
    Definitions::check(text).expect_err(text).to_string()
}

#[track_caller]
fn assert_one_mistake(text: &str, expected: &str) {
    let found = mistakes(text);
    assert!(found.lines().count() == 1 && found.contains(expected), "{text}\ngave: {found}");
}

#[test]
fn the_shipped_file_has_neither_mistake_nor_warning() {
    let checked = Definitions::check(SHIPPED).unwrap();
    assert_eq!(checked.warnings, []);
    assert_eq!(checked.definitions, Definitions::shipped());
}

#[test]
fn shipped_flags_stay_defined_when_a_file_leaves_them_out() {
    let empty = definitions("");
    assert!(empty.flags().eq(Definitions::shipped().flags()));
    assert_eq!(empty.rollouts().len(), 0);
}

#[test]
fn an_export_and_a_stored_copy_both_read_back_as_no_change() {
    for text in [EXAMPLE, SHIPPED, "[flags.TokenBudget]\ndefault = false\n[cohorts.nobody]"] {
        let original = definitions(text);
        assert_eq!(definitions(&original.to_toml()), original);
        let stored = serde_json::to_string(&original).unwrap();
        assert_eq!(serde_json::from_str::<Definitions>(&stored).unwrap(), original);
    }
    let exported = definitions(EXAMPLE).to_toml();
    assert!(exported.contains("  { percent = 5, bake = \"45d\" },\n"), "{exported}");
}

#[test]
fn a_plan_names_flags_as_they_are_defined() {
    let definitions = definitions(EXAMPLE);
    let (name, plan) = definitions.rollout("FreshWindows").unwrap();
    assert_eq!(name, "fresh-windows");
    assert!(plan.set().keys().eq(["token_budget", "use_history_notes_history"]));
    let gate = plan.stage(3).unwrap();
    assert_eq!((gate.percent(), gate.bake(), gate.approve()), (Some(50.0), Duration::from_hours(48), true));
}

#[test]
fn every_mistake_is_reported_at_once_with_its_place_and_the_near_name() {
    let text = r#"[cohorts.staff]
users = ["u-1"]
[flags.mine]
defualt = false
[flags.summary_mode]
default = "sumary"
rules = [{ match = [{ attribute = "사용자", in = "x" }], cohort = "staf", value = 3 }]
[rollouts.r]
set = { token_budgt = true }
stages = [{ percent = 50, bake = "1d" }, { percent = 5, bake = "soon" }]
guardrails = [{ metric = "failed_turn", margin = 0.01 }]
"#;
    let expected = r#"line 4, column 1: unknown key `defualt` in a flag (did you mean `default`?)
line 6, column 11: `summary_mode` cannot be `sumary` (did you mean `summary`?)
line 7, column 47: expected an array in [brackets], found a string
line 7, column 64: unknown cohort `staf` (did you mean `staff`?)
line 7, column 80: `summary_mode` takes a string, and this is an integer
line 9, column 9: unknown flag `token_budgt` (did you mean `token_budget`?)
line 10, column 42: stages may not shrink, and 5% follows 50%
line 10, column 64: `soon` is not a duration (write it like "90s", "30m", "12h" or "2d")
line 11, column 26: unknown metric `failed_turn` (did you mean `failed_turns`?)"#;
    assert_eq!(mistakes(text), expected);
}

#[test]
fn each_mistake_in_a_flag_is_said_once() {
    let rule = |rule: &str| format!("flags.f = {{ default = 1, rules = [{{ {rule}, value = 2 }}] }}");
    assert_one_mistake(&rule("percent = 100.5"), "from 0 to 100");
    assert_one_mistake(&rule("percent = 0.0005"), "finer than 0.001");
    assert_one_mistake(&rule("match = [{ attribute = 'a' }]"), "needs one of `in`");
    assert_one_mistake(&rule("match = [{ attribute = 'a', below = 1, at_least = 0 }]"), "not both");
    assert_one_mistake(&rule("match = [{ attribute = 'a', version_below = 'new' }]"), "not a version");

    for (text, expected) in [
        ("[flags.f]\ndefault = 'open", "line 2, column 16: invalid TOML"),
        ("[flag.f]", "did you mean `flags`?"),
        ("[flags.f]", "a flag needs `default`"),
        ("flags.f.default = nan", "out of range"),
        ("flags.'a b'.default = 1", "cannot name a flag"),
        ("flags.a_b.default = 1\nflags.AB.default = 1", "`AB` already names the flag `a_b`"),
        ("flags.f = { default = 1, aliases = ['TokenBudget'] }", "already names the flag `token_budget`"),
        ("flags.token_budget.default = 'yes'", "takes a boolean"),
        ("flags.compact_at_percent.default = 150", "from 1 to 100"),
        ("flags.f = { default = 1, requires = ['carry_over'] }", "only a boolean flag"),
        ("flags.f = { default = true, requires = ['f'] }", "cycle"),
        ("flags.token_budget = { default = false, requires = ['use_history_notes_extension'] }", "cycle"),
        (
            "flags.a = { default = true, requires = ['b'] }\nflags.b = { default = true, requires = ['a'] }",
            "cycle",
        ),
        ("cohorts.c.users_file = 'staff.csv'", "cannot read `staff.csv`"),
    ] {
        assert_one_mistake(text, expected);
    }
}

#[test]
fn a_plan_that_could_not_be_judged_is_refused() {
    let plan = |rest: &str| format!("cohorts.c.users = ['u']\n[rollouts.r]\nset.carry_over = 'none'\n{rest}");
    for (stages, expected) in [
        ("", "1 to 20 stages"),
        (&"{ percent = 100 },".repeat(21), "1 to 20 stages"),
        ("{ percent = 5 }", "needs a `bake`"),
        ("{ cohort = 'c', bake = '0s' }", "needs a `bake`"),
        ("{ percent = 0, bake = '1d' }", "treats nobody"),
        ("{ cohort = 'c', percent = 5, bake = '1d' }", "not both"),
        ("{ percent = 5, bake = '1d' }, { cohort = 'c', bake = '1d' }", "may not shrink"),
    ] {
        assert_one_mistake(&plan(&format!("stages = [{stages}]")), expected);
    }
    for (guardrails, expected) in [
        ("{ metric = 'cost' }", "needs one of `margin`"),
        ("{ metric = 'cost', margin = 0 }", "above 0"),
        ("{ metric = 'cache_hits', ceiling = 0.5 }", "takes no `ceiling`"),
        ("{ metric = 'blind_windows', relative_margin = 0.5 }", "takes no `relative_margin`"),
        ("{ metric = 'cost', margin = 1 }, { metric = 'cost', margin = 2 }", "already has a limit"),
    ] {
        assert_one_mistake(
            &plan(&format!("stages = [{{ percent = 100 }}]\nguardrails = [{guardrails}]")),
            expected,
        );
    }
}

#[test]
fn a_limit_is_named_when_it_is_passed() {
    let flags = |count| (0..count).map(|n| format!("flags.f{n}.default = 1\n")).collect::<String>();
    let room = 1_000 - Definitions::shipped().flags().len();
    assert_eq!(definitions(&flags(room)).flags().len(), 1_000);
    assert_one_mistake(&flags(room + 1), "1000 flags");
    let requires = vec!["token_budget"; 33];
    assert_one_mistake(&format!("flags.f = {{ default = 1, requires = {requires:?} }}"), "may require 32");
    assert_one_mistake(&"#".repeat(Definitions::MAX_BYTES + 1), "16 MiB");
}

#[test]
fn what_is_allowed_but_probably_not_meant_gets_a_warning() {
    assert_eq!(warnings(EXAMPLE), [""; 0]);
    assert_eq!(
        warnings(
            "[cohorts.nobody]
             [flags.carry_over]
             default = 'task'
             user_override = true
             rules = [{ value = 'none' }, { percent = 5, value = 'task' }]
             [rollouts.r]
             set = { token_budget = true, carry_over = 'none' }
             stages = [{ percent = 100 }]"
        ),
        [
            "the cohort `nobody` has no members",
            "this rule shadows the rollout `r`",
            "this rule is never reached: an earlier one applies to everyone",
            "`r` has no gate, so nothing is ever compared",
            "this turns `token_budget` on without the history tools",
        ]
    );
}

#[test]
fn rules_for_both_flags_cover_each_other_by_cohort_but_not_by_percent() {
    let both = |target: &str| {
        let bare = "default = false, user_override = false, requires = [], aliases = []";
        let flag = format!("{{ {bare}, rules = [{{ {target}, value = true }}] }}");
        warnings(&format!(
            "cohorts.c.users = ['u']\nflags.token_budget = {flag}\nflags.use_history_notes_history = {flag}"
        ))
    };
    assert_eq!(both("cohort = 'c'"), [""; 0]);
    assert_eq!(both("percent = 10"), ["this turns `token_budget` on without the history tools"]);
}

#[test]
fn a_rule_says_whom_it_targets() {
    let definitions = definitions(
        "cohorts.c.users = ['u']
         [flags.f]
         default = 0
         rules = [
           { cohort = 'c', match = [{ attribute = 'team', in = ['a', 7] }], value = 1 },
           { percent = 12.5, match = [{ attribute = 'version', version_below = '2.4' }], value = 2 },
           { value = 3 },
         ]",
    );
    let (_, flag) = definitions.flag("f").unwrap();
    let targets: Vec<String> = flag.rules().iter().map(Rule::target).collect();
    let expected = [
        r#"users in the cohort `c` whose `team` is one of ["a", "7"]"#,
        "12.5% of users whose `version` is below 2.4",
        "everyone",
    ];
    assert_eq!(targets, expected);
}
