//! Settings, overrides, and one client for many users.

use transom_flags::Definitions;
use transom_sdk::{Client, Config, ErrorKind, Strategy};

use crate::support::*;

const OPTED_IN: &str = "[features.token_budget]\nenabled = true\nuse_history_notes_history = true";

#[tokio::test]
async fn variables_override_the_file_and_code_overrides_both() {
    let variables =
        [("TRANSOM_USER", "007"), ("TRANSOM_RETAIN_DAYS", "3"), ("TRANSOM_TOKEN", "from-variable")];
    if !in_child_process("config::variables_override_the_file_and_code_overrides_both", &variables) {
        return;
    }
    let plane = Plane::start().await;
    let home =
        home_with(&format!("url = '{}'\nuser = 'u-1'\ntoken = 'from-file'\nretain_days = 9", plane.url));

    let config = Config::load_from(home.path()).unwrap();
    let client = Client::builder().home(home.path()).token(TOKEN).build().await.unwrap();

    assert_eq!(
        (config.url(), config.named_user(), config.token(), config.retain_days(), config.telemetry()),
        (Some(plane.url.as_str()), Some("007"), Some("from-variable"), 3, true)
    );
    plane.reaches(&client).await;
}

#[test]
fn a_user_without_a_name_gets_one_id_and_keeps_it() {
    if !in_child_process("config::a_user_without_a_name_gets_one_id_and_keeps_it", &[]) {
        return;
    }
    let (home, other) = (home_with(""), home_with(""));
    let user = |home: &tempfile::TempDir| Config::load_from(home.path()).unwrap().user().unwrap();

    assert_eq!(user(&home), user(&home));
    assert_ne!(user(&home), user(&other));
}

#[test]
fn a_broken_file_is_located_without_quoting_the_token() {
    let home = home_with("user = 'u-1'\ntoken = 'very-secret");

    let error = Config::load_from(home.path()).unwrap_err();

    assert_eq!(error.kind(), ErrorKind::Config);
    assert!(error.to_string().contains("config.toml:2:"), "{error}");
    assert!(!format!("{error:?}").contains("very-secret"));
}

#[tokio::test]
async fn each_refused_override_is_warned_of_once() {
    let features = "tokn_budget = true\nsummary_prompt = 'x'\ncarry_over = 3\ntoken_budget = true";
    let (plane, home) = (Plane::start().await, home_with(&format!("[features]\n{features}")));
    plane.publish(|snapshot| snapshot.kill("token_budget"));
    let client = plane.client_in(&home).await;
    plane.reaches(&client).await;

    let mut first = Host::on(&client, agent(), plain).await;
    plane.publish(|snapshot| snapshot.kill("token_budget"));
    plane.reaches(&client).await;
    first.turn("Hello.", [say("Hi.")]).await;
    let second = Host::on(&client, agent(), plain).await;

    let warnings = first.recorder.warnings();
    assert_eq!(warnings.len(), 4, "{warnings:#?}");
    for cause in ["tokn_budget", "summary_prompt", "carry_over", "killed"] {
        assert!(warnings.iter().any(|warning| warning.contains(cause)), "{cause}: {warnings:#?}");
    }
    assert_eq!(second.recorder.warnings(), [""; 0]);
    assert_eq!(second.session.window_use().strategy, Strategy::Summary);
}

#[tokio::test]
async fn a_mistake_in_the_file_is_not_repeated_for_each_user() {
    let (plane, home) = (Plane::start().await, home_with("telemtry = false"));
    let client = plane.client_in(&home).await;

    let first = Host::on(&client, agent(), |session| session.user("a")).await.recorder.warnings();
    let second = Host::on(&client, agent(), |session| session.user("b")).await.recorder.warnings();

    assert!(matches!(&first[..], [warning] if warning.ends_with("did you mean `telemetry`?")), "{first:?}");
    assert_eq!(second, [""; 0]);
}

#[tokio::test]
async fn a_setting_out_of_range_is_clamped_with_a_warning() {
    let host = Host::new(|session| session.flag("compact_at_percent", 400)).await;

    assert_eq!(host.recorder.warnings(), ["`compact_at_percent` cannot be 400, so 100 is used"]);
}

