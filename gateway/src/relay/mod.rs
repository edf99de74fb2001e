//! Makes one stream for the client out of several from the provider. Text and thinking go on as they come,
//! calls of built-in tools are withheld, and only the last round's ending is sent.

mod anthropic;
mod chat;
mod responses;

use transom_sdk::Api;

use crate::sse::Event;
use crate::wire::request::Body;

pub(crate) trait Relay: Send {
    /// What the client gets of one of the provider's events.
    fn take(&mut self, event: &Event) -> Vec<Event>;

    /// The provider's error event as the client gets it, if no further round follows.
    fn error(&self, event: &Event) -> Vec<Event> {
        vec![event.clone()]
    }

    /// Whether the client has seen any of this round, which can then no longer be asked for again.
    fn has_shown_part_of_round(&self) -> bool;

    /// Forgets the ending of the round that is over, since another follows.
    fn next_round(&mut self);

    /// Events that say nothing. Clients time out on comments, but not on these.
    fn keep_alive(&mut self) -> Vec<Event>;

    /// The reply's id as JSON, where the client has been told one that it may name later.
    fn announced_id(&self) -> Option<&str> {
        None
    }

    /// The ending that was held back. `whole` is the reply as the client has seen it.
    fn end(&mut self, whole: &str) -> Vec<Event>;

    /// Ends the stream with the error in `body`, which came as the body of a response.
    fn fail(&mut self, body: &str) -> Vec<Event>;
}

pub(crate) fn for_request(body: &Body<'_>) -> Box<dyn Relay> {
    match body.api {
        Api::Anthropic => Box::new(anthropic::Blocks::new(body)),
        Api::Responses => Box::new(responses::Items::new(body)),
        _ => Box::new(chat::Chunks::new(body)),
    }
}

/// Numbers a reply's pieces as the client sees them: without gaps, across rounds.
#[derive(Default)]
struct Numbering {
    /// This round's pieces, each with its number for the client unless it is withheld.
    round: Vec<(u64, Option<u64>)>,
    shown: u64,
}

impl Numbering {
    fn begin(&mut self, index: u64, is_shown: bool) -> Option<u64> {
        let number = is_shown.then_some(self.shown);
        self.shown += u64::from(is_shown);
        self.round.push((index, number));
        number
    }

    fn has_shown_any(&self) -> bool {
        self.round.iter().any(|(_, number)| number.is_some())
    }

    /// `None` if that piece has not begun, and `Some(None)` if it is withheld.
    fn find(&self, index: u64) -> Option<Option<u64>> {
        self.round.iter().rfind(|(begun, _)| *begun == index).map(|(_, number)| *number)
    }
}

/// For a stream that must begin before the provider's has.
fn made_up_id(prefix: &str) -> String {
    crate::json::string(&format!("{prefix}{}", uuid::Uuid::new_v4().simple()))
}

/// The `error` object of a response's body, or else one that quotes the body.
fn error_in(body: &str) -> String {
    let error = crate::json::Object::parse(body).raw("error");
    if error.starts_with('{') {
        return error.to_owned();
    }
    serde_json::json!({"type": "api_error", "message": body}).to_string()
}
