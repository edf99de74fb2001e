//! `/v1/sign-in-codes` and `/v1/sign-in`.

use axum::Json;
use axum::extract::State;
use axum::http::HeaderMap;
use jiff::Timestamp;

use super::Shared;
use super::auth::presented;
use crate::refusal::Refusal;
use crate::sign_in::{self, CODE_LASTS};
use crate::wire::{ErrorReply, SignInCode, SignedIn};

/// Makes a code that signs a browser in with the caller's token. It works once, within five minutes.
#[utoipa::path(
    post, path = "/v1/sign-in-codes", operation_id = "createSignInCode",
    responses((status = 200, description = "The code", body = SignInCode)),
)]
pub(super) async fn create(State(app): Shared, headers: HeaderMap) -> Result<Json<SignInCode>, Refusal> {
    let token = presented(&headers).ok_or(Refusal::NoToken)?;
    let code = sign_in::make_code(&app.store, token, Timestamp::now()).await?;
    Ok(Json(SignInCode { code, expires_in_s: CODE_LASTS.as_secs() }))
}

/// Exchanges a code, sent as `Authorization: Bearer CODE`, for its token.
#[utoipa::path(
    post, path = "/v1/sign-in", operation_id = "signIn",
    responses(
        (status = 200, description = "The token", body = SignedIn),
        (status = 401, description = "The code is unknown, used or expired", body = ErrorReply),
        (status = 503, description = "The database is failing", body = ErrorReply),
    ),
)]
pub(super) async fn exchange(State(app): Shared, headers: HeaderMap) -> Result<Json<SignedIn>, Refusal> {
    let code = presented(&headers).ok_or(Refusal::BadCode)?;
    Ok(Json(SignedIn { token: sign_in::exchange(&app.store, code, Timestamp::now()).await? }))
}
