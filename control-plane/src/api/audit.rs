//! `/v1/audit`.

use axum::Json;
use axum::extract::State;
use transom_flags::Definitions;

use super::Shared;
use super::extract::Parameters;
use crate::refusal::Refusal;
use crate::store::{About, with_deadline};
use crate::wire::{AuditPage, AuditQuery};

const DEFAULT_LIMIT: u32 = 50;

/// A page of the audit log, newest first.
#[utoipa::path(
    get, path = "/v1/audit", operation_id = "getAudit",
    params(AuditQuery),
    responses((status = 200, description = "The page", body = AuditPage)),
)]
pub(super) async fn page(
    State(app): Shared,
    Parameters(query): Parameters<AuditQuery>,
) -> Result<Json<AuditPage>, Refusal> {
    let limit = query.limit.unwrap_or(DEFAULT_LIMIT);
    if !(1..=AuditQuery::MAX_LIMIT).contains(&limit) {
        return Err(Refusal::Malformed(format!("`limit` must be from 1 to {}", AuditQuery::MAX_LIMIT)));
    }
    let served = app.current.served();
    let state = &served.state;
    let rollout = query.rollout.as_deref().map(|name| state.rollout_and_its_flags(name)).transpose()?;
    let about = match (&rollout, query.subject.as_deref()) {
        (Some(_), Some(_)) => {
            return Err(Refusal::Malformed("give `subject` or `rollout`, not both".to_owned()));
        }
        (Some((name, flags)), None) => About::Rollout(name, flags),
        (None, Some(subject)) => About::Subject(as_defined(&state.definitions, subject)),
        (None, None) => About::Anything,
    };

    // One entry more than was asked for shows whether another page follows.
    let mut entries = with_deadline(app.store.entries_before(query.before, about, limit + 1)).await?;
    let has_more = entries.len() > limit as usize;
    entries.truncate(limit as usize);
    let next_before = entries.last().filter(|_| has_more).map(|oldest| oldest.revision);
    let entries = entries.into_iter().map(|entry| entry.with_words(state.definitions.metrics())).collect();
    Ok(Json(AuditPage { entries, next_before }))
}

/// A rollout or a flag may be named in any spelling, and the log holds the one that defines it.
fn as_defined<'a>(definitions: &'a Definitions, subject: &'a str) -> &'a str {
    let rollout = definitions.rollout(subject).map(|(name, _)| name);
    let flag = definitions.flag(subject).map(|(key, _)| key);
    if flag == Some(subject) { subject } else { rollout.or(flag).unwrap_or(subject) }
}
