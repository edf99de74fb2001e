//! Someone who types a page's commands, with a mock model and a stand-in for their agent.

use std::fs;

use super::page::{self, Step};
use super::shell::Shell;
use crate::support::{Answer, MockModel, Server, assert_contains, checkout_with_docs, eventually};

const PAGES_ADDRESS: &str = "127.0.0.1:7070";
pub(super) const ANY_FREE_ADDRESS: &str = "127.0.0.1:0";

/// Like an agent that knows nothing of Transom, it has no control plane and a data folder of its own.
const CLAUDE: &str = r#"echo "Say hello" | TRANSOM_URL= TRANSOM_STORE= TRANSOM_HOME="$HOME/agent" transom chat \
  --api anthropic --base-url "$ANTHROPIC_BASE_URL/v1" --model claude-sonnet-4-5 --context-window 200000"#;

pub(super) struct Reader {
    pub(super) shell: Shell,
    pub(super) model: MockModel,
    /// What is typed in place of the page's address.
    pub(super) address: String,
}

impl Reader {
    pub(super) fn new() -> Self {
        let model = MockModel::start(200_000, |_| Answer::Say("Hello.".into())).for_any_client();
        let mut shell = Shell::start();
        shell.install_script("claude", CLAUDE);
        let provider = model.url().trim_end_matches("/v1");
        shell.run(&format!("export ANTHROPIC_BASE_URL={provider} ANTHROPIC_API_KEY=made-up"));
        Self { shell, model, address: ANY_FREE_ADDRESS.to_owned() }
    }

    pub(super) fn admin_of(server: &Server) -> Self {
        let mut reader = Self { address: server.address().to_string(), ..Self::new() };
        let token = server.token("reader", "admin");
        reader.shell.run(&format!("export TRANSOM_URL={} TRANSOM_ADMIN_TOKEN={token}", server.url));
        reader
    }

    /// Types the page's commands, with the first text of each swap replaced by the second. Returns what they print.
    pub(super) fn follow(&mut self, path: &str, swaps: &[(&str, &str)]) -> Option<String> {
        let mut text = fs::read_to_string(checkout_with_docs()?.join(path)).unwrap();
        for (written, typed) in swaps {
            assert_contains(&text, written);
            text = text.replace(written, typed);
        }
        let outputs = Vec::from_iter(page::steps(&text).iter().map(|step| self.take(step)));
        assert!(!outputs.is_empty(), "{path} has no commands");
        Some(outputs.concat())
    }

    fn take(&mut self, step: &Step) -> String {
        assert!(!step.commands.contains("transom serve") || step.commands.contains(PAGES_ADDRESS));
        let commands = step.commands.replace(PAGES_ADDRESS, &self.address);
        assert!(!commands.contains(":7070"), "the port cannot be swapped in:\n{commands}");

        let mut output = self.shell.run(&commands);
        if let Some((_, rest)) = output.split_once("Listening on http://") {
            self.address = rest.lines().next().unwrap().to_owned();
        }
        // A status is that of the last check, so the page says to ask again.
        if commands.starts_with("transom rollout status") && step.missing_from(&output).is_some() {
            output = eventually(&format!("a check makes this what the page shows:\n{output}"), || {
                Some(self.shell.run(&commands)).filter(|output| step.missing_from(output).is_none())
            });
        }
        if let Some(line) = step.missing_from(&output.replace(&self.address, PAGES_ADDRESS)) {
            panic!("the page shows\n{line}\nbut\n{commands}printed\n{output}");
        }
        output
    }
}
