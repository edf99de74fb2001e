//! What each of the command's HTTP clients has in common.

use reqwest::ClientBuilder;
use reqwest::redirect::Policy;
use url::{Host, Url};

/// A client for `url` alone. It follows no redirect, which could carry a token to another host.
pub(crate) fn client_for(url: &Url) -> ClientBuilder {
    let name = concat!("transom/", env!("CARGO_PKG_VERSION"));
    let mut builder = ClientBuilder::new().user_agent(name).redirect(Policy::none());
    if is_loopback(url) {
        // A proxy would carry the saved admin token off this machine.
        builder = builder.no_proxy();
    }
    if url.scheme() == "http" {
        // Loading the system's certificates is slow, and fails in a container that has none.
        builder = builder.tls_certs_only([]);
    }
    builder
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        Some(Host::Domain(name)) => name == "localhost",
        None => false,
    }
}
