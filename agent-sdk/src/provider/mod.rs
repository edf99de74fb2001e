//! The interface to a model's provider.

#[cfg(feature = "providers")]
mod additions;
mod advice;
#[cfg(feature = "providers")]
mod http;
mod wire;

use std::fmt;

use futures_util::future::BoxFuture;

use crate::model::ProviderError;
use crate::request::{Reply, Request};
#[cfg(feature = "providers")]
pub use http::HttpProvider;
pub use wire::{Api, ReplyStream};

/// A model client for [`Session::turn`](crate::Session::turn).
pub trait Provider: Send + Sync + 'static {
    /// Makes one call. The session applies the timeout, and decides whether to try again.
    fn complete(
        &self,
        request: &Request,
        deltas: &Deltas<'_>,
    ) -> impl Future<Output = Result<Reply, ProviderError>> + Send;

    /// Names the service, with no secret in it. A session that is resumed with another one opens a
    /// new window, so that no provider is sent another's own blocks.
    fn endpoint(&self) -> String {
        String::new()
    }

    /// Whose API this is, as OpenTelemetry's `gen_ai.provider.name` spells it.
    fn name(&self) -> Option<&str> {
        None
    }
}

pub(crate) trait BoxedProvider: Send + Sync {
    fn complete<'a>(
        &'a self,
        request: &'a Request,
        deltas: &'a Deltas<'a>,
    ) -> BoxFuture<'a, Result<Reply, ProviderError>>;

    fn endpoint(&self) -> String;

    #[cfg_attr(not(feature = "otel"), allow(dead_code))]
    fn name(&self) -> Option<&str>;
}

impl<T: Provider> BoxedProvider for T {
    fn complete<'a>(
        &'a self,
        request: &'a Request,
        deltas: &'a Deltas<'a>,
    ) -> BoxFuture<'a, Result<Reply, ProviderError>> {
        Box::pin(Provider::complete(self, request, deltas))
    }

    fn endpoint(&self) -> String {
        Provider::endpoint(self)
    }

    fn name(&self) -> Option<&str> {
        Provider::name(self)
    }
}

/// Takes a reply's text while it is being written.
pub struct Deltas<'a>(pub(crate) &'a (dyn Fn(&str) + Sync));

impl Deltas<'_> {
    /// For calling a [`Provider`] from the host's own loop, when nobody watches the text arrive.
    pub fn ignored() -> Self {
        Self(&|_| {})
    }

    /// Passes on the next piece of text.
    pub fn text(&self, delta: &str) {
        if !delta.is_empty() {
            (self.0)(delta);
        }
    }
}

impl fmt::Debug for Deltas<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Deltas")
    }
}
