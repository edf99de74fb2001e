//! `/v1/fleet`.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use jiff::Timestamp;

use super::Shared;
use super::extract::Parameters;
use crate::fleet;
use crate::refusal::Refusal;
use crate::retention::AGENTS_KEPT;
use crate::store::with_deadline;
use crate::wire::{Fleet, FleetQuery};

const SHORTEST_SPAN: Duration = Duration::from_mins(1);
const DEFAULT_SPAN: Duration = Duration::from_hours(1);

/// The agents that have reported lately, by version and revision.
#[utoipa::path(
    get, path = "/v1/fleet", operation_id = "getFleet",
    params(FleetQuery),
    responses((status = 200, description = "The fleet", body = Fleet)),
)]
pub(super) async fn describe(
    State(app): Shared,
    Parameters(query): Parameters<FleetQuery>,
) -> Result<Json<Fleet>, Refusal> {
    let span = query.within_s.map_or(DEFAULT_SPAN, Duration::from_secs);
    if !(SHORTEST_SPAN..=AGENTS_KEPT).contains(&span) {
        return Err(Refusal::Malformed("look back at least a minute, and at most 7 days".to_owned()));
    }
    let groups = with_deadline(app.store.fleet(Timestamp::now() - span)).await?;
    let flag_revisions = with_deadline(app.store.flag_revisions()).await?;
    Ok(Json(fleet::describe(groups, &flag_revisions, app.current.served().state.revision, span)))
}
