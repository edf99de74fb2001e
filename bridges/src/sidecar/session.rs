//! One open session: the host's operations, carried out on the SDK's own loop.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;
use serde_json::json;
use tokio::time::{Instant, sleep};
use transom_sdk::{
    Client, Content, ErrorKind, Hooks, Item, Purpose, Reply, Request, Role, Session, SessionBuilder,
    SessionEvent,
};

use super::call::{ModelResponse, Operation};
use super::error::RpcError;
use super::open::{ModelServer, OpenParams};
use super::rpc::{self, Json};
use super::stdio::Outgoing;

/// The sidecar of a host that has just died needs a moment to end its turns.
const LOCK_WAIT: Duration = Duration::from_secs(2);
const LOCK_POLL: Duration = Duration::from_millis(50);

pub(super) struct OpenSession {
    session: Session,
    server: ModelServer,
    /// Whom it was opened for, and so its owner.
    user: Option<String>,
    /// The request that awaits its reply.
    outstanding: Option<Request>,
    /// The last model call failed transiently, so the next request may come only after a wait.
    backs_off: bool,
}

/// A request as the host sends it.
#[derive(Serialize)]
struct WireRequest<'a> {
    id: &'a str,
    purpose: Purpose,
    route: &'static str,
    headers: BTreeMap<&'static str, String>,
    timeout_ms: u128,
    body: Json,
}

impl OpenSession {
    pub(super) async fn open(
        id: &str,
        params: OpenParams,
        client: &Client,
        outgoing: &Outgoing,
    ) -> Result<Self, RpcError> {
        let (server, user, is_fork) = (params.server.clone(), params.user.clone(), params.is_fork());
        let notifier = EventNotifier { session: id.to_owned(), outgoing: outgoing.clone() };
        let builder = params.session(client, notifier).id(id);
        // A fork's only conflict is an id that is taken, which no wait cures.
        let session = if is_fork { builder.open().await? } else { open_once_free(builder).await? };
        Ok(Self { session, server, user, outstanding: None, backs_off: false })
    }

    /// The result of `open`.
    pub(super) fn opened(&self) -> Result<Json, RpcError> {
        rpc::json(&json!({"session": self.session.id(), "created": self.session.was_created()}))
    }

    /// Why it cannot be opened a second time. Another user is told what they would be if it were closed.
    pub(super) fn refuse(&self, params: &OpenParams) -> RpcError {
        match (&self.user, &params.user) {
            (Some(owner), Some(user)) if owner != user => {
                let message = format!("the session `{}` is another user's", self.session.id());
                RpcError::of_kind(ErrorKind::Forbidden, &message)
            }
            _ => RpcError::of_kind(ErrorKind::Conflict, "that session is open already; close it first"),
        }
    }

    pub(super) fn would_wait(&self, operation: &Operation) -> bool {
        self.backs_off && matches!(operation, Operation::NextRequest)
    }

    pub(super) async fn perform(&mut self, operation: Operation) -> Result<Json, RpcError> {
        match operation {
            Operation::NextRequest => return self.next_request().await,
            Operation::RecordReply { request, response } => {
                return self.record_reply(&request, response).await;
            }
            Operation::WindowUse => return rpc::json(&self.session.window_use()),
            Operation::OpenCalls => return rpc::json(&self.session.open_calls().await?),
            Operation::Park => self.session.park().await?,
            Operation::BeginTurn(input) => {
                self.backs_off = false;
                self.session.begin_turn(input).await?;
            }
            Operation::CancelTurn => {
                self.backs_off = false;
                self.session.cancel_turn().await?;
            }
            Operation::FailTurn => {
                self.backs_off = false;
                self.session.fail_turn().await?;
            }
            Operation::RecordOutput { call, output } => self.session.record_output(&call, output).await?,
            Operation::RequestCompaction => self.session.request_compaction().await?,
            Operation::RecordOutcome { success } => self.session.record_outcome(success).await?,
            Operation::RecordMetric { metric, value, id } => {
                self.session.record_metric(&metric, value, id.as_deref()).await?
            }
        }
        Ok(rpc::null())
    }

    /// Ends any turn that it is running, as failed or as cancelled. A parked turn stays open.
    pub(super) async fn close(mut self, failed: bool) -> Result<(), RpcError> {
        match (self.session.is_running(), failed) {
            (true, true) => self.session.fail_turn().await?,
            // Dropping the session would cancel too, but not after a write that failed.
            (true, false) => drop(self.session.cancel_turn().await),
            (false, _) => {}
        }
        Ok(())
    }

    async fn next_request(&mut self) -> Result<Json, RpcError> {
        self.outstanding = self.session.next_request().await?;
        self.backs_off = false;
        let Some(request) = &self.outstanding else { return Ok(rpc::null()) };
        rpc::json(&WireRequest {
            id: request.id(),
            purpose: request.purpose(),
            route: self.server.api.route(request),
            headers: self.server.api.headers(request).into_iter().collect(),
            timeout_ms: request.timeout().as_millis(),
            body: serde_json::value::RawValue::from_string(self.server.encode(request))?,
        })
    }

    async fn record_reply(&mut self, id: &str, response: ModelResponse) -> Result<Json, RpcError> {
        let Some(request) = self.outstanding.take_if(|request| request.id() == id) else {
            let message = "that request was withdrawn, or has its reply already";
            return Err(RpcError::of_kind(ErrorKind::OutOfOrder, message));
        };
        let reply = response.decode(self.server.api);
        let for_the_user = reply.as_ref().ok().filter(|_| request.purpose() == Purpose::Turn);
        let text = for_the_user.map(assistant_text).unwrap_or_default();
        let is_transient = reply.as_ref().is_err_and(|error| error.is_transient());
        let calls = self.session.record_reply(&request, reply).await?;
        self.backs_off = is_transient;
        rpc::json(&json!({"text": text, "calls": calls}))
    }
}

async fn open_once_free(builder: SessionBuilder) -> Result<Session, transom_sdk::Error> {
    let deadline = Instant::now() + LOCK_WAIT;
    loop {
        match builder.clone().open().await {
            Err(error) if error.kind() == ErrorKind::Conflict && Instant::now() < deadline => {
                sleep(LOCK_POLL).await
            }
            opened => return opened,
        }
    }
}

fn assistant_text(reply: &Reply) -> String {
    let is_said = |item: &&Item| matches!(item.content(), Content::Message { role: Role::Assistant, .. });
    reply.items().iter().filter(is_said).map(Item::text).collect::<Vec<_>>().join("\n")
}

/// Sends a session's events as notifications.
struct EventNotifier {
    session: String,
    outgoing: Outgoing,
}

impl Hooks for EventNotifier {
    fn on_event(&self, event: &SessionEvent) {
        let mut params = json!(event);
        params["session"] = self.session.as_str().into();
        self.outgoing.send(rpc::notification("event", &params));
    }
}
