use std::fmt;
use std::str::FromStr;

use serde::de::value::{Error as NameError, StrDeserializer};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What a token may do. Each role may do all that the ones before it may, with one exception: only
/// `agent` and `admin` may report events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// Fetches flags and reports events.
    Agent,
    /// Reads everything but tokens.
    Viewer,
    /// Also kills flags and steers rollouts.
    Operator,
    /// Also applies definitions.
    Editor,
    /// Does everything, and manages tokens.
    Admin,
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl FromStr for Role {
    type Err = UnknownRole;

    fn from_str(name: &str) -> Result<Self, UnknownRole> {
        let usual = name.trim().to_lowercase();
        Self::deserialize(StrDeserializer::<NameError>::new(&usual)).map_err(|_| UnknownRole(name.to_owned()))
    }
}

/// A name that is not a [`Role`].
#[derive(Clone, Debug, thiserror::Error)]
#[error("`{0}` is not a role: use agent, viewer, operator, editor or admin")]
pub struct UnknownRole(String);

/// `POST /v1/tokens` (admin): makes a token. The reply is [`CreatedToken`].
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateToken {
    /// The name that the audit log shows for its changes.
    #[schema(pattern = "^[A-Za-z0-9][A-Za-z0-9_.@-]*$", max_length = 128)]
    pub name: String,
    /// What it may do.
    pub role: Role,
    /// Its lifetime in seconds; left out, it never expires.
    #[schema(minimum = 1)]
    pub expires_in_s: Option<u64>,
    /// The reason, for the audit log.
    pub why: Option<String>,
}

impl CreateToken {
    /// A token that never expires.
    pub fn new(name: impl Into<String>, role: Role) -> Self {
        Self { name: name.into(), role, expires_in_s: None, why: None }
    }
}

/// The reply to `POST /v1/tokens`: the only time that the secret is shown.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct CreatedToken {
    /// The secret.
    pub token: String,
    /// Its name.
    pub name: String,
    /// What it may do.
    pub role: Role,
    /// When it expires, in RFC 3339.
    pub expires_at: Option<String>,
}

impl fmt::Debug for CreatedToken {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("CreatedToken").field("name", &self.name).finish_non_exhaustive()
    }
}

/// The reply to `GET /v1/tokens` (admin).
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TokenList {
    /// Every stored token that has not been revoked, by name.
    pub tokens: Vec<Token>,
}

/// A token without its secret. Also the reply to `POST /v1/tokens/{name}/revoke` (admin).
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Token {
    /// Its name.
    pub name: String,
    /// What it may do.
    pub role: Role,
    /// When it was made, in RFC 3339.
    pub created_at: String,
    /// When it expires or expired, in RFC 3339.
    pub expires_at: Option<String>,
}

/// The caller's own token.
#[derive(Serialize, ToSchema)]
pub(crate) struct Identity {
    /// The name that the audit log shows for its changes.
    pub(crate) name: String,
    /// What it may do.
    pub(crate) role: Role,
    /// Whether that includes kills and steering.
    pub(crate) may_steer: bool,
}

/// The reply to `POST /v1/sign-in-codes` (viewer).
#[derive(Serialize, Deserialize, ToSchema)]
pub struct SignInCode {
    /// The console takes it as `/#code=CODE`.
    pub code: String,
    /// How long it works, in seconds.
    pub expires_in_s: u64,
}

impl fmt::Debug for SignInCode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("SignInCode").finish_non_exhaustive()
    }
}

/// The reply to `POST /v1/sign-in`.
#[derive(Serialize, ToSchema)]
pub(crate) struct SignedIn {
    /// The token that made the code.
    pub(crate) token: String,
}
