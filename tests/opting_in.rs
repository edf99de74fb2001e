//! A user chooses fresh windows for themselves, in a config file that stays theirs.

use serde_json::{Value, json};

use crate::support::{Home, Server, assert_contains};

/// The config file after a command.
fn edited(before: &str, words: &str) -> String {
    let home = Home::new();
    home.write("config.toml", before);
    home.ok(words);
    home.read("config.toml")
}

fn token_budget(home: &Home, user: &str) -> Value {
    let answer = home.json(&format!("explain token_budget --user {user}"));
    json!([answer["value"], answer["reason"]])
}

#[test]
fn opting_in_moves_one_user_and_a_kill_overrules_it() {
    let server = Server::start();
    let ada = server.home_of("ada", "agent");
    assert_eq!(ada.ok("opt in").stderr, "");
    assert_eq!(token_budget(&ada, "ada"), json!([true, "user_override"]));
    assert_eq!(token_budget(&ada, "bob"), json!([false, "default"]));

    server.admin.ok("flag kill TokenBudget");
    assert_eq!(token_budget(&ada, "ada"), json!([false, "killed"]));
    assert_contains(&ada.ok("opt status").stderr, "`token_budget` is ignored: the flag is killed");
    let status = &ada.json("opt status token_budget")["flags"][0];
    assert_eq!(json!([status["override"], status["value"]]), json!([true, false]));
}

#[test]
fn opting_out_beats_a_full_rollout_and_reset_rejoins_it() {
    let server = Server::start();
    server.admin.ok("rollout start fresh-windows");
    for _ in 0..3 {
        server.admin.ok("rollout promote fresh-windows --force");
    }
    let ada = server.home_of("ada", "agent");
    let untouched = ada.read("config.toml");

    assert_eq!(ada.ok("opt out").stderr, "");
    assert_eq!(token_budget(&ada, "ada"), json!([false, "user_override"]));
    ada.ok("opt reset");
    assert_eq!(token_budget(&ada, "ada"), json!([true, "rollout"]));
    assert_eq!(ada.read("config.toml"), untouched);
}

#[test]
fn a_choice_that_will_not_count_is_kept_but_never_in_silence() {
    let server = Server::with("[flags.locked]\ndefault = false\n", &[]);
    let ada = server.home_of("ada", "agent");
    assert_contains(&ada.ok("opt in locked").stderr, "users are not allowed to set this flag");
    assert_contains(&ada.ok("opt in use_history_notes_history").stderr, "it requires `token_budget`");
}

#[test]
fn opting_in_works_while_the_control_plane_is_down() {
    let mut server = Server::start();
    let ada = server.home_of("ada", "agent");
    server.stop();
    assert_contains(&ada.ok("opt in").stderr, "going by the built-in flags");
    assert_contains(&ada.read("config.toml"), "enabled = true");
}

#[test]
fn a_first_choice_is_written_below_what_is_there() {
    let table = "[features.token_budget]\nenabled = true\nuse_history_notes_history = true\n";
    let home = Home::new();
    assert_eq!(home.json("opt in")["changed"], true);
    assert_eq!(home.read("config.toml"), table);
    assert_eq!(home.json("opt in")["changed"], false);

    let before = "# Mine\nuser = 'ada'  # at work\n# telemetry = false\n";
    let after = format!("{before}\n{table}");
    assert_eq!(edited(before, "opt in"), after);
    assert_eq!(edited(&before.replace('\n', "\r\n"), "opt in"), after.replace('\n', "\r\n"));
}

#[test]
fn a_flag_is_changed_where_it_stands_however_it_is_written() {
    for before in [
        "[features]\n# Why\nTokenBudget = false  # for now\nuse_history_notes_extension = false\n",
        "[features.token-budget]\nEnabled = false\n\n[features.use_history_notes_history]\nenabled = false\n",
        "features = { token_budget = { enabled = false, use_history_notes_history = false } }\n",
        "features.token_budget = false\nfeatures.other.token_budget = false\n\
         features.UseHistoryNotesHistory = false\n",
    ] {
        assert_eq!(edited(before, "opt in"), before.replace("false", "true"));
    }
    assert_eq!(
        edited("[features]\ntoken_budget = true\n", "opt out"),
        "[features]\ntoken_budget = false\nuse_history_notes_history = false\n"
    );
}

#[test]
fn reset_keeps_comments_and_other_settings() {
    let before = "\
[features.token_budget]
# Trying this out
enabled = true # since May
carry_over = 'none'
# The old name
use_history_notes_extension = true
";
    let after =
        "[features.token_budget]\n# Trying this out\n# since May\ncarry_over = 'none'\n# The old name\n";
    assert_eq!(edited(before, "opt reset"), after);
    assert_eq!(edited("[features]\ntoken_bugdet = true\n", "opt reset token_bugdet"), "");
}

#[test]
fn what_cannot_be_chosen_leaves_the_file_alone() {
    let home = Home::new();
    assert_contains(&home.fails("opt in token_bugdet"), "did you mean `token_budget`?");
    assert_contains(&home.fails("opt in carry_over"), "is not on or off");
    assert!(!home.path("config.toml").exists());

    let broken = "user = 'ada'\ntoken = 'transom_secret\n";
    home.write("config.toml", broken);
    let refusal = home.fails("opt in");
    assert!(refusal.contains("config.toml:2:") && !refusal.contains("transom_secret"), "{refusal}");
    assert_eq!(home.read("config.toml"), broken);
}

#[cfg(unix)]
#[test]
fn a_linked_config_stays_linked_and_keeps_its_permissions() {
    use std::fs::{Permissions, set_permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    let home = Home::new();
    let target = home.path("dotfiles/transom.toml");
    home.write("dotfiles/transom.toml", "");
    set_permissions(&target, Permissions::from_mode(0o640)).unwrap();
    symlink(&target, home.path("config.toml")).unwrap();

    home.ok("opt in");
    assert_contains(&home.read("dotfiles/transom.toml"), "enabled = true");
    assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn explain_says_when_your_own_config_decided_for_someone_else() {
    let home = Home::new();
    home.write("flags.toml", "[flags]");
    home.ok("opt in");
    let explain = |words: &str| home.ok(&format!("explain {words} --flags flags.toml")).stdout;
    assert_contains(&explain("token_budget --user bob"), "The override came from your own config file");
    for words in ["token_budget", "carry_over --user bob"] {
        assert!(!explain(words).contains("your own config"), "{words}");
    }
}
