//! What the webhook's HTTP client and those of the `transom` command have in common.

use std::net::IpAddr;

use reqwest::redirect::Policy;
use reqwest::{ClientBuilder, Url};

/// A client for `url` alone. It follows no redirect, which could carry a token to another host, or turn a
/// POST into a GET that passes for a delivery.
pub fn client_for(url: &Url) -> ClientBuilder {
    let name = concat!("transom/", env!("CARGO_PKG_VERSION"));
    let mut builder = ClientBuilder::new().user_agent(name).redirect(Policy::none());
    if is_loopback(url) {
        // A proxy would carry a token off this machine.
        builder = builder.no_proxy();
    }
    if url.scheme() == "http" {
        // Loading the system's certificates is slow, and fails in a container that has none.
        builder = builder.tls_certs_only([]);
    }
    builder
}

/// Whether `url` names this machine.
pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}
