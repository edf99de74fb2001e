//! Whom flags are evaluated for. A server makes a context for each request, so a version is parsed, and the id is
//! hashed, only when a rule first needs that.

use std::sync::OnceLock;

use compact_str::{CompactString, ToCompactString};

use crate::definitions::SessionKey;
use crate::id_list::{LazyDigest, UserDigest};
use crate::value::Value;
use crate::version::Version;

const USUAL_ATTRIBUTES: usize = 4;

/// A user, with their session, attributes and overrides. Build it once and evaluate many flags.
#[derive(Clone, Debug)]
pub struct Context {
    user: CompactString,
    digest: LazyDigest,
    /// The user's id, a NUL and the session's id.
    user_and_session: Option<String>,
    attributes: Vec<Attribute>,
    /// Oldest first.
    pub(crate) overrides: Vec<Override>,
    /// Flags that the agent cannot follow: at one value, or else at any.
    pub(crate) unsupported: Vec<(String, Option<Value>)>,
}

impl Context {
    /// A context for this user, who is also the attribute `user`.
    pub fn new(user: impl Into<String>) -> Self {
        let user = CompactString::new(user.into());
        let mut attributes = Vec::with_capacity(USUAL_ATTRIBUTES);
        attributes.push(Attribute::new("user", user.clone()));
        Self {
            digest: LazyDigest::default(),
            user_and_session: None,
            attributes,
            overrides: Vec::new(),
            unsupported: Vec::new(),
            user,
        }
    }

    /// Names the user's session, for rollouts with `unit = "session"`. Without it they go by the user alone.
    #[must_use]
    pub fn session(mut self, id: impl Into<String>) -> Self {
        self.user_and_session = Some([self.user.as_str(), "\0", &id.into()].concat());
        self
    }

    /// Sets an attribute for conditions to match, replacing any of that name.
    #[must_use]
    pub fn attribute(mut self, name: impl AsRef<str>, value: impl Into<Value>) -> Self {
        let text = match value.into() {
            Value::String(text) => CompactString::new(text),
            other => other.to_compact_string(),
        };
        let attribute = Attribute::new(name.as_ref(), text);
        match self.attributes.iter_mut().find(|earlier| earlier.name == attribute.name) {
            Some(earlier) => *earlier = attribute,
            None => self.attributes.push(attribute),
        }
        self
    }

    /// Asks for a flag to have this value. Of several for one flag, in any spelling, the last counts.
    #[must_use]
    pub fn with_override(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        let value = value.into();
        self.overrides.push(Override { key: key.into(), widened: value.widened(), value });
        self
    }

    /// Says that the agent cannot follow this value of a flag, or with `None` any value of it. That excludes
    /// it from a rollout that sets one. To keep the comparison fair, this must not depend on its arm.
    #[must_use]
    pub fn unable_to_follow(mut self, key: impl Into<String>, value: Option<Value>) -> Self {
        self.unsupported.push((key.into(), value));
        self
    }

    /// The user's id.
    pub fn user(&self) -> &str {
        &self.user
    }

    pub(crate) fn digest(&self) -> UserDigest {
        self.digest.of(&self.user)
    }

    /// What a rollout by session hashes.
    pub(crate) fn session_id(&self, key: SessionKey) -> Option<&str> {
        let both = self.user_and_session.as_deref()?;
        match key {
            SessionKey::UserAndSession => Some(both),
            SessionKey::Session => both.get(self.user.len() + 1..),
        }
    }

    /// An attribute's value, as text.
    pub fn attribute_text(&self, name: &str) -> Option<&str> {
        self.find_attribute(name).map(|attribute| attribute.text.as_str())
    }

    pub(crate) fn find_attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }
}

/// An attribute, and the version that it may stand for. Short text is held inline, since following
/// pointers costs about a quarter of an evaluation.
#[derive(Clone, Debug)]
pub(crate) struct Attribute {
    name: CompactString,
    pub(crate) text: CompactString,
    version: OnceLock<Option<Version>>,
}

impl Attribute {
    fn new(name: &str, text: CompactString) -> Self {
        Self { name: name.into(), text, version: OnceLock::new() }
    }

    pub(crate) fn number(&self) -> Option<f64> {
        self.text.trim().parse().ok().filter(|number: &f64| number.is_finite())
    }

    pub(crate) fn version(&self) -> Option<&Version> {
        self.version.get_or_init(|| Version::parse(&self.text)).as_ref()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Override {
    pub(crate) key: String,
    pub(crate) value: Value,
    widened: Option<Value>,
}

impl Override {
    /// The value, if it can stand in for `default`.
    pub(crate) fn typed_like(&self, default: &Value) -> Option<&Value> {
        if self.value.has_type_of(default) {
            return Some(&self.value);
        }
        self.widened.as_ref().filter(|widened| widened.has_type_of(default))
    }
}
