//! JSON that is read a level at a time, so that whatever is not changed goes on byte for byte.

mod split;

use std::borrow::Cow;

use serde::de::{Error, IgnoredAny};
use serde_json::Value;
use transom_sdk::repair_surrogates;

/// An object's fields in their order, each as the text that it was written in.
#[derive(Debug, Default)]
pub(crate) struct Object<'a>(Vec<(Cow<'a, str>, &'a str)>);

impl<'a> Object<'a> {
    /// Checks all of the text, which [`parse`](Self::parse) does not.
    pub(crate) fn try_parse(json: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str::<IgnoredAny>(json)?;
        Self::split(json).ok_or_else(|| Error::custom("expected an object"))
    }

    /// Anything but an object has no fields.
    pub(crate) fn parse(json: &'a str) -> Self {
        Self::split(json).unwrap_or_default()
    }

    fn split(json: &'a str) -> Option<Self> {
        let members = split::members(json, b'{')?;
        let (pairs, []) = members.as_chunks() else { return None };
        Some(Self(pairs.iter().map(|&[name, json]| (unquoted(name), json)).collect()))
    }

    /// A field's JSON, which is empty if the field is missing or null. Of two with one name, the last counts.
    pub(crate) fn raw(&self, name: &str) -> &'a str {
        let found = self.0.iter().rfind(|(own, _)| own == name);
        found.map(|(_, json)| *json).filter(|json| *json != "null").unwrap_or_default()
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
        self.0.iter().map(|(name, json)| (name.as_ref(), *json))
    }

    /// The object with these fields set to this JSON. Empty JSON removes a field.
    pub(crate) fn with(&self, changes: &[(&str, &str)]) -> String {
        let changed =
            |name: &str| changes.iter().find(|(changed, _)| *changed == name).map(|(_, json)| *json);
        let old = self.fields().map(|(name, json)| (name, changed(name).unwrap_or(json)));
        let new = changes.iter().copied().filter(|(name, _)| self.fields().all(|(own, _)| own != *name));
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
    split::members(json, b'[').unwrap_or_default()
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
    unquoted(json).into_owned()
}

fn unquoted(json: &str) -> Cow<'_, str> {
    match json.strip_prefix('"').and_then(|json| json.strip_suffix('"')) {
        None => Cow::default(),
        Some(plain) if !plain.contains('\\') => plain.into(),
        Some(_) => {
            let text = serde_json::from_str::<String>(json)
                .or_else(|_| serde_json::from_str(&repair_surrogates(json).0));
            text.unwrap_or_default().into()
        }
    }
}

pub(crate) fn is_string(json: &str) -> bool {
    json.starts_with('"')
}

/// `text` as JSON.
pub(crate) fn string(text: &str) -> String {
    Value::from(text).to_string()
}
