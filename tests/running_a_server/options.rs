//! `serve` takes its options from a file, variables and flags.

use serde_json::Value;

use crate::support::{Home, Server, assert_contains};

fn json_lines(log: &str) -> Vec<Value> {
    log.lines()
        .map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}")))
        .collect()
}

/// What `serve` says of this file. Should it accept it, it still stops, at a database that is a folder.
fn refusal(home: &Home, file: &str) -> String {
    home.write("serve.toml", file);
    home.fails("serve --listen 127.0.0.1:0 --database .")
}

#[test]
fn a_flag_beats_a_variable_which_beats_the_file() {
    let mut home = Home::new();
    home.write(
        "serve.toml",
        "\u{feff}database = 'file.db'\r\nlog_format = 'json'\r\nadmin_token = 12345678\r\n",
    );
    home.set("TRANSOM_DATABASE", "variable.db");
    home.set("TRANSOM_LOG_FORMAT", "");
    home.set("TRANSOM_LISTEN", "127.0.0.1:1");
    home.set("TRANSOM_TOKEN", "12345678");
    let server = Server::start_in(home);
    assert!(!server.url.ends_with(":1"));
    assert!(server.admin.path("variable.db").exists() && !server.admin.path("file.db").exists());

    server.admin.ok("flag kill carry_over");
    let log = json_lines(&server.log());
    assert!(log.iter().all(|line| line["timestamp"].is_string() && line["level"].is_string()));
    assert!(log.iter().any(|line| line["message"] == "changed"));
    assert_contains(&server.log(), "The admin token is in `admin_token` in ");
}

#[test]
fn a_token_of_digits_keeps_its_leading_zeros() {
    let mut home = Home::new();
    home.set("TRANSOM_ADMIN_TOKEN", "000123456789012345678901234567890");
    Server::start_in(home).admin.ok("token list");
}

#[test]
fn a_wrong_option_is_named_with_its_source() {
    let mut home = Home::new();
    assert_contains(
        &refusal(&home, "\nchek_every = '1m'"),
        "line 2: unknown key `chek_every`; did you mean `check_every`?",
    );
    assert_contains(
        &refusal(&home, "check_every = 60"),
        "serve.toml: expected a time above zero with its unit",
    );
    assert_contains(&refusal(&home, "listen = true"), "`listen` takes text in quotes");
    assert_contains(&home.fails("serve --listen 127.0.0.1:0 --database . --config none.toml"), "none.toml");
    assert_eq!(home.run("serve --log-format xml").code, Some(2));

    home.set("TRANSOM_LISTEN", "7070");
    assert_contains(&refusal(&home, ""), "TRANSOM_LISTEN: invalid socket address");
    home.write("other.toml", "port = 1");
    home.set("TRANSOM_SERVE_CONFIG", "other.toml");
    assert_contains(&refusal(&home, ""), "other.toml: line 1: unknown key `port`");
}

#[test]
fn no_refusal_repeats_a_secret_and_each_is_json_when_the_log_is() {
    let home = Home::new();
    for line in [
        "database = postgres://me:hunter2@127.0.0.1/db",
        "database = 'postgres://me:hunter2@127.0.0.1/db",
        "admin_token = \"hunter2\\q\"",
        "admin_token = ['hunter2']",
        "admin_token = 'hunter2 hunter2'",
        "admin_tokn = 'hunter2'",
        "hunter2",
        "webhook = 'hunter2'",
    ] {
        let said = refusal(&home, &format!("log_format = 'json'\n{line}"));
        assert!(said.contains("serve.toml") && !said.contains("hunter2"), "{said}");
        assert_eq!(json_lines(&said)[0]["level"], "ERROR");
    }
    assert_eq!(json_lines(&refusal(&home, "log_format = 'json'")).pop().unwrap()["level"], "ERROR");
}
