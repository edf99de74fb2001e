//! Spans and metrics, through the OpenTelemetry API. A session tells its [`Observer`] what happens.
//! Without the feature `otel`, `off.rs` is compiled in place of this file.
//!
//! Nothing that a user, a model or a provider wrote may become a name or a value here.

mod call;
mod compaction;
mod flags;
mod instruments;
mod names;
mod operation;
mod tool;
mod turn;

use std::sync::Arc;

use opentelemetry::trace::{FutureExt, SpanKind};
use opentelemetry::{Context, KeyValue};

use crate::agent::AgentParts;
use crate::error::ErrorKind;
use crate::window::report::label;
use crate::window::state::State;
pub(crate) use instruments::Instruments;
use operation::Operation;

/// One session's open spans. Each is ended by the time that the session is dropped.
#[derive(Debug)]
pub(crate) struct Observer {
    instruments: Arc<Instruments>,
    session: KeyValue,
    /// The provider and the model, which label every metric.
    model: [KeyValue; 2],
    server: Vec<KeyValue>,
    turn: Option<Operation>,
    compaction: Option<Operation>,
    call: Option<Operation>,
    /// Why the turn is about to fail.
    failure: Option<ErrorKind>,
}

impl Observer {
    pub(crate) fn new(instruments: &Arc<Instruments>, agent: &AgentParts, session: &Arc<str>) -> Self {
        let provider = agent.provider_name.as_deref().or_else(|| agent.provider.as_ref()?.name());
        Self {
            instruments: instruments.clone(),
            session: KeyValue::new(names::CONVERSATION_ID, session.clone()),
            model: [
                KeyValue::new(names::PROVIDER_NAME, Arc::<str>::from(provider.unwrap_or("unknown"))),
                KeyValue::new(names::REQUEST_MODEL, Arc::<str>::from(label(&agent.model.name))),
            ],
            server: call::server(&agent.endpoint()),
            turn: None,
            compaction: None,
            call: None,
            failure: None,
        }
    }

    /// Runs the host's code so that its own spans fall under the innermost open one.
    pub(crate) fn within<F: Future>(&self, work: F) -> impl Future<Output = F::Output> {
        work.with_context(self.innermost())
    }

    /// The model call and the compaction that are under way, if any, will not finish.
    pub(crate) fn drop_step(&mut self) {
        self.call = None;
        self.compaction = None;
    }

    fn innermost(&self) -> Context {
        let open = self.call.as_ref().or(self.compaction.as_ref()).or(self.turn.as_ref());
        open.map_or_else(Context::current, Operation::context)
    }

    /// Starts a span under the innermost open one. `labels` go on its metrics too, so they must be bounded.
    fn start(&self, name: String, kind: SpanKind, timer: operation::Timer, labels: &[KeyValue]) -> Operation {
        let labels = [&self.model, labels].concat();
        let operation = Operation::start(&self.instruments, &self.innermost(), name, kind, timer, labels);
        operation.describe(|| [self.session.clone()]);
        operation
    }
}

/// The window, and where it stands in each rollout.
fn window(state: &State) -> Vec<KeyValue> {
    let mut attributes = vec![number(names::WINDOW, state.window)];
    for assignment in &state.attribution.assignments {
        let rollout = &assignment.rollout;
        attributes.push(KeyValue::new(names::arm_in(rollout), assignment.arm.as_str()));
        attributes.push(number(names::stage_of(rollout), assignment.stage));
    }
    attributes
}

fn number(key: impl Into<opentelemetry::Key>, value: impl Into<u64>) -> KeyValue {
    KeyValue::new(key, i64::try_from(value.into()).unwrap_or(i64::MAX))
}
