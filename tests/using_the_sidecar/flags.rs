//! The host's own flags, and what it hears when the control plane refuses it.

use serde_json::{Value, json};

use crate::support::{Server, Sidecar, assert_contains, eventually};

const FLAGS: &str = r#"
[flags.retries]
default = 3
rules = [{ match = [{ attribute = "plan", in = ["pro"] }], value = 5 }]

[flags.new_checkout]
default = false

[rollouts.checkout]
set = { new_checkout = true }
unit = "session"
stages = [{ percent = 50, bake = "1h" }, { percent = 100 }]
"#;

fn server_with_flags() -> Server {
    let server = Server::start();
    server.admin.write("flags.toml", FLAGS);
    server.admin.ok("apply flags.toml");
    server.admin.ok("rollout start checkout");
    server
}

fn wait_for_flags(sidecar: &mut Sidecar) {
    let mut retries = || sidecar.call("evaluate_flag", json!({"key": "retries"}));
    eventually("the flags arrive", || retries().is_object().then_some(()));
}

#[test]
fn a_host_evaluates_its_own_flags_for_a_user_a_session_and_attributes() {
    let server = server_with_flags();
    let home = server.home_of("u-1", "agent");
    let mut sidecar = Sidecar::start(&home, "");
    wait_for_flags(&mut sidecar);
    let mut evaluate = |params: Value| sidecar.call("evaluate_flag", params);

    assert_eq!(evaluate(json!({"key": "retries"})), json!({"value": 3, "reason": "default"}));
    let pro = json!({"key": "retries", "user": "ann", "attributes": {"plan": "pro"}});
    assert_eq!(evaluate(pro), json!({"value": 5, "reason": "rule"}));
    assert_eq!(evaluate(json!({"key": "unheard_of"})), Value::Null);

    let in_session = |id: u32| evaluate(json!({"key": "new_checkout", "session": id.to_string()}));
    let drawn = Vec::from_iter((0..64).map(in_session));
    assert!(drawn.contains(&json!({"value": true, "reason": "rollout"})));
    assert!(drawn.contains(&json!({"value": false, "reason": "default"})));
    assert_eq!(sidecar.refusal("evaluate_flag", json!({})), "invalid_params: `key` is missing");
}

#[test]
fn a_host_whose_token_is_revoked_gets_one_warning_and_goes_on() {
    let server = server_with_flags();
    let home = server.home_of("u-1", "agent");
    let mut sidecar = Sidecar::start(&home, "");
    sidecar.open("s", json!({}));
    wait_for_flags(&mut sidecar);

    server.admin.ok("token revoke u-1 --why leaked");

    eventually("the host is warned", || {
        sidecar.begin("s", "Hello.");
        sidecar.told("message").pop()
    });
    sidecar.open("another", json!({}));
    sidecar.begin("another", "Hello.");
    assert_eq!(sidecar.call("evaluate_flag", json!({"key": "retries"}))["value"], 3);
    let [warning] = sidecar.told("message").try_into().unwrap();
    assert_contains(warning.as_str().unwrap(), "401 Unauthorized; set `token`");
}

#[test]
fn a_host_that_only_evaluates_flags_is_warned_too_and_never_shown_its_token() {
    let server = server_with_flags();
    let mut home = server.home_of("u-1", "agent");
    home.set("TRANSOM_TOKEN", "made-up-secret");
    let mut sidecar = Sidecar::start(&home, "");

    let warning = eventually("the host is warned", || {
        assert_eq!(sidecar.call("evaluate_flag", json!({"key": "retries"})), Value::Null);
        sidecar.events.pop()
    });

    assert_eq!((&warning["type"], &warning["session"]), (&json!("warning"), &json!("")));
    assert!(!warning.to_string().contains("made-up-secret"));
}
