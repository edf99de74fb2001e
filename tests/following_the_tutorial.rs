//! A new user types the commands of `docs/tutorial.md`, and sees what the page shows.

mod page;
mod shell;

use std::fs;

use crate::support::{assert_contains, checkout_with_docs, eventually};
use page::Step;
use shell::Shell;

const PAGES_ADDRESS: &str = "127.0.0.1:7070";
const ANY_FREE_ADDRESS: &str = "127.0.0.1:0";

fn tutorial() -> Option<Vec<Step>> {
    let page = checkout_with_docs()?.join("docs/tutorial.md");
    Some(page::steps(&fs::read_to_string(page).unwrap()))
}

#[test]
fn it_works_word_for_word_in_an_empty_home() {
    let Some(steps) = tutorial() else { return };
    let mut shell = Shell::start();
    let mut address = ANY_FREE_ADDRESS.to_owned();

    for step in steps {
        assert!(!step.commands.contains("transom serve") || step.commands.contains(PAGES_ADDRESS));
        let commands = step.commands.replace(PAGES_ADDRESS, &address);
        assert!(!commands.contains("7070"), "the port cannot be swapped in:\n{commands}");

        let mut output = shell.run(&commands);
        if let Some((_, rest)) = output.split_once("Listening on http://") {
            address = rest.lines().next().unwrap().to_owned();
        }
        // A status is that of the last check, so the page says to ask again.
        if commands.starts_with("transom rollout status") && step.missing_from(&output).is_some() {
            output = eventually(&format!("a check makes this what the page shows:\n{output}"), || {
                Some(shell.run(&commands)).filter(|output| step.missing_from(output).is_none())
            });
        }
        if let Some(line) = step.missing_from(&output.replace(&address, PAGES_ADDRESS)) {
            panic!("the page shows\n{line}\nbut\n{commands}printed\n{output}");
        }
    }

    assert_ne!(address, ANY_FREE_ADDRESS, "no server was started");
    assert!(shell.exit_leaves_no_process(), "the server was left running");
    assert_eq!(fs::read_dir(shell.home()).unwrap().count(), 0, "files were left in the home folder");
}

#[test]
fn its_first_step_replays_what_codex_and_claude_code_have_kept() {
    let Some(steps) = tutorial() else { return };
    let mut shell = Shell::start();
    for (folder, transcript) in [
        (".codex/sessions/2026/03/02", include_str!("transcripts/codex.jsonl")),
        (".claude/projects/shop", include_str!("transcripts/claude-code.jsonl")),
    ] {
        let folder = shell.home().join(folder);
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("session.jsonl"), transcript).unwrap();
    }

    let output = shell.run(&steps[0].commands);
    assert_contains(&output, "fresh_window");
    assert_eq!(output.matches("Played in a window").count(), 2, "{output}");
}
