//! `evaluate_flag`: one of the host's own flags, which needs no open session.

use std::collections::BTreeMap;

use serde_json::json;
use transom_sdk::Client;
use transom_sdk::flags::{Context, Value};

use super::call::Params;
use super::error::RpcError;
use super::rpc::{self, Json};
use super::stdio::Outgoing;

pub(super) struct FlagQuery {
    key: String,
    user: Option<String>,
    session: Option<String>,
    attributes: BTreeMap<String, Value>,
    flags: BTreeMap<String, Value>,
}

impl FlagQuery {
    pub(super) fn read(params: &mut Params<'_>) -> Result<Self, RpcError> {
        Ok(Self {
            key: params.required("key")?,
            user: params.optional("user")?,
            session: params.optional("session")?,
            attributes: params.or_default("attributes")?,
            flags: params.or_default("flags")?,
        })
    }

    /// Gives null for a flag that is not defined.
    pub(super) async fn evaluate(&self, client: &Client, outgoing: &Outgoing) -> Result<Json, RpcError> {
        client.wait_for_flags().await;
        // This host may have no session to tell it that its flags are stale.
        for message in client.take_warnings() {
            let session = self.session.as_deref().unwrap_or_default();
            let warning = json!({"session": session, "type": "warning", "message": message});
            outgoing.send(rpc::notification("event", &warning));
        }
        let (flags, context) = (client.flags(), self.context(client));
        match flags.evaluate(&self.key, &context) {
            Some(flag) => rpc::json(&json!({"value": flag.value(), "reason": flag.reason().as_str()})),
            None => Ok(rpc::null()),
        }
    }

    fn context(&self, client: &Client) -> Context {
        let mut context = match &self.user {
            Some(user) => client.context_for(user),
            None => client.context(),
        };
        if let Some(session) = &self.session {
            context = context.session(session);
        }
        for (name, value) in &self.attributes {
            context = context.attribute(name, value.clone());
        }
        for (key, value) in &self.flags {
            context = context.with_override(key, value.clone());
        }
        context
    }
}
