use std::error::Error;
use std::fs;

use serde_json::json;
use sqlx::Connection;
use tempfile::TempDir;
use transom_control_plane::{Server, Settings};

use crate::support::{ADMIN, Plane, database_in, open_database, send, settings_for, settings_in};

const TOKEN_FILE: &str = "secrets/admin-token";

/// Starts without an admin token, and returns the one in the file, having checked that it works.
async fn start_with_token_file(folder: TempDir) -> (Plane, String) {
    let path = folder.path().join(TOKEN_FILE);
    let plane = Plane::run(settings_in(folder.path()).admin_token_file(&path), folder).await;
    let token = fs::read_to_string(path).unwrap().trim().to_owned();
    plane.get_as(&token, "/v1/tokens").await.ok();
    (plane, token)
}

async fn refusal(settings: Settings) -> String {
    Server::bind(settings).await.unwrap_err().to_string()
}

#[tokio::test]
async fn the_first_start_saves_an_admin_token_and_later_ones_keep_it() {
    let (plane, first) = start_with_token_file(TempDir::new().unwrap()).await;
    let (plane, second) = start_with_token_file(plane.stop().await).await;
    assert_eq!(first, second);
    assert_eq!(plane.get_as(&first, "/v1/snapshot").await.ok()["revision"], 2);
}

#[cfg(unix)]
#[tokio::test]
async fn the_token_and_the_database_are_private_to_their_owner() {
    use std::os::unix::fs::PermissionsExt;

    let (plane, _) = start_with_token_file(TempDir::new().unwrap()).await;
    for file in [TOKEN_FILE, "data/plane.db", "data/plane.db-wal"] {
        let mode = fs::metadata(plane.folder.path().join(file)).unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o600, "{file}");
    }
}

#[tokio::test]
async fn a_lost_token_file_is_replaced_and_copies_of_the_old_token_still_work() {
    let (plane, old) = start_with_token_file(TempDir::new().unwrap()).await;
    let folder = plane.stop().await;
    fs::remove_file(folder.path().join(TOKEN_FILE)).unwrap();

    let (plane, new) = start_with_token_file(folder).await;
    assert_ne!(old, new);
    assert_eq!(plane.get_as(&old, "/v1/tokens").await.ok()["tokens"][1]["name"], "admin-2");
}

#[tokio::test]
async fn a_new_database_takes_up_the_saved_token_and_gets_a_salt_of_its_own() {
    let (plane, old) = start_with_token_file(TempDir::new().unwrap()).await;
    let salt = plane.get_as(&old, "/v1/snapshot").await.ok()["salt"].clone();
    let folder = plane.stop().await;
    fs::remove_dir_all(folder.path().join("data")).unwrap();

    let (plane, new) = start_with_token_file(folder).await;
    assert_eq!(old, new);
    assert_ne!(plane.get_as(&new, "/v1/snapshot").await.ok()["salt"], salt);
}

#[tokio::test]
async fn a_revoked_admin_token_is_replaced_at_the_next_start_and_stays_revoked() {
    let (plane, old) = start_with_token_file(TempDir::new().unwrap()).await;
    send(plane.anonymous(reqwest::Method::POST, "/v1/tokens/admin/revoke").bearer_auth(&old)).await.ok();

    let (plane, _) = start_with_token_file(plane.stop().await).await;
    assert_eq!(plane.get_as(&old, "/v1/tokens").await.status, 401);
}

#[tokio::test]
async fn a_restart_serves_the_very_same_snapshot() {
    let plane = Plane::start().await;
    plane.steer(&["start", "force"]).await;
    plane.post("/v1/flags/carry_over/kill", json!({})).await.ok();
    let before = plane.get("/v1/snapshot").await;
    assert_eq!(plane.restart().await.get("/v1/snapshot").await.etag(), before.etag());
}

#[tokio::test]
async fn a_database_from_a_newer_release_is_refused_untouched() {
    let folder = Plane::start().await.stop().await;
    let mut database = open_database(folder.path()).await;
    let from_the_future =
        "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
                           VALUES (9999, 'future', TRUE, x'00', 0)";
    sqlx::query(from_the_future).execute(&mut database).await.unwrap();
    database.close().await.unwrap();
    let before = fs::read(database_in(folder.path())).unwrap();

    assert!(refusal(settings_in(folder.path())).await.contains("newer release"));
    assert!(fs::read(database_in(folder.path())).unwrap() == before);
}

