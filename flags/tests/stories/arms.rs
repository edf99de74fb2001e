use transom_events::{Arm, Assignment, Exclusion};
use transom_flags::{Context, FlagSet, SessionKey};

use crate::{EXAMPLE, big_cohort, compile, definitions, is_on, users};

fn at_stage(stage: u32) -> FlagSet {
    compile(definitions(EXAMPLE).snapshot().serve("fresh-windows", 1, stage))
}

fn arm(flags: &FlagSet, context: &Context) -> Option<Arm> {
    flags.assignments(context).first().map(|assignment| assignment.arm)
}

#[test]
fn a_cohort_is_treated_in_its_stage_and_later_keeps_the_value_uncompared() {
    let (member, other) = (Context::new("u-17"), Context::new("u-1"));
    assert_eq!(at_stage(1).assignments(&member), [Assignment::new("fresh-windows", 1, 1, Arm::Treatment)]);
    assert_eq!(arm(&at_stage(1), &other), Some(Arm::Control));

    assert_eq!(arm(&at_stage(2), &member), Some(Arm::Excluded));
    assert_eq!(at_stage(2).assignments(&member)[0].reason, Some(Exclusion::EarlierCohort));
    let opted_out = member.clone().with_override("token_budget", false);
    assert_eq!(at_stage(2).assignments(&opted_out)[0].reason, Some(Exclusion::OptedOut));
    assert!(is_on(&at_stage(2), "use_history_notes_history", &member));
}

#[test]
fn widening_never_evicts_and_the_arm_is_the_value() {
    let (narrow, wide) = (at_stage(2), at_stage(3));
    let mut treated = [0, 0];
    for user in users(10_000).skip(100) {
        let on = [&narrow, &wide].map(|flags| is_on(flags, "token_budget", &user));
        assert_ne!(on, [true, false]);
        assert_eq!(arm(&wide, &user), Some(if on[1] { Arm::Treatment } else { Arm::Control }));
        treated = [treated[0] + u32::from(on[0]), treated[1] + u32::from(on[1])];
    }
    assert!((420..570).contains(&treated[0]) && (4_800..5_100).contains(&treated[1]), "{treated:?}");
}

#[test]
fn a_session_is_bucketed_with_its_user_and_a_new_attempt_draws_again() {
    let why = |flags: &FlagSet, context: Context| flags.evaluate("token_budget", &context).unwrap().why();
    let outside = "The rollout `fresh-windows` is at stage 3 and bucket 80388 of 100000 is outside its 50%, \
                   so the default stands.";
    assert!(why(&at_stage(3), Context::new("u-1")).contains("drawn in its place, and fell outside"));
    assert_eq!(why(&at_stage(3), Context::new("u-1").session("s-1")), outside);

    let second_attempt = compile(definitions(EXAMPLE).snapshot().serve("FreshWindows", 2, 3));
    assert_ne!(why(&second_attempt, Context::new("u-1").session("s-1")), outside);
}

#[test]
fn an_attempt_that_began_on_the_sessions_id_alone_redraws_nobody() {
    let definitions = definitions(EXAMPLE);
    let (snapshot, _) = definitions.snapshot().serve("fresh-windows", 1, 3).build();
    let mut released = serde_json::json!(snapshot);
    released["rollouts"]["fresh-windows"].as_object_mut().unwrap().remove("session_key").unwrap();
    let from_a_released_server = FlagSet::compile(&serde_json::from_value(released).unwrap(), &[]);
    let after_an_upgrade =
        compile(definitions.snapshot().serve_keyed("fresh-windows", 1, 3, SessionKey::Session));

    for flags in [from_a_released_server, after_an_upgrade] {
        let why = flags.evaluate("token_budget", &Context::new("u-2").session("u-1")).unwrap().why();
        assert!(why.contains("bucket 55782 "), "{why}");
    }
}

