//! Clients that share a PostgreSQL store. The other stories run on one too, under `STORIES_ON_POSTGRES`.

use futures_util::future::join_all;
use serde_json::json;
use transom_sdk::{Client, ErrorKind, Item};

use crate::support::*;

async fn replica(plane: &Plane, store: &str) -> Client {
    plane.builder().in_memory().store(store).build().await.unwrap()
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn replicas_that_start_together_on_postgres_share_sessions_and_report_each_turn_once() {
    let (plane, store) = (Plane::start().await, postgres_store(fastrand::u64(..)));
    let replicas = join_all((0..4).map(|_| replica(&plane, &store))).await;

    let conversations = (0..6).map(async |conversation| {
        for turn in 0..8 {
            let client = &replicas[(conversation + turn) % replicas.len()];
            let mut host = Host::on(client, agent(), |session| session.id(format!("c{conversation}"))).await;
            host.turn(&format!("Turn {turn}."), [say("Done.")]).await;
            assert_eq!(texts(host.last_request()).len(), turn * 2 + 1);
        }
    });
    join_all(conversations).await;
    join_all(replicas.iter().map(async |client| client.flush().await.unwrap())).await;

    assert_eq!(plane.event_types().iter().filter(|kind| *kind == "turn").count(), 48);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn search_ranks_on_postgres_as_it_does_on_sqlite() {
    let mut random = fastrand::Rng::with_seed(17);
    let mut words = |count| {
        let word = |_| {
            format!(
                "{}{} ",
                ["fix", "Größe", "src/a_"][random.usize(..3)],
                random.u32(..40) * random.u32(..40)
            )
        };
        String::from_iter((0..count).map(word))
    };
    let items = Vec::from_iter((0..3_000).map(|_| Item::user(words(12))));
    let queries = Vec::from_iter((0..40).map(|_| words(3)));

    let mut results = Vec::new();
    for builder in [Client::builder(), Client::builder().store(postgres_store(fastrand::u64(..)))] {
        let client = builder.in_memory().build().await.unwrap();
        let archive = client.archive(&client.import(vec![items.clone()]).await.unwrap()[0].id).await.unwrap();
        let searches =
            queries.iter().map(async |query| format!("{:?}", archive.search(query, 10).await.unwrap()));
        results.push(json!(join_all(searches).await));
    }

    assert!(results[0][0].as_str().unwrap().len() > 500);
    assert_eq!(results[0], results[1]);
}

#[tokio::test]
async fn a_database_that_cannot_be_reached_is_named_without_its_password() {
    let unused = tokio::net::TcpSocket::new_v4().unwrap();
    unused.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = unused.local_addr().unwrap();
    let builder = Client::builder().in_memory().store(format!("postgres://app:hunter2@{address}/agents"));

    let error = builder.clone().build().await.unwrap_err();

    assert_eq!(error.kind(), ErrorKind::Store);
    assert!(
        error.to_string().starts_with(&format!("cannot use the database agents at {address}")),
        "{error}"
    );
    assert!(!format!("{error:?} {builder:?}").contains("hunter2"));
}
