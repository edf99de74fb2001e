//! The tools that concern the window itself.

use super::Answer;
use crate::compaction;
use crate::item::ToolOutput;
use crate::window::log::Effect;
use crate::window::settings::Settings;
use crate::window::state::State;

/// More new windows than this with no work between is a loop.
const MOST_IDLE_SWITCHES: u32 = 3;

/// Only records the request for a new window. The window ends once every call of this step has its answer.
pub(crate) fn new_context(state: &State) -> Answer {
    if state.asked.is_some() {
        return "A new window already opens after this step.".into();
    }
    if state.carried.idle_switches >= MOST_IDLE_SWITCHES {
        let refusal =
            "Refused: you have asked for three new windows with no work between. Go on in this one.";
        return ToolOutput::error(refusal).into();
    }
    Answer { effect: Effect::AskedForWindow, ..Answer::from("A new window opens after this step.") }
}

pub(crate) fn remaining(state: &State, settings: &Settings) -> Answer {
    let remaining = compaction::budget(state, settings).trigger.saturating_sub(state.size());
    format!("About {remaining} tokens are left in window {}.", state.window).into()
}

pub(crate) fn unknown(state: &State, name: &str) -> Answer {
    if state.setup.proxied.is_some() {
        return ToolOutput::error(format!("There is no tool named `{name}` any more.")).into();
    }
    let names: Vec<_> = state.setup.tools.iter().map(|spec| spec.name()).collect();
    let cure =
        if names.is_empty() { "Answer without tools".into() } else { format!("Use {}", names.join(", ")) };
    ToolOutput::error(format!("There is no tool named `{name}`. {cure}.")).into()
}