#[test]
fn a_rollout_by_user_keeps_their_sessions_together_and_ignores_those_outside_its_audience() {
    let definitions = definitions(
        "cohorts.beta.match = [{ attribute = 'plan', in = ['beta'] }]
         [rollouts.r]
         set.token_budget = true
         audience = 'beta'
         stages = [{ percent = 50, bake = '1d' }]",
    );
    let flags = compile(definitions.snapshot().serve("r", 1, 1));
    for user in users(50) {
        assert_eq!((arm(&flags, &user), is_on(&flags, "token_budget", &user)), (None, false));
        let user = user.attribute("plan", "beta");
        assert_eq!(arm(&flags, &user.clone().session("s-1")).unwrap(), arm(&flags, &user).unwrap());
    }
}

#[test]
fn exclusion_never_depends_on_the_bucket() {
    let definitions = definitions(
        "flags.gate = { default = true, user_override = true }
         flags.a = { default = false, requires = ['gate'] }
         [flags.b]
         default = false
         user_override = true
         requires = ['a']
         rules = [{ match = [{ attribute = 'team', in = ['infra'] }], value = false }]
         [rollouts.r]
         set = { a = true, b = true }
         stages = [{ percent = 50, bake = '1d' }]",
    );
    let flags = compile(definitions.snapshot().serve("r", 1, 1));
    let killed = compile(definitions.snapshot().serve("r", 1, 1).kill("b"));
    let excluded = Some(Arm::Excluded);
    for user in users(100) {
        assert_eq!(arm(&killed, &user), excluded);
        assert_eq!(arm(&flags, &user.clone().with_override("b", true)), excluded);
        assert_eq!(arm(&flags, &user.clone().attribute("team", "infra")), excluded);
        assert_eq!(arm(&flags, &user.clone().with_override("gate", false)), excluded);
        // A refused override decides nothing.
        assert_ne!(arm(&flags, &user.with_override("a", true)), excluded);
    }
}

#[test]
fn a_missing_list_holds_up_no_kill_and_misfiles_no_evidence() {
    let definitions = definitions(&format!(
        "{}
         [flags.other]
         default = true
         [rollouts.r]
         set.token_budget = true
         stages = [{{ cohort = 'big', bake = '1d' }}, {{ percent = 50, bake = '1d' }}]",
        big_cohort(1_001)
    ));
    let (snapshot, lists) = definitions.snapshot().serve("r", 1, 2).kill("other").build();
    let (waiting, whole) = (FlagSet::compile(&snapshot, &[]), FlagSet::compile(&snapshot, &lists));

    assert!(!is_on(&waiting, "other", &Context::new("u-1")));
    for user in users(1_050).skip(1_001) {
        assert_eq!(waiting.assignments(&user)[0].reason, Some(Exclusion::MissingList));
        assert_ne!(arm(&whole, &user), Some(Arm::Excluded));
        // A window waits for the list, and takes its arm once that has come.
        assert!(!waiting.is_void(&whole.assignments(&user)[0], &user));
        assert!(whole.is_void(&waiting.assignments(&user)[0], &user));
    }
}

#[test]
fn another_rollouts_stage_voids_no_assignment_and_a_killed_prerequisite_does() {
    let definitions = definitions(
        "flags.reviews = { default = false, requires = ['token_budget'] }
         rollouts.fresh = { set.token_budget = true, stages = [{ percent = 100 }] }
         rollouts.modes = { set.summary_mode = 'incremental', stages = [{ percent = 50, bake = '1d' }] }
         rollouts.reviews = { set.reviews = true, stages = [{ percent = 50, bake = '1d' }] }",
    );
    let others = || definitions.snapshot().serve("modes", 1, 1).serve("reviews", 1, 1);
    let (before, after) = (compile(others()), compile(others().serve("fresh", 1, 1)));
    let killed = compile(others().serve("fresh", 1, 1).kill("token_budget"));
    let user = Context::new("u-1");
    for key in ["summary_mode", "reviews"] {
        let held = before.assignment_for(key, &user).unwrap();
        assert_ne!(after.assignment_for(key, &user).unwrap(), held);
        assert!(!after.is_void(&held, &user), "{key}");
    }
    assert!(killed.is_void(&after.assignment_for("reviews", &user).unwrap(), &user));
}
