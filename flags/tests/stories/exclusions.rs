use serde_json::json;
use transom_events::Arm;
use transom_events::Exclusion::{self, Killed, NoEffect, OptedIn, OptedOut, Prerequisite, Rule, Unsupported};
use transom_flags::{Context, Definitions, FlagSet};

use crate::{compile, definitions, users};

const BOTH: &str = "token_budget = true, use_history_notes_history = true";

fn half(set: &str, flags: &str) -> Definitions {
    definitions(&format!(
        "{flags}\n[rollouts.r]\nset = {{ {set} }}\nstages = [{{ percent = 50, bake = '1d' }}]"
    ))
}

fn serving(set: &str, flags: &str) -> FlagSet {
    compile(half(set, flags).snapshot().serve("r", 1, 1))
}

/// The one reason that users of both arms are given.
#[track_caller]
fn reason(flags: &FlagSet, describe: impl Fn(Context) -> Context) -> Option<Exclusion> {
    let assignments: Vec<_> = users(40).flat_map(|user| flags.assignments(&describe(user))).collect();
    let first = assignments[0].reason;
    assert!(assignments.iter().all(|each| each.reason == first), "{assignments:?}");
    assert!(assignments.iter().all(|each| (each.arm == Arm::Excluded) == first.is_some()));
    first
}

#[test]
fn a_user_has_opted_out_if_any_choice_of_theirs_differs_and_otherwise_in() {
    let flags = serving(BOTH, "");
    let opted_in = |user: Context| user.with_override("token_budget", true);

    assert_eq!(reason(&flags, |user| user), None);
    assert_eq!(reason(&flags, opted_in), Some(OptedIn));
    assert_eq!(reason(&flags, |user| user.with_override("token_budget", false)), Some(OptedOut));
    let in_part = |user| opted_in(user).with_override("use_history_notes_history", false);
    assert_eq!(reason(&flags, in_part), Some(OptedOut));
}

#[test]
fn turning_off_a_prerequisite_oneself_is_opting_out() {
    let flags = serving("use_history_notes_history = true", "");

    assert_eq!(reason(&flags, |user| user), Some(Prerequisite));
    assert_eq!(reason(&flags, |user| user.with_override("token_budget", false)), Some(OptedOut));
    assert_eq!(reason(&flags, |user| user.with_override("token_budget", true)), None);
}

#[test]
fn a_kill_and_a_rule_are_named() {
    let killed = compile(half(BOTH, "").snapshot().serve("r", 1, 1).kill("token_budget"));
    assert_eq!(reason(&killed, |user| user.with_override("token_budget", false)), Some(Killed));

    let ruled = serving("a = true", "flags.a = { default = false, rules = [{ value = false }] }");
    assert_eq!(reason(&ruled, |user| user), Some(Rule));
}

#[test]
fn what_a_newer_server_sets_and_this_build_does_not_know_is_unsupported() {
    let (snapshot, _) = half("summary_mode = 'incremental'", "").snapshot().serve("r", 1, 1).build();
    for set in [
        json!({"summary_mode": "something-new"}),
        json!({"summary_mode": 7}),
        json!({"summary_mode": ["a", "list"]}),
        json!({"compact_at_percent": 150}),
        json!({"summary_mode": "incremental", "no_such_flag": true}),
    ] {
        let mut newer = json!(snapshot);
        newer["rollouts"]["r"]["set"] = set.clone();
        let flags = FlagSet::compile(&serde_json::from_value(newer).unwrap(), &[]);
        assert_eq!(reason(&flags, |user| user), Some(Unsupported), "{set}");
    }
}

#[test]
fn an_agent_is_unsupported_only_where_the_rollout_sets_what_it_cannot_follow() {
    let no_provider = |user: Context| user.unable_to_follow("summary_mode", Some("provider".into()));
    let no_mode = |user: Context| user.unable_to_follow("SummaryMode", None);

    assert_eq!(reason(&serving("summary_mode = 'provider'", ""), no_provider), Some(Unsupported));
    assert_eq!(reason(&serving("summary_mode = 'incremental'", ""), no_provider), None);
    assert_eq!(reason(&serving("summary_mode = 'incremental'", ""), no_mode), Some(Unsupported));
    assert_eq!(reason(&serving(BOTH, ""), no_mode), None);
}

#[test]
fn a_setting_of_one_way_to_compact_has_no_effect_under_the_other() {
    for (set, idle_with_fresh_windows) in [
        ("summary_mode = 'incremental'", true),
        ("summary_prompt = 'Be brief', handoff_prompt = 'Go on'", true),
        ("carry_over = 'none'", false),
        ("guidance_message = 'Take notes'", false),
        ("reminder_threshold_tokens = 100, reminder_message_template = 'Hurry'", false),
    ] {
        let under = |fresh: bool| reason(&serving(set, ""), |user| user.with_override("token_budget", fresh));
        assert_eq!(under(idle_with_fresh_windows), Some(NoEffect), "{set}");
        assert_eq!(under(!idle_with_fresh_windows), None, "{set}");
    }
}

#[test]
fn a_reminders_wording_has_no_effect_where_no_reminder_is_given() {
    let flags = serving("reminder_message_template = 'Hurry'", "flags.token_budget.default = true");

    assert_eq!(reason(&flags, |user| user), None);
    assert_eq!(reason(&flags, |user| user.with_override("reminder_threshold_tokens", 0)), Some(NoEffect));
}

#[test]
fn one_flag_that_has_an_effect_keeps_the_rollout_compared() {
    for set in ["carry_over = 'none', compact_at_percent = 50", "carry_over = 'none', token_budget = true"] {
        assert_eq!(reason(&serving(set, ""), |user| user), None, "{set}");
    }
}
