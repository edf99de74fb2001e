//! A person's sessions are found, exported and deleted, and a store is moved.

use serde_json::{Value, json};
use transom_sdk::{Client, ErrorKind, ExportedSession};

use crate::support::*;

async fn owned(client: &Client, user: &str, id: &str) -> Host {
    Host::on(client, agent(), |session| fresh(session).user(user).id(id)).await
}

async fn exported(client: &Client, id: &str) -> Value {
    json!(client.export(id).await.unwrap())
}

async fn restore(client: &Client, export: &Value) -> Result<Vec<bool>, transom_sdk::Error> {
    let sessions = serde_json::from_value::<Vec<ExportedSession>>(export.clone()).unwrap();
    let restored = client.restore(sessions, transom_sdk::OnClash::Fail).await?;
    Ok(restored.iter().map(|each| each.is_new).collect())
}

#[tokio::test]
async fn a_session_that_is_moved_goes_on_as_it_would_have() {
    for choice in STRATEGIES.map(using) {
        let (old, new) = (Client::builder().in_memory().build().await.unwrap(), client().await);
        let mut parent = Host::on(&old, agent(), |session| choice(session).id("parent").user("ann")).await;
        let noting = call("notes_append_to_file", json!({"path": "plan", "text": "Step\0 one. "}));
        parent.turn("Fix it.", then_done([noting.clone(), noting].into_iter().chain(reads(14, 900)))).await;
        let last = parent.log().await.len() as u64;
        let mut stays =
            Host::on(&old, agent(), |session| choice(session).fork("parent", last).id("c1")).await;
        stays.turn("And the rest.", then_done(reads(2, 900))).await;

        let export = exported(&old, "c1").await;
        assert_eq!(restore(&new, &export).await.unwrap(), [true]);

        assert_eq!(exported(&new, "c1").await, export);
        assert_eq!(new.sessions().await.unwrap(), old.sessions().await.unwrap()[..1]);
        let (before, after) = (old.archive("c1").await.unwrap(), new.archive("c1").await.unwrap());
        assert_eq!(after.windows().await.unwrap(), before.windows().await.unwrap());
        let mut moved =
            Host::on(&new, agent(), |session| choice(session).id("c1").user("ann").resume()).await;
        for host in [&mut stays, &mut moved] {
            host.ask("notes_read_file", json!({"path": "plan"})).await;
        }
        assert_eq!(texts(moved.last_request()), texts(stays.last_request()));
    }
}

#[tokio::test]
async fn an_import_is_all_or_nothing_and_can_be_repeated() {
    let (old, new) = (client().await, client().await);
    for id in ["a", "b"] {
        owned(&old, "ann", id).await.turn("Hello.", [say("Hello.")]).await;
    }
    let both = json!([exported(&old, "a").await[0], exported(&old, "b").await[0]]);
    let (mut cut, mut newer) = (both.clone(), both.clone());
    cut[1]["items"].as_array_mut().unwrap().pop();
    newer[1]["transom_session"] = json!(2);

    assert!(restore(&new, &cut).await.unwrap_err().to_string().contains("`b` has parts missing"));
    assert!(restore(&new, &newer).await.unwrap_err().to_string().contains("newer release"));
    owned(&new, "bob", "b").await;
    assert_eq!(restore(&new, &both).await.unwrap_err().kind(), ErrorKind::Conflict);
    assert_eq!(new.sessions().await.unwrap().len(), 1);

    new.delete("b").await.unwrap();
    assert_eq!(restore(&new, &both).await.unwrap(), [true, true]);
    assert_eq!(restore(&new, &both).await.unwrap(), [false, false]);
}

#[tokio::test]
async fn one_persons_sessions_are_listed_and_deleted_all_together() {
    let client = client().await;
    let (mut busy, _) = (owned(&client, "ann", "a1").await, owned(&client, "bob", "b1").await);
    owned(&client, "ann", "a2").await;
    busy.session.begin_turn("Hello.").await.unwrap();

    assert_eq!(client.delete_sessions_of("ann").await.unwrap_err().kind(), ErrorKind::Conflict);
    assert_eq!(client.sessions_of("ann").await.unwrap().len(), 2);

    drop(busy);
    assert_eq!(client.delete_sessions_of("ann").await.unwrap(), 2);
    assert_eq!(
        Vec::from_iter(client.sessions().await.unwrap().into_iter().map(|session| session.id)),
        ["b1"]
    );
}

#[tokio::test]
async fn any_text_is_stored_and_found() {
    let (client, odd) = (client().await, "a\0b\u{1}\u{1}\u{2} ?1 $1 '; \\u0000 🦀");
    let user = String::from_iter((0..9_000).map(|_| fastrand::alphanumeric())) + odd;
    let mut host = owned(&client, &user, "c1").await;

    host.turn(
        &format!("Walrus {odd}"),
        then_done([call("notes_write_file", json!({"path": "n", "text": odd}))]),
    )
    .await;

    assert_eq!(host.log().await[0].text(), format!("Walrus {odd}"));
    assert_eq!(exported(&client, "c1").await[0]["notes"][0]["text"], odd);
    assert_eq!(client.archive("c1").await.unwrap().search("walrus", 5).await.unwrap().len(), 1);
    assert_eq!(client.sessions_of(&user).await.unwrap()[0].owner, Some(user));
}
