use super::*;

fn with(query: &str) -> Address {
    Address::parse(&format!("postgresql://me:p%40ss@127.0.0.1:6432/flags?{query}")).unwrap()
}

fn refusal(url: &str) -> String {
    Address::parse(url).err().unwrap().to_string()
}

#[test]
fn required_channel_binding_becomes_a_verified_certificate() {
    let mode = |query| with(query).options.get_ssl_mode();
    assert!(matches!(mode("sslmode=require&channel_binding=require"), PgSslMode::VerifyFull));
    assert!(matches!(mode("channel_binding=require&sslmode=prefer"), PgSslMode::VerifyFull));
    assert!(matches!(mode("sslmode=require&channel_binding=prefer"), PgSslMode::Require));
}

#[test]
fn a_timeout_is_in_seconds_and_zero_sets_none() {
    assert_eq!(with("connect_timeout=9").connect_timeout, Some(Duration::from_secs(9)));
    assert_eq!(with("connect_timeout=0").connect_timeout, None);
}

#[test]
fn the_search_path_is_kept_back_and_other_options_go_to_the_server() {
    for (options, search_path, sent) in [
        ("-csearch_path%3Dflags", Some("flags"), None),
        ("--search_path%3Da,b", Some("a,b"), None),
        ("endpoint%3Dep-1%20-c%20search_path%3Dflags", Some("flags"), Some("endpoint=ep-1")),
        ("-c%20work_mem%3D8MB", None, Some("-c work_mem=8MB")),
        ("-csearch_path%3Da,%5C%20b", None, Some("-csearch_path=a,\\ b")),
    ] {
        let address = with(&format!("options={options}"));
        assert_eq!((address.search_path.as_deref(), address.options.get_options()), (search_path, sent));
    }
}

#[test]
fn a_parameter_that_will_not_do_is_named_without_its_value() {
    for (query, name) in [
        ("pgbouncer=hunter2", "`pgbouncer`"),
        ("sslmode=hunter2", "`sslmode`"),
        ("port=hunter2", "`port`"),
        ("hostaddr=hunter2", "`hostaddr`"),
        ("connect_timeout=hunter2", "`connect_timeout`"),
        ("channel_binding=hunter2", "`channel_binding`"),
        ("channel_binding=require&sslmode=disable", "`channel_binding`"),
    ] {
        let message = refusal(&format!("postgres://me@127.0.0.1/flags?{query}"));
        assert!(message.starts_with(name) && !message.contains("hunter2"), "{message}");
    }
}

#[test]
fn a_piece_of_a_password_is_not_named_as_a_parameter() {
    for url in [
        "postgres://me:12?hunter@127.0.0.1/flags",
        "postgres://me:12?hunter=2@127.0.0.1/flags",
        "postgres://me:a@b?hunter&two@127.0.0.1/flags",
        "postgres://me@127.0.0.1/flags?password=a&hunter",
    ] {
        assert!(!refusal(url).contains("hunter"), "{url}");
    }
}
