//! The examples that end each command's help.

use clap::Command;

/// Shown by `transom --help`.
const FIRST_STEPS: &[&str] = &[
    "transom demo",
    "transom replay ~/.codex/sessions --context-window 64000",
    "transom run -- claude",
    "transom serve",
    "transom rollout start fresh-windows",
    "transom help rollout status",
];

/// A command shows the lines that begin with its name, so a group shows those of all its subcommands.
const EXAMPLES: &[&str] = &[
    "transom serve",
    "transom serve --listen 127.0.0.1:8070 --database staging.db --check-every 10s",
    "transom console",
    "transom demo",
    "transom demo --exit",
    "transom check flags.toml",
    "transom apply flags.toml --dry-run",
    "transom apply flags.toml --expect-revision 7 --why \"Add the staff cohort\"",
    "transom revert 11 --why \"Revision 12 broke the summaries\"",
    "transom export > flags.toml",
    "transom flag list",
    "transom flag kill token_budget --why \"Turns are failing\"",
    "transom flag revive token_budget",
    "transom explain token_budget --user u-17",
    "transom explain summary_mode --attr version=2.4.0 --flags flags.toml",
    "transom rollout start fresh-windows",
    "transom rollout pause fresh-windows --why \"Release freeze\"",
    "transom rollout resume fresh-windows",
    "transom rollout rollback fresh-windows --why \"Agents repeat their work\"",
    "transom rollout promote fresh-windows",
    "transom rollout status",
    "transom rollout status fresh-windows --by model",
    "transom rollout report fresh-windows",
    "transom metrics",
    "transom feedback --user u-17 --session SESSION_ID --metric csat --value 4",
    "transom log",
    "transom log fresh-windows --limit 5",
    "transom fleet --within 1d",
    "transom token create agents --role agent --expires 90d",
    "transom token list",
    "transom token revoke agents",
    "transom forget --user u-17 --why \"Erasure request 204\"",
    "transom opt in",
    "transom opt out",
    "transom opt reset",
    "transom opt status token_budget",
    "transom run -- claude",
    "transom run -- codex exec \"Rename the port setting\"",
    "transom run --openai http://127.0.0.1:11434/v1 --context-window qwen3=32000 -- python agent.py",
    "transom gateway",
    "transom gateway --listen 127.0.0.1:8171 --openai https://llm.example.com/v1 --log-format json",
    "transom replay my-session.jsonl --context-window 64000",
    "transom replay my-session.jsonl --context-window 64000 --model claude-sonnet-4-5",
    "transom replay ~/.claude/projects --join --context-window 200000 --strategy fresh_window",
    "transom eval --base-url http://127.0.0.1:11434/v1 --model qwen3 --context-window 8000",
    "transom eval --base-url https://api.openai.com/v1 --model gpt-5-mini --context-window 32000 --max-dollars 5",
    "transom chat --base-url http://127.0.0.1:11434/v1 --model qwen3 --context-window 32000",
    "transom sidecar --agent-version 2.4.0",
    "transom session list",
    "transom session import my-session.jsonl",
    "transom session show SESSION_ID --item 12",
    "transom session search SESSION_ID \"which port did we choose\"",
    "transom session lost SESSION_ID",
    "transom session export SESSION_ID > session.jsonl",
    "transom session export --all --output sessions.jsonl",
    "transom session delete SESSION_ID",
    "transom session delete --user u-1",
    "transom mcp --session SESSION_ID",
    "transom codex",
    "transom codex exec \"Rename the port setting\"",
    "transom completions bash > transom.bash && . ./transom.bash",
    "transom completions zsh > _transom",
];

pub(crate) fn attach(root: Command) -> Command {
    let name = root.get_name().to_owned();
    ending_with(root, FIRST_STEPS).mut_subcommands(|command| attach_under(&name, command))
}

fn attach_under(parent: &str, command: Command) -> Command {
    let path = format!("{parent} {}", command.get_name());
    ending_with(command, &examples_of(&path)).mut_subcommands(|command| attach_under(&path, command))
}

fn examples_of(path: &str) -> Vec<&'static str> {
    let runs_it = |example: &&str| *example == path || example.starts_with(&format!("{path} "));
    EXAMPLES.iter().copied().filter(runs_it).collect()
}

fn ending_with(command: Command, examples: &[&str]) -> Command {
    let heading = match examples {
        [] => return command,
        [_] => "Example:",
        _ => "Examples:",
    };
    let remarks = command.get_after_help().map(|text| format!("{text}\n\n")).unwrap_or_default();
    let style = *command.get_styles().get_header();
    command.after_help(format!("{remarks}{style}{heading}{style:#}\n  {}", examples.join("\n  ")))
}

#[cfg(test)]
mod tests {
    use clap::error::ErrorKind;

    use super::*;
    use crate::args::Cli;

    /// As a shell would split it, up to a redirection.
    fn words(example: &str) -> Vec<&str> {
        let mut words = Vec::new();
        for (index, part) in example.split(" > ").next().unwrap().split('"').enumerate() {
            let is_quoted = index % 2 == 1;
            if is_quoted { words.push(part) } else { words.extend(part.split_whitespace()) }
        }
        words
    }

    fn assert_has_examples(command: &mut Command) {
        let help = command.render_long_help().to_string();
        assert!(help.contains("\nExample"), "cli/examples.rs has nothing for:\n{help}");
        let is_ours = |command: &&mut Command| !command.is_hide_set() && command.get_name() != "help";
        command.get_subcommands_mut().filter(is_ours).for_each(assert_has_examples);
    }

    #[test]
    fn every_command_shows_an_example() {
        assert_has_examples(&mut Cli::tree());
    }

    #[test]
    fn every_example_parses() {
        for example in FIRST_STEPS.iter().chain(EXAMPLES) {
            assert_eq!(words(example)[0], "transom");
            if let Err(error) = Cli::tree().try_get_matches_from(words(example)) {
                assert_eq!(error.kind(), ErrorKind::DisplayHelp, "{example}\n{error}");
            }
        }
    }
}
