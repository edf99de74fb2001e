//! `chat` on its own, against a mock model that refuses any request over its window.

use serde_json::json;

use crate::support::{Answer, Asked, Chat, Home, MockModel, assert_contains, eventually, filler};

const FACT: &str = "The deploy password hint is PLUM-7731.";

/// Knows only what is in its prompt. Asked for the hint, it searches if it must and can.
fn forgetful(asked: &Asked) -> Answer {
    let knows = asked.text().contains("PLUM-7731");
    let wants_hint = asked.last("user").is_some_and(|text| text.contains("What is the hint?"));
    match (asked.is_for_summary(), wants_hint || asked.last("tool").is_some()) {
        (true, _) if knows => Answer::Say(format!("The user said: {FACT}")),
        (_, true) if knows => Answer::Say("It is PLUM-7731.".into()),
        _ if wants_hint && asked.offers("history_search_contents") => {
            Answer::Call("history_search_contents", json!({"query": "deploy password hint"}))
        }
        _ => Answer::Say("Noted.".into()),
    }
}

/// States the fact, talks until three windows have ended, and asks for it.
fn cross_three_windows(home: &Home, model: &MockModel) -> (Chat, String) {
    let mut chat = Chat::start(home, &model.options());
    chat.say(FACT);
    for turn in 0.. {
        assert!(turn < 100, "the window never filled");
        if chat.compactions("outcome").len() == 3 {
            break;
        }
        chat.say(&filler(turn, 400));
    }
    let answer = chat.say("What is the hint?");
    (chat, answer)
}

#[test]
fn a_fact_is_found_by_search_three_fresh_windows_later_with_no_summary_call() {
    let (home, model) = (Home::new(), MockModel::start(4_000, forgetful));
    home.ok("opt in");

    let (chat, answer) = cross_three_windows(&home, &model);

    assert_eq!(answer, "It is PLUM-7731.");
    assert_eq!(chat.compactions("strategy"), ["fresh_window"; 6]);
    assert_eq!(chat.compactions("status"), ["started", "completed"].repeat(3));
    let asked = model.asked();
    assert!(!asked.iter().any(Asked::is_for_summary));
    assert!(!asked[asked.len() - 2].text().contains("PLUM-7731"));
    assert_contains(asked[asked.len() - 1].last("tool").unwrap(), FACT);
}

#[test]
fn with_the_flag_off_it_summarises_and_the_host_sees_the_same_lifecycle() {
    let (home, model) = (Home::new(), MockModel::start(4_000, forgetful));

    let (chat, answer) = cross_three_windows(&home, &model);

    assert_eq!(answer, "It is PLUM-7731.");
    assert_eq!(chat.compactions("strategy"), ["summary"; 6]);
    assert_eq!(chat.compactions("status"), ["started", "completed"].repeat(3));
    assert_eq!(model.asked().iter().filter(|asked| asked.is_for_summary()).count(), 3);
    assert!(!model.asked().iter().any(|asked| asked.offers("new_context")));
}

#[test]
fn a_session_is_resumed_by_its_id_and_compacted_on_request() {
    let (home, model) = (Home::new(), MockModel::start(4_000, forgetful));
    let options = format!("{} --session mine", model.options());
    let mut first = Chat::start(&home, &options);
    first.say(FACT);
    assert_eq!(first.leave(), Some(0));

    let mut second = Chat::start(&home, &options);
    second.say("/compact");

    assert_eq!(second.compactions("trigger"), ["manual"; 2]);
    assert_eq!(second.say("What is the hint?"), "It is PLUM-7731.");
}

#[test]
fn the_model_reads_the_folder_and_nothing_outside_it() {
    let home = Home::new();
    home.write("project/AGENTS.md", "Always answer in French.");
    home.write("project/src/a.txt", "one\ntwo\n");
    home.write("private.txt", "not for the model");
    let model = MockModel::start(8_000, |asked| match (asked.last("user"), asked.last("tool")) {
        (Some("list"), _) => Answer::Call("list_files", json!({})),
        (Some(path), _) => Answer::Call("read_file", json!({"path": path})),
        (_, output) => Answer::Say(output.unwrap().into()),
    });
    let mut outside = vec!["../private.txt".to_owned(), home.path("private.txt").display().to_string()];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(home.path("private.txt"), home.path("project/link")).unwrap();
        outside.push("link".to_owned());
    }
    let mut chat = Chat::start(&home, &format!("{} --dir project", model.options()));

    assert_eq!(chat.say("list"), "AGENTS.md\nsrc/a.txt");
    assert_eq!(chat.say("src/a.txt"), "one\ntwo\n");
    for path in outside {
        assert_contains(&chat.say(&path), "it is not in this folder");
    }
    assert_contains(&model.asked()[0].text(), "Always answer in French.");
}

#[test]
fn a_line_too_long_for_the_window_fails_alone() {
    let (home, model) = (Home::new(), MockModel::start(2_000, forgetful));
    let mut chat = Chat::start(&home, &model.options());

    chat.send(&filler(0, 3_000));

    assert_contains(chat.read_until(&["error"])[0]["message"].as_str().unwrap(), "shorten it");
    assert_eq!(chat.say("Hello"), "Noted.");
    assert_eq!(chat.leave(), Some(1));
}

#[test]
fn piped_lines_get_the_models_words_on_stdout_and_the_rest_on_stderr() {
    let home = Home::new();
    let model = MockModel::start(4_000, |asked| {
        Answer::Say(format!("\x1b[2J{} lines", asked.text().lines().count()))
    });
    home.write("input.txt", "\u{feff}one\r\n\r\ntwo");

    let mut chat = home.command(&format!("chat --session s {}", model.options()));
    let output = chat.stdin(std::fs::File::open(home.path("input.txt")).unwrap()).output().unwrap();

    assert_eq!(String::from_utf8_lossy(&output.stdout), "[2J2 lines\n[2J4 lines\n");
    let remarks = String::from_utf8_lossy(&output.stderr);
    assert!(remarks.starts_with("[no control plane is set") && remarks.lines().count() == 2, "{remarks}");
    assert_contains(&remarks, "[session s; a full window is summarised]\n");
    assert_eq!(model.asked()[0].last("user"), Some("one"));
}

#[cfg(unix)]
#[test]
fn ctrl_c_cancels_the_turn_and_the_conversation_goes_on() {
    let home = Home::new();
    let model = MockModel::start(4_000, |asked| match asked.last("user") {
        Some("Think forever") => Answer::Hang,
        _ => Answer::Say("Here.".into()),
    });
    let mut chat = Chat::start(&home, &model.options());
    chat.send("Think forever");
    eventually("the model is asked", || model.asked().pop());

    chat.press_ctrl_c();

    chat.read_until(&["cancelled"]);
    chat.read_until(&["window_use"]);
    assert_eq!(chat.say("Still there?"), "Here.");
    let ordinary = chat.events.iter().rfind(|event| event["type"] == "turn_ended").unwrap();
    assert_eq!(ordinary["cancelled"], false);
    assert_eq!(chat.leave(), Some(0));
}
