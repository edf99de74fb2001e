//! Which providers a gateway calls.

use url::Url;

use super::Variables;
use crate::settings::{Settings, SetupError};

pub(super) const OPENAI_BASE_URL: &str = "OPENAI_BASE_URL";
pub(super) const ANTHROPIC_BASE_URL: &str = "ANTHROPIC_BASE_URL";
const OPENAI: &str = "https://api.openai.com/v1";
const ANTHROPIC: &str = "https://api.anthropic.com/v1";

/// The providers' base URLs, as far as one source names them. Each ends in `/v1`.
#[derive(Debug, Default, PartialEq)]
pub struct Addresses {
    /// For Chat Completions and Responses.
    pub openai: Option<String>,
    /// For Messages.
    pub anthropic: Option<String>,
}

impl Addresses {
    /// These, and where one is missing, the other's.
    #[must_use]
    pub fn or(self, other: &Self) -> Self {
        Self {
            openai: self.openai.or_else(|| other.openai.clone()),
            anthropic: self.anthropic.or_else(|| other.anthropic.clone()),
        }
    }

    /// A gateway that calls these, or else what the variables name, or else the vendors.
    pub fn settings(self, variables: &Variables) -> Result<Settings, SetupError> {
        let named = Self {
            openai: variables.get(OPENAI_BASE_URL).cloned(),
            anthropic: variables.get(ANTHROPIC_BASE_URL).cloned(),
        };
        let Self { openai, anthropic } = self.or(&named);
        let openai = parse(openai.as_deref().unwrap_or(OPENAI), "--openai", OPENAI_BASE_URL, OPENAI)?;
        let anthropic = parse(
            &with_v1(anthropic.as_deref().unwrap_or(ANTHROPIC)),
            "--anthropic",
            ANTHROPIC_BASE_URL,
            ANTHROPIC,
        )?;
        Ok(Settings::new(openai, anthropic))
    }
}

/// Anthropic's own clients leave `/v1` out of their base URL, and some others do not.
pub(super) fn with_v1(url: &str) -> String {
    let url = url.trim().trim_end_matches('/');
    format!("{}/v1", url.strip_suffix("/v1").unwrap_or(url))
}

/// The error leaves the text out, since that may hold a password.
fn parse(text: &str, option: &str, variable: &str, example: &str) -> Result<Url, SetupError> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| {
        SetupError(format!(
            "a provider's address is not an HTTP URL; give {option} or {variable} one like {example}"
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::tests::variables;

    fn chosen(given: Addresses, set: &[(&str, &str)]) -> [String; 2] {
        let settings = given.settings(&variables(set)).unwrap();
        [settings.openai.into(), settings.anthropic.into()]
    }

    #[test]
    fn what_is_given_beats_the_variables_which_beat_the_vendors() {
        assert_eq!(chosen(Addresses::default(), &[]), [OPENAI, ANTHROPIC]);

        let set = [(OPENAI_BASE_URL, "http://o/v1"), (ANTHROPIC_BASE_URL, "http://a/claude/")];
        assert_eq!(chosen(Addresses::default(), &set), ["http://o/v1", "http://a/claude/v1"]);

        let given = Addresses { openai: Some("http://given/v1".into()), anthropic: None };
        assert_eq!(
            chosen(given, &[set[0], (ANTHROPIC_BASE_URL, "http://a/v1")]),
            ["http://given/v1", "http://a/v1"]
        );
    }

    #[test]
    fn a_bad_address_is_refused_and_not_repeated() {
        let given = Addresses { openai: None, anthropic: Some("me:secret@host".into()) };
        let error = given.settings(&Variables::new()).unwrap_err().to_string();
        assert!(error.contains("--anthropic") && !error.contains("secret"), "{error}");
    }
}
