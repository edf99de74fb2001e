//! `/v1/users`. An id travels in the body, since proxies log paths.

use std::time::Duration;

use axum::extract::State;
use axum::{Extension, Json};
use jiff::Timestamp;
use transom_flags::Definitions;

use super::Shared;
use super::auth::Caller;
use super::extract::JsonBody;
use crate::refusal::Refusal;
use crate::store::{with_deadline, within};
use crate::wire::{Forget, Forgotten};

/// No index leads to a user's rows, so all are read. The `transom` command waits a minute for its answer.
const LONGEST_SEARCH: Duration = Duration::from_secs(40);

const NOT_REMOVED: [&str; 6] = [
    "Their share of sums that name nobody: past checks and decisions, totals whose rows have expired, \
     the fleet's activity, and exported metrics.",
    "The id wherever a person wrote it: in a cohort or a rule, in earlier definitions, and in the audit log.",
    "Sessions that release 0.1 stored, which name no user.",
    "Their conversations, which are in agents' stores: run `transom session delete --user ID` on each.",
    "What agents report of them from now on, unsent events included: forget them again after those arrive.",
    "Backups, and the database's own logs and free pages.",
];

/// Removes a user's rows, all or none, and takes them out of each stage's counts.
#[utoipa::path(
    post, path = "/v1/users/forget", operation_id = "forgetUser",
    request_body = Forget,
    responses((status = 200, description = "What was removed, which may be nothing", body = Forgotten)),
)]
pub(super) async fn forget(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    JsonBody(request): JsonBody<Forget>,
) -> Result<Json<Forgotten>, Refusal> {
    check(&request)?;
    let Forget { user, as_reported, why } = request;
    let author = caller.because(why)?;
    let served = app.current.served();
    let reported = if as_reported { user.clone() } else { served.flags.opaque_user(&user) };

    let rows = within(LONGEST_SEARCH, app.store.rows_of_user(&reported)).await?;
    let hashed = served.flags.opaque_user(&user);
    let (revision, removed) =
        with_deadline(app.store.forget_user(&rows, &hashed, &author, Timestamp::now())).await?;
    tracing::info!(revision, by = author.name, "forgot a user");
    // The rows are gone whether or not this server can catch up at once.
    let _ = app.follower.catch_up().await;

    Ok(Json(Forgotten {
        revision,
        removed,
        listed_in: cohorts_listing(&served.state.definitions, &user),
        not_removed: NOT_REMOVED.map(str::to_owned).into(),
    }))
}

fn check(Forget { user, as_reported, why }: &Forget) -> Result<(), Refusal> {
    let problem = if user.is_empty() {
        "`user` is empty"
    } else if *as_reported && user.bytes().any(|byte| byte.is_ascii_control()) {
        "`user` has a control character, which no event's has"
    } else if why.as_deref().is_some_and(|why| mentions(why, user)) {
        "`why` holds the user's id, and the audit log would keep it for good; leave it out"
    } else {
        return Ok(());
    };
    Err(Refusal::Malformed(problem.to_owned()))
}

/// Whether the id stands in the text, in any case, and not just as part of a longer word.
fn mentions(text: &str, id: &str) -> bool {
    let (text, id) = (text.to_lowercase(), id.to_lowercase());
    text.match_indices(&id).any(|(start, _)| {
        let (before, after) = (&text[..start], &text[start + id.len()..]);
        !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric)
    })
}

fn cohorts_listing(definitions: &Definitions, user: &str) -> Vec<String> {
    let listing = definitions.cohorts().filter(|(_, cohort)| cohort.users().any(|listed| listed == user));
    listing.map(|(name, _)| name.to_owned()).collect()
}
