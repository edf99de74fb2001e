//! A real agent on a real model. That is a small one, so this checks the protocol and not the answers.

use super::agents::{self, Agent};
use super::machine::Machine;
use crate::real_model::diary;
use crate::support::Home;

#[test]
#[ignore = "needs LangChain and a local model: run it under .ci/gateway"]
fn a_conversation_goes_on_through_a_fresh_window() {
    let url = std::env::var("OLLAMA_URL").expect("run this under .ci/gateway, which serves the model");
    let words = "agent.py --model smol --no-tools".to_owned();
    let agent = Agent { window: 3_000, resume: words, ..agents::python("on_langchain.py") };
    let home = Home::new();
    home.ok("opt in");
    let machine = Machine::new(&agent, home, &url);
    let in_a_fresh_window = || {
        let bodies = machine.after.bodies().into_iter().map(|body| String::from_utf8(body).unwrap());
        Vec::from_iter(bodies.filter(|body| body.contains("previous_window_id")))
    };

    for day in 1.. {
        assert!(day < 8, "the window never filled");
        assert_ne!(machine.resume(&diary(day, 25)), "");
        if !in_a_fresh_window().is_empty() {
            break;
        }
    }
    assert_ne!(machine.resume("Say hello."), "");

    let last = in_a_fresh_window().into_iter().find(|body| body.contains("Say hello.")).unwrap();
    assert!(!last.contains(&diary(1, 25)));
}
