use transom_flags::{Context, FlagSet, Snapshot, Value};

use crate::{EXAMPLE, big_cohort, compile, definitions, is_on, outcome, users};

fn matches(condition: &str, attribute: Option<Value>) -> bool {
    let rule = format!("{{ match = [{{ attribute = \"a\", {condition} }}], value = true }}");
    let flags = compile(definitions(&format!("[flags.f]\ndefault = false\nrules = [{rule}]")).snapshot());
    let context = attribute.into_iter().fold(Context::new("u"), |context, a| context.attribute("a", a));
    is_on(&flags, "f", &context)
}

fn refusals(flags: &FlagSet, context: &Context) -> Vec<String> {
    flags.refused_overrides(context).iter().map(ToString::to_string).collect()
}

#[test]
fn each_step_of_the_precedence_beats_those_after_it() {
    let definitions = definitions(
        r#"
        [flags.gate]
        default = true
        user_override = true
        [flags.mode]
        default = "default"
        user_override = true
        requires = ["gate"]
        rules = [{ match = [{ attribute = "team", in = ["infra"] }], value = "rule" }]
        [rollouts.r]
        set = { mode = "rollout" }
        stages = [{ percent = 100 }]
        "#,
    );
    let (idle, serving) = (compile(definitions.snapshot()), compile(definitions.snapshot().serve("r", 1, 1)));
    let killed = compile(definitions.snapshot().serve("r", 1, 1).kill("mode"));

    let context = Context::new("u");
    assert_eq!(outcome(&idle, "mode", &context), ("default".into(), "default"));
    assert_eq!(outcome(&serving, "mode", &context), ("rollout".into(), "rollout"));
    let context = context.attribute("team", "infra");
    assert_eq!(outcome(&serving, "mode", &context), ("rule".into(), "rule"));
    let context = context.with_override("mode", "mine");
    assert_eq!(outcome(&serving, "mode", &context), ("mine".into(), "user_override"));
    let context = context.with_override("gate", false);
    assert_eq!(outcome(&serving, "mode", &context), ("default".into(), "prerequisite"));
    assert_eq!(outcome(&killed, "mode", &context), ("default".into(), "killed"));
}

#[test]
fn a_kill_turns_off_a_flag_that_defaults_to_on_and_all_that_rests_on_it() {
    let definitions = definitions(
        "flags.a = { default = true }
         flags.b = { default = true, requires = ['a'] }
         flags.c = { default = true, requires = ['b'] }",
    );
    let flags = compile(definitions.snapshot().kill("A"));
    let context = Context::new("u");
    assert_eq!(outcome(&flags, "a", &context), (false.into(), "killed"));
    assert_eq!(outcome(&flags, "c", &context), (false.into(), "prerequisite"));
    assert_eq!(flags.evaluate("c", &context).unwrap().why(), "It requires `a`, which is off.");
    assert!(flags.is_killed("a") && !flags.is_killed("c"));
}

#[test]
fn a_flag_answers_to_any_spelling_and_to_its_aliases() {
    let flags = FlagSet::compile(&Snapshot::shipped(), &[]);
    let context = Context::new("u");
    let key_of = |key: &str| flags.evaluate(key, &context).map(|found| found.key());
    assert_eq!(key_of("TokenBudget"), Some("token_budget"));
    assert_eq!(key_of("TOKEN-BUDGET"), Some("token_budget"));
    assert_eq!(key_of("UseHistoryNotesExtension"), Some("use_history_notes_history"));
    assert_eq!(key_of("token_budgets"), None);
    assert_eq!(key_of(&"x".repeat(10_000)), None);
}

