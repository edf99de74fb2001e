//! An editor applies and exports definitions, and an operator uses a kill switch.

mod reviewing;

use std::fs;

use serde_json::{Value, json};

use crate::support::{Home, Server, assert_contains};

const BETA: &str = "\
[cohorts.beta]
users_file = 'beta.txt'

[flags.new_prompt]
default = false
rules = [{ cohort = 'beta', value = true }]
";

/// Lists `u-0` to `u-1499`, enough to be fetched apart from the snapshot.
fn apply_beta(editor: &Home) -> Value {
    editor.write("flags.toml", BETA);
    editor.write("beta.txt", (0..1_500).map(|number| format!("u-{number}\n")).collect::<String>());
    editor.json("apply flags.toml --why beta")
}

fn new_prompt_for(home: &Home, user: &str) -> Value {
    let answer = home.json(&format!("explain new_prompt --user {user}"));
    json!([answer["value"], answer["reason"]])
}

#[test]
fn an_applied_file_reaches_an_agent_and_its_export_applies_as_no_change() {
    let server = Server::start();
    let agent = server.home_of("u-1499", "agent");
    let applied = apply_beta(&server.admin);
    assert_eq!(applied["changed"], true);
    assert_eq!(new_prompt_for(&agent, "u-1499"), json!([true, "rule"]));
    assert_eq!(new_prompt_for(&agent, "u-1500"), json!([false, "default"]));

    server.admin.write("elsewhere/exported.toml", server.admin.ok("export").stdout);
    let again = server.admin.json("apply elsewhere/exported.toml");
    assert_eq!((&again["changed"], &again["revision"]), (&json!(false), &applied["revision"]));
    assert_eq!((&again["warnings"], &again["notices"]), (&json!([]), &json!([])));
}

#[test]
fn a_file_with_one_mistake_or_nothing_in_it_changes_nothing() {
    let server = Server::start();
    let before = server.admin.json("export");
    server.admin.write("flags.toml", "[flags.good]\ndefault = 1\n[flags.carry_over]\ndefault = 'all'\n");
    let shown = server.admin.fails("apply flags.toml");
    assert_contains(&shown, "flags.toml:4:11");
    assert_contains(&shown, "nothing was applied");
    server.admin.write("flags.toml", "\n");
    assert_contains(&server.admin.fails("apply flags.toml"), "flags.toml is empty");
    assert_eq!(server.admin.json("export"), before);
}

#[test]
fn a_kill_says_whom_it_affects_and_outlives_an_apply() {
    let server = Server::start();
    let admin = &server.admin;
    apply_beta(admin);
    let killed = admin.ok("flag kill NewPrompt --why incident").stdout;
    assert_contains(&killed, "users in the cohort `beta`, through its rule 1");

    admin.write("flags.toml", format!("{BETA}description = 'Edited'\n"));
    assert_eq!(admin.json("apply flags.toml")["changed"], true);
    assert_eq!(new_prompt_for(admin, "u-1"), json!([false, "killed"]));
    let listed = admin.ok("flag list").stdout;
    assert_contains(listed.lines().find(|line| line.starts_with("new_prompt")).unwrap(), "killed");

    admin.ok("flag revive new-prompt");
    assert_eq!(new_prompt_for(admin, "u-1"), json!([true, "rule"]));
}

#[test]
fn a_kill_that_misses_or_affects_nobody_says_so() {
    let server = Server::start();
    assert_contains(&server.admin.fails("flag kill token_bugdet"), "did you mean `token_budget`?");
    assert_contains(&server.admin.ok("flag kill summary_prompt").stderr, "warning:");
}

#[test]
fn apply_says_what_it_deleted_and_what_came_back_killed() {
    let server = Server::start();
    let apply = |text: &str| {
        server.admin.write("flags.toml", text);
        server.admin.ok("apply flags.toml").stdout
    };
    assert_contains(&apply("flags.beta.default = true"), "`fresh-windows` (planned) is left out");
    server.admin.ok("flag kill beta");
    let edited = apply("flags.beta.default = false");
    assert!(edited.contains("Whom it moves: nobody.") && !edited.contains("killed"), "{edited}");
    apply("[flags]");
    assert_contains(&apply("flags.beta.default = true"), "`beta` arrives killed");
}

#[test]
fn the_documented_clean_up_keeps_a_user_who_opted_out() {
    let server = Server::start();
    for words in ["start"].into_iter().chain(["promote --force"; 4]) {
        server.admin.ok(&format!("rollout {words} fresh-windows"));
    }
    let ada = server.home_of("ada", "agent");
    ada.ok("opt out");

    let manual =
        fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/guides/change-flags.md")).unwrap();
    let (_, section) = manual.split_once("## Clean up a finished rollout").unwrap();
    let example = section.split("```").nth(1).unwrap().trim_start_matches("toml");
    server.admin.write("flags.toml", example);
    assert_eq!(server.admin.ok("apply flags.toml").stderr, "");
    assert_eq!(ada.json("explain token_budget")["value"], false);
    assert_eq!(ada.json("explain use_history_notes_extension --user bob")["value"], true);
}

#[test]
fn a_description_cannot_steer_the_terminal_and_is_still_exported_whole() {
    let server = Server::with("[flags.banner]\ndefault = 1\ndescription = \"Red\\u001b[2J\\u009b\"", &[]);

    assert_contains(&server.admin.ok("flag list").stdout, "Red[2J\n");
    server.admin.write("exported.toml", server.admin.ok("export").stdout);
    assert_eq!(server.admin.json("apply exported.toml")["changed"], false);
}
