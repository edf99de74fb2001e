//! Codex, which takes its provider's address as a `-c` option.

use std::ffi::OsString;

use super::Launch;

/// The model provider that Codex's config chooses.
#[derive(Debug)]
pub struct Codex {
    /// The config key of the provider's base URL.
    pub key: String,
    /// Its value, if it has one.
    pub base_url: Option<String>,
}

impl Codex {
    pub(super) fn redirect(&self, launch: &mut Launch, gateway: &str) {
        let at = after_the_last_setting(&launch.arguments);
        launch.arguments.splice(at..at, ["-c".into(), format!(r#"{}="{gateway}/v1""#, self.key).into()]);
    }
}

/// Of two settings the later wins, and the user's may be the very one that the gateway now stands in for.
fn after_the_last_setting(words: &[OsString]) -> usize {
    let mut after = 0;
    for (index, word) in words.iter().take_while(|word| *word != "--").enumerate() {
        match &*word.to_string_lossy() {
            "-c" | "--config" if index + 1 < words.len() => after = index + 2,
            "-c" => {}
            word if word.starts_with("-c") || word.starts_with("--config=") => after = index + 1,
            _ => {}
        }
    }
    after
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::Agent;
    use crate::launch::tests::{launched, words};

    #[test]
    fn our_setting_follows_the_users_own() {
        let codex = Agent::Codex(Codex { key: "openai_base_url".into(), base_url: None });
        let cases = [
            ("exec hi", "OURS exec hi"),
            ("-c a=1 exec --config b=2 hi", "-c a=1 exec --config b=2 OURS hi"),
            ("exec -ca=1 -- -c x", "exec -ca=1 OURS -- -c x"),
            ("exec -c", "OURS exec -c"),
        ];
        for (typed, expected) in cases {
            let expected = expected.replace("OURS", r#"-c openai_base_url="http://127.0.0.1:9/v1""#);
            let launch = launched(&codex, typed);
            assert_eq!((launch.arguments, launch.variables.len()), (words(&expected), 0));
        }
    }
}