#[tokio::test]
async fn a_file_that_is_no_database_is_refused_untouched() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("flags.toml");
    fs::write(&path, transom_flags::SHIPPED).unwrap();

    let error = Server::bind(settings_for(path.to_str().unwrap())).await.unwrap_err();
    assert!(error.to_string().contains("flags.toml"));
    assert!(error.source().unwrap().to_string().contains("not a database"));
    assert_eq!(fs::read_to_string(path).unwrap(), transom_flags::SHIPPED);
}

#[tokio::test]
async fn another_programs_database_is_refused_untouched() {
    for schema in
        ["CREATE TABLE notes (text)", "CREATE TABLE _sqlx_migrations (version); CREATE TABLE notes (text)"]
    {
        let folder = TempDir::new().unwrap();
        let path = database_in(folder.path());
        fs::create_dir(path.parent().unwrap()).unwrap();
        fs::write(&path, "").unwrap();
        let mut database = open_database(folder.path()).await;
        sqlx::raw_sql(schema).execute(&mut database).await.unwrap();
        database.close().await.unwrap();
        let before = fs::read(&path).unwrap();

        assert!(refusal(settings_in(folder.path())).await.contains("another program's tables"));
        assert!(fs::read(&path).unwrap() == before);
    }
}

#[tokio::test]
async fn the_database_is_any_path_or_a_sqlite_url() {
    for (prefix, written, file) in
        [("", "a b?#%20.db", "a b?#%20.db"), ("sqlite://", "a%20b.db?mode=rwc", "a b.db")]
    {
        let folder = TempDir::new().unwrap();
        let database = format!("{prefix}{}/{written}", folder.path().display());
        let folder = Plane::run(settings_for(&database).admin_token(ADMIN), folder).await.stop().await;
        assert!(fs::metadata(folder.path().join(file)).unwrap().len() > 0);
    }
}

#[tokio::test]
async fn a_silent_database_is_given_up_after_the_timeout_in_its_url() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let database = format!("postgres://me@{}/flags?connect_timeout=1", silent.local_addr().unwrap());

    let within_the_default = std::time::Duration::from_secs(10);
    let refused = tokio::time::timeout(within_the_default, refusal(settings_for(&database))).await;
    assert!(refused.unwrap().contains("cannot connect to the database flags"));
}

#[tokio::test]
async fn settings_that_cannot_work_are_refused_without_repeating_a_secret() {
    let hanging_up = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let host = hanging_up.local_addr().unwrap();
    tokio::spawn(async move { while hanging_up.accept().await.is_ok() {} });
    for (database, cause) in [
        (
            format!("postgres://me:hunter2@{host}/flags"),
            format!("cannot connect to the database flags at {host}"),
        ),
        (format!("postgres://me:hunter2/x@{host}/flags"), "percent-encode".to_owned()),
        (format!("postgres://me:2/hunter2@{host}/flags"), "percent-encode".to_owned()),
        (format!("postgres://{host}/flags?sslmod=hunter2"), "`sslmod` in the database's URL".to_owned()),
        (format!("mysql://me:hunter2@{host}/flags"), "not supported".to_owned()),
        ("host=db password=hunter2".to_owned(), "write postgres://".to_owned()),
    ] {
        let error = Server::bind(settings_for(&database)).await.unwrap_err();
        assert!(error.to_string().contains(&cause), "{error}");
        assert!(!format!("{error} {error:?}").contains("hunter2"), "{error:?}");
    }
    assert!(refusal(settings_for("sqlite::memory:")).await.contains("must be a file"));

    let folder = TempDir::new().unwrap();
    assert!(refusal(settings_in(folder.path()).admin_token("")).await.contains("admin token"));
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let settings = settings_in(folder.path()).listen(taken.local_addr().unwrap());
    assert!(refusal(settings).await.contains("cannot listen"));
    assert!(!database_in(folder.path()).exists());
}
