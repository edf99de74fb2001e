//! An operator starts, stops and restarts the control plane.

mod options;

use crate::support::{Home, Server, assert_contains};

#[test]
fn state_and_tokens_outlive_a_restart() {
    let mut server = Server::start();
    let operator = server.home_of("olga", "operator");
    operator.ok("rollout start fresh-windows");
    operator.ok("flag kill carry_over");

    let status = server.stop();
    assert!(status.success() || cfg!(windows), "{status}: {}", server.log());
    assert_contains(&operator.fails("flag list"), &format!("cannot reach {}", server.url));

    server.restart();
    assert_eq!(operator.json("rollout status fresh-windows")["state"], "running");
    assert_eq!(server.admin.json("explain carry_over --user u-1")["reason"], "killed");
    assert!(!server.log().contains(server.admin.read("admin-token").trim()));
}

#[test]
fn an_admin_token_from_the_environment_works_and_is_not_saved() {
    let mut home = Home::new();
    home.set("TRANSOM_ADMIN_TOKEN", "a-token-from-the-secret-store");
    let server = Server::start_in(home);
    server.admin.ok("token list");
    assert!(!server.admin.path("admin-token").exists());
}

#[test]
fn plain_http_needs_no_root_certificates() {
    let mut home = Home::new();
    let nowhere = home.path("no-certificates").display().to_string();
    home.set("SSL_CERT_FILE", &nowhere);
    home.set("SSL_CERT_DIR", &nowhere);
    let server = Server::start_in(home);

    assert_eq!(server.admin.json("flag kill token_budget")["killed"], true);
}

#[test]
fn a_second_server_on_one_address_fails_and_leaves_the_first_alone() {
    let server = Server::start();
    let address = server.url.trim_start_matches("http://");
    assert_contains(&server.admin.fails(&format!("serve --listen {address}")), address);
    server.admin.ok("flag list");
}

#[test]
fn a_wrong_url_is_told_from_a_refusal() {
    let server = Server::start();
    let bare = server.url.trim_start_matches("http://");
    assert_contains(&server.admin.fails(&format!("flag list --url {bare}")), "write it like http://");

    let with_password = server.admin.fails(&format!("flag list --url http://me:hunter2@{bare}"));
    assert!(with_password.contains("TRANSOM_TOKEN") && !with_password.contains("hunter2"));
}

#[test]
fn a_wrong_url_is_named_with_its_place_and_its_cure() {
    let server = Server::start();
    let url = format!("{}/v1", server.url);
    assert_contains(
        &server.admin.fails(&format!("flag list --url {url}")),
        &format!("{url}; leave `/v1` off"),
    );

    let mut home = Home::new();
    home.write("config.toml", "url = 'not a url'");
    assert_contains(&home.fails("flag list"), "config.toml: the control plane's URL is not valid");
    home.set("TRANSOM_URL", "nor this");
    assert_contains(&home.fails("flag list"), "in TRANSOM_URL: ");
}

#[test]
fn another_server_on_this_machine_gets_the_configs_token() {
    let (mine, other) = (Server::start(), Server::start());
    mine.admin.write("config.toml", format!("token = '{}'", other.token("guest", "viewer")));
    mine.admin.ok(&format!("flag list --url {}", other.url));
    mine.admin.ok("token list");
}
