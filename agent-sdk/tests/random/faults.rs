//! What a provider has against a session, and how it says so.

use transom_sdk::{Api, ProviderError, Reply, StopReason};

use super::dice::Dice;
use crate::mock::Asked;
use crate::support::Step;

/// What a filter, or the model, refuses wherever it is in the prompt.
pub const MARKER: &str = "xyzzy";

const UNKNOWN_WORDS: &str = r#"{"error": {"message": "Die Eingabe passt nicht."}}"#;
const FILTERED: &str = r#"{"error": {"code": "content_filter", "message": "The prompt was filtered."}}"#;
const TOO_LONG: &str = r#"{"error": {"code": "context_length_exceeded", "message": "Too long."}}"#;
const STALE: &str = r#"{"error": {"message": "Invalid `signature` in `thinking` block"}}"#;
const PAGE: &str = "<html>Something went wrong</html>";

#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub cause: Cause,
    symptom: Symptom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The true window, in tokens.
    Window(u64),
    MostAttachments(usize),
    MostBytes(usize),
    Marker(Place),
    /// The call with this number fails, whatever it holds.
    Once(u32),
}

/// Where the marker comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Request,
    Output,
    Reply,
    Summary,
    Note,
}

#[derive(Clone, Copy, Debug)]
enum Symptom {
    Http(u16, &'static str),
    ModelRefuses,
    EmptyReply,
    NoConnection,
}

impl Fault {
    pub fn draw(dice: &mut Dice) -> Self {
        use Place::{Note, Output, Reply, Request, Summary};
        use Symptom::{EmptyReply, Http, ModelRefuses, NoConnection};
        let smaller = dice.window * dice.random.u64(40..80) / 100;
        let (cause, symptoms): (Cause, &[Symptom]) = match dice.random.u32(..8) {
            0 => (Cause::Window(smaller), &[Http(400, UNKNOWN_WORDS), Http(400, ""), Http(500, PAGE)]),
            1 => (Cause::MostAttachments(dice.random.usize(..3)), &[Http(400, UNKNOWN_WORDS), Http(404, "")]),
            2 => (Cause::MostBytes(smaller as usize * 4), &[Http(413, PAGE)]),
            3..6 => {
                let place = dice.pick(&[Request, Output, Reply, Summary, Note]);
                (Cause::Marker(place), &[Http(400, FILTERED), Http(403, FILTERED), ModelRefuses])
            }
            _ => {
                let status = dice.pick(&[200, 400, 401, 402, 403, 404, 408, 413, 422, 429, 500, 503, 529]);
                let others = [Http(400, TOO_LONG), Http(400, STALE), ModelRefuses, EmptyReply, NoConnection];
                let symptom = if dice.one_in(2) { Http(status, PAGE) } else { dice.pick(&others) };
                return Self { cause: Cause::Once(dice.random.u32(1..16)), symptom };
            }
        };
        Self { cause, symptom: dice.pick(symptoms) }
    }

    /// What the server answers to its `call`th request, if the fault touches that.
    pub fn answer(self, api: Api, prompt: &Asked, call: u32) -> Option<Step> {
        let strikes = match self.cause {
            Cause::Window(tokens) => prompt.tokens() > tokens,
            Cause::MostAttachments(most) => prompt.rendered.matches("<|attachment|>").count() > most,
            Cause::MostBytes(most) => prompt.request.body.to_string().len() > most,
            Cause::Marker(_) => prompt.rendered.contains(MARKER),
            Cause::Once(number) => call == number,
        };
        strikes.then(|| match self.symptom {
            Symptom::Http(status, body) => api.decode(status, body),
            Symptom::ModelRefuses => Ok(Reply::text("I will not.").with_stop(StopReason::Refusal)),
            Symptom::EmptyReply => Ok(Reply::new(Vec::new())),
            Symptom::NoConnection => Err(ProviderError::transient("no connection").for_every_request()),
        })
    }
}
