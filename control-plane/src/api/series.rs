//! `/v1/activity`, and a rollout's looks.

use axum::Json;
use axum::extract::State;
use jiff::Timestamp;

use super::Shared;
use super::extract::{Name, Parameters};
use crate::activity::Steps;
use crate::refusal::Refusal;
use crate::store::with_deadline;
use crate::wire::{Activity, ActivityQuery, LookList};

const DEFAULT_SPAN_S: u64 = 3_600;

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
    let reading = app.store.activity(&steps, query.model.as_deref(), query.version.as_deref());
    let (sums, models, versions) = with_deadline(reading).await?;
    Ok(Json(steps.describe(&sums, models, versions)))
}

/// Each guardrail's interval over the rollout's current attempt.
#[utoipa::path(
    get, path = "/v1/rollouts/{name}/looks", operation_id = "getLooks",
    params(("name" = String, Path)),
    responses((status = 200, description = "The looks", body = LookList)),
)]
pub(super) async fn looks(State(app): Shared, Name(name): Name) -> Result<Json<LookList>, Refusal> {
    let served = app.current.served();
    let rollout = served.state.rollout(&name)?;
    Ok(Json(LookList {
        looks: with_deadline(app.store.looks(rollout.name, rollout.progress.attempt)).await?,
    }))
}
