//! The methods, and their parameters.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::json;
use serde_json::value::RawValue;
use transom_sdk::{Api, Part, ProviderError, Reply, ToolCall, ToolOutput, repair_surrogates};

use super::error::RpcError;
use super::flags::FlagQuery;
use super::open::OpenParams;
use super::parts::parts;
use super::rpc::Json;

pub(super) enum Method {
    /// A call for the session with this id.
    Session(String, Call),
    EvaluateFlag(FlagQuery),
    Shutdown,
}

pub(super) enum Call {
    Open(Box<OpenParams>),
    Operation(Operation),
    Close { failed: bool },
}

/// What an open session can be asked.
pub(super) enum Operation {
    BeginTurn(Vec<Part>),
    NextRequest,
    RecordReply { request: String, response: ModelResponse },
    RecordOutput { call: ToolCall, output: ToolOutput },
    Park,
    OpenCalls,
    CancelTurn,
    FailTurn,
    RequestCompaction,
    RecordOutcome { success: bool },
    RecordMetric { metric: String, value: f64, id: Option<String> },
    WindowUse,
}

/// What the host got back from the model's server.
pub(super) enum ModelResponse {
    Http { status: u16, headers: BTreeMap<String, String>, body: String },
    Failed(ProviderError),
}

impl Method {
    pub(super) fn read(name: &str, params: &str) -> Result<Self, RpcError> {
        let read: fn(&mut Params<'_>) -> Result<Self, RpcError> = match name {
            "open" => open,
            "begin_turn" => |params| operation(Operation::BeginTurn(parts(params, "input")?), params),
            "next_request" => |params| operation(Operation::NextRequest, params),
            "record_reply" => record_reply,
            "record_output" => record_output,
            "park" => |params| operation(Operation::Park, params),
            "open_calls" => |params| operation(Operation::OpenCalls, params),
            "cancel_turn" => |params| operation(Operation::CancelTurn, params),
            "fail_turn" => |params| operation(Operation::FailTurn, params),
            "request_compaction" => |params| operation(Operation::RequestCompaction, params),
            "record_outcome" => {
                |params| operation(Operation::RecordOutcome { success: params.required("success")? }, params)
            }
            "record_metric" => record_metric,
            "window_use" => |params| operation(Operation::WindowUse, params),
            "close" => close,
            "evaluate_flag" => |params| FlagQuery::read(params).map(Self::EvaluateFlag),
            "shutdown" => |_| Ok(Self::Shutdown),
            _ => return Err(RpcError::unknown_method(name)),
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
            Self::Close { .. }
                | Self::Operation(Operation::CancelTurn | Operation::FailTurn | Operation::BeginTurn(_))
        )
    }
}

fn operation(operation: Operation, params: &mut Params<'_>) -> Result<Method, RpcError> {
    Ok(Method::Session(params.required("session")?, Call::Operation(operation)))
}

fn open(params: &mut Params<'_>) -> Result<Method, RpcError> {
    let (id, open) = (params.optional("session")?, OpenParams::read(params)?);
    if open.resume && id.is_none() {
        return Err(RpcError::invalid_params("`resume` needs `session`"));
    }
    let id = id.unwrap_or_else(|| uuid::Uuid::now_v7().to_string());
    Ok(Method::Session(id, Call::Open(Box::new(open))))
}

fn close(params: &mut Params<'_>) -> Result<Method, RpcError> {
    Ok(Method::Session(params.required("session")?, Call::Close { failed: params.or_default("failed")? }))
}

fn record_metric(params: &mut Params<'_>) -> Result<Method, RpcError> {
    let (metric, id) = (params.required("metric")?, params.optional("id")?);
    let value = match params.required("value")? {
        serde_json::Value::Bool(is_yes) => Some(is_yes.into()),
        value => value.as_f64(),
    };
    let value = value.ok_or_else(|| RpcError::invalid_params("`value` must be a number, true or false"))?;
    operation(Operation::RecordMetric { metric, value, id }, params)
}

fn record_reply(params: &mut Params<'_>) -> Result<Method, RpcError> {
    operation(
        Operation::RecordReply {
            request: params.required("request")?,
            response: ModelResponse::read(params)?,
        },
        params,
    )
}

fn record_output(params: &mut Params<'_>) -> Result<Method, RpcError> {
    let is_error: bool = params.or_default("is_error")?;
    // `ToolOutput::error` takes no images.
    let output = serde_json::from_value(json!({"parts": parts(params, "output")?, "is_error": is_error}))?;
    operation(Operation::RecordOutput { call: params.required("call")?, output }, params)
}

impl ModelResponse {
    fn read(params: &mut Params<'_>) -> Result<Self, RpcError> {
        match (params.optional::<Json>("body")?, params.optional::<String>("error")?) {
            (Some(body), None) => Ok(Self::Http {
                status: params.optional("status")?.unwrap_or(200),
                headers: params.or_default("headers")?,
                body: serde_json::from_str(body.get()).unwrap_or_else(|_| body.get().to_owned()),
            }),
            (None, Some(message)) => {
                let error = ProviderError::transient(message);
                Ok(Self::Failed(if params.or_default("unreachable")? {
                    error.for_every_request()
                } else {
                    error
                }))
            }
            _ => Err(RpcError::invalid_params("give either `body` or `error`")),
        }
    }

    pub(super) fn decode(self, api: Api) -> Result<Reply, ProviderError> {
        match self {
            Self::Http { status, headers, body } => {
                let headers = headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
                api.decode(status, &repair_surrogates(&body).0).map_err(|error| error.with_headers(headers))
            }
            Self::Failed(error) => Err(error),
        }
    }
}

/// A call's named parameters, taken one by one so that an error can name the wrong one.
pub(super) struct Params<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> Params<'a> {
    /// Null counts as left out.
    fn read(json: &'a str) -> Result<Self, RpcError> {
        // Some libraries write "no parameters" as an empty list.
        let json = if json == "[]" { "{}" } else { json };
        let mut named: BTreeMap<String, &RawValue> =
            serde_json::from_str(json).map_err(|_| RpcError::invalid_params("parameters go by name"))?;
        named.retain(|_, value| value.get() != "null");
        Ok(Self(named))
    }

    pub(super) fn optional<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>, RpcError> {
        let Some(json) = self.0.remove(name) else { return Ok(None) };
        serde_json::from_str(json.get()).map_err(|error| {
            // The error's position would count from the start of the value, not of the line.
            let position = format!(" at line {} column {}", error.line(), error.column());
            RpcError::invalid_params(&format!("`{name}`: {}", error.to_string().trim_end_matches(&position)))
        })
    }

    pub(super) fn required<T: DeserializeOwned>(&mut self, name: &str) -> Result<T, RpcError> {
        self.optional(name)?.ok_or_else(|| RpcError::invalid_params(&format!("`{name}` is missing")))
    }

    pub(super) fn or_default<T: DeserializeOwned + Default>(&mut self, name: &str) -> Result<T, RpcError> {
        Ok(self.optional(name)?.unwrap_or_default())
    }

    /// Refuses any parameter that was not taken, since it may be misspelt.
    fn finish(self) -> Result<(), RpcError> {
        match self.0.keys().next() {
            Some(name) => Err(RpcError::invalid_params(&format!("`{name}` is not a parameter of this call"))),
            None => Ok(()),
        }
    }
}
