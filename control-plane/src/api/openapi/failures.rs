//! Adds the error responses that follow from an operation's shape and permission. A route declares only its
//! own, and those are never overwritten.

use utoipa::openapi::path::{Operation, Parameter, ParameterIn};
use utoipa::openapi::{Content, Header, Ref, RefOr, Response};

use crate::token::Permission;

pub(super) fn add_common(operation: &mut Operation) {
    let has_parameters = operation.parameters.iter().flatten().any(|parameter| !is_header(parameter));
    let has_body = operation.request_body.is_some();
    if has_parameters || has_body {
        add(operation, 400, "The request cannot be read, or a value is out of range");
    }
    if has_parameters {
        add(operation, 404, "What the request names does not exist");
    }
    if has_body {
        add(operation, 413, "The body is past a limit, which the message names");
    }
    add(operation, 408, "The request came too slowly or broke off; send it again");
    add(operation, 431, "The headers are too large");
    add(operation, 500, "The server has a fault");
}

pub(super) fn add_guarded(operation: &mut Operation, permission: Permission, is_get: bool) {
    add(operation, 401, "The token is missing, unknown, revoked or expired");
    add(operation, 403, "The token's role may not do this");
    add(operation, 503, "The server is overloaded or stopping, or its database is failing");
    if !is_get && matches!(permission, Permission::Steer | Permission::Edit | Permission::ManageTokens) {
        add(operation, 409, "The present state does not allow the change, so nothing was changed");
    }
    if !is_get && matches!(permission, Permission::Edit) {
        add(operation, 404, "What the request names does not exist");
        add(operation, 422, "The definitions have mistakes, which `diagnostics` lists");
    }
}

fn is_header(parameter: &RefOr<Parameter>) -> bool {
    matches!(parameter, RefOr::T(Parameter { parameter_in: ParameterIn::Header, .. }))
}

fn add(operation: &mut Operation, status: u16, description: &str) {
    let mut response = Response::new(description);
    let body = Content::new(Some(Ref::from_schema_name("ErrorReply")));
    response.content.insert("application/json".to_owned(), body.into());
    if status == 503 {
        let mut header = Header::default();
        header.description = Some("Seconds to wait".to_owned());
        response.headers.insert("Retry-After".to_owned(), header.into());
    }
    operation.responses.responses.entry(status.to_string()).or_insert(response.into());
}
