//! Stands in for `mod.rs` without the feature `otel`, so that the session needs no `cfg`.

use std::sync::Arc;

use transom_events::{Compaction, Strategy, Trigger};
use transom_flags::{Context, FlagSet};

use crate::agent::AgentParts;
use crate::error::{ErrorKind, Result};
use crate::model::BuiltIn;
use crate::model::ProviderError;
use crate::request::{Reply, Request};
use crate::tools::Answer;
use crate::window::report::TurnEnd;
use crate::window::settings::Settings;
use crate::window::state::State;
use transom_events::Turn as TurnReport;

#[derive(Debug)]
pub(crate) struct Instruments;

#[derive(Debug)]
pub(crate) struct Observer;

pub(crate) struct Operation;

impl Instruments {
    pub(crate) fn new() -> Self {
        Self
    }
}

impl Observer {
    pub(crate) fn new(_: &Arc<Instruments>, _: &AgentParts, _: &Arc<str>) -> Self {
        Self
    }

    pub(crate) fn within<F: Future>(&self, work: F) -> F {
        work
    }

    pub(crate) fn begin_tool(&self, _: BuiltIn) -> Operation {
        Operation
    }

    pub(crate) fn finish_tool(&self, _: Operation, _: &Result<Answer>) {}
    pub(crate) fn read_flags(&self, _: &FlagSet, _: &Context, _: &Settings) {}
    pub(crate) fn begin_turn(&mut self, _: &State) {}
    pub(crate) fn finish_turn(&mut self, _: &TurnReport) {}
    pub(crate) fn note_failure(&mut self, _: ErrorKind) {}
    pub(crate) fn stop_turn(&mut self, _: TurnEnd, _: &TurnReport) {}
    pub(crate) fn drop_step(&mut self) {}
    pub(crate) fn begin_call(&mut self, _: &Request, _: &State) {}
    pub(crate) fn finish_call(&mut self, _: &Result<Reply, ProviderError>) {}
    pub(crate) fn begin_compaction(&mut self, _: Trigger, _: &State) {}
    pub(crate) fn choose_strategy(&mut self, _: Strategy) {}
    pub(crate) fn finish_compaction(&mut self, _: &Compaction) {}
}
