//! Who may call the gateway.

use std::net::IpAddr;

use axum::http::{HeaderMap, StatusCode};
use subtle::ConstantTimeEq;

use crate::caller::{USER_HEADER, header};
use crate::wire::error::Rejection;

pub(crate) fn admit(headers: &HeaderMap, token: Option<&str>) -> Result<(), Rejection> {
    // A page whose own name resolves to this machine sends no `Origin`, but cannot know a token.
    if headers.contains_key("origin") || (token.is_none() && !is_this_machine(&header(headers, "host"))) {
        let message =
            "requests from web pages are refused; call it as 127.0.0.1 or localhost, with no `Origin`";
        return Err(Rejection::new(StatusCode::FORBIDDEN, message));
    }
    let Some(token) = token else { return Ok(()) };
    if !bool::from(header(headers, "x-transom-token").as_bytes().ct_eq(token.as_bytes())) {
        return Err(Rejection::new(
            StatusCode::UNAUTHORIZED,
            "give the gateway's token as `x-transom-token`",
        ));
    }
    if header(headers, USER_HEADER).is_empty() {
        return Err(Rejection::new(
            StatusCode::BAD_REQUEST,
            format!("say whose request it is, as `{USER_HEADER}`"),
        ));
    }
    Ok(())
}

fn is_this_machine(host: &str) -> bool {
    host.parse::<axum::http::uri::Authority>().is_ok_and(|authority| is_loopback(authority.host()))
}

pub(crate) fn is_loopback(name: &str) -> bool {
    let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
    name.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}
