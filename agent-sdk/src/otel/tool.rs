//! The span of a call to a built-in tool, which may be a retrieval.

use opentelemetry::KeyValue;
use opentelemetry::trace::SpanKind;

use super::operation::Operation;
use super::{Observer, names, number};
use crate::error::Result;
use crate::model::BuiltIn;
use crate::tools::Answer;

impl Observer {
    /// Starts a tool's span. It takes the tool and not the call, since the name in a call is the model's own
    /// text.
    pub(crate) fn begin_tool(&self, tool: BuiltIn) -> Operation {
        let labels = [
            KeyValue::new(names::OPERATION_NAME, names::EXECUTE_TOOL),
            KeyValue::new(names::TOOL_NAME, tool.name()),
        ];
        let name = format!("{} {}", names::EXECUTE_TOOL, tool.name());
        self.start(name, SpanKind::Internal, |all| &all.tools, &labels)
    }

    pub(crate) fn finish_tool(&self, mut tool: Operation, answer: &Result<Answer>) {
        let answer = match answer {
            Ok(answer) => answer,
            Err(error) => return tool.fail(error.kind().as_str()),
        };
        if let Some(retrieval) = &answer.retrieval {
            tool.label(KeyValue::new(names::RETRIEVAL_MISS, retrieval.miss));
            tool.describe(|| {
                [
                    number(names::RETRIEVAL_HITS, retrieval.hits),
                    number(names::RETRIEVAL_TOKENS, retrieval.tokens),
                    KeyValue::new(names::RETRIEVAL_TRUNCATED, retrieval.truncated),
                ]
            });
            self.instruments.retrieved_tokens.record(retrieval.tokens.into(), tool.labels());
        } else if answer.output.is_error() {
            return tool.fail("refused");
        }
        tool.end("ok");
    }
}
