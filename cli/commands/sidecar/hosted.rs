//! One open session: the host's steps, carried out on the SDK's own loop.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;
use serde_json::json;
use tokio::time::{Instant, sleep};
use transom_sdk::{
    Client, Content, ErrorKind, Hooks, Item, Purpose, Reply, Request, Role, Session, SessionBuilder,
    SessionEvent,
};

use super::call::{Answer, Step};
use super::fault::Fault;
use super::open::{ModelServer, Opening};
use super::rpc::{self, Json};
use super::stdio::Outgoing;

/// The sidecar of a host that has just died needs a moment to end its turns.
const LOCK_WAIT: Duration = Duration::from_secs(2);
const LOCK_POLL: Duration = Duration::from_millis(50);

pub(super) struct Hosted {
    session: Session,
    server: ModelServer,
    /// The request that awaits its reply.
    outstanding: Option<Request>,
    /// The last call failed for now, so the next request may come only after a wait.
    backs_off: bool,
}

/// A request as the host sends it.
#[derive(Serialize)]
struct Sendable<'a> {
    id: &'a str,
    purpose: Purpose,
    route: &'static str,
    headers: BTreeMap<&'static str, String>,
    timeout_ms: u128,
    body: Json,
}

impl Hosted {
    pub(super) async fn open(
        id: &str,
        opening: Opening,
        client: &Client,
        outgoing: &Outgoing,
    ) -> Result<Self, Fault> {
        let server = opening.server.clone();
        let announcer = Announcer { session: id.to_owned(), outgoing: outgoing.clone() };
        let session = open_once_free(opening.session(client, announcer).id(id)).await?;
        Ok(Self { session, server, outstanding: None, backs_off: false })
    }

    pub(super) fn would_wait(&self, step: &Step) -> bool {
        self.backs_off && matches!(step, Step::NextRequest)
    }

    pub(super) async fn take(&mut self, step: Step) -> Result<Json, Fault> {
        match step {
            Step::NextRequest => return self.next_request().await,
            Step::RecordReply { request, answer } => return self.record_reply(&request, answer).await,
            Step::WindowUse => return rpc::json(&self.session.window_use()),
            Step::OpenCalls => return rpc::json(&self.session.open_calls()),
            Step::Park => self.session.park().await?,
            Step::BeginTurn(input) => {
                self.backs_off = false;
                self.session.begin_turn(input).await?;
            }
            Step::CancelTurn => {
                self.backs_off = false;
                self.session.cancel_turn().await?;
            }
            Step::FailTurn => {
                self.backs_off = false;
                self.session.fail_turn().await?;
            }
            Step::RecordOutput { call, output } => self.session.record_output(&call, output).await?,
            Step::RequestCompaction => self.session.request_compaction().await?,
            Step::RecordOutcome { success } => self.session.record_outcome(success).await?,
        }
        Ok(rpc::nothing())
    }

    /// Ends any open turn, as failed or as cancelled.
    pub(super) async fn close(mut self, failed: bool) -> Result<(), Fault> {
        if failed {
            self.session.fail_turn().await?;
        }
        Ok(())
    }

    async fn next_request(&mut self) -> Result<Json, Fault> {
        self.outstanding = self.session.next_request().await?;
        self.backs_off = false;
        let Some(request) = &self.outstanding else { return Ok(rpc::nothing()) };
        rpc::json(&Sendable {
            id: request.id(),
            purpose: request.purpose(),
            route: self.server.api.route(request),
            headers: self.server.api.headers(request).into_iter().collect(),
            timeout_ms: request.timeout().as_millis(),
            body: serde_json::value::RawValue::from_string(self.server.encode(request))?,
        })
    }

    async fn record_reply(&mut self, id: &str, answer: Answer) -> Result<Json, Fault> {
        let Some(request) = self.outstanding.take_if(|request| request.id() == id) else {
            let message = "that request was withdrawn, or has its reply already";
            return Err(Fault::of_kind(ErrorKind::OutOfOrder, message));
        };
        let reply = answer.decode(self.server.api);
        let for_the_user = reply.as_ref().ok().filter(|_| request.purpose() == Purpose::Turn);
        let text = for_the_user.map(words).unwrap_or_default();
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

fn words(reply: &Reply) -> String {
    let is_said = |item: &&Item| matches!(item.content(), Content::Message { role: Role::Assistant, .. });
    reply.items().iter().filter(is_said).map(Item::text).collect::<Vec<_>>().join("\n")
}

/// Sends a session's events as notifications.
struct Announcer {
    session: String,
    outgoing: Outgoing,
}

impl Hooks for Announcer {
    fn on_event(&self, event: &SessionEvent) {
        let mut params = json!(event);
        params["session"] = self.session.as_str().into();
        self.outgoing.send(rpc::notification("event", &params));
    }
}
