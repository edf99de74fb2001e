//! What an edit is said to change, and whom it is said to move.

use transom_flags::{Difference, SnapshotBuilder};

use crate::{EXAMPLE, definitions};

type Progress = fn(SnapshotBuilder<'_>) -> SnapshotBuilder<'_>;

const FILE: &str = "
[cohorts.staff]
users = ['ann', 'bob']
[cohorts.unused]
users = ['cy']
[flags.mode]
default = 1
rules = [{ cohort = 'staff', value = 2 }]
[flags.beta]
default = false
rules = [{ match = [{ attribute = 'seats', at_least = 3 }], percent = 5, value = true }]
";

fn difference(file: &str, (old, new): (&str, &str), progress: Progress) -> Difference {
    assert!(file.contains(old), "{old}");
    let (before, after) = (definitions(file), definitions(&file.replace(old, new)));
    Difference::between(&progress(before.snapshot()), &progress(after.snapshot()))
}

fn moves_under(file: &str, edit: (&str, &str), progress: Progress) -> Vec<String> {
    difference(file, edit, progress).moves.iter().map(ToString::to_string).collect()
}

fn moves(old: &str, new: &str) -> Vec<String> {
    moves_under(FILE, (old, new), |it| it)
}

#[test]
fn each_field_that_differs_gets_a_line() {
    let fields = |old, new| difference(EXAMPLE, (old, new), |it| it).edits.remove(0).fields;
    assert_eq!(
        fields("\"u-42\", 1001", "'u-5'"),
        ["1 id added: \"u-5\"", "2 ids removed: \"1001\", \"u-42\""]
    );
    assert_eq!(fields("default = 1.0", "default = 1.5"), ["default: 1.0 -> 1.5"]);
    assert_eq!(fields("percent = 5,", "percent = 8,"), ["stage 2: 5% for 45d -> 8% for 45d"]);
    assert_eq!(
        fields("rules = [\n", "rules = [{ percent = 1, value = 'provider' },"),
        ["rule 1 added: \"provider\" for 1% of users"]
    );
    assert_eq!(
        fields("ceiling = 0.5", "ceiling = 0.4"),
        ["guardrail 3: retrieval_misses, ceiling 0.5 -> retrieval_misses, ceiling 0.4"]
    );
}

#[test]
fn a_long_text_is_shown_where_it_differs() {
    let file = format!("flags.prompt.default = '{}Be brief.'", "Keep the decisions. ".repeat(50));
    let fields = difference(&file, ("brief", "thorough"), |it| it).edits.remove(0).fields;
    assert_eq!(fields, ["default: \"…p the decisions. Be brief.\" -> \"…p the decisions. Be thorough.\""]);
}

#[test]
fn a_long_text_says_that_it_differs_further_on_too() {
    let file = format!("flags.prompt.default = 'Be brief. {}Be brief.'", "Keep the decisions. ".repeat(50));
    let field = &difference(&file, ("brief", "terse"), |it| it).edits[0].fields[0];
    assert!(field.ends_with(", and more as far as character 1018"), "{field}");
}

#[test]
fn a_move_names_just_those_whose_value_changes() {
    assert_eq!(moves("default = 1", "default = 3"), ["mode: 1 -> 3 for everyone who has the default"]);
    assert_eq!(moves("value = 2", "value = 3"), ["mode: 2 -> 3 for 2 users in `staff` (by rule 1)"]);
    assert_eq!(
        moves("'bob'", "'dee', 'eve'"),
        [
            "mode: 1 -> 2 for 2 users added to `staff` (by rule 1)",
            "mode: 2 -> 1 for 1 user removed from `staff` (until now by rule 1)",
        ]
    );
    assert_eq!(
        moves("percent = 5", "percent = 12.5"),
        ["beta: false -> true for a further 7.5% of users whose `seats` is at least 3 (by rule 1)"]
    );
    assert_eq!(
        moves("percent = 5", "percent = 1"),
        ["beta: true -> false for 4% of users whose `seats` is at least 3 (until now by rule 1)"]
    );
}

#[test]
fn an_edit_that_changes_no_value_moves_nobody() {
    let nobody = [""; 0];
    assert_eq!(moves("'cy'", "'dee'"), nobody);
    assert_eq!(moves("default = 1", "default = 1\ndescription = 'New'"), nobody);
    assert_eq!(moves("value = 2 }", "value = 2 }, { cohort = 'staff', value = 3 }"), nobody);
    assert_eq!(moves("value = 2 }", "value = 2 }, { cohort = 'unused', value = 1 }"), nobody);
    assert_eq!(moves_under(FILE, ("percent = 5", "percent = 50"), |it| it.kill("beta")), nobody);
    assert_eq!(moves_under(EXAMPLE, ("value = 2", "value = 3"), |it| it.kill("token_budget")), nobody);
}

#[test]
fn a_killed_flag_that_is_not_boolean_still_serves_its_new_default() {
    let moved = moves_under(FILE, ("default = 1", "default = 3"), |it| it.kill("mode"));
    assert_eq!(moved, ["mode: 1 -> 3 for everyone, since a kill serves the default"]);
}

#[test]
fn a_group_that_may_not_move_whole_says_what_can_stop_it() {
    let file = FILE.replace(
        "rules = [{ cohort",
        "user_override = true\nrules = [{ cohort = 'unused', value = 5 }, { cohort",
    );
    assert_eq!(
        moves_under(&file, ("'bob'", "'bob', 'cy'"), |it| it),
        [
            "mode: 1 -> 2 for 1 user added to `staff` (by rule 2), unless another rule applies, or they set it themselves"
        ]
    );
}

#[test]
fn a_cohort_moves_users_through_a_rollout_only_while_that_serves_it() {
    let file = "cohorts.c.users = ['ann']\nflags.f.default = 1\n\
                rollouts.r = { set = { f = 2 }, stages = [{ cohort = 'c', bake = '1d' }, { percent = 100 }] }";
    let edit = ("'ann'", "'ann', 'bob'");
    assert_eq!(moves_under(file, edit, |it| it), [""; 0]);
    assert_eq!(
        moves_under(file, edit, |it| it.serve("r", 1, 1)),
        ["f: 1 -> 2 for 1 user added to `c` (by the rollout `r`)"]
    );
    assert_eq!(moves_under(file, edit, |it| it.serve("r", 1, 2)), [""; 0]);
}

#[test]
fn a_respelt_key_is_said_to_draw_its_users_again() {
    assert!(moves("flags.beta", "flags.Beta")[0].contains("draws its percents again"));
    assert_eq!(moves("flags.mode", "flags.Mode"), [""; 0]);
}
