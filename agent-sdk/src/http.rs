//! What the control plane's client and the providers' have in common.

use std::fmt;
use std::net::IpAddr;
use std::time::Duration;

use reqwest::Url;

use crate::error::{Error, ErrorKind, Result};

/// An address that routes are added to. It displays without any password or query.
#[derive(Clone)]
pub(crate) struct BaseUrl(Url);

impl BaseUrl {
    /// `what` and `example` are for the error, which leaves out the text in case it holds a secret.
    pub(crate) fn parse(text: &str, what: &str, example: &str) -> Result<Self> {
        let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let message = || format!("{what} must be a whole http or https address, such as {example}");
        url.map(Self).ok_or_else(|| Error::new(ErrorKind::Config, message()))
    }

    fn is_loopback(&self) -> bool {
        let host = self.0.host_str().unwrap_or_default().trim_matches(['[', ']']);
        host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    }

    /// The host's name, which is empty for an IP address.
    #[cfg(feature = "providers")]
    pub(crate) fn domain(&self) -> &str {
        self.0.domain().unwrap_or_default()
    }

    /// `route` begins with a slash.
    pub(crate) fn join(&self, route: &str) -> Url {
        let mut url = self.0.clone();
        url.set_path(&format!("{}{route}", self.0.path().trim_end_matches('/')));
        url
    }
}

impl fmt::Display for BaseUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.0.origin().ascii_serialization(), self.0.path().trim_end_matches('/'))
    }
}

impl fmt::Debug for BaseUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

/// A client for `url` alone. It follows no redirect, which could carry a key to another host.
pub(crate) fn client(url: &BaseUrl) -> Result<reqwest::Client> {
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("transom-sdk/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(Duration::from_secs(10));
    if url.is_loopback() {
        builder = builder.no_proxy();
    }
    if url.0.scheme() == "http" {
        // Loading the system's certificates is slow, and fails in a container that has none.
        builder = builder.tls_certs_only([]);
    }
    builder
        .build()
        .map_err(|error| Error::new(ErrorKind::Config, format!("cannot set up TLS for {url}")).because(error))
}
