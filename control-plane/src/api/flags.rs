//! `/v1/flags`.

use axum::extract::State;
use axum::{Extension, Json};
use transom_flags::{Context, Value};

use super::Shared;
use super::auth::Caller;
use super::extract::{JsonBody, Name};
use crate::change::{self, Impact};
use crate::current::Committed;
use crate::refusal::Refusal;
use crate::wire::{Explain, Explanation, Flag, FlagList, FlagRule, Pinned, RefusedOverride, Switched, Why};

/// The most attributes, and the most overrides, in a request. Building a context is quadratic in their
/// number.
pub(super) const MAX_CONTEXT_ENTRIES: usize = 1_000;

/// Every flag, with its kill switch and serving rollout.
#[utoipa::path(
    get, path = "/v1/flags", operation_id = "listFlags",
    responses((status = 200, description = "The flags", body = FlagList)),
)]
pub(super) async fn list(State(app): Shared) -> Json<FlagList> {
    let served = app.current.served();
    let state = &served.state;
    let serving: Vec<_> = state.serving().collect();
    let flags = state.definitions.flags().map(|(key, flag)| {
        let rollout = serving.iter().find(|rollout| rollout.plan.set().contains_key(key));
        let rule = |who, value: Option<&Value>| FlagRule { who, value: serde_json::json!(value) };
        let impact = change::impact(state, key, flag);
        Flag {
            key: key.to_owned(),
            description: state.definitions.description(key).to_owned(),
            default: serde_json::json!(flag.default_value()),
            user_override: flag.user_override(),
            off: serde_json::json!(flag.off_value()),
            requires: flag.requires().map(str::to_owned).collect(),
            rules: flag.rules().iter().map(|own| rule(own.target(), Some(own.value()))).collect(),
            killed: served.flags.is_killed(key),
            rollout: rollout.map(|rollout| rollout.name.to_owned()),
            rollout_rule: rollout.map(|rollout| rule(rollout.reach(), rollout.plan.set().get(key))),
            pin: change::flag_pin(state, &impact),
            affects: impact.affects,
            warning: impact.warning,
        }
    });
    Json(FlagList { revision: state.revision, flags: flags.collect() })
}

/// Switches a flag off for everyone.
#[utoipa::path(
    post, path = "/v1/flags/{key}/kill", operation_id = "killFlag",
    params(("key" = String, Path)),
    request_body = Option<Why>,
    responses((status = 200, description = "Whom it affects", body = Switched)),
)]
pub(super) async fn kill(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    Name(key): Name,
    JsonBody(Why { why }): JsonBody<Why>,
) -> Result<Json<Switched>, Refusal> {
    let author = caller.because(why)?;
    let kill = |state: &mut _, _| change::kill(state, &key, &author, app.checks.now());
    Ok(switched(app.current.change(author.clone(), kill).await?, true))
}

/// Lifts a flag's kill switch.
#[utoipa::path(
    post, path = "/v1/flags/{key}/revive", operation_id = "reviveFlag",
    params(("key" = String, Path)),
    request_body = Option<Pinned>,
    responses((status = 200, description = "Whom it affects", body = Switched)),
)]
pub(super) async fn revive(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    Name(key): Name,
    JsonBody(Pinned { expect_pin, why }): JsonBody<Pinned>,
) -> Result<Json<Switched>, Refusal> {
    let revive = |state: &mut _, _| change::revive(state, &key, expect_pin.as_deref(), app.checks.now());
    Ok(switched(app.current.change(caller.because(why)?, revive).await?, false))
}

fn switched(committed: Committed<(Impact, bool)>, killed: bool) -> Json<Switched> {
    let (Impact { key, affects, warning }, changed) = committed.outcome;
    let revision = committed.served.state.revision;
    let outcome = match (killed, changed) {
        (true, true) => format!("Killed {key} in revision {revision}."),
        (false, true) => format!("Revived {key} in revision {revision}."),
        (true, false) if committed.changed => {
            format!("No change: {key} is killed already. Your reason is in the audit log.")
        }
        (true, false) => format!("No change: {key} is killed already."),
        (false, false) => format!("No change: {key} is not killed."),
    };
    Json(Switched { key, killed, changed, outcome, revision, affects, warning })
}

/// What a user gets, and why.
#[utoipa::path(
    post, path = "/v1/flags/{key}/explain", operation_id = "explainFlag",
    params(("key" = String, Path)),
    request_body = Explain,
    responses((status = 200, description = "The evaluation", body = Explanation)),
)]
pub(super) async fn explain(
    State(app): Shared,
    Name(key): Name,
    JsonBody(request): JsonBody<Explain>,
) -> Result<Json<Explanation>, Refusal> {
    let served = app.current.served();
    let (key, _) = served.state.flag(&key)?;
    let context = context_of(request)?;
    let evaluation = served.flags.evaluate(key, &context);
    let evaluation = evaluation.ok_or_else(|| Refusal::internal(format!("the snapshot lacks `{key}`")))?;
    let refused = served.flags.refused_overrides(&context).into_iter();
    let refused =
        refused.map(|refusal| RefusedOverride { key: refusal.key().to_owned(), why: refusal.to_string() });
    Ok(Json(Explanation {
        key: key.to_owned(),
        value: serde_json::json!(evaluation.value()),
        reason: evaluation.reason().as_str().to_owned(),
        why: evaluation.why(),
        assignments: served.flags.assignments(&context),
        refused_overrides: refused.collect(),
        revision: served.state.revision,
    }))
}

fn context_of(request: Explain) -> Result<Context, Refusal> {
    if request.attributes.len().max(request.overrides.len()) > MAX_CONTEXT_ENTRIES {
        let message = format!("give at most {MAX_CONTEXT_ENTRIES} attributes, and as many overrides");
        return Err(Refusal::Malformed(message));
    }
    let mut context = Context::new(request.user);
    if let Some(session) = request.session {
        context = context.session(session);
    }
    for (name, json) in request.attributes {
        context = context.attribute(&name, plain_value(&name, json)?);
    }
    for (key, json) in request.overrides {
        context = context.with_override(&key, plain_value(&key, json)?);
    }
    Ok(context)
}

fn plain_value(name: &str, json: serde_json::Value) -> Result<Value, Refusal> {
    serde_json::from_value(json)
        .map_err(|_| Refusal::Malformed(format!("`{name}` must be a boolean, a number or a string")))
}
