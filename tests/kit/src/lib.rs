//! A strict mock of Chat Completions, Responses and Anthropic's Messages, streamed and whole.
//!
//! The mock follows the vendors' rules and shares no code with the SDK, so a mistake in a codec cannot
//! cancel itself out. [`Mock`] answers in process, and [`MockModel`] serves one on loopback.

#![allow(clippy::unwrap_used)]

/// Refuses the request with a formatted reason, unless the rule holds.
macro_rules! require {
    ($rule:expr, $($reason:tt)+) => {
        let holds: bool = $rule;
        if !holds {
            return Err(format!($($reason)+));
        }
    };
}

mod anthropic;
mod asked;
mod chat;
mod dialect;
mod envelope;
mod http;
mod json;
mod mock;
mod model;
mod responses;

pub use asked::Asked;
pub use dialect::Dialect;
pub use http::{Request, Response, Server};
pub use mock::{Mock, Refusal, Speech};
pub use model::{APIS, Answer, MockModel};
