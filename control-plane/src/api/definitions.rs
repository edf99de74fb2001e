//! `/v1/definitions`. Checking or printing a file of many megabytes is kept off the threads that serve.

use std::sync::Arc;

use axum::extract::State;
use axum::{Extension, Json};
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use transom_flags::{Definitions, Diagnostic};
use utoipa_axum::routes;

use super::auth::Caller;
use super::extract::JsonBody;
use super::{App, Routes, Shared};
use crate::change::{self, Author, Effects, Proposal};
use crate::refusal::Refusal;
use crate::wire::{Applied, Apply, ErrorReply, Exported, Revert};

/// The largest file, with room for JSON to escape its quotes and line breaks.
const BODY_LIMIT_MIB: usize = 2 * (Definitions::MAX_BYTES >> 20);

/// Checking a large file takes many times its size in memory, so a process checks one at a time.
static ONE_FILE_AT_A_TIME: Semaphore = Semaphore::const_new(1);

pub(super) fn read_routes() -> Routes {
    Routes::new().routes(routes!(preview_apply)).routes(routes!(preview_revert))
}

pub(super) fn edit_routes() -> Routes {
    Routes::new().routes(routes!(apply)).routes(routes!(revert))
}

/// The definitions in force, as a flags file.
#[utoipa::path(
    get, path = "/v1/definitions", operation_id = "exportDefinitions",
    responses((status = 200, description = "The file", body = Exported)),
)]
pub(super) async fn export(State(app): Shared) -> Result<Json<Exported>, Refusal> {
    let served = app.current.served();
    let revision = served.state.revision;
    let toml = run_exclusively(move || served.state.definitions.to_toml()).await?;
    Ok(Json(Exported { revision, toml }))
}

/// Makes a flags file the next revision.
#[utoipa::path(
    put, path = "/v1/definitions", operation_id = "applyDefinitions",
    request_body = Apply,
    responses((status = 200, description = "What was done", body = Applied)),
)]
async fn apply(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    JsonBody(request): JsonBody<Apply, BODY_LIMIT_MIB>,
) -> Result<Json<Applied>, Refusal> {
    let author = caller.because(request.why.clone())?;
    Draft::of_file(request).await?.commit(&app, author).await
}

/// What applying a flags file would do. It is refused as that would be, and writes nothing.
#[utoipa::path(
    post, path = "/v1/definitions/preview", operation_id = "previewApply",
    request_body = Apply,
    responses(
        (status = 200, description = "What would be done", body = Applied),
        (status = 409, description = "The present state would not allow it", body = ErrorReply),
        (status = 422, description = "The definitions have mistakes", body = ErrorReply),
    ),
)]
async fn preview_apply(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    JsonBody(request): JsonBody<Apply, BODY_LIMIT_MIB>,
) -> Result<Json<Applied>, Refusal> {
    caller.because(request.why.clone())?;
    Draft::of_file(request).await?.preview(&app).await
}

/// Makes the definitions that were in force at an earlier revision the next revision.
#[utoipa::path(
    post, path = "/v1/definitions/revert", operation_id = "revertDefinitions",
    request_body = Revert,
    responses((status = 200, description = "What was done", body = Applied)),
)]
async fn revert(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    JsonBody(request): JsonBody<Revert>,
) -> Result<Json<Applied>, Refusal> {
    let author = caller.because(request.why.clone())?;
    Draft::of_revision(&app, request).await?.commit(&app, author).await
}

/// What a revert would do. It is refused as that would be, and writes nothing.
#[utoipa::path(
    post, path = "/v1/definitions/revert/preview", operation_id = "previewRevert",
    request_body = Revert,
    responses(
        (status = 200, description = "What would be done", body = Applied),
        (status = 404, description = "There is no such revision", body = ErrorReply),
        (status = 409, description = "The present state would not allow it", body = ErrorReply),
    ),
)]
async fn preview_revert(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    JsonBody(request): JsonBody<Revert>,
) -> Result<Json<Applied>, Refusal> {
    caller.because(request.why.clone())?;
    Draft::of_revision(&app, request).await?.preview(&app).await
}

/// A proposal, with the warnings from checking its file.
struct Draft {
    proposal: Proposal,
    warnings: Vec<Diagnostic>,
    notice: Option<String>,
}

impl Draft {
    async fn of_file(Apply { toml, expect_revision, .. }: Apply) -> Result<Self, Refusal> {
        let checked = run_exclusively(move || Definitions::check(&toml)).await?;
        let checked = checked.map_err(|mistakes| Refusal::InvalidDefinitions(mistakes.diagnostics))?;
        let proposal =
            Proposal { definitions: Arc::new(checked.definitions), expect_revision, reverts_to: None };
        Ok(Self { proposal, warnings: checked.warnings, notice: None })
    }

    async fn of_revision(
        app: &App,
        Revert { revision, expect_revision, .. }: Revert,
    ) -> Result<Self, Refusal> {
        let _turn = ONE_FILE_AT_A_TIME.acquire().await.map_err(Refusal::internal)?;
        let Some((made_by, definitions)) = app.store.definitions_at(revision).await? else {
            let message = format!("there is no revision {revision}; `transom log definitions` lists them");
            return Err(Refusal::NotFound(message));
        };
        let notice = (made_by != revision).then(|| {
            format!(
                "Revision {revision} did not change the definitions: these are revision {made_by}'s. \
                 A revert undoes no kill, rollout step or token."
            )
        });
        let proposal =
            Proposal { definitions: Arc::new(definitions), expect_revision, reverts_to: Some(revision) };
        Ok(Self { proposal, warnings: Vec::new(), notice })
    }

    async fn commit(self, app: &App, author: Author) -> Result<Json<Applied>, Refusal> {
        let change =
            app.current.change(author, |state, _| change::apply(state, &self.proposal, app.checks.now()));
        let committed = change.await?;
        Ok(self.reply(committed.served.state.revision, committed.changed, committed.outcome))
    }

    async fn preview(self, app: &App) -> Result<Json<Applied>, Refusal> {
        app.current.refresh().await?;
        let (mut state, now) = (app.current.served().state.clone(), app.checks.now());
        run_exclusively(move || {
            let revision = state.revision;
            state.revision += 1;
            let change = change::apply(&mut state, &self.proposal, now)?;
            Ok(self.reply(revision, change.entry.is_some(), change.outcome))
        })
        .await?
    }

    fn reply(self, revision: u64, changed: bool, Effects { difference, notices }: Effects) -> Json<Applied> {
        let notices = self.notice.into_iter().chain(notices).collect();
        Json(Applied { revision, changed, difference, warnings: self.warnings, notices })
    }
}

/// Runs `work` off the serving threads. The work itself holds the permit, since it goes on if its caller
/// hangs up.
async fn run_exclusively<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Refusal> {
    let permit = ONE_FILE_AT_A_TIME.acquire().await.map_err(Refusal::internal)?;
    let working = spawn_blocking(move || {
        let _permit = permit;
        work()
    });
    Ok(working.await?)
}
