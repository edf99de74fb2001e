//! `/openapi.json`, generated from the same routes that serve.

mod failures;
mod prose;

use std::sync::{Arc, OnceLock};

use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::{Extension, Router};
use utoipa::openapi::extensions::Extensions;
use utoipa::openapi::path::Operation;
use utoipa::openapi::security::{
    ApiKey, ApiKeyValue, Http, HttpAuthScheme, SecurityRequirement, SecurityScheme,
};
use utoipa::openapi::{Info, OpenApi};
use utoipa_axum::routes;

use super::{App, Routes};
use crate::refusal::Refusal;
use crate::token::Permission;
use crate::wire::ErrorReply;

const BEARER: &str = "bearer";
const API_KEY: &str = "apiKey";
const DESCRIPTION: &str = "The control plane: it serves flags, stores what agents report, and steers rollouts. \
    Each guarded operation names the least role that may call it in `x-least-role`.";

#[derive(utoipa::OpenApi)]
#[openapi(components(schemas(ErrorReply)))]
struct Common;

/// The document's text, which can be written only once its own route is in it.
type DocumentText = Arc<OnceLock<String>>;

/// This document.
#[utoipa::path(
    get, path = "/openapi.json", operation_id = "getOpenApi",
    responses((status = 200, description = "An OpenAPI document", body = Object)),
)]
async fn document(Extension(text): Extension<DocumentText>) -> Result<impl IntoResponse, Refusal> {
    let text = text.get().ok_or_else(|| Refusal::internal("the OpenAPI document is not JSON"))?;
    Ok(([(CONTENT_TYPE, "application/json")], text.clone()))
}

/// The router, with the route that describes it.
pub(super) fn with_document(routes: Routes) -> Router<Arc<App>> {
    let text = DocumentText::default();
    let own_route = Routes::new().routes(routes!(document)).layer(Extension(text.clone()));
    let (router, mut document) = routes.merge(own_route).split_for_parts();

    document.merge(<Common as utoipa::OpenApi>::openapi());
    document.info = Info::new("Transom", env!("CARGO_PKG_VERSION"));
    document.info.description = Some(DESCRIPTION.to_owned());
    let components = document.components.get_or_insert_default();
    components.add_security_scheme(BEARER, SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    let header = ApiKey::Header(ApiKeyValue::new("X-API-Key"));
    components.add_security_scheme(API_KEY, SecurityScheme::ApiKey(header));
    for (operation, _) in operations(&mut document) {
        failures::add_common(operation);
    }

    if let Ok(mut json) = serde_json::to_value(&document) {
        prose::unlink(&mut json);
        text.get_or_init(|| json.to_string());
    }
    router
}

pub(super) fn note_permission(document: &mut OpenApi, permission: Permission) {
    let requirement = |scheme| SecurityRequirement::new(scheme, Vec::<String>::new());
    for (operation, is_get) in operations(document) {
        let role = permission.least_role().to_string();
        operation.extensions = Some(Extensions::from_iter([("x-least-role", role)]));
        operation.security = Some(vec![requirement(BEARER), requirement(API_KEY)]);
        failures::add_guarded(operation, permission, is_get);
    }
}

/// Each operation, and whether its method is GET.
fn operations(document: &mut OpenApi) -> impl Iterator<Item = (&mut Operation, bool)> {
    document.paths.paths.values_mut().flat_map(|path| {
        let others = [&mut path.post, &mut path.put, &mut path.patch, &mut path.delete];
        let others = others.into_iter().flatten().map(|operation| (operation, false));
        path.get.iter_mut().map(|operation| (operation, true)).chain(others)
    })
}
