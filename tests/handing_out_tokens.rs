//! An admin gives people and agents just the access that they need.

use serde_json::json;

use crate::support::{Home, Server, assert_contains};

#[test]
fn a_token_does_what_its_role_allows_until_it_is_revoked() {
    let server = Server::start();
    let viewer = server.home_of("vera", "viewer");
    viewer.ok("flag list");
    assert_contains(&viewer.fails("flag kill token_budget"), "operator");

    server.admin.ok("token revoke vera --why left");
    assert_contains(&viewer.fails("flag list"), "the token came from the config file");
}

#[test]
fn a_secret_is_printed_alone_once_and_never_again() {
    let server = Server::start();
    let printed = server.admin.ok("token create ci --role Editor --expires 90d").stdout;
    let secret = printed.trim_end();

    let mut ci = Home::new();
    ci.set("TRANSOM_TOKEN", secret);
    ci.ok(&format!("export --url {}/", server.url));

    let listed = server.admin.json("token list");
    let token = listed["tokens"].as_array().unwrap().iter().find(|token| token["name"] == "ci").unwrap();
    assert_eq!((&token["role"], token["expires_at"].is_string()), (&json!("editor"), true));
    assert!(!listed.to_string().contains(secret) && !server.log().contains(secret));
}

#[test]
fn someone_without_a_token_is_told_how_to_get_one() {
    let server = Server::start();
    let refusal = Home::new().fails(&format!("flag list --url {}", server.url));
    assert_contains(&refusal, "set TRANSOM_TOKEN");
}

#[test]
fn a_token_in_the_environment_comes_before_the_saved_one() {
    let mut server = Server::start();
    let viewer = server.token("vera", "viewer");
    server.admin.set("TRANSOM_TOKEN", &viewer);
    assert_contains(&server.admin.fails("token list"), "the token came from TRANSOM_TOKEN");
}
