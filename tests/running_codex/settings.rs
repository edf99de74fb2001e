//! How the flags meet the user's own Codex config, and the limits of a command line.

use super::reporting::{WRITES_A_SESSION, lines, meta, turn};
use super::{ROLLOUT, echoing, server_with, server_with_rollout, wait_for_excluded_turns, with_codex};
use crate::support::{Home, Server, assert_contains};

/// Its Codex prints its arguments, and takes one turn.
fn user_of(server: &Server) -> Home {
    let script = format!("printf '%s\\n' \"$@\"\n{WRITES_A_SESSION}");
    let mut home = with_codex(server.home_of("u-1", "agent"), "0.177.3", &script);
    home.write("new", lines(&[meta(), turn(1, Some("task_complete"))].concat()));
    home.set("SAMPLE", home.path("new").to_str().unwrap());
    home
}

#[test]
fn the_switch_in_the_users_config_file_stands_and_is_reported_as_excluded() {
    let server = server_with_rollout();
    let home = user_of(&server);
    home.write(
        "codex-home/config.toml",
        "[features.token_budget]\nenabled = true\nguidance_message = 'Mine.'",
    );
    let keys = home.ok("codex").stdout;
    assert_contains(&keys, "reminder_threshold_tokens");
    assert!(!keys.contains("token_budget.enabled") && !keys.contains("guidance_message"), "{keys}");
    wait_for_excluded_turns(&server, 1);

    let home = echoing();
    home.ok("opt in");
    home.write("codex-home/config.toml", "features.token_budget = false");
    assert_contains(&home.run("codex").stdout, "token_budget.enabled=false");
    assert_contains(&home.run("codex exec --ignore-user-config").stdout, "token_budget.enabled=true");
}

#[test]
fn codexs_own_context_management_excludes_the_session_however_it_is_set() {
    let server = server_with_rollout();
    let home = user_of(&server);
    home.ok("codex --enable context_management");
    home.write("codex-home/config.toml", "[features.context_management]\nexperimental_mode = true");
    home.ok("codex");

    wait_for_excluded_turns(&server, 2);
}

#[test]
fn a_projects_config_counts_only_where_it_is_trusted() {
    let home = echoing();
    let root = home.path("").canonicalize().unwrap();
    let entry =
        |folder, level| format!("projects.'{}'.trust_level = '{level}'\n", root.join(folder).display());
    let config = format!("features.token_budget = true\n{}", entry("main", "trusted"));
    home.write("main/.git/worktrees/linked/HEAD", "");
    home.write("main/part/.codex/config.toml", &config);
    home.write("linked/.git", "gitdir: ../main/.git/worktrees/linked\n");
    home.write("linked/.codex/config.toml", &config);
    let counts_in = |folder: &str| home.run(&format!("codex -C {folder}")).stdout.contains("enabled=true");
    assert_eq!(["main/part", "linked"].map(counts_in), [false, false]);

    home.write("codex-home/config.toml", entry("main", "trusted"));
    assert_eq!(["main/part", "linked"].map(counts_in), [true, true]);

    home.write("codex-home/config.toml", entry("main", "trusted") + &entry("main/part", "untrusted"));
    assert_eq!(["main/part", "linked"].map(counts_in), [false, true]);
}

#[test]
fn a_summary_prompt_too_long_to_pass_on_is_not_followed() {
    let (usual, tried) = ("a".repeat(20_001), "b".repeat(140_000));
    let rollout = ROLLOUT.replace("token_budget = true", &format!("summary_prompt = '{tried}'"));
    let server = server_with(&format!("[flags.summary_prompt]\ndefault = '{usual}'\n{rollout}"));

    let run = user_of(&server).ok("codex");

    assert_contains(&run.stderr, "`summary_prompt` is over 20000 bytes");
    assert!(!run.stdout.contains("compact_prompt"));
    wait_for_excluded_turns(&server, 1);
}

#[test]
fn a_rollout_of_a_prompt_that_is_too_long_excludes_the_control_arm_too() {
    let set = format!("set.summary_prompt = '{}'", "b".repeat(20_001));
    let server = server_with(&format!(
        "[rollouts.fresh-windows]\n{set}\nstages = [{{ percent = 0.001, bake = '1d' }}]"
    ));

    user_of(&server).ok("codex");

    wait_for_excluded_turns(&server, 1);
}

#[test]
#[cfg(target_os = "linux")]
fn codex_runs_plainly_if_our_options_overfill_its_command_line() {
    // A quarter of this stack is 1 MiB, which holds the ten words but not our 120 kB as well.
    let script = r#"
        [ "$1" = login ] || { echo "$1 $#"; exit; }
        ulimit -s 4096
        w=$(printf %096000d 0)
        exec "$TRANSOM" codex exec $w $w $w $w $w $w $w $w $w $w"#;
    let prompt = r"\u0001".repeat(20_000);
    let server = server_with(&format!("[flags.summary_prompt]\ndefault = \"{prompt}\"\n{ROLLOUT}"));

    let run = with_codex(server.home_of("u-1", "agent"), "0.177.3", script).ok("codex login");

    assert_eq!(run.stdout, "exec 11\n");
    assert_contains(&run.stderr, "Codex runs without Transom");
}
