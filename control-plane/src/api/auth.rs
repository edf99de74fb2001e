//! Who is calling, and whether they may. This runs before a request's body is read.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use axum::middleware::Next;
use axum::response::Response;
use jiff::Timestamp;

use super::budget::{Allowance, Pool};
use super::{App, request_log};
use crate::change::Author;
use crate::refusal::Refusal;
use crate::served::Served;
use crate::token::{Permission, TokenHash};
use crate::wire::{Identity, Role};

/// The audit log's name for the admin token of the settings. No stored token's name can have a colon.
const SETTINGS_TOKEN_NAME: &str = "env:TRANSOM_ADMIN_TOKEN";

#[derive(Clone, Debug)]
pub(super) struct Caller {
    name: String,
    role: Role,
    pub(super) token: TokenHash,
}

impl Caller {
    pub(super) fn identify(app: &App, served: &Served, hash: &TokenHash) -> Result<Self, Refusal> {
        let caller = |name: &str, role| Self { name: name.to_owned(), role, token: hash.clone() };
        if app.admin_token.as_ref() == Some(hash) {
            return Ok(caller(SETTINGS_TOKEN_NAME, Role::Admin));
        }
        match served.state.tokens.get(hash) {
            None => Err(Refusal::BadToken("is not one of this server's")),
            Some(token) if token.is_revoked() => Err(Refusal::BadToken("was revoked")),
            Some(token) if token.has_expired(Timestamp::now()) => Err(Refusal::BadToken("has expired")),
            Some(token) => Ok(caller(&token.name, token.role)),
        }
    }

    pub(super) fn describe(self) -> Identity {
        Identity { name: self.name, role: self.role, may_steer: Permission::Steer.is_granted_to(self.role) }
    }

    pub(super) fn because(self, why: Option<String>) -> Result<Author, Refusal> {
        Author::new(self.name, why)
    }
}

pub(super) async fn authorize(
    State((app, permission, pool)): State<(Arc<App>, Permission, Arc<Pool>)>,
    mut request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let hash = presented(request.headers()).map(TokenHash::of).ok_or(Refusal::NoToken)?;
    if app.admin_token.as_ref() != Some(&hash) {
        // Another replica may have just created the token.
        app.served_knowing(|served| served.state.tokens.contains_key(&hash)).await?;
    }
    let caller = Caller::identify(&app, &app.current.served(), &hash)?;
    request_log::note_token(&request, &caller.name);
    if !permission.is_granted_to(caller.role) {
        return Err(Refusal::Forbidden { has: caller.role, needs: permission.least_role() });
    }
    request.extensions_mut().insert(caller);
    // The handler keeps the parsed body in memory, so the allowance lasts until the handler returns.
    let allowance = Allowance::new(pool);
    request.extensions_mut().insert(allowance.clone());
    Ok(next.run(request).await)
}

pub(super) fn presented(headers: &HeaderMap) -> Option<&str> {
    bearer(headers).or_else(|| api_key(headers))
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// OFREP's other way to send a token.
fn api_key(headers: &HeaderMap) -> Option<&str> {
    headers.get("x-api-key")?.to_str().ok()
}
