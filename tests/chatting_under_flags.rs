//! `chat` under a real control plane.

use crate::support::{Answer, Chat, MockModel, Server, assert_contains, eventually, staff_first};

fn agreeable() -> MockModel {
    MockModel::start(8_000, |_| Answer::Say("Noted.".into()))
}

#[test]
fn opting_in_moves_one_user_and_a_kill_reaches_their_running_chat_before_its_next_reset() {
    let (server, model) = (Server::start(), agreeable());
    let (keen, other) = (server.home_of("u-1", "agent"), server.home_of("u-2", "agent"));
    keen.ok("opt in");
    let mut chat = Chat::start(&keen, &model.options());
    chat.say("Hello");
    chat.say("/compact");
    assert_eq!(chat.compactions("strategy"), ["fresh_window"; 2]);
    assert_eq!(Chat::start(&other, &model.options()).strategy(), "summary");

    server.admin.ok("flag kill TokenBudget");
    eventually("the kill arrives", || {
        chat.say("Hello again");
        (chat.strategy() == "summary").then_some(())
    });
    chat.say("/compact");

    assert_eq!(chat.compactions("strategy"), ["fresh_window", "fresh_window", "summary", "summary"]);
    assert_eq!(keen.read("chat.log").matches("the flag is killed").count(), 1, "{}", keen.read("chat.log"));
}

#[test]
fn with_the_server_stopped_chat_follows_cached_flags_and_its_events_arrive_once_later() {
    let (mut server, model) = (Server::start(), agreeable());
    let home = server.home_of("u-1", "agent");
    server.deploy(&staff_first("u-1"), &["fresh-windows"]);
    let options = format!("{} --session s-1", model.options());
    let mut online = Chat::start(&home, &model.options());
    eventually("the flags arrive", || {
        online.say("/compact");
        online.say("Hello");
        (online.strategy() == "fresh_window").then_some(())
    });
    online.leave();
    let counts = |server: &Server| {
        let treatment = server.admin.json("rollout status fresh-windows")["arms"]["treatment"].clone();
        ["turns", "window_switches"].map(|count| treatment[count].as_u64().unwrap())
    };
    eventually("the first turn is counted", || (counts(&server) == [1, 0]).then_some(()));
    server.stop();

    let mut offline = Chat::start(&home, &options);
    for line in ["One", "Two", "/compact", "Three"] {
        offline.say(line);
    }
    assert_eq!(offline.compactions("strategy"), ["fresh_window"; 2]);
    assert_eq!(offline.leave(), Some(0));
    assert_contains(&home.read("chat.log"), "keeping the flags last seen");

    server.restart();
    let (mut first, second) = (Chat::start(&home, &options), Chat::start(&home, &model.options()));
    eventually("the spool arrives", || (counts(&server) == [4, 1]).then_some(()));
    second.leave();
    first.say("Four");
    first.leave();
    eventually("one more turn, and only that, is counted", || (counts(&server) == [5, 1]).then_some(()));
}
