//! `/v1/definitions`. Checking or printing a file of many megabytes is kept off the threads that serve.

use std::sync::Arc;

use axum::extract::State;
use axum::{Extension, Json};
use tokio::task::spawn_blocking;
use transom_flags::Definitions;
use utoipa_axum::routes;

use super::auth::Caller;
use super::extract::JsonBody;
use super::{Routes, Shared};
use crate::change;
use crate::refusal::Refusal;
use crate::wire::{Applied, Apply, Exported};

/// The largest file, with room for JSON to escape its quotes and line breaks.
const BODY_LIMIT_MIB: usize = 2 * (Definitions::MAX_BYTES >> 20);

pub(super) fn edit_routes() -> Routes {
    Routes::new().routes(routes!(apply))
}

/// The definitions in force, as a flags file.
#[utoipa::path(
    get, path = "/v1/definitions", operation_id = "exportDefinitions",
    responses((status = 200, description = "The file", body = Exported)),
)]
pub(super) async fn export(State(app): Shared) -> Result<Json<Exported>, Refusal> {
    let served = app.current.served();
    let revision = served.state.revision;
    let toml = spawn_blocking(move || served.state.definitions.to_toml()).await?;
    Ok(Json(Exported { revision, toml }))
}

/// Makes a flags file the next revision.
#[utoipa::path(
    put, path = "/v1/definitions", operation_id = "applyDefinitions",
    request_body = Apply,
    responses((status = 200, description = "What was done", body = Applied)),
)]
pub(super) async fn apply(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    JsonBody(Apply { toml, expect_revision, why }): JsonBody<Apply, BODY_LIMIT_MIB>,
) -> Result<Json<Applied>, Refusal> {
    let author = caller.because(why)?;
    let checked = spawn_blocking(move || Definitions::check(&toml)).await?;
    let checked = checked.map_err(|mistakes| Refusal::InvalidDefinitions(mistakes.diagnostics))?;

    let definitions = Arc::new(checked.definitions);
    let apply = |state: &mut crate::state::State, _| {
        let found = state.revision - 1;
        if let Some(expected) = expect_revision.filter(|&expected| expected != found) {
            return Err(Refusal::UnexpectedRevision { expected, found });
        }
        change::apply(state, definitions.clone(), app.checks.now())
    };
    let committed = app.current.change(author, apply).await?;
    Ok(Json(Applied {
        revision: committed.served.state.revision,
        changed: committed.changed,
        warnings: checked.warnings,
        notices: committed.outcome,
    }))
}
