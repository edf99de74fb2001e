//! A change is previewed in CI, applied, found in the log and taken back.

use serde_json::json;

use super::{BETA, apply_beta, new_prompt_for};
use crate::support::{Server, assert_contains};

#[test]
fn a_dry_run_shows_what_the_apply_and_the_log_then_show() {
    let server = Server::start();
    let (admin, ci) = (&server.admin, server.home_of("ci", "viewer"));
    apply_beta(admin);
    for home in [admin, &ci] {
        home.write("flags.toml", BETA);
        home.write("beta.txt", (0..1_512).map(|number| format!("u-{number}\n")).collect::<String>());
    }
    let moved = "new_prompt: false -> true for 12 users added to `beta` (by rule 1)";
    let preview = ci.ok("apply flags.toml --dry-run").stdout;
    assert_contains(&preview, "~ cohort beta\n    12 ids added: \"u-1500\"");
    assert_contains(&preview, moved);
    assert_contains(&preview, "--expect-revision 4");
    assert_eq!(new_prompt_for(admin, "u-1500"), json!([false, "default"]));
    assert_contains(&ci.fails("apply flags.toml"), "editor");

    admin.ok("flag kill carry_over");
    assert_contains(&admin.fails("apply flags.toml --expect-revision 4"), "the revision is 5, not 4");
    assert_contains(&admin.ok("export").stdout, "--expect-revision 5");
    assert_contains(&admin.ok("apply flags.toml --expect-revision 5").stdout, moved);
    assert_contains(&ci.ok("log --limit 1").stdout, moved);

    assert_contains(&ci.ok("revert 4 --dry-run").stdout, "true -> false for 12 users removed from `beta`");
    assert_eq!(new_prompt_for(admin, "u-1500"), json!([true, "rule"]));
    assert_eq!(admin.json("revert 4 --why mistake")["revision"], 7);
    assert_eq!(new_prompt_for(admin, "u-1500"), json!([false, "default"]));
    assert_contains(&admin.fails("revert 99"), "there is no revision 99");
}

#[test]
fn a_quarter_of_a_million_ids_from_a_spreadsheet_reach_an_agent_and_export_as_no_change() {
    let server = Server::start();
    let rows: String = (0..250_000).map(|number| format!("\"Doe; Jo\";u-{number}\r\n")).collect();
    server.admin.write("beta.txt", format!("\u{feff}Beta testers;\r\n;\r\nName;User ID\r\n{rows};\r\n"));
    server.admin.write("flags.toml", BETA);
    assert_contains(&server.admin.ok("apply flags.toml").stdout, "250000 ids added");

    let agent = server.home_of("u-249999", "agent");
    assert_eq!(new_prompt_for(&agent, "u-249999"), json!([true, "rule"]));
    assert_eq!(new_prompt_for(&agent, "u-250000"), json!([false, "default"]));

    server.admin.write("exported.toml", server.admin.ok("export").stdout);
    assert_eq!(server.admin.json("apply exported.toml")["changed"], false);
}

#[test]
fn a_numeric_id_is_the_same_user_in_a_file_a_condition_and_a_preview() {
    let server = Server::start();
    let rules = "[{ cohort = 'c', match = [{ attribute = 'user', in = [42] }], value = true }]";
    let file = format!("cohorts.c.users = [42]\nflags.new_prompt = {{ default = false, rules = {rules} }}");
    server.deploy(&file, &[]);
    for (user, expected) in [("42", true), ("042", false)] {
        assert_eq!(new_prompt_for(&server.admin, user)[0], expected);
        let offline = server.admin.json(&format!("explain new_prompt --user {user} --flags flags.toml"));
        assert_eq!(offline["value"], expected);
    }
}
