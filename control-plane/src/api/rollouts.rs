//! `/v1/rollouts`.

use std::time::Duration;

use axum::extract::State;
use axum::{Extension, Json};
use transom_flags::Stage;

use super::auth::Caller;
use super::extract::{JsonBody, Name, Parameters};
use super::{App, Shared};
use crate::attempt::Attempt;
use crate::change::{self, Author};
use crate::refusal::Refusal;
use crate::rollout::{Check, Command, Rollout};
use crate::served::Served;
use crate::store::{DEADLINE, within};
use crate::wire::{
    LastComparison, Promote, Report, ReportQuery, RolloutList, RolloutStatus, StatusQuery, Why,
};

const LONGEST_LOOK_BACK: Duration = Duration::from_secs(1);

type Reply = Result<Json<RolloutStatus>, Refusal>;

/// The status of every rollout.
#[utoipa::path(
    get, path = "/v1/rollouts", operation_id = "listRollouts",
    responses((status = 200, description = "The rollouts", body = RolloutList)),
)]
pub(super) async fn list(State(app): Shared) -> Json<RolloutList> {
    let rollouts = describe_all(&app, &app.current.served());
    Json(RolloutList { rollouts })
}

/// The status of one rollout.
#[utoipa::path(
    get, path = "/v1/rollouts/{name}", operation_id = "getRollout",
    params(("name" = String, Path), StatusQuery),
    responses((status = 200, description = "Its status", body = RolloutStatus)),
)]
pub(super) async fn status(
    State(app): Shared,
    Name(name): Name,
    Parameters(query): Parameters<StatusQuery>,
) -> Reply {
    let served = app.current.served();
    let rollout = served.state.rollout(&name)?;
    let check = app.checks.of(&served.state, &rollout);
    let mut status = describe_with(&app, &served, &rollout, check.as_deref());
    status.split =
        query.by.map(|by| check.map(|check| check.evidence.split(by, rollout.metrics)).unwrap_or_default());
    status.last_comparison = last_comparison(&app, &served, &rollout).await;
    Ok(Json(status))
}

/// The status must be served while the database is away, so this is then left out.
async fn last_comparison(app: &App, served: &Served, rollout: &Rollout<'_>) -> Option<LastComparison> {
    let is_compared = |number| rollout.plan.stage(number).is_some_and(Stage::is_compared);
    rollout.stage().filter(|stage| !stage.is_compared())?;
    let stage =
        served.state.stages.of_attempt(rollout).into_iter().rfind(|stage| is_compared(stage.number))?;
    let check = within(LONGEST_LOOK_BACK, app.store.check(stage.id)).await.ok()??;
    Some(rollout.comparison(stage.number, &check))
}

/// What a rollout has gained and lost, in any state. It outlasts the rollout's plan and its units' rows.
#[utoipa::path(
    get, path = "/v1/rollouts/{name}/report", operation_id = "getReport",
    params(("name" = String, Path), ReportQuery),
    responses((status = 200, description = "The report", body = Report)),
)]
pub(super) async fn report(
    State(app): Shared,
    Name(name): Name,
    Parameters(query): Parameters<ReportQuery>,
) -> Result<Json<Report>, Refusal> {
    let served = app.current.served();
    let attempt = within(DEADLINE, Attempt::find(&app.store, &served.state, &name, query.attempt)).await?;
    app.reporter.report(&app.store, &attempt).await.map(Json)
}

/// Defines the handler of a command that takes nothing but its reason.
macro_rules! command {
    ($(#[doc = $summary:tt])* $handler:ident, $command:ident, $path:tt, $operation:tt) => {
        $(#[doc = $summary])*
        #[utoipa::path(
            post, path = $path, operation_id = $operation,
            params(("name" = String, Path)),
            request_body = Option<Why>,
            responses((status = 200, description = "Its new status", body = RolloutStatus)),
        )]
        pub(super) async fn $handler(
            State(app): Shared,
            Extension(caller): Extension<Caller>,
            Name(name): Name,
            JsonBody(Why { why }): JsonBody<Why>,
        ) -> Reply {
            steer(&app, &name, Command::$command, caller.because(why)?).await
        }
    };
}

command! {
    /// Begins a new attempt at stage 1.
    start, Start, "/v1/rollouts/{name}/start", "startRollout"
}
command! {
    /// Stops the stage's clock. The rollout goes on serving.
    pause, Pause, "/v1/rollouts/{name}/pause", "pauseRollout"
}
command! {
    /// Ends a pause.
    resume, Resume, "/v1/rollouts/{name}/resume", "resumeRollout"
}
command! {
    /// Stops serving the rollout's values.
    roll_back, RollBack, "/v1/rollouts/{name}/rollback", "rollBackRollout"
}

/// Moves a rollout one stage on. This is also the approval.
#[utoipa::path(
    post, path = "/v1/rollouts/{name}/promote", operation_id = "promoteRollout",
    params(("name" = String, Path)),
    request_body = Option<Promote>,
    responses((status = 200, description = "Its new status", body = RolloutStatus)),
)]
pub(super) async fn promote(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    Name(name): Name,
    JsonBody(Promote { force, expect_stage, why }): JsonBody<Promote>,
) -> Reply {
    steer(&app, &name, Command::Promote { force, from: expect_stage }, caller.because(why)?).await
}

async fn steer(app: &App, name: &str, command: Command, author: Author) -> Reply {
    let steer = |state: &mut crate::state::State, _| {
        let check = app.checks.of(state, &state.rollout(name)?);
        change::steer(state, name, command, &author, check.as_deref(), app.checks.now())
    };
    let served = app.current.change(author.clone(), steer).await?.served;
    Ok(Json(describe(app, &served, &served.state.rollout(name)?)))
}

pub(super) fn describe_all(app: &App, served: &Served) -> Vec<RolloutStatus> {
    served.state.rollouts().map(|rollout| describe(app, served, &rollout)).collect()
}

fn describe(app: &App, served: &Served, rollout: &Rollout<'_>) -> RolloutStatus {
    describe_with(app, served, rollout, app.checks.of(&served.state, rollout).as_deref())
}

fn describe_with(app: &App, served: &Served, rollout: &Rollout<'_>, check: Option<&Check>) -> RolloutStatus {
    rollout.status(check, app.checks.next_due(), served.state.revision, app.checks.now())
}
