//! A reader types the commands of each guide, and sees what the page shows.

use std::fs;

use super::reader::{ANY_FREE_ADDRESS, Reader};
use crate::support::{Home, Postgres, Server, assert_contains, checkout_with_docs, eventually};

const MOST_WORDS: usize = 12_000;

#[test]
fn the_readme_puts_an_unchanged_agent_under_a_rollout_and_shows_its_report() {
    let mut reader = Reader::new();
    reader.shell.run("export TRANSOM_URL=");
    let mut machine = Home::new();
    let data = reader.shell.home().join(".local/share/transom");
    machine.set("TRANSOM_HOME", data.to_str().unwrap());
    let server = Server::start_in(machine);
    reader.address = server.address().to_string();

    let Some(output) = reader.follow("README.md", &[]) else { return };
    assert_contains(&output, "Report on fresh-windows");
    eventually("the agent's session is in an arm", || {
        let arms = &server.admin.json("rollout status fresh-windows")["arms"];
        (arms["treatment"]["turns"] == 1 || arms["control"]["turns"] == 1).then_some(())
    });
}

#[test]
fn trying_it_on_your_own_agent() {
    let mut reader = Reader::new();
    reader.shell.run("export TRANSOM_URL=");
    let Some(output) = reader.follow("docs/guides/your-agent.md", &[]) else { return };
    assert_contains(&output, "claude-sonnet-4-5");
    assert!(reader.model.asked()[0].offers("history_search_contents"));
}

#[test]
fn choosing_a_strategy() {
    let mut reader = Reader::new();
    for (folder, transcript) in [
        (".codex/sessions/2026/03/02", include_str!("../transcripts/codex.jsonl")),
        (".claude/projects/shop", include_str!("../transcripts/claude-code.jsonl")),
    ] {
        let folder = reader.shell.home().join(folder);
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("session.jsonl"), transcript).unwrap();
    }
    let url = reader.model.url().to_owned();
    let swaps = [
        ("https://api.openai.com/v1", url.as_str()),
        ("--context-window 32000", "--context-window 4000 --cases 1 --strategy fresh_window"),
    ];
    let Some(output) = reader.follow("docs/guides/choose-a-strategy.md", &swaps) else { return };
    assert_eq!(output.matches("Played in a window").count(), 2, "{output}");
    assert_contains(&output, "Read the answers in");
}

#[test]
fn a_first_rollout_leaves_nothing_behind() {
    let mut reader = Reader::new();
    let Some(_) = reader.follow("docs/guides/first-rollout.md", &[]) else { return };
    assert_ne!(reader.address, ANY_FREE_ADDRESS, "no server was started");
    assert!(reader.shell.exit_leaves_no_process(), "the server was left running");
    assert_eq!(fs::read_dir(reader.shell.home()).unwrap().count(), 0, "files were left in the home folder");
}

#[test]
fn proving_a_gain() {
    let server = Server::start();
    let Some(output) = Reader::admin_of(&server).follow("docs/guides/prove-a-gain.md", &[]) else { return };
    assert_contains(&output, "Report on fresh-windows");
}

#[test]
fn connecting_an_agent() {
    let server = Server::start();
    let Some(_) = Reader::admin_of(&server).follow("docs/guides/connect-an-agent.md", &[]) else { return };
    assert_eq!(server.admin.json("fleet")["agents"], 1);
}

#[test]
fn changing_flags() {
    let server = Server::start();
    let Some(_) = Reader::admin_of(&server).follow("docs/guides/change-flags.md", &[]) else { return };
    assert!(!server.admin.ok("export").stdout.contains("new_prompt"));
}

#[test]
fn handling_personal_data() {
    let server = Server::start();
    let mut reader = Reader::admin_of(&server);
    reader.shell.run("TRANSOM_USER=u-17 transom run -- claude");
    let Some(_) = reader.follow("docs/guides/personal-data.md", &[]) else { return };
    assert_contains(&reader.shell.run("cat u-17.jsonl"), "Say hello");
    assert!(!reader.shell.run("transom session list").contains("claude-sonnet-4-5"));
}

#[test]
fn stopping_harm_by_the_runbook() {
    let server = Server::start();
    server.admin.ok("rollout start fresh-windows");
    let Some(_) = Reader::admin_of(&server).follow("docs/guides/runbook.md", &[]) else { return };
    assert_eq!(server.admin.json("rollout status fresh-windows")["state"], "rolled_back");
}

#[test]
#[ignore = "needs PostgreSQL: .ci/postgres"]
fn running_in_production_on_postgres() {
    let (postgres, mut reader) = (Postgres::start(), Reader::new());
    for program in ["openssl", "pg_dump", "pg_restore"] {
        reader.shell.install(program);
    }
    let written = "postgres://transom:PASSWORD@db.example.com/transom?sslmode=verify-full";
    let Some(_) = reader.follow("docs/guides/production.md", &[(written, &postgres.url())]) else { return };
    assert!(reader.shell.exit_leaves_no_process(), "the server was left running");
}

#[test]
#[ignore = "needs PostgreSQL: .ci/postgres"]
fn running_agents_as_replicas_on_postgres() {
    let (postgres, mut reader) = (Postgres::start(), Reader::new());
    reader.shell.run("TRANSOM_URL= transom run -- claude");
    let written = "postgres://agent:PASSWORD@db.example.com/agents?sslmode=verify-full";
    let Some(_) = reader.follow("docs/guides/replicas.md", &[(written, &postgres.url())]) else { return };
    assert_contains(&reader.shell.run("transom session list"), "claude-sonnet-4-5");
}

#[test]
fn the_guides_stay_short() {
    let Some(root) = checkout_with_docs() else { return };
    let guides = fs::read_dir(root.join("docs/guides")).unwrap();
    let texts = guides.map(|guide| fs::read_to_string(guide.unwrap().path()).unwrap());
    let words: usize = texts.map(|text| text.split_whitespace().count()).sum();
    assert!(words < MOST_WORDS, "the guides have {words} words");
}
