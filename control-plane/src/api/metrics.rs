//! `/v1/metrics` and `/v1/feedback`.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use transom_events::MetricValue;

use super::Shared;
use super::extract::JsonBody;
use crate::refusal::Refusal;
use crate::store::{self, with_deadline};
use crate::wire::{Feedback, FeedbackTaken, MetricList};

/// Every metric, with its meaning and unit.
#[utoipa::path(
    get, path = "/v1/metrics", operation_id = "listMetrics",
    responses((status = 200, description = "The metrics", body = MetricList)),
)]
pub(super) async fn list(State(app): Shared) -> Json<MetricList> {
    Json(app.current.served().state.definitions.metrics().into())
}

/// Gives a session a value for a metric, at any time. It is safe to retry.
#[utoipa::path(
    post, path = "/v1/feedback", operation_id = "giveFeedback",
    request_body = Feedback,
    responses((status = 200, description = "The value is on disk", body = FeedbackTaken)),
)]
pub(super) async fn feedback(
    State(app): Shared,
    JsonBody(Feedback { user, session, metric, value, id }): JsonBody<Feedback>,
) -> Result<Json<FeedbackTaken>, Refusal> {
    let given = MetricValue { metric, value, id };
    given.check_ids(&session).map_err(Refusal::Malformed)?;
    if user.is_empty() {
        return Err(Refusal::Malformed(
            "`user` is empty; give the id that the session's agent was given".to_owned(),
        ));
    }
    let served =
        app.served_knowing(|served| served.state.definitions.metrics().get(&given.metric).is_some()).await?;
    let metrics = served.state.definitions.metrics();
    let metric = metrics.taking(&given.metric, value.into()).map_err(Refusal::Malformed)?;

    // An agent that makes its own events may name its user in the clear.
    let hashed = Arc::<str>::from(served.flags.opaque_user(&user));
    let mut known_as = vec![Some(hashed.clone()), Some(user.into())];
    known_as.extend(served.state.stages.all().any(|stage| !stage.tells_sessions_by_user()).then_some(None));
    let (name, value) = (metric.name.to_string(), value.into());
    let id = given.id.unwrap_or_else(|| name.clone());
    let feedback = store::Feedback {
        user: hashed,
        known_as,
        session: session.into(),
        metric,
        id: id.clone(),
        value,
        newest_stage: None,
    };

    let session_known = with_deadline(app.store.knows_session(&feedback)).await?;
    app.ingest.accept_feedback(feedback).await?;
    Ok(Json(FeedbackTaken { metric: name, value, id, session_known }))
}
