//! `/v1/tokens`.

use axum::extract::State;
use axum::{Extension, Json};

use super::Shared;
use super::auth::Caller;
use super::extract::{JsonBody, Name};
use crate::change;
use crate::refusal::Refusal;
use crate::token::Secret;
use crate::wire::{CreateToken, CreatedToken, Identity, Token, TokenList, Why};

/// The caller's own token.
#[utoipa::path(
    get, path = "/v1/whoami", operation_id = "getIdentity",
    responses((status = 200, description = "Its name and role", body = Identity)),
)]
pub(super) async fn whoami(Extension(caller): Extension<Caller>) -> Json<Identity> {
    Json(caller.describe())
}

/// Every stored token that has not been revoked.
#[utoipa::path(
    get, path = "/v1/tokens", operation_id = "listTokens",
    responses((status = 200, description = "The tokens", body = TokenList)),
)]
pub(super) async fn list(State(app): Shared) -> Json<TokenList> {
    let served = app.current.served();
    let mut tokens: Vec<_> = served.state.unrevoked_tokens().map(|token| token.describe()).collect();
    tokens.sort_by(|left, right| left.name.cmp(&right.name));
    Json(TokenList { tokens })
}

/// Makes a token.
#[utoipa::path(
    post, path = "/v1/tokens", operation_id = "createToken",
    request_body = CreateToken,
    responses((status = 200, description = "The token, shown this once", body = CreatedToken)),
)]
pub(super) async fn create(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    JsonBody(request): JsonBody<CreateToken>,
) -> Result<Json<CreatedToken>, Refusal> {
    let author = caller.because(request.why.clone())?;
    let secret = Secret::generate().map_err(Refusal::internal)?;
    let create = |state: &mut _, now| change::create_token(state, secret.hash(), &request, now);
    let token = app.current.change(author, create).await?.outcome;
    Ok(Json(CreatedToken {
        token: secret.reveal(),
        name: token.name,
        role: token.role,
        expires_at: token.expires_at,
    }))
}

/// Revokes a token, and closes its streams.
#[utoipa::path(
    post, path = "/v1/tokens/{name}/revoke", operation_id = "revokeToken",
    params(("name" = String, Path)),
    request_body = Option<Why>,
    responses((status = 200, description = "The revoked token", body = Token)),
)]
pub(super) async fn revoke(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    Name(name): Name,
    JsonBody(Why { why }): JsonBody<Why>,
) -> Result<Json<Token>, Refusal> {
    let revoke = |state: &mut _, now| change::revoke_token(state, &name, now);
    Ok(Json(app.current.change(caller.because(why)?, revoke).await?.outcome))
}
