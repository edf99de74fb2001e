//! JSON that is read a level at a time, so that whatever is not changed goes on byte for byte.

use indexmap::IndexMap;
use serde_json::Value;
use serde_json::value::RawValue;
use transom_sdk::repair_surrogates;

/// An object's fields in their order, each as the text that it was written in.
#[derive(Debug, Default)]
pub(crate) struct Object<'a>(IndexMap<String, &'a RawValue>);

impl<'a> Object<'a> {
    pub(crate) fn try_parse(json: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(json).map(Self)
    }

    /// Anything but an object has no fields.
    pub(crate) fn parse(json: &'a str) -> Self {
        if json.starts_with('"') { Self::default() } else { Self::try_parse(json).unwrap_or_default() }
    }

    /// A field's JSON, which is empty if the field is missing or null.
    pub(crate) fn raw(&self, name: &str) -> &'a str {
        self.0.get(name).map(|json| json.get()).filter(|json| *json != "null").unwrap_or_default()
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        !self.raw(name).is_empty()
    }

    pub(crate) fn text(&self, name: &str) -> String {
        text(self.raw(name))
    }

    pub(crate) fn number(&self, name: &str) -> Option<u64> {
        self.raw(name).parse().ok()
    }

    pub(crate) fn object(&self, name: &str) -> Self {
        Self::parse(self.raw(name))
    }

    pub(crate) fn list(&self, name: &str) -> Vec<&'a str> {
        list(self.raw(name))
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = (&str, &'a str)> {
        self.0.iter().map(|(name, json)| (name.as_str(), json.get()))
    }

    /// The object with these fields set to this JSON. Empty JSON removes a field.
    pub(crate) fn with(&self, changes: &[(&str, &str)]) -> String {
        let changed =
            |name: &str| changes.iter().find(|(changed, _)| *changed == name).map(|(_, json)| *json);
        let old = self.fields().map(|(name, json)| (name, changed(name).unwrap_or(json)));
        let new = changes.iter().copied().filter(|(name, _)| !self.0.contains_key(*name));
        object(&Vec::from_iter(old.chain(new)))
    }
}

/// An object of these fields, less those whose JSON is empty.
pub(crate) fn object(fields: &[(&str, &str)]) -> String {
    let mut object =
        String::with_capacity(fields.iter().map(|(name, json)| name.len() + json.len() + 4).sum());
    object.push('{');
    for (name, json) in fields.iter().filter(|(_, json)| !json.is_empty()) {
        object.extend([if object.len() > 1 { "," } else { "" }, &string(name), ":", json]);
    }
    object.push('}');
    object
}

/// A list's elements. Anything else has none.
pub(crate) fn list(json: &str) -> Vec<&str> {
    let elements = json.starts_with('[').then(|| serde_json::from_str::<Vec<&RawValue>>(json).ok()).flatten();
    elements.unwrap_or_default().into_iter().map(RawValue::get).collect()
}

/// A list of these elements.
pub(crate) fn array<T: AsRef<str>>(elements: &[T]) -> String {
    let mut array =
        String::with_capacity(elements.iter().map(|json| json.as_ref().len() + 1).sum::<usize>() + 2);
    array.push('[');
    for json in elements {
        array.extend([if array.len() > 1 { "," } else { "" }, json.as_ref()]);
    }
    array.push(']');
    array
}

/// A string's text. Anything else has none.
pub(crate) fn text(json: &str) -> String {
    if !is_string(json) {
        return String::new();
    }
    serde_json::from_str(json)
        .or_else(|_| serde_json::from_str(&repair_surrogates(json).0))
        .unwrap_or_default()
}

pub(crate) fn is_string(json: &str) -> bool {
    json.starts_with('"')
}

/// `text` as JSON.
pub(crate) fn string(text: &str) -> String {
    Value::from(text).to_string()
}