#[tokio::test]
async fn on_a_server_each_session_has_its_own_user_attributes_and_overrides() {
    if !in_child_process("config::on_a_server_each_session_has_its_own_user_attributes_and_overrides", &[]) {
        return;
    }
    let rule = r#"rules = [{ match = [{ attribute = "team", in = ["infra"] }], value = true }]"#;
    let definitions: Definitions =
        format!("[flags.token_budget]\ndefault = false\nuser_override = true\n{rule}").parse().unwrap();
    let (plane, home) = (Plane::start().await, home_with(OPTED_IN));
    plane.publish_definitions(&definitions, |snapshot| snapshot);
    let client = plane.client_in(&home).await;
    plane.reaches(&client).await;
    let session = || client.session(&agent());

    let cases = [
        (session(), Strategy::FreshWindow),
        (session().user("a"), Strategy::Summary),
        (session().user("b").attribute("team", "infra"), Strategy::FreshWindow),
        (session().user("c").attribute("team", "infra").flag("token_budget", false), Strategy::Summary),
    ];

    for (session, strategy) in cases {
        assert_eq!(session.open().await.unwrap().window_use().strategy, strategy);
    }
    client.flush().await.unwrap();
    let users: Vec<_> = plane.events().iter().map(|event| event["user"].clone()).collect();
    assert_eq!(users, ["u-17", "a", "b", "c"].map(|user| client.flags().opaque_user(user)));
}

#[tokio::test]
async fn events_name_the_kind_of_agent_and_no_other_attribute() {
    if !in_child_process("config::events_name_the_kind_of_agent_and_no_other_attribute", &[]) {
        return;
    }
    let (plane, home) = (Plane::start().await, home_with(""));
    plane.publish_definitions(&"".parse().unwrap(), |snapshot| snapshot);
    let client = plane.client_in(&home).await;
    plane.reaches(&client).await;

    let session = client.session(&agent()).attribute("agent", "support-bot").attribute("team", "infra");
    session.open().await.unwrap();
    client.flush().await.unwrap();

    let events = plane.events();
    assert_eq!(events[0]["agent"], "support-bot");
    assert!(!events[0].to_string().contains("infra"));
}

#[tokio::test]
async fn sessions_idle_for_longer_than_retain_days_are_deleted() {
    if !in_child_process("config::sessions_idle_for_longer_than_retain_days_are_deleted", &[]) {
        return;
    }
    let home = home_with("retain_days = 7");
    let open = || Client::builder().home(home.path()).build();
    let client = open().await.unwrap();
    let store = rusqlite::Connection::open(home.path().join("sessions.db")).unwrap();
    for (id, days) in [("recent", 6), ("old", 8)] {
        Host::on(&client, agent(), |session| session.id(id)).await.turn("Hello.", [say("Hi.")]).await;
        let age = "UPDATE sessions SET updated_ms = updated_ms - ?2 * 86400000 WHERE id = ?1";
        store.execute(age, (id, days)).unwrap();
    }

    let client = open().await.unwrap();

    assert!(client.archive("recent").await.is_ok());
    assert_eq!(client.archive("old").await.unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(store.query_row("SELECT count(*) FROM items", [], |row| row.get(0)), Ok(2));
}

#[cfg(unix)]
#[tokio::test]
async fn only_its_owner_can_read_the_store() {
    use std::os::unix::fs::PermissionsExt;
    let (plane, home) = (Plane::start().await, home_with(""));

    let _host = Host::on(&plane.client_on_disk(&home).await, agent(), plain).await;

    for name in ["sessions.db", "sessions.db-wal", "sessions.db-shm"] {
        assert_eq!(home.path().join(name).metadata().unwrap().permissions().mode() & 0o777, 0o600, "{name}");
    }
}

#[test]
fn a_setting_that_landed_among_the_flags_is_an_error() {
    let home = home_with(&format!("{OPTED_IN}\ntelemetry = false"));

    let error = Config::load_from(home.path()).unwrap_err().to_string();

    assert!(error.ends_with("`telemetry` is under [features]; move it to the top of the file"), "{error}");
}
