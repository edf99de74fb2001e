//! Keeps key-shaped strings out of summaries, notes, errors and what the history tools return.
//!
//! It goes by shape alone, so a secret that looks like ordinary text gets through.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

const MARK: &str = "[redacted]";

/// Keys that are recognised by their issuer's prefix. An escaped line break in JSON counts as a boundary.
const PREFIXED: &[&str] = &[
    r"sk-[A-Za-z0-9_-]{20,}",
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
    r"gh[pousr]_[A-Za-z0-9]{20,}",
    r"github_pat_[A-Za-z0-9_]{20,}",
    r"glpat-[A-Za-z0-9_-]{20,}",
    r"xox[abeprs]-[A-Za-z0-9-]{10,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    r"AIza[A-Za-z0-9_-]{30,}",
    r"(?:hf|npm|gsk|transom)_[A-Za-z0-9]{30,}",
    r"eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}",
];

/// A private key, up to its last line, or to the end of its base64 if it was cut short.
const PRIVATE_KEY: &str = concat!(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----",
    r"(?:[A-Za-z0-9+/=\s\\]*-----END [A-Z ]*PRIVATE KEY-----|[A-Za-z0-9+/=\r\n\\]*)",
);

/// Secrets that are recognised by what precedes them: a label, `Bearer`, or a URL's user name.
const LABELLED: &str = concat!(
    r#"(?i-u:(?:api[_-]?key|secret(?:_access)?(?:_key)?|token|password)\\?["']?\s?[:=]\s?\\?["']?|bearer )"#,
    r"(?<value>[A-Za-z0-9/+_-]{20,}=*)",
    r"|://[A-Za-z0-9_.-]{1,64}:(?<password>[A-Za-z0-9!$%&*+_.~^-]{4,128})@",
);

static KEYS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let prefixed = PREFIXED.join("|");
    Regex::new(&format!(r"(?:(?-u:\b)|\\[nrt])(?<key>{prefixed})|(?<block>{PRIVATE_KEY})|{LABELLED}")).ok()
});

/// A URL's user name and password, or the query of a URL or of a bare path.
static URL_SECRETS: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"(?<scheme>://)[^\s/"]*@|\?[\w.%\[\]-]+=[^\s"'<>)]*"#).ok());

/// As [`redact`], for an error's message, which can do without a URL's credentials and query too.
pub(crate) fn redact_error(message: &str) -> String {
    let Some(secrets) = &*URL_SECRETS else { return redact(message).into_owned() };
    redact(&secrets.replace_all(message, "$scheme")).into_owned()
}

/// `text` with each key-shaped string replaced by a mark.
pub(crate) fn redact(text: &str) -> Cow<'_, str> {
    let Some(keys) = &*KEYS else { return Cow::Borrowed(text) };
    let mut clean = String::new();
    let mut copied = 0;
    for found in keys.captures_iter(text) {
        // A long value with no digit is more likely a variable's name than a key.
        let value = found.name("value").filter(|value| value.as_str().contains(|c: char| c.is_ascii_digit()));
        let secret = value.or_else(|| ["key", "block", "password"].iter().find_map(|name| found.name(name)));
        if let Some(secret) = secret {
            clean.push_str(&text[copied..secret.start()]);
            clean.push_str(MARK);
            copied = secret.end();
        }
    }
    if copied == 0 {
        return Cow::Borrowed(text);
    }
    Cow::Owned(clean + &text[copied..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_go_and_their_surroundings_stay() {
        let tail = "a1B2".repeat(8);
        let cases = [
            (format!("use sk-{tail}, please"), "use [redacted], please"),
            (format!(r#"{{"env":"A=1\nghp_{tail}"}}"#), r#"{"env":"A=1\n[redacted]"}"#),
            (format!("Authorization: Bearer {tail}"), "Authorization: Bearer [redacted]"),
            (format!("DB_PASSWORD=\"{tail}\""), "DB_PASSWORD=\"[redacted]\""),
            ("postgres://app:hunter22@db/x".to_owned(), "postgres://app:[redacted]@db/x"),
            (format!("-----BEGIN PRIVATE KEY-----\n{tail}\n-----END PRIVATE KEY----- ok"), "[redacted] ok"),
        ];
        for (text, clean) in cases {
            assert_eq!(redact(&text), clean);
        }
    }

    #[test]
    fn ordinary_names_are_left_alone() {
        let text = "task-runner-configuration-file, token = next_token_from_the_stream, http://host:8080/a@b";

        assert_eq!(redact(text), text);
    }
}
