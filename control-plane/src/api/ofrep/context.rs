//! Reads an OFREP request. Values stay borrowed text until they are known to be of use.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::error::Category;
use serde_json::value::RawValue;
use transom_flags::{Context, Value};
use utoipa::ToSchema;

use super::reply::{ErrorCode, OfrepFailure};
use super::schemas::OfrepContext;
use crate::api::flags::MAX_CONTEXT_ENTRIES;
use crate::api::nesting::check_nesting;

/// Whom to evaluate for.
#[derive(Default, Deserialize, ToSchema)]
#[serde(expecting = "an object with a `context`")]
pub(super) struct OfrepRequest<'a> {
    #[serde(borrow)]
    #[schema(value_type = OfrepContext, required = true)]
    context: Option<Entries<'a>>,
}

pub(super) fn read_context(body: &[u8]) -> Result<Context, OfrepFailure> {
    let Entries(entries) = parse(body)?.context.unwrap_or_default();
    let Some(user) = id(&entries, "targetingKey")? else {
        let details = "the context needs a `targetingKey`: the user's id";
        return Err(OfrepFailure::new(ErrorCode::TargetingKeyMissing, details));
    };
    let mut context = Context::new(user);
    if let Some(session) = id(&entries, "session")? {
        context = context.session(session);
    }
    for (Text(name), json) in entries {
        // The attribute `user` is the targeting key, as it is the user's id in every agent.
        if !matches!(name.as_ref(), "targetingKey" | "user")
            && let Some(value) = plain_value(json.get())
        {
            context = context.attribute(name, value);
        }
    }
    Ok(context)
}

fn parse(body: &[u8]) -> Result<OfrepRequest<'_>, OfrepFailure> {
    if body.is_empty() {
        return Ok(OfrepRequest::default());
    }
    check_nesting(body).map_err(|refusal| OfrepFailure::new(ErrorCode::InvalidContext, refusal))?;
    serde_json::from_slice(body).map_err(|error| match error.classify() {
        Category::Data => OfrepFailure::new(ErrorCode::InvalidContext, error),
        _ => OfrepFailure::new(ErrorCode::ParseError, format_args!("the body is not JSON: {error}")),
    })
}

/// A string, or a number as it was written. Null and the empty string are no id.
fn id(entries: &[(Text<'_>, &RawValue)], name: &str) -> Result<Option<String>, OfrepFailure> {
    let json = entries.iter().rfind(|(Text(key), _)| key == name).map_or("null", |(_, json)| json.get());
    if json.starts_with(|first: char| first == '-' || first.is_ascii_digit()) {
        return Ok(Some(json.to_owned()));
    }
    match serde_json::from_str::<Option<String>>(json) {
        Ok(id) => Ok(id.filter(|id| !id.is_empty())),
        Err(_) => {
            Err(OfrepFailure::new(ErrorCode::InvalidContext, format_args!("`{name}` must be a string")))
        }
    }
}

/// `None` for a value that no condition can test. The attribute then counts as missing.
fn plain_value(json: &str) -> Option<Value> {
    match json.as_bytes().first()? {
        b'{' | b'[' | b'n' => None,
        b't' => Some(Value::Bool(true)),
        b'f' => Some(Value::Bool(false)),
        b'"' => serde_json::from_str(json).ok().map(Value::String),
        // A float would round a long numeric id, and conditions read numbers from text as well.
        _ if !json.contains(['.', 'e', 'E']) => Some(Value::String(json.to_owned())),
        _ => serde_json::from_str(json).ok().map(Value::Float),
    }
}

/// A string borrowed from the request where possible. serde borrows a `Cow` only where it is a field.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Default)]
struct Entries<'a>(Vec<(Text<'a>, &'a RawValue)>);

impl<'de: 'a, 'a> Deserialize<'de> for Entries<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Entries::default())
    }
}

impl<'de: 'a, 'a> Visitor<'de> for Entries<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("`context` to be an object")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(entry) = map.next_entry()? {
            if self.0.len() == MAX_CONTEXT_ENTRIES {
                return Err(Error::custom(format_args!(
                    "a context has at most {MAX_CONTEXT_ENTRIES} entries"
                )));
            }
            self.0.push(entry);
        }
        Ok(self)
    }
}
