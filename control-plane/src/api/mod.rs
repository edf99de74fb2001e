//! The HTTP API: every route, and the permission that it needs.

mod agents;
mod audit;
mod auth;
mod behind;
mod body;
mod budget;
mod console;
mod definitions;
mod error;
mod extract;
mod flags;
mod fleet;
mod metrics;
mod monitoring;
mod nesting;
mod ofrep;
mod openapi;
mod request_log;
mod rollouts;
mod series;
mod sign_in;
mod stream;
#[cfg(test)]
mod stream_tests;
mod tokens;
mod users;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::middleware::from_fn_with_state;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use self::budget::Pool;
pub(crate) use self::error::as_last_reply;
pub(crate) use self::stream::Streams;
use crate::checks::Checks;
use crate::current::Current;
use crate::follow::Follower;
use crate::ingest::Ingest;
use crate::refusal::Refusal;
use crate::report::Reporter;
use crate::store::Store;
use crate::telemetry::Telemetry;
use crate::token::{Permission, TokenHash};

/// What handlers share.
pub(crate) struct App {
    pub(crate) current: Arc<Current>,
    pub(crate) follower: Arc<Follower>,
    pub(crate) store: Store,
    pub(crate) ingest: Ingest,
    pub(crate) telemetry: Arc<Telemetry>,
    pub(crate) checks: Arc<Checks>,
    pub(crate) streams: Streams,
    pub(crate) reporter: Reporter,
    /// The admin token of the settings, which is not in the database.
    pub(crate) admin_token: Option<TokenHash>,
}

type Shared = axum::extract::State<Arc<App>>;

type Routes = OpenApiRouter<Arc<App>>;

pub(crate) fn router(app: Arc<App>, client_timeout: Duration) -> Router {
    let mut all = Routes::new()
        .routes(routes!(monitoring::health))
        .routes(routes!(monitoring::readiness))
        .routes(routes!(sign_in::exchange))
        .routes(routes!(console::shell))
        .routes(routes!(console::file));
    for (permission, mut routes) in guarded_routes() {
        openapi::note_permission(routes.get_openapi_mut(), permission);
        let guard = (app.clone(), permission, Pool::new(permission, client_timeout));
        all = all.merge(routes.route_layer(from_fn_with_state(guard, auth::authorize)));
    }
    openapi::with_document(all)
        .fallback(async || Refusal::NoSuchRoute)
        .method_not_allowed_fallback(async || Refusal::WrongMethod)
        .layer(from_fn_with_state(app.telemetry.clone(), request_log::record))
        .with_state(app)
}

fn guarded_routes() -> [(Permission, Routes); 7] {
    let fetch_flags = Routes::new()
        .routes(routes!(agents::snapshot))
        .routes(routes!(stream::open))
        .routes(routes!(agents::list))
        .routes(routes!(ofrep::single))
        .routes(routes!(ofrep::bulk));
    let report = Routes::new().routes(routes!(agents::events)).routes(routes!(metrics::feedback));
    let read = Routes::new()
        .routes(routes!(audit::page))
        .routes(routes!(definitions::export))
        .merge(definitions::read_routes())
        .routes(routes!(flags::list))
        .routes(routes!(flags::explain))
        .routes(routes!(fleet::describe))
        .routes(routes!(metrics::list))
        .routes(routes!(rollouts::list))
        .routes(routes!(rollouts::report))
        .routes(routes!(rollouts::status))
        .routes(routes!(series::activity))
        .routes(routes!(series::looks))
        .routes(routes!(sign_in::create))
        .routes(routes!(tokens::whoami))
        .routes(routes!(monitoring::metrics));
    let steer = Routes::new()
        .routes(routes!(flags::kill))
        .routes(routes!(flags::revive))
        .routes(routes!(rollouts::start))
        .routes(routes!(rollouts::pause))
        .routes(routes!(rollouts::resume))
        .routes(routes!(rollouts::roll_back))
        .routes(routes!(rollouts::promote));
    let manage_tokens =
        Routes::new().routes(routes!(tokens::list, tokens::create)).routes(routes!(tokens::revoke));
    [
        (Permission::FetchFlags, fetch_flags),
        (Permission::Report, report),
        (Permission::Read, read),
        (Permission::Steer, steer),
        (Permission::Edit, definitions::edit_routes()),
        (Permission::ManageTokens, manage_tokens),
        (Permission::Forget, Routes::new().routes(routes!(users::forget))),
    ]
}