#[test]
fn conditions_read_attributes_as_people_write_them() {
    let cases: [(&str, Value, bool); 18] = [
        ("in = [42]", "42".into(), true),
        ("in = ['42']", 42.into(), true),
        ("in = [7]", "007".into(), false),
        ("in = [true]", "true".into(), true),
        ("not_in = ['DE']", "FR".into(), true),
        ("not_in = ['DE']", "DE".into(), false),
        ("starts_with = 'gpt-'", "gpt-5".into(), true),
        ("at_least = 5", "5".into(), true),
        ("below = 5", 5.into(), false),
        ("below = 5", 4.5.into(), true),
        ("below = 5", "few".into(), false),
        ("below = 5", "-inf".into(), false),
        ("version_at_least = '2.4.0'", "v2.10".into(), true),
        ("version_at_least = '2.4.0'", 3.into(), true),
        ("version_at_least = '2.4.0'", "2.4.0+build-5".into(), true),
        ("version_at_least = '2.4.0'", "2.4.0-rc.1".into(), false),
        ("version_below = '2.4.0-rc.10'", "2.4.0-rc.9".into(), true),
        ("version_below = '2.4.0'", "junk".into(), false),
    ];
    for (condition, attribute, expected) in cases {
        assert_eq!(matches(condition, Some(attribute.clone())), expected, "{condition} on {attribute:?}");
        assert!(!matches(condition, None), "{condition} on a missing attribute");
    }
}

#[test]
fn a_member_is_listed_or_meets_every_condition() {
    let flags = compile(definitions(EXAMPLE).snapshot().salt("s"));
    let reason = |key, context: Context| outcome(&flags, key, &context.with_override("token_budget", true)).1;
    assert_eq!(reason("summary_mode", Context::new("1001")), "rule");
    assert_eq!(reason("summary_mode", Context::new("u-1").attribute("email", "a@example.com")), "rule");
    assert_eq!(reason("summary_mode", Context::new("u-1")), "default");

    let german = Context::new("u-1").attribute("country", "DE").attribute("seats", 9);
    assert_eq!(reason("heat", german.clone()), "rule");
    assert_eq!(reason("heat", german.attribute("seats", 4)), "default");
}

#[test]
fn a_rule_takes_its_percent_to_the_thousandth() {
    // `u-1` is in bucket 64640 of this flag.
    for (percent, expected) in [("64.640", false), ("64.641", true)] {
        let text = format!(
            "flags.token_budget = {{ default = false, rules = [{{ percent = {percent}, value = true }}] }}"
        );
        assert_eq!(
            is_on(&compile(definitions(&text).snapshot()), "TokenBudget", &Context::new("u-1")),
            expected
        );
    }
}

#[test]
fn two_flags_at_one_percent_choose_their_users_independently() {
    let flags = compile(
        definitions(
            "flags.a = { default = false, rules = [{ percent = 25, value = true }] }
             flags.b = { default = false, rules = [{ percent = 25, value = true }] }",
        )
        .snapshot(),
    );
    let in_both = users(16_000).filter(|user| is_on(&flags, "a", user) && is_on(&flags, "b", user)).count();
    assert!((900..1100).contains(&in_both), "{in_both} of an expected 1000");
}

#[test]
fn the_last_override_of_a_flag_counts_whatever_its_spelling() {
    let flags = compile(definitions(EXAMPLE).snapshot());
    let context = Context::new("u")
        .with_override("token_budget", true)
        .with_override("temperature", "hot")
        .with_override("Heat", 3);
    assert_eq!(outcome(&flags, "temperature", &context), (3.0.into(), "user_override"));
    assert_eq!(refusals(&flags, &context), [""; 0]);
}

#[test]
fn every_refused_override_says_why() {
    let flags = compile(definitions(EXAMPLE).snapshot().kill("token_budget"));
    let context = Context::new("u")
        .with_override("TokenBudget", true)
        .with_override("use_history_notes_extension", true)
        .with_override("summary_mode", "provider")
        .with_override("compact_at_percent", 80.5)
        .with_override("cary_over", "none");
    assert_eq!(
        refusals(&flags, &context),
        [
            "The override of `token_budget` is ignored: \
             the flag is killed, which switches it off for everyone.",
            "The override of `use_history_notes_history` is ignored: \
             it requires `token_budget`, which is off.",
            "The override of `summary_mode` is ignored: users are not allowed to set this flag.",
            "The override of `compact_at_percent` is ignored: \
             the flag takes an integer, and `80.5` is a float.",
            "The override of `cary_over` is ignored: there is no such flag, but there is `carry_over`.",
        ]
    );
}

