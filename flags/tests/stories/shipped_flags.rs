use serde_json::json;
use transom_flags::{Context, Definitions};

use crate::{compile, definitions, is_on, warnings};

const HISTORY: &str = "use_history_notes_history";
const BARE: &str = "flags.TokenBudget.default = true\nflags.use_history_notes_history.default = true";

fn stored(file: &str, key: &str) -> serde_json::Value {
    let definitions = definitions(file);
    assert_eq!(crate::definitions(&definitions.to_toml()), definitions, "the export differs");
    json!(definitions)["flags"][key].take()
}

#[test]
fn a_shipped_flag_inherits_the_keys_that_are_left_out_and_draws_no_warning() {
    let expected = json!({
        "aliases": ["use_history_notes_extension"], "default": true, "user_override": true, "requires": ["TokenBudget"],
    });
    assert_eq!(stored(BARE, HISTORY), expected);
    assert_eq!(warnings(BARE), [""; 0]);

    let flags = compile(definitions(BARE).snapshot());
    let opted_out = Context::new("u-1").with_override("token_budget", false);
    assert!(is_on(&flags, "use_history_notes_extension", &Context::new("u-1")));
    assert!(!is_on(&flags, "use_history_notes_extension", &opted_out));
}

#[test]
fn only_a_shipped_flag_may_leave_out_its_default() {
    let flag = stored("flags.summary_mode.rules = [{ percent = 5, value = 'incremental' }]", "summary_mode");
    assert_eq!((&flag["default"], &flag["rules"][0]["value"]), (&json!("summary"), &json!("incremental")));

    let mistakes = Definitions::check("flags.mine.user_override = true").unwrap_err();
    assert!(mistakes.to_string().contains("needs `default`"), "{mistakes}");
}

#[test]
fn a_key_that_is_written_is_taken_as_meant() {
    let file = "flags.use_history_notes_history = { user_override = false, requires = [], aliases = [] }";
    assert_eq!(stored(file, HISTORY), json!({"default": false}));
}

#[test]
fn what_the_release_stored_without_those_keys_is_exported_without_them() {
    let mut released = json!(Definitions::shipped());
    released["flags"][HISTORY] = json!({"default": true});
    let released: Definitions = serde_json::from_value(released).unwrap();

    assert_eq!(definitions(&released.to_toml()), released);
}

#[test]
fn stored_definitions_gain_a_newer_shipped_flag_unless_its_name_is_taken() {
    let mut released = json!(Definitions::shipped());
    released["flags"].as_object_mut().unwrap().remove("gateway_summaries");
    let read = |json: &serde_json::Value| serde_json::from_value::<Definitions>(json.clone()).unwrap();
    assert_eq!(read(&released).with_newer_shipped_flags(), Definitions::shipped());

    released["flags"]["GatewaySummaries"] = json!({"default": 1});
    assert_eq!(read(&released).with_newer_shipped_flags(), read(&released));
}

#[test]
fn an_inherited_alias_gives_way_to_a_name_in_the_file() {
    for other in [
        "use_history_notes_extension.default = 1",
        "z = { default = 1, aliases = ['UseHistoryNotesExtension'] }",
    ] {
        assert_eq!(stored(&format!("{BARE}\nflags.{other}"), HISTORY).get("aliases"), None, "{other}");
    }
}

#[test]
fn an_inherited_prerequisite_gives_way_where_it_would_close_a_cycle() {
    let file = format!(
        "{BARE}\nflags.TokenBudget.requires = ['z']\nflags.z = {{ default = true, requires = ['{HISTORY}'] }}"
    );
    assert_eq!(stored(&file, HISTORY).get("requires"), None);
}

#[test]
fn a_description_is_not_stored_but_a_listing_has_the_shipped_one() {
    assert_eq!(stored(BARE, "TokenBudget").get("description"), None);
    assert_eq!(definitions(BARE).description("token_budget"), "Open a fresh window instead of summarising");
    assert_eq!(definitions("flags.token_budget.description = 'Ours'").description("token_budget"), "Ours");
}

#[test]
fn a_near_miss_of_a_shipped_name_is_noticed_unless_both_are_defined() {
    assert_eq!(
        warnings("flags.token_budgt.default = true"),
        ["`token_budgt` is a new flag, with a name close to the shipped `token_budget`"]
    );
    assert!(warnings("flags.use_history_notes_extention.default = true")[0].contains("notes_history`"));
    assert_eq!(warnings("flags.summary_prompt.default = ''\nflags.summary_prompt_2.default = ''"), [""; 0]);
}
