//! Short conversations, each step of which goes to any replica. A turn is a request, a call, its output and an
//! answer, and each has a text of its own.

use reqwest::blocking::Client;
use serde_json::{Value, json};

use super::fleet::{Fault, Fleet, SidecarId};
use crate::support::{Answer, Asked, eventually};

pub(super) const TURNS: usize = 2;

pub(super) struct Conversation {
    /// Also its user's.
    pub id: String,
    pub is_through_gateway: bool,
    /// The texts that a replica has acknowledged, in order.
    pub acknowledged: Vec<String>,
    pub answered_turns: usize,
    /// Whether one of its replicas was killed under it, or the database was down.
    pub is_hit: bool,
    dice: fastrand::Rng,
    history: Vec<Value>,
    http: Client,
}

pub(super) fn script(asked: &Asked) -> Answer {
    match asked.last("user") {
        Some(request) => Answer::Call("look", json!({"for": request.replace("request", "call")})),
        None => Answer::Say(asked.last("tool").unwrap().replace("output", "answer")),
    }
}

fn texts(turn: usize) -> [String; 4] {
    ["request", "call", "output", "answer"].map(|kind| format!("<{kind} {turn}>"))
}

impl Conversation {
    pub(super) fn hold(fleet: &Fleet<'_>, http: &Client, seed: u64, is_through_gateway: bool) -> Self {
        let mut conversation = Self {
            id: format!("c{seed}"),
            is_through_gateway,
            acknowledged: Vec::new(),
            answered_turns: 0,
            is_hit: false,
            dice: fastrand::Rng::with_seed(seed),
            history: Vec::new(),
            http: http.clone(),
        };
        let (held, was_down) =
            fleet.watching_outages(|| (0..TURNS).try_for_each(|turn| conversation.turn(fleet, turn)));
        if let Err(Fault::Refused(error)) = &held {
            assert!(was_down && error["data"]["kind"] == "store", "{}: {error}", conversation.id);
        }
        conversation.is_hit |= was_down || held.is_err();
        conversation
    }

    /// One more turn, once any lease of a dead sidecar has run out.
    pub(super) fn go_on(&mut self, fleet: &Fleet<'_>) {
        eventually("the session is free", || match self.turn(fleet, TURNS) {
            Err(Fault::Refused(error)) if error["data"]["kind"] == "conflict" => None,
            ended => Some(ended),
        })
        .unwrap();
    }

    fn turn(&mut self, fleet: &Fleet<'_>, turn: usize) -> Result<(), Fault> {
        let [request, call, output, answer] = texts(turn);
        if self.is_through_gateway {
            let reply = self.send(fleet, json!({"role": "user", "content": request}));
            let call_id = &reply["tool_calls"][0]["id"];
            let reply = self.send(fleet, json!({"role": "tool", "tool_call_id": call_id, "content": output}));
            assert_eq!(reply["content"], answer);
            self.acknowledged.extend([request, call, output, answer]);
        } else {
            self.on_any_sidecar(fleet, |this, sidecar| {
                this.call(fleet, sidecar, "begin_turn", json!({"input": request}))?;
                this.acknowledged.push(request);
                let function = json!({"name": "look", "arguments": json!({"for": call}).to_string()});
                let asking = json!({"tool_calls": [{"id": format!("id{turn}"), "function": function}]});
                this.reply(fleet, sidecar, asking, call)?;
                this.call(fleet, sidecar, "park", json!({})).map(drop)
            })?;
            self.on_any_sidecar(fleet, |this, sidecar| {
                let calls = this.call(fleet, sidecar, "open_calls", json!({}))?;
                this.call(fleet, sidecar, "record_output", json!({"call": calls[0], "output": output}))?;
                this.acknowledged.push(output);
                this.reply(fleet, sidecar, json!({"content": answer}), answer)
            })?;
        }
        self.answered_turns += 1;
        Ok(())
    }

    /// Tries other gateways until one answers, as a client behind a load balancer does.
    fn send(&mut self, fleet: &Fleet<'_>, message: Value) -> Value {
        self.history.push(message);
        let tools =
            json!([{"type": "function", "function": {"name": "look", "parameters": {"type": "object"}}}]);
        let body = json!({"model": "mock", "max_tokens": 100, "tools": tools, "messages": self.history});
        let reply = eventually("a gateway answers", || {
            let request =
                self.http.post(format!("{}/v1/chat/completions", fleet.any_gateway(&mut self.dice)));
            let request = request.header("x-transom-user", &self.id).header("x-transom-session", &self.id);
            let reply = request.json(&body).send().and_then(|response| response.json::<Value>());
            self.is_hit |= reply.is_err();
            reply.ok()
        });
        let message = reply["choices"][0]["message"].clone();
        assert!(message.is_object(), "{reply}");
        self.history.push(message.clone());
        message
    }

    fn on_any_sidecar(
        &mut self,
        fleet: &Fleet<'_>,
        work: impl FnOnce(&mut Self, SidecarId) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let sidecar = fleet.any_sidecar(&mut self.dice);
        let tools = json!([{"name": "look", "description": "Looks.", "parameters": {"type": "object"}}]);
        let agent = json!({"api": "chat", "model": "mock", "context_window": 20_000, "tools": tools, "user": self.id});
        self.call(fleet, sidecar, "open", agent)?;
        let worked = work(self, sidecar);
        let closed = self.call(fleet, sidecar, "close", json!({"failed": worked.is_err()}));
        worked.and(closed.map(drop))
    }

    fn reply(
        &mut self,
        fleet: &Fleet<'_>,
        sidecar: SidecarId,
        message: Value,
        text: String,
    ) -> Result<(), Fault> {
        let request = self.call(fleet, sidecar, "next_request", json!({}))?;
        let usage = json!({"prompt_tokens": request["body"].to_string().len() / 4, "completion_tokens": 10});
        let body = json!({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage});
        self.call(fleet, sidecar, "record_reply", json!({"request": request["id"], "body": body}))?;
        self.acknowledged.push(text);
        Ok(())
    }

    fn call(
        &self,
        fleet: &Fleet<'_>,
        sidecar: SidecarId,
        method: &str,
        mut params: Value,
    ) -> Result<Value, Fault> {
        params["session"] = json!(self.id);
        fleet.call(sidecar, method, params)
    }
}
