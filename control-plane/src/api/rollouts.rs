//! `/v1/rollouts`.

use std::time::Duration;

use axum::extract::State;
use axum::{Extension, Json};
use transom_flags::Stage;

use super::auth::Caller;
use super::extract::{JsonBody, Name, Parameters};
use super::{App, Shared};
use crate::attempt::Attempt;
use crate::change::{self, Author, Seen};
use crate::refusal::Refusal;
use crate::rollout::{Check, Command, OpenedStage, Rollout};
use crate::served::Served;
use crate::store::{DEADLINE, with_deadline, within};
use crate::wire::{Pinned, Promote, Report, ReportQuery, RolloutList, RolloutStatus, SplitBy, StatusQuery};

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
    let state = &served.state;
    let is_asked_for =
        |rollout: &Rollout<'_>| query.attempt.is_none_or(|number| number == rollout.progress.attempt);
    // A name that comes back after its plan was deleted is planned, and its old attempt is in the database.
    let is_in_memory = |rollout: &Rollout<'_>| query.attempt.is_none() || rollout.progress.stage > 0;
    if let Some(rollout) = state.rollout(&name).ok().filter(is_asked_for).filter(is_in_memory) {
        let check = app.checks.of(state, &rollout);
        return Ok(Json(in_detail(&app, &served, &rollout, check.as_deref(), query.by).await));
    }
    if query.attempt.is_none() {
        state.rollout(&name)?;
    }
    let attempt = within(DEADLINE, Attempt::find(&app.store, state, &name, query.attempt)).await?;
    let rollout =
        attempt.as_rollout().ok_or_else(|| Refusal::internal("an attempt has no plan or no stage"))?;
    let check = match attempt.stages.last() {
        Some(stage) => with_deadline(app.store.check(stage.id)).await?,
        None => None,
    };
    let status = in_detail(&app, &served, &rollout, check.as_ref(), query.by).await;
    Ok(Json(RolloutStatus { attempts: attempt.of, ..status }))
}

async fn in_detail(
    app: &App,
    served: &Served,
    rollout: &Rollout<'_>,
    check: Option<&Check>,
    by: Option<SplitBy>,
) -> RolloutStatus {
    let mut status = describe_with(app, served, rollout, check);
    let stages = served.state.stages.of_attempt(rollout);
    let is_compared =
        |stage: &&&OpenedStage| rollout.plan.stage(stage.number).is_some_and(Stage::is_compared);
    if rollout.plan.stage(rollout.progress.stage).is_some_and(|stage| !stage.is_compared())
        && let Some(stage) = stages.iter().rfind(is_compared)
    {
        status.last_comparison =
            look_back(app, stage).await.map(|check| rollout.comparison(stage.number, &check));
    }

    // Late reports can prove harm in a stage that is over.
    let fired = status.fired.as_ref();
    let fired_in = fired.and_then(|fired| stages.iter().find(|stage| stage.number == fired.stage));
    let earlier;
    let check = match fired_in.filter(|stage| stage.number != status.stage) {
        Some(stage) => {
            earlier = look_back(app, stage).await;
            earlier.as_ref()
        }
        None => check,
    };
    status.hurt = check.map(|check| rollout.hurt(&check.evidence, fired)).unwrap_or_default();
    status.split =
        by.map(|by| check.map(|check| rollout.split(&check.evidence, by, fired)).unwrap_or_default());
    status
}

/// The status must be served while the database is away, so an earlier stage is then left out.
async fn look_back(app: &App, stage: &OpenedStage) -> Option<Check> {
    within(LONGEST_LOOK_BACK, app.store.check(stage.id)).await.ok()?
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

/// Defines the handler of a command that takes nothing but a reason and a pin.
macro_rules! command {
    ($(#[doc = $summary:tt])* $handler:ident, $command:ident, $path:tt, $operation:tt) => {
        $(#[doc = $summary])*
        #[utoipa::path(
            post, path = $path, operation_id = $operation,
            params(("name" = String, Path)),
            request_body = Option<Pinned>,
            responses((status = 200, description = "Its new status", body = RolloutStatus)),
        )]
        pub(super) async fn $handler(
            State(app): Shared,
            Extension(caller): Extension<Caller>,
            Name(name): Name,
            JsonBody(Pinned { expect_pin, why }): JsonBody<Pinned>,
        ) -> Reply {
            steer(&app, &name, Command::$command, Seen { pin: expect_pin, reason: None }, caller.because(why)?).await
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
    JsonBody(Promote { force, expect_stage, expect_pin, expect_reason, why }): JsonBody<Promote>,
) -> Reply {
    let seen = Seen { pin: expect_pin, reason: expect_reason };
    steer(&app, &name, Command::Promote { force, from: expect_stage }, seen, caller.because(why)?).await
}

async fn steer(app: &App, name: &str, command: Command, seen: Seen, author: Author) -> Reply {
    let steer = |state: &mut crate::state::State, _| {
        let check = app.checks.of(state, &state.rollout(name)?);
        seen.confirm(state, name, command, check.as_deref(), app.checks.now())?;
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
    rollout.status(
        check,
        app.checks.next_due(),
        served.state.revision,
        served.state.defined_in,
        app.checks.now(),
    )
}
