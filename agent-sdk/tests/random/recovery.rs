//! One random session against a provider with one fault. After any turn that fails, a plain request must be
//! answered, with no help from a person.

use std::time::Duration;

use serde_json::json;
use transom_sdk::{Api, Error, Part, Purpose, Request, Session, Strategy, ToolOutput};

use super::Stage;
use super::dice::Dice;
use super::faults::{Cause, Fault, MARKER, Place};
use crate::mock::{Mock, Speech};
use crate::support::*;

const TURNS: usize = 6;
const MOST_CALLS_IN_A_TURN: u32 = 1_000;
const PLAIN_REQUEST: &str = "Are you there?";

struct Run {
    dice: Dice,
    mock: Mock,
    fault: Fault,
    calls: u32,
    /// The open turn is a plain request: the model answers at once, and no new cause arises.
    is_plain: bool,
    /// The calls of the last two turns.
    diary: [Vec<String>; 2],
}

pub async fn session(stage: &Stage, seed: u64, api: Api, strategy: Strategy) {
    let mut dice = Dice::new(seed);
    // A limit must leave room for the tools, and a window must hold a few images.
    dice.scale = 2;
    let (model, mock) = dice.model(api, strategy);
    stage.plane.publish_definitions(&dice.flags(strategy).0, |snapshot| snapshot);
    stage.plane.reaches(&stage.client).await;
    let agent = agent_of(model).retries(dice.pick(&[0, 2]));
    let open = || stage.client.session(&agent).id(format!("seed-{seed}")).open();
    let fault = Fault::draw(&mut dice);
    let mut run = Run { dice, mock, fault, calls: 0, is_plain: false, diary: Default::default() };

    let mut session = open().await.unwrap();
    for _ in 0..TURNS {
        let request = run.request();
        let Err(first) = run.turn(&mut session, request, false).await else { continue };
        if run.dice.one_in(3) {
            drop(session);
            session = open().await.unwrap();
        }
        let plain = vec![Part::Text(PLAIN_REQUEST.to_owned())];
        if let Err(second) = run.turn(&mut session, plain, true).await {
            let diary = run.diary.map(|calls| calls.join("\n")).join("\n\n");
            panic!(
                "seed {seed}, {fault:?} on {:?}: stranded by {first:?}, then {second:?}\n{diary}",
                run.mock
            );
        }
    }
}

impl Run {
    async fn turn(&mut self, session: &mut Session, input: Vec<Part>, is_plain: bool) -> Result<(), Error> {
        self.is_plain = is_plain;
        self.diary = [std::mem::take(&mut self.diary[1]), Vec::new()];
        let calls_before = self.calls;
        session.begin_turn(input).await?;
        while let Some(request) = session.next_request().await? {
            assert!(self.calls - calls_before < MOST_CALLS_IN_A_TURN, "the session is in a loop");
            let reply = self.answer(&request).map_err(|error| error.with_retry_after(Duration::ZERO));
            for call in session.record_reply(&request, reply).await? {
                let mut parts = self.dice.output(call.arguments());
                self.add_cause(&mut parts, Place::Output);
                session.record_output(&call, ToolOutput::from(parts)).await?;
            }
        }
        Ok(())
    }

    fn request(&mut self) -> Vec<Part> {
        let mut parts = self.dice.request();
        self.add_cause(&mut parts, Place::Request);
        parts
    }

    fn answer(&mut self, request: &Request) -> Step {
        self.calls += 1;
        let speech = self.speech(request);
        let exchange = self.mock.exchange(request, Ok(speech));
        if self.is_plain && request.purpose() == Purpose::Turn {
            assert!(exchange.prompt.rendered.contains(PLAIN_REQUEST), "the live request is gone");
        }
        // A one-off error in the plain turn would be a second error.
        let is_spared = self.is_plain && matches!(self.fault.cause, Cause::Once(_));
        let fault = self.fault.answer(self.mock.api, &exchange.prompt, self.calls).filter(|_| !is_spared);
        let (purpose, tokens) = (request.purpose(), exchange.prompt.tokens());
        let (refusal, is_struck) = (exchange.refusal, fault.is_some());
        let sources = sources(request);
        self.diary[1].push(format!("{purpose:?} of {tokens}, {refusal:?}, struck: {is_struck}, {sources:?}"));
        fault.unwrap_or(exchange.reply)
    }

    fn speech(&mut self, request: &Request) -> Speech {
        let is_turn = request.purpose() == Purpose::Turn;
        if self.is_plain {
            return Speech::saying(if is_turn { "Yes." } else { "The quick test fails in src/lib.rs." });
        }
        let mut speech = self.dice.speech(request);
        if self.has_marker(if is_turn { Place::Reply } else { Place::Summary }) {
            speech.text = format!("{MARKER} in src/lib.rs. {}", speech.text);
        }
        if is_turn && self.has_marker(Place::Note) {
            // The halves meet only in the note, so the calls themselves pass.
            let (start, end) = MARKER.split_at(2);
            let append = |text| ("notes_append_to_file", json!({"path": "plan", "text": text}));
            speech.calls = vec![append(start), append(end)];
        }
        speech
    }

    fn add_cause(&mut self, parts: &mut Vec<Part>, place: Place) {
        if self.has_marker(place) {
            parts.push(Part::Text(MARKER.to_owned()));
        }
        if matches!(self.fault.cause, Cause::MostAttachments(_)) && self.dice.one_in(2) {
            parts.push(self.dice.attachment());
        }
    }

    fn has_marker(&mut self, place: Place) -> bool {
        self.fault.cause == Cause::Marker(place) && self.dice.one_in(3)
    }
}
