//! A session that begins as another once was.

use serde_json::json;
use transom_sdk::{Client, ErrorKind, Item, Purpose, Reply, SessionBuilder, ToolCall};

use crate::support::*;

async fn fork(client: &Client, parent: &str, item: u64, id: &str) -> Host {
    Host::on(client, agent(), |session| fresh(session).fork(parent, item).id(id)).await
}

/// Says a word and notes it. Returns the last item's id.
async fn jot(host: &mut Host, word: &str) -> u64 {
    let noting = call("notes_append_to_file", json!({"path": "words", "text": format!("{word} ")}));
    host.turn(&format!("Remember {word}."), then_done([noting])).await;
    host.log().await.len() as u64
}

/// Its note, and which of the words a search finds.
async fn recalled(client: &Client, id: &str) -> (String, Vec<&'static str>) {
    let archive = client.archive(id).await.unwrap();
    let note = archive.call_tool(&ToolCall::new("1", "notes_read_file", r#"{"path": "words"}"#)).await;
    let mut found = Vec::new();
    for word in ["alder", "birch", "cedar", "dogwood"] {
        if !archive.search(word, 1).await.unwrap().is_empty() {
            found.push(word);
        }
    }
    (note.unwrap().text().lines().nth(1).unwrap().trim().to_owned(), found)
}

#[tokio::test]
async fn a_fork_shares_what_came_before_without_copying_and_outlives_its_ancestors() {
    let (plane, home) = (Plane::start().await, home_with(""));
    let client = plane.client_on_disk(&home).await;
    let mut parent = Host::on(&client, agent(), |session| fresh(session).id("parent")).await;
    let after_alder = jot(&mut parent, "alder").await;
    jot(&mut parent, "birch").await;
    let disk = Disk::rig(&home);
    let rows = || disk.count("SELECT (SELECT count(*) FROM items) + (SELECT count(*) FROM notes)");
    let before = rows();

    let mut child = fork(&client, "parent", after_alder, "child").await;
    assert_eq!(rows(), before);
    let after_cedar = jot(&mut child, "cedar").await;
    jot(&mut fork(&client, "child", after_cedar, "grandchild").await, "dogwood").await;

    assert_eq!(recalled(&client, "parent").await, ("alder birch".into(), vec!["alder", "birch"]));
    assert_eq!(recalled(&client, "child").await, ("alder cedar".into(), vec!["alder", "cedar"]));
    for ancestor in ["child", "parent"] {
        client.delete(ancestor).await.unwrap();
        let whole = ("alder cedar dogwood".into(), vec!["alder", "cedar", "dogwood"]);
        assert_eq!(recalled(&client, "grandchild").await, whole);
    }
    assert_eq!(disk.count("SELECT count(*) FROM items WHERE text LIKE '%birch%'"), 0);
    let mut last = Host::on(&client, agent(), |session| fresh(session).id("grandchild")).await;
    last.turn("Go on.", [say("Done.")]).await;
    assert_eq!(texts(last.last_request())[0], "Remember alder.");
}

#[tokio::test]
async fn a_fork_between_turns_sends_what_its_parent_went_on_to_send() {
    for choice in STRATEGIES.map(using) {
        let client = client().await;
        let mut parent = Host::on(&client, agent(), |session| choice(session).id("parent")).await;
        for _ in 0..4 {
            parent.turn("Fix it.", then_done(reads(3, 900))).await;
            let last = parent.log().await.len() as u64;
            parent.turn("And then?", [say("Done.")]).await;

            let mut child = Host::on(&client, agent(), |session| choice(session).fork("parent", last)).await;
            child.turn("And then?", [say("Done.")]).await;

            assert_eq!(texts(child.last_request()), texts(parent.last_request()));
        }
        assert!(parent.window() > 1);
    }
}

#[tokio::test]
async fn a_fork_at_any_item_makes_sound_requests_with_nothing_later_in_them() {
    for choice in STRATEGIES.map(using) {
        let client = client().await;
        let mut parent = Host::on(&client, agent(), |session| choice(session).id("parent")).await;
        let reading = |id| Item::tool_call(ToolCall::new(id, "read", r#"{"path": "a.rs", "tokens": 1}"#));
        let several = Reply::new(vec![Item::assistant("Let me look."), reading("1"), reading("2")]);
        parent.turn("Fix it.", then_done([Ok(several)].into_iter().chain(reads(8, 900)))).await;
        let log = parent.log().await;

        for item in 1..=log.len() {
            let mut child =
                Host::on(&client, agent(), |session| choice(session).fork("parent", item as u64)).await;
            child.turn("Instead, stop.", [say("Stopped.")]).await;

            let own = child.log().await;
            assert_eq!(own[..item], log[..item]);
            for sent in child.requests(Purpose::Turn)[0].items().iter().filter(|sent| sent.id() > 0) {
                assert_eq!(sent.source(), own[sent.id() as usize - 1].source());
            }
            assert!(own[item..].iter().all(|later| !later.text().contains("top of")), "{item}");
        }
    }
}

#[tokio::test]
async fn a_fork_counts_as_its_parent_and_reports_none_of_its_turns_again() {
    let plane = Plane::start().await;
    let client = plane.client().await;
    let mut parent = Host::on(&client, agent(), |session| session.id("parent")).await;
    parent.turn("Fix it.", then_done(reads(1, 1))).await;

    let mut child = Host::on(&client, agent(), |session| session.fork("parent", 2)).await;
    child.turn("Go on.", then_done(reads(8, 900))).await;

    client.flush().await.unwrap();
    assert!(child.window() > 1 && plane.events().iter().all(|event| event["session"] == "parent"));
    assert_eq!(plane.events().iter().filter(|event| event["type"] == "turn").count(), 2);
}

#[tokio::test]
async fn a_fork_from_just_before_a_compaction_has_the_whole_window() {
    for choice in STRATEGIES.map(using) {
        let client = client().await;
        let mut parent = Host::on(&client, agent(), |session| choice(session).id("parent")).await;
        parent.turn("Fix it.", then_done(reads(1, 100))).await;
        parent.compact().await;

        let mut child = Host::on(&client, agent(), |session| choice(session).fork("parent", 4)).await;
        child.turn("Go on.", [say("Done.")]).await;

        assert_eq!((child.window(), child.last_request().items().len()), (1, 5));
    }
}

#[tokio::test]
async fn a_fork_needs_a_parent_an_item_of_it_and_a_new_id() {
    let client = client().await;
    Host::on(&client, agent(), |session| session.id("parent")).await.turn("Hello.", [say("Hi.")]).await;
    let refusal = async |choose: fn(SessionBuilder) -> SessionBuilder| {
        choose(client.session(&agent())).open().await.unwrap_err().kind()
    };

    assert_eq!(refusal(|session| session.fork("nobody", 1)).await, ErrorKind::NotFound);
    assert_eq!(refusal(|session| session.fork("parent", 3)).await, ErrorKind::NotFound);
    assert_eq!(refusal(|session| session.fork("parent", 1).id("parent")).await, ErrorKind::Conflict);
    assert_eq!(client.sessions().await.unwrap().len(), 1);
}
