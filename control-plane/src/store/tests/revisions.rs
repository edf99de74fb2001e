use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::{NOW, STAGE, change, on_both_engines, steer};
use crate::change::{Author, Entry, create_token};
use crate::rollout::{Check, Command, Evidence};
use crate::store::engine::sql;
use crate::store::{About, Commit, Store};
use crate::token::TokenHash;
use crate::wire::{CreateToken, Role};

on_both_engines!(
    a_revision_reads_back_as_it_was_written,
    of_writers_who_read_the_same_revision_only_one_writes,
    a_revision_that_a_restore_replaced_cannot_be_built_on,
    the_audit_log_is_paged_and_filtered,
    a_lease_has_one_holder_until_it_is_released_or_runs_out,
    a_check_is_saved_for_every_replica_and_sets_the_next,
    the_webhooks_place_begins_at_the_newest_revision_and_never_goes_back,
);

async fn a_revision_reads_back_as_it_was_written(store: Store) {
    steer(&store, Command::Start).await;
    let known = store.load(None).await.unwrap();
    let written = change(&store, |state| {
        state.kills.insert("carry_over".into(), 0);
        create_token(state, TokenHash::of("t"), &CreateToken::new("ci", Role::Editor), NOW).unwrap();
    })
    .await;

    let (read, _) = store.load(Some((&known.0, known.1))).await.unwrap();
    assert_eq!(format!("{read:?}"), format!("{written:?}"));
    assert!(Arc::ptr_eq(&read.definitions, &known.0.definitions));

    let edited = change(&store, |state| {
        state.definitions = Arc::new("flags.x.default = \"\\u0000é\"".parse().unwrap())
    })
    .await;
    assert_eq!(store.load(Some((&known.0, known.1))).await.unwrap().0.definitions, edited.definitions);
}

async fn of_writers_who_read_the_same_revision_only_one_writes(store: Store) {
    let (before, stored) = store.load(None).await.unwrap();
    let kill = async |number: u32| {
        let mut after = before.clone();
        after.revision += 1;
        after.kills.insert(number.to_string(), 0);
        let entry = Entry::new("flag.kill", "flag", json!({}));
        store.commit((&before, stored), &after, &Author::server("test"), &entry, NOW).await.unwrap()
    };

    let commits = futures_util::future::join_all((0..8).map(kill)).await;
    assert_eq!(commits.iter().filter(|&commit| *commit == Commit::Superseded).count(), 7);
    let (after, _) = store.load(None).await.unwrap();
    assert_eq!((after.revision, after.kills.len()), (2, 1));
}

async fn a_revision_that_a_restore_replaced_cannot_be_built_on(store: Store) {
    let (before, stored) = store.load(None).await.unwrap();
    let mut transaction = store.engine.write().await.unwrap();
    sql::query("UPDATE revisions SET made_at = made_at + 1").execute(&mut *transaction).await.unwrap();
    transaction.commit().await.unwrap();

    assert_ne!(store.head().await.unwrap().revision, stored.revision);
    let (mut after, entry) = (before.clone(), Entry::new("test", "subject", json!({})));
    after.revision += 1;
    let commit = store.commit((&before, stored), &after, &Author::server("test"), &entry, NOW).await;
    assert_eq!(commit.unwrap(), Commit::Superseded);
}

async fn the_audit_log_is_paged_and_filtered(store: Store) {
    for _ in 0..3 {
        change(&store, |_| {}).await;
    }
    let page = async |before, subject: Option<&str>| {
        let entries =
            store.entries_before(before, subject.map_or(About::Anything, About::Subject), 2).await.unwrap();
        Vec::from_iter(entries.iter().map(|entry| entry.revision))
    };
    assert_eq!(page(None, None).await, [4, 3]);
    assert_eq!(page(Some(3), Some("subject")).await, [2]);
    assert_eq!(page(Some(u64::MAX), Some("definitions")).await, [1]);
    assert!(page(None, Some("\0")).await.is_empty());
    assert_eq!(store.entries_after(3, 9).await.unwrap()[0].why.as_deref(), Some("a reason"));
}

async fn a_lease_has_one_holder_until_it_is_released_or_runs_out(store: Store) {
    let hour = Duration::from_hours(1);
    let take = async |holder, term| store.take_lease("job", holder, term).await.unwrap();
    assert_eq!([take("a", hour).await, take("b", hour).await, take("a", hour).await], [true, false, true]);

    store.release_lease("job", "b").await.unwrap();
    assert!(!take("b", hour).await);
    store.release_lease("job", "a").await.unwrap();
    assert!(take("b", hour).await);
    assert!(take("a", Duration::ZERO).await);
}

async fn a_check_is_saved_for_every_replica_and_sets_the_next(store: Store) {
    steer(&store, Command::Start).await;
    let before = store.head().await.unwrap();
    assert!(before.schedule.until_due(before.now).is_zero());
    let mut check = Check { is_final: false, ..Check::last(NOW, Evidence::default()) };
    check.evidence.arms.control.units = 7;

    store.save_check(STAGE, &check).await.unwrap();
    assert_ne!(store.head().await.unwrap().schedule, before.schedule);
    assert_eq!(store.checks().await.unwrap()[&STAGE].evidence.arms.control.units, 7);

    store.end_check(Duration::ZERO, Duration::from_hours(1)).await.unwrap();
    let after = store.head().await.unwrap();
    assert!(after.schedule.until_due(after.now) > Duration::from_mins(59));
}

async fn the_webhooks_place_begins_at_the_newest_revision_and_never_goes_back(store: Store) {
    change(&store, |_| {}).await;
    assert_eq!(store.open_webhook_cursor().await.unwrap(), 2);
    store.advance_webhook_cursor(5).await.unwrap();
    store.advance_webhook_cursor(4).await.unwrap();
    assert_eq!(store.open_webhook_cursor().await.unwrap(), 5);
}
