//! Reads the parts of a request, so that a bad one gets the same kind of reply as any other failure.

use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request};
use axum::http::request::Parts;
use serde::de::DeserializeOwned;

use super::body::read_body;
use super::nesting::check_nesting;
use crate::refusal::Refusal;

/// The one parameter in a route's path.
pub(super) struct Name(pub(super) String);

impl<S: Send + Sync> FromRequestParts<S> for Name {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Refusal> {
        match Path::from_request_parts(parts, state).await {
            Ok(Path(name)) => Ok(Self(name)),
            Err(rejection) => Err(Refusal::Malformed(rejection.body_text())),
        }
    }
}

/// A route's query.
pub(super) struct Parameters<T>(pub(super) T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Parameters<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Refusal> {
        match Query::try_from_uri(&parts.uri) {
            Ok(Query(query)) => Ok(Self(query)),
            Err(rejection) => Err(Refusal::Malformed(rejection.body_text())),
        }
    }
}

/// A JSON body of at most `LIMIT_MIB`. An empty body, or `null`, reads as `{}`.
pub(super) struct JsonBody<T, const LIMIT_MIB: usize = 1>(pub(super) T);

impl<S: Send + Sync, T: DeserializeOwned, const LIMIT_MIB: usize> FromRequest<S> for JsonBody<T, LIMIT_MIB> {
    type Rejection = Refusal;

    async fn from_request(request: Request, _: &S) -> Result<Self, Refusal> {
        let body = read_body(request, LIMIT_MIB).await?;
        check_nesting(&body)?;
        let json = if matches!(body.trim_ascii(), b"" | b"null") { b"{}" } else { body.as_slice() };
        let mut reader = serde_json::Deserializer::from_slice(json);
        let value = serde_path_to_error::deserialize(&mut reader).map_err(|error| error.to_string());
        let whole = value.and_then(|value| reader.end().map(|()| value).map_err(|error| error.to_string()));
        whole.map(Self).map_err(|error| {
            Refusal::Malformed(format!("the body is not the JSON that this route takes: {error}"))
        })
    }
}
