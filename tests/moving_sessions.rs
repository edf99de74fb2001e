//! A person's sessions are found, explained, exported and deleted.

use serde_json::{Value, json};

use crate::support::{Answer, Chat, Home, MockModel, Server, Sidecar, assert_contains, staff_first};

fn answer(sidecar: &mut Sidecar, session: &str, request: &Value) {
    let body = json!({"choices": [{"message": {"content": "Noted."}, "finish_reason": "stop"}]});
    sidecar.call("record_reply", json!({"session": session, "request": request["id"], "body": body}));
}

/// `a` and `b` are the user one's, `c` is two's, and `d` is nobody's.
fn home_with_sessions() -> Home {
    let home = Home::new();
    let mut sidecar = Sidecar::start(&home, "");
    for (session, user) in [("a", Some("one")), ("b", Some("one")), ("c", Some("two")), ("d", None)] {
        sidecar.open(session, json!({"user": user}));
        let request = sidecar.begin(session, format!("Größe of {session}?"));
        answer(&mut sidecar, session, &request);
    }
    home
}

fn ids(listing: &Value) -> String {
    let sessions = listing["sessions"].as_array().unwrap();
    let mut ids = Vec::from_iter(sessions.iter().map(|session| session["id"].as_str().unwrap()));
    ids.sort_unstable();
    ids.concat()
}

