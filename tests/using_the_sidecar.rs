//! `transom sidecar`, from a host that speaks the protocol itself.

mod ending;
mod flags;
mod opening;
mod protocol;
mod sessions;
mod sharing;

use serde_json::{Value, json};

/// The parameters of `record_reply` for a call that is to be tried again in 100 seconds.
fn busy(session: &str, request: &Value) -> Value {
    let headers = json!({"Retry-After": "100"});
    json!({"session": session, "request": request["id"], "status": 429, "headers": headers, "body": "Busy"})
}