#[test]
fn opting_out_of_a_flag_that_is_off_anyway_is_no_refusal() {
    let flags = compile(definitions("").snapshot().kill("token_budget"));
    let context = Context::new("u")
        .with_override("token_budget", false)
        .with_override("use_history_notes_history", false);
    assert_eq!(refusals(&flags, &context), [""; 0]);
}

#[test]
fn evaluation_allocates_nothing() {
    let rule = "[flags.listed]\ndefault = false\nrules = [{ cohort = 'big', percent = 99, value = true }]";
    let definitions = definitions(&format!("{EXAMPLE}\n{}\n{rule}", big_cohort(2_000)));
    let flags = compile(definitions.snapshot().serve("fresh-windows", 1, 3).kill("carry_over"));
    let contexts: Vec<Context> = users(200)
        .map(|user| user.attribute("version", "v2.5.0-rc.1").attribute("country", "DE"))
        .map(|user| user.with_override("Heat", 2))
        .collect();

    let mut reasons = Vec::with_capacity(contexts.len() * 6);
    let counted = allocation_counter::measure(|| {
        for key in ["TokenBudget", "summary-mode", "heat", "listed", "carry_over", "unknown"] {
            let found = contexts.iter().filter_map(|context| flags.evaluate(key, context));
            reasons.extend(found.map(|evaluation| evaluation.reason().as_str()));
        }
    });

    assert_eq!(counted.count_total, 0);
    reasons.sort_unstable();
    reasons.dedup();
    assert_eq!(reasons, ["default", "killed", "prerequisite", "rollout", "rule", "user_override"]);
}

#[test]
fn an_edit_or_an_export_reshuffles_nobody_and_a_wider_rule_evicts_nobody() {
    let chosen = |file: &str| -> Vec<bool> {
        let flags = compile(definitions(file).snapshot());
        users(2_000).map(|user| is_on(&flags, "f", &user)).collect()
    };
    let file = "[flags.f]\ndefault = false\nrules = [{ percent = 20, value = true }]";
    let edited = file.replace("[{", "[{ percent = 0, value = false }, {") + "\n[flags.a]\ndefault = 1";
    assert_eq!(chosen(&edited), chosen(file));
    assert_eq!(chosen(&definitions(file).to_toml()), chosen(file));

    let (narrow, wide) = (chosen(file), chosen(&file.replace("20", "30")));
    assert!(narrow != wide && narrow.iter().zip(wide).all(|(narrow, wide)| wide || !narrow));
}

#[test]
fn a_rollout_splits_evenly_those_whom_a_prerequisites_percent_lets_in() {
    let file = "flags.gate = { default = false, rules = [{ percent = 20, value = true }] }
                flags.f = { default = false, requires = ['gate'] }
                rollouts.gate = { set = { f = true }, stages = [{ percent = 50, bake = '1d' }] }";
    let flags = compile(definitions(file).snapshot().serve("gate", 1, 1));
    let let_in: Vec<Context> = users(10_000).filter(|user| is_on(&flags, "gate", user)).collect();
    let treated = let_in.iter().filter(|user| is_on(&flags, "f", user)).count();
    assert!((treated as f64 / let_in.len() as f64 - 0.5).abs() < 0.04, "{treated} of {}", let_in.len());
}

#[test]
fn a_number_is_never_truncated_or_wrapped() {
    let file = "flags.big = { default = 9000000000, user_override = true }\nflags.real.default = 2.75";
    let flags = compile(definitions(file).snapshot());
    let context = Context::new("u").with_override("big", 2.75);
    assert_eq!(outcome(&flags, "big", &context), (Value::Integer(9_000_000_000), "default"));
    assert_eq!(outcome(&flags, "real", &context).0.as_integer(), None);
    for flag in ["default = 1, rules = [{ value = 2.75 }]", "default = 9223372036854775808"] {
        assert!(transom_flags::Definitions::check(&format!("flags.f = {{ {flag} }}")).is_err(), "{flag}");
    }
}
