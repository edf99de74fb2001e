use std::time::Duration;

use super::{NOW, on_both_engines};
use crate::refusal::Refusal;
use crate::sign_in::{CODE_LASTS, exchange, make_code};
use crate::store::Store;

on_both_engines!(a_code_gives_its_token_once_and_only_in_time);

async fn a_code_gives_its_token_once_and_only_in_time(store: Store) {
    let used = make_code(&store, "a token", NOW).await.unwrap();
    let late = make_code(&store, "a token", NOW).await.unwrap();
    let just_in_time = NOW + CODE_LASTS - Duration::from_secs(1);

    assert_eq!(exchange(&store, &used, just_in_time).await.unwrap(), "a token");
    assert!(matches!(exchange(&store, &used, just_in_time).await, Err(Refusal::BadCode)));
    assert!(matches!(exchange(&store, &late, NOW + CODE_LASTS).await, Err(Refusal::BadCode)));
}
