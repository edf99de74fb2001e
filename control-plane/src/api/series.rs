//! `/v1/activity`, and a rollout's looks.

use axum::Json;
use axum::extract::State;
use jiff::Timestamp;

use super::Shared;
use super::extract::{Name, Parameters};
use crate::activity::Steps;
use crate::audit;
use crate::refusal::Refusal;
use crate::store::{About, with_deadline};
use crate::wire::{Activity, ActivityQuery, LookList, ReportQuery};

const DEFAULT_SPAN_S: u64 = 3_600;
/// The looks are at uneven times, so their marks are gathered as if their chart had this many steps.
const MARKED_STEPS: i64 = 120;

/// What the whole fleet has reported over time, by strategy.
#[utoipa::path(
    get, path = "/v1/activity", operation_id = "getActivity",
    params(ActivityQuery),
    responses((status = 200, description = "The series", body = Activity)),
)]
pub(super) async fn activity(
    State(app): Shared,
    Parameters(query): Parameters<ActivityQuery>,
) -> Result<Json<Activity>, Refusal> {
    let steps = Steps::over(query.within_s.unwrap_or(DEFAULT_SPAN_S), Timestamp::now())
        .ok_or_else(|| Refusal::Malformed("look back at least a minute, and at most 30 days".to_owned()))?;
    let only = [&query.model, &query.version, &query.agent].map(Option::as_deref);
    let (sums, labels) = with_deadline(app.store.activity(&steps, only)).await?;
    let changes = with_deadline(app.store.changes_between(steps.first_ms, i64::MAX, About::Anything)).await?;
    let began_at = with_deadline(app.store.began_at()).await?.to_string();
    Ok(Json(steps.describe(&sums, labels, began_at, audit::marks(&changes, steps.step_ms))))
}

/// Each guardrail's interval over one attempt of the rollout.
#[utoipa::path(
    get, path = "/v1/rollouts/{name}/looks", operation_id = "getLooks",
    params(("name" = String, Path), ReportQuery),
    responses((status = 200, description = "The checks", body = LookList)),
)]
pub(super) async fn looks(
    State(app): Shared,
    Name(name): Name,
    Parameters(query): Parameters<ReportQuery>,
) -> Result<Json<LookList>, Refusal> {
    let served = app.current.served();
    let (name, flags) = served.state.rollout_and_its_flags(&name)?;
    let attempt = query.attempt.unwrap_or_else(|| served.state.stages.attempts(name));
    let looks = with_deadline(app.store.looks(name, attempt)).await?;
    let [from_ms, to_ms] = [looks.first(), looks.last()]
        .map(|look| look.and_then(|look| look.at.parse().ok()).map_or(0, Timestamp::as_millisecond));
    let changes =
        with_deadline(app.store.changes_between(from_ms, to_ms, About::Rollout(name, &flags))).await?;
    Ok(Json(LookList { looks, marks: audit::marks(&changes, ((to_ms - from_ms) / MARKED_STEPS).max(1)) }))
}
