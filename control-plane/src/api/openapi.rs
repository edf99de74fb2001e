//! `/openapi.json`, generated from the same routes that serve.

use std::sync::Arc;

use axum::routing::get;
use axum::{Json, Router};
use utoipa::openapi::extensions::Extensions;
use utoipa::openapi::path::Operation;
use utoipa::openapi::{Info, OpenApi};

use super::{App, Routes};
use crate::token::Permission;

/// The router, with the route that describes it.
pub(super) fn with_document(routes: Routes) -> Router<Arc<App>> {
    let (router, mut document) = routes.split_for_parts();
    document.info = Info::new("Transom", env!("CARGO_PKG_VERSION"));
    router.route("/openapi.json", get(async move || Json(document)))
}

pub(super) fn note_permission(document: &mut OpenApi, permission: Permission) {
    for operation in operations(document) {
        let role = permission.least_role().to_string();
        operation.extensions = Some(Extensions::from_iter([("x-least-role", role)]));
    }
}

fn operations(document: &mut OpenApi) -> impl Iterator<Item = &mut Operation> {
    document
        .paths
        .paths
        .values_mut()
        .flat_map(|path| [&mut path.get, &mut path.post, &mut path.put])
        .flatten()
}
