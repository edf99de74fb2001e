//! Tokens, and what each role may do.

use std::fmt;

use jiff::Timestamp;
use sha2::{Digest, Sha256};

use crate::wire::{self, Role};

/// Marks a token for people and for secret scanners.
const PREFIX: &str = "transom_";
const RANDOM_BYTES: usize = 32;

/// A token in the clear.
#[derive(Clone)]
pub(crate) struct Secret(String);

impl Secret {
    pub(crate) fn generate() -> Result<Self, getrandom::Error> {
        Ok(Self(format!("{PREFIX}{}", random_hex::<RANDOM_BYTES>()?)))
    }

    /// Whether it has the form of a generated token.
    pub(crate) fn looks_generated(&self) -> bool {
        let random = self.0.strip_prefix(PREFIX).and_then(|digits| hex::decode(digits).ok());
        random.is_some_and(|bytes| bytes.len() == RANDOM_BYTES)
    }

    /// Whether a client could send it in an `Authorization` header.
    pub(crate) fn fits_a_header(&self) -> bool {
        !self.0.is_empty() && self.0.bytes().all(|byte| byte.is_ascii_graphic())
    }

    pub(crate) fn hash(&self) -> TokenHash {
        TokenHash::of(&self.0)
    }

    pub(crate) fn reveal(self) -> String {
        self.0
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Secret(..)")
    }
}

pub(crate) fn random_hex<const BYTES: usize>() -> Result<String, getrandom::Error> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes)?;
    Ok(hex::encode(bytes))
}

/// SHA-256 in hex. Stored tokens are 256 random bits, so a slow hash would add nothing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TokenHash(pub(crate) String);

impl TokenHash {
    pub(crate) fn of(secret: &str) -> Self {
        Self(hex::encode(Sha256::digest(secret)))
    }
}

/// What is stored about a token. A revoked one is kept, so that it can never be registered again.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Token {
    pub(crate) name: String,
    pub(crate) role: Role,
    pub(crate) created_at: Timestamp,
    pub(crate) expires_at: Option<Timestamp>,
    pub(crate) revoked_at: Option<Timestamp>,
}

impl Token {
    pub(crate) fn is_revoked(&self) -> bool {
        self.revoked_at.is_some()
    }

    pub(crate) fn has_expired(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|expiry| expiry <= now)
    }

    pub(crate) fn describe(&self) -> wire::Token {
        wire::Token {
            name: self.name.clone(),
            role: self.role,
            created_at: format!("{:.0}", self.created_at),
            expires_at: self.expires_at.map(|expiry| format!("{expiry:.0}")),
        }
    }
}

/// What a route asks of its caller.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Permission {
    FetchFlags,
    Report,
    Read,
    Steer,
    Edit,
    ManageTokens,
    Forget,
}

impl Permission {
    /// The least role that has it.
    pub(crate) fn least_role(self) -> Role {
        match self {
            Self::FetchFlags | Self::Report => Role::Agent,
            Self::Read => Role::Viewer,
            Self::Steer => Role::Operator,
            Self::Edit => Role::Editor,
            Self::ManageTokens | Self::Forget => Role::Admin,
        }
    }

    pub(crate) fn is_granted_to(self, role: Role) -> bool {
        match role {
            Role::Agent => matches!(self, Self::FetchFlags | Self::Report),
            Role::Viewer => matches!(self, Self::FetchFlags | Self::Read),
            Role::Operator => matches!(self, Self::FetchFlags | Self::Read | Self::Steer),
            Role::Editor => matches!(self, Self::FetchFlags | Self::Read | Self::Steer | Self::Edit),
            Role::Admin => true,
        }
    }
}
