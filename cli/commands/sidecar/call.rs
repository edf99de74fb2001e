//! The methods, and their parameters.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;
use transom_sdk::{Api, Part, ProviderError, Reply, ToolCall, ToolOutput};

use super::fault::Fault;
use super::open::Opening;
use super::params::Params;
use super::rpc::Json;
use crate::transcript::surrogates;

pub(super) enum Method {
    /// A call for the session with this id.
    Session(String, Call),
    Shutdown,
}

pub(super) enum Call {
    Open(Box<Opening>),
    Step(Step),
    Close { failed: bool },
}

/// What an open session can be asked.
pub(super) enum Step {
    BeginTurn(Vec<Part>),
    NextRequest,
    RecordReply { request: String, answer: Answer },
    RecordOutput { call: ToolCall, output: ToolOutput },
    Park,
    OpenCalls,
    CancelTurn,
    FailTurn,
    RequestCompaction,
    RecordOutcome { success: bool },
    WindowUse,
}

/// What came of sending a request.
pub(super) enum Answer {
    Http { status: u16, headers: BTreeMap<String, String>, body: String },
    Missing(ProviderError),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = r#"expected a string, or a list of {"text": …} and {"image": URL}"#)]
enum Content {
    Text(String),
    Parts(Vec<Part>),
}

impl Method {
    pub(super) fn read(name: &str, params: &str) -> Result<Self, Fault> {
        let read: fn(&mut Params<'_>) -> Result<Self, Fault> = match name {
            "open" => open,
            "begin_turn" => |params| step(Step::BeginTurn(parts(params, "input")?), params),
            "next_request" => |params| step(Step::NextRequest, params),
            "record_reply" => record_reply,
            "record_output" => record_output,
            "park" => |params| step(Step::Park, params),
            "open_calls" => |params| step(Step::OpenCalls, params),
            "cancel_turn" => |params| step(Step::CancelTurn, params),
            "fail_turn" => |params| step(Step::FailTurn, params),
            "request_compaction" => |params| step(Step::RequestCompaction, params),
            "record_outcome" => {
                |params| step(Step::RecordOutcome { success: params.required("success")? }, params)
            }
            "window_use" => |params| step(Step::WindowUse, params),
            "close" => close,
            "shutdown" => |_| Ok(Self::Shutdown),
            _ => return Err(Fault::unknown_method(name)),
        };
        let mut params = Params::read(params)?;
        let method = read(&mut params)?;
        params.finish()?;
        Ok(method)
    }
}

impl Call {
    pub(super) fn ends_turn(&self) -> bool {
        matches!(
            self,
            Self::Close { .. } | Self::Step(Step::CancelTurn | Step::FailTurn | Step::BeginTurn(_))
        )
    }
}

fn step(step: Step, params: &mut Params<'_>) -> Result<Method, Fault> {
    Ok(Method::Session(params.required("session")?, Call::Step(step)))
}

fn open(params: &mut Params<'_>) -> Result<Method, Fault> {
    let id = params.optional("session")?.unwrap_or_else(|| uuid::Uuid::now_v7().to_string());
    Ok(Method::Session(id, Call::Open(Box::new(Opening::read(params)?))))
}

fn close(params: &mut Params<'_>) -> Result<Method, Fault> {
    Ok(Method::Session(params.required("session")?, Call::Close { failed: params.or_default("failed")? }))
}

fn record_reply(params: &mut Params<'_>) -> Result<Method, Fault> {
    step(Step::RecordReply { request: params.required("request")?, answer: Answer::read(params)? }, params)
}

fn record_output(params: &mut Params<'_>) -> Result<Method, Fault> {
    let is_error: bool = params.or_default("is_error")?;
    // `ToolOutput::error` takes no images.
    let output = serde_json::from_value(json!({"parts": parts(params, "output")?, "is_error": is_error}))?;
    step(Step::RecordOutput { call: params.required("call")?, output }, params)
}

fn parts(params: &mut Params<'_>, name: &str) -> Result<Vec<Part>, Fault> {
    let parts = match params.required(name)? {
        Content::Text(text) => vec![Part::Text(text)],
        Content::Parts(parts) => parts,
    };
    let is_sendable = |url: &str| url.starts_with("https://") || url.starts_with("data:");
    if parts.iter().any(|part| matches!(part, Part::Image(url) if !is_sendable(url))) {
        return Err(Fault::invalid_params(&format!("`{name}`: an image is an `https:` or `data:` URL")));
    }
    Ok(parts)
}

impl Answer {
    fn read(params: &mut Params<'_>) -> Result<Self, Fault> {
        match (params.optional::<Json>("body")?, params.optional::<String>("error")?) {
            (Some(body), None) => Ok(Self::Http {
                status: params.optional("status")?.unwrap_or(200),
                headers: params.or_default("headers")?,
                body: serde_json::from_str(body.get()).unwrap_or_else(|_| body.get().to_owned()),
            }),
            (None, Some(message)) => {
                let error = ProviderError::transient(message);
                Ok(Self::Missing(if params.or_default("unreachable")? {
                    error.for_every_request()
                } else {
                    error
                }))
            }
            _ => Err(Fault::invalid_params("give either `body` or `error`")),
        }
    }

    pub(super) fn decode(self, api: Api) -> Result<Reply, ProviderError> {
        match self {
            Self::Http { status, headers, body } => {
                let headers = headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
                api.decode(status, &surrogates::mend(&body).0).map_err(|error| error.with_headers(headers))
            }
            Self::Missing(error) => Err(error),
        }
    }
}