#[test]
fn a_command_for_one_user_says_whose_sessions_it_may_have_missed() {
    let home = home_with_sessions();

    for said in [
        home.ok("session list --user One").stderr,
        home.fails("session export --user One"),
        home.ok("session delete --user One").stderr,
    ] {
        assert_contains(&said, r#"the sessions of "one" are left out, since you named "One""#);
        assert_contains(&said, "1 session with no owner");
    }
    assert_eq!(ids(&home.json("session list")), "abcd");
}

#[test]
fn one_users_sessions_are_listed_exported_and_deleted_alone() {
    let (home, other) = (home_with_sessions(), Home::new());
    assert_eq!(ids(&home.json("session list --user one")), "ab");

    assert_eq!(home.json("session export --user one --output one.jsonl")["sessions"], 2);
    other.write("one.jsonl", home.read("one.jsonl"));
    assert_eq!(ids(&other.json("session import one.jsonl")), "ab");
    assert_eq!(other.json("session list"), home.json("session list --user one"));
    assert_eq!(other.json("session show a"), home.json("session show a"));

    assert_eq!(home.json("session delete --user one"), json!({"deleted": 2, "without_owner": 1}));
    assert_eq!(ids(&home.json("session list")), "cd");
    assert_contains(&home.fails("session export --user one --output one.jsonl"), "owns no session");
    assert_eq!(home.read("one.jsonl"), other.read("one.jsonl"));
}

#[test]
fn an_export_is_read_however_it_was_saved() {
    let export = home_with_sessions().ok("session export --all").stdout;
    let indented = export.lines().map(|line| format!("{:#}\n", line.parse::<Value>().unwrap()));
    let as_powershell_saves = format!("\u{feff}{}", export.replace('\n', "\r\n\r\n"));
    let files = [
        String::from_iter(indented).into_bytes(),
        as_powershell_saves.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        as_powershell_saves.into_bytes(),
    ];
    for file in files {
        let home = Home::new();
        home.write("all.jsonl", file);

        assert_eq!(ids(&home.json("session import all.jsonl")), "abcd");
        assert_contains(&home.ok("session import all.jsonl").stderr, "already had 4 sessions");
        assert_eq!(home.ok("session export --all").stdout, export);
    }
}

#[test]
fn an_export_that_is_cut_short_imports_nothing() {
    let (export, home) = (home_with_sessions().ok("session export --all").stdout, Home::new());
    for length in [export.len() - 9, 50] {
        home.write("all.jsonl", &export.as_bytes()[..length]);

        assert_contains(&home.fails("session import all.jsonl"), "cut short");
        assert_eq!(ids(&home.json("session list")), "");
    }
}

#[cfg(unix)]
#[test]
fn an_export_goes_through_a_pipe_and_a_link() {
    let (home, other) = (home_with_sessions(), Home::new());
    let export = home.command("session export --all").stdout(std::process::Stdio::piped()).spawn();
    let mut export = export.unwrap();
    assert!(
        other
            .command("session import -")
            .stdin(export.stdout.take().unwrap())
            .output()
            .unwrap()
            .status
            .success()
    );
    assert!(export.wait().unwrap().success());

    other.write("target.jsonl", "");
    std::os::unix::fs::symlink(other.path("target.jsonl"), other.path("link")).unwrap();
    other.ok("session export --all --output link");
    assert_eq!(other.read("target.jsonl"), home.ok("session export --all").stdout);
}

#[test]
fn two_machines_sessions_of_one_id_are_both_kept_on_request() {
    let (home, other) = (home_with_sessions(), home_with_sessions());
    home.write("other.jsonl", other.ok("session export --user one").stdout);

    assert_contains(&home.fails("session import other.jsonl"), "another or an older `a`, `b`; --keep-both");
    for _ in 0..2 {
        home.ok("session import other.jsonl --keep-both");
        assert_eq!(home.json("session list --user one")["sessions"].as_array().unwrap().len(), 4);
    }
}

#[test]
fn a_configured_user_owns_their_chats_and_a_misspelt_setting_is_named() {
    let (home, model) = (Home::new(), MockModel::start(20_000, |_| Answer::Say("Noted.".into())));
    home.write("config.toml", "user = 'erin'\nstore = 'local'\nstor = 'postgres://db'");
    let mut chat = Chat::start(&home, &model.options());
    chat.say("Hello.");
    chat.leave();

    let deleted = home.ok("session delete --user erin");

    assert_eq!(deleted.stdout, "Deleted 1 session.\n");
    assert_contains(&deleted.stderr, "`stor`");
}

#[test]
fn show_gives_each_turns_error_and_the_arms_and_flags_of_each_window() {
    let server = Server::with(&staff_first("u-1"), &["fresh-windows"]);
    let home = server.home_of("u-1", "agent");
    let mut sidecar = Sidecar::start(&home, "");
    sidecar.open("s", json!({}));
    let request = sidecar.begin("s", "One.");
    answer(&mut sidecar, "s", &request);
    let (request, body) = (sidecar.begin("s", "Two."), json!({"error": {"message": "No credit\nis left."}}));
    sidecar.refusal(
        "record_reply",
        json!({"session": "s", "request": request["id"], "status": 402, "body": body}),
    );
    sidecar.begin("s", "Three.");
    sidecar.begin("s", "Four.");
    drop(sidecar);
    Sidecar::start(&home, "").open("s", json!({}));

    expect_test::expect![[r#"
        Window 1
                [Rollout fresh-windows, attempt 1, stage 1: treatment]
                [Flags: token_budget = true, use_history_notes_history = true]
             1  user: One.
             2  assistant: Noted.
             3  user: Two.
             4  guidance: [This turn ended without an answer.]
                [The turn failed: the model call failed: HTTP 402: No credit is left.]
             5  user: Three.
             6  guidance: [This turn ended without an answer.]
                [The turn was cancelled.]
             7  user: Four.
             8  guidance: [This turn ended without an answer.]
                [The turn failed: the process that ran the turn died, or lost its store]
    "#]]
    .assert_eq(&home.ok("session show s").stdout);
    let shown = home.json("session show s");
    let outcomes = Vec::from_iter(shown["turns"].as_array().unwrap().iter().map(|turn| &turn["outcome"]));
    assert_eq!(outcomes, ["finished", "failed", "cancelled", "failed"]);
    assert_eq!(shown["windows"][0]["arms"][0]["arm"], "treatment");
    assert_eq!(shown["windows"][0]["flags"]["carry_over"], "task");
}

#[test]
fn an_export_that_is_cut_between_two_lines_is_refused_whole() {
    let (old, new) = (Home::new(), Home::new());
    old.write("all.jsonl", include_str!("promises/0.2/sessions.jsonl"));
    old.ok("session import all.jsonl");
    let export = old.ok("session export --all").stdout;
    new.write("cut.jsonl", String::from_iter(export.split_inclusive('\n').take(2)));

    assert_contains(&new.fails("session import cut.jsonl"), "cut short");
    assert_eq!(new.json("session list")["sessions"].as_array().unwrap().len(), 0);
}
