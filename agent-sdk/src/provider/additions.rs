//! The body fields and headers that a host adds to each request.

use std::collections::BTreeMap;
use std::fmt;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use crate::error::{Error, ErrorKind, Result};

/// Of the fields that a host might add, those that OpenAI's compact endpoint takes.
const COMPACT_FIELDS: [&str; 4] = ["tools", "reasoning", "service_tier", "prompt_cache_key"];
/// A list, in which the host's betas join ours.
const BETAS: &str = "anthropic-beta";

#[derive(Clone, Default)]
pub(super) struct Additions {
    fields: BTreeMap<String, Value>,
    headers: HeaderMap,
}

impl Additions {
    pub(super) fn set_field(&mut self, name: String, value: Value) {
        self.fields.insert(name, value);
    }

    /// No error quotes the name, which may be a value in the wrong place.
    pub(super) fn set_header(&mut self, name: &str, value: &str) -> Result<()> {
        let invalid =
            |what| Error::new(ErrorKind::Config, format!("a header's {what} is not one that HTTP allows"));
        let name = HeaderName::try_from(name.trim()).map_err(|_| invalid("name"))?;
        let value = HeaderValue::try_from(value.trim()).map_err(|_| invalid("value"))?;
        let value = joined(&self.headers, &name, value);
        self.headers.insert(name, value);
        Ok(())
    }

    pub(super) fn add_headers(&self, headers: &mut HeaderMap) {
        for (name, value) in &self.headers {
            headers.insert(name, joined(headers, name, value.clone()));
        }
    }

    /// What may be secret: each word of each header, since a server may quote a token without its scheme.
    pub(super) fn secrets(&self) -> impl Iterator<Item = &str> {
        let values = self.headers.iter().filter(|(name, _)| *name != BETAS);
        values.filter_map(|(_, value)| str::from_utf8(value.as_bytes()).ok()).flat_map(str::split_whitespace)
    }

    /// `body` with the host's fields. `compacts` says that it is for OpenAI's compact endpoint.
    pub(super) fn add_fields(&self, body: String, compacts: bool) -> serde_json::Result<String> {
        if self.fields.is_empty() {
            return Ok(body);
        }
        // Raw values keep signed blocks and schemas byte for byte.
        let mut fields: BTreeMap<String, Box<RawValue>> = serde_json::from_str(&body)?;
        for (name, value) in &self.fields {
            if compacts && !COMPACT_FIELDS.contains(&name.as_str()) {
                continue;
            }
            let value = match (fields.remove(name), value) {
                (_, Value::Null) => continue,
                (Some(ours), Value::Array(more)) if ours.get().starts_with('[') => extended(&ours, more)?,
                _ => to_raw_value(value)?,
            };
            fields.insert(name.clone(), value);
        }
        serde_json::to_string(&fields)
    }
}

/// What the header `name` becomes when `value` is added to `headers`.
fn joined(headers: &HeaderMap, name: &HeaderName, mut value: HeaderValue) -> HeaderValue {
    if let Some(earlier) = headers.get(name).filter(|_| name == BETAS) {
        value = HeaderValue::from_bytes(&[earlier.as_bytes(), value.as_bytes()].join(&b',')).unwrap_or(value);
    }
    value.set_sensitive(true);
    value
}

fn extended(list: &RawValue, more: &[Value]) -> serde_json::Result<Box<RawValue>> {
    let mut elements: Vec<Box<RawValue>> = serde_json::from_str(list.get())?;
    for element in more {
        elements.push(to_raw_value(element)?);
    }
    to_raw_value(&elements)
}

/// Shows only names, since any value may be a secret.
impl fmt::Debug for Additions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.fields.keys()).entries(self.headers.keys()).finish()
    }
}
