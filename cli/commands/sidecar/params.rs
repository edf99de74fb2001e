//! A call's named parameters, taken one by one so that a complaint can name the wrong one.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::fault::Fault;

pub(super) struct Params<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> Params<'a> {
    /// Null counts as left out.
    pub(super) fn read(json: &'a str) -> Result<Self, Fault> {
        // Some libraries write "no parameters" so.
        let json = if json == "[]" { "{}" } else { json };
        let mut named: BTreeMap<String, &RawValue> =
            serde_json::from_str(json).map_err(|_| Fault::invalid_params("parameters go by name"))?;
        named.retain(|_, value| value.get() != "null");
        Ok(Self(named))
    }

    pub(super) fn optional<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>, Fault> {
        let Some(json) = self.0.remove(name) else { return Ok(None) };
        serde_json::from_str(json.get()).map_err(|error| {
            // Its position would count from the start of the value, not of the line.
            let position = format!(" at line {} column {}", error.line(), error.column());
            Fault::invalid_params(&format!("`{name}`: {}", error.to_string().trim_end_matches(&position)))
        })
    }

    pub(super) fn required<T: DeserializeOwned>(&mut self, name: &str) -> Result<T, Fault> {
        self.optional(name)?.ok_or_else(|| Fault::invalid_params(&format!("`{name}` is missing")))
    }

    pub(super) fn or_default<T: DeserializeOwned + Default>(&mut self, name: &str) -> Result<T, Fault> {
        Ok(self.optional(name)?.unwrap_or_default())
    }

    /// Refuses any that was not taken, since it may be a misspelt one.
    pub(super) fn finish(self) -> Result<(), Fault> {
        match self.0.keys().next() {
            Some(name) => Err(Fault::invalid_params(&format!("`{name}` is not a parameter of this call"))),
            None => Ok(()),
        }
    }
}
