//! The help of every command, which scripts rely on. It is pinned as a page of the manual, which `UPDATE_EXPECT=1`
//! rewrites.

use expect_test::expect_file;

use crate::support::{Home, checkout_with_docs};

const INTRODUCTION: &str = "# Commands

This page is generated from `transom help`. Every command also takes the global options of the first section.
[Command details](command-details.md) has what the help leaves out, such as each command's JSON.
";

#[test]
fn every_commands_help_is_as_pinned() {
    let Some(root) = checkout_with_docs() else { return };
    let mut home = Home::new();
    // No stream of the command is a terminal, so this alone sets the width.
    home.set("COLUMNS", "110");

    let mut helps = helps_from(&home, "");
    let (_, rest) = helps[0].1.split_once("Global options:").unwrap();
    let global_options = format!("\n\nGlobal options:{}", rest.split_once("\n\n").unwrap().0);
    for (_, help) in &mut helps[1..] {
        *help = help.replace(&global_options, "");
    }
    let sections = helps.iter().map(|(words, help)| format!("\n## transom{words}\n\n```text\n{help}\n```\n"));
    let page = format!("{INTRODUCTION}{}", String::from_iter(sections));
    expect_file![root.join("docs/reference/commands.md")].assert_eq(&page);
}

/// These words with their help, followed by the same for each subcommand that it lists.
fn helps_from(home: &Home, words: &str) -> Vec<(String, String)> {
    let help = home.ok(&format!("help{words}")).stdout;
    let lines: Vec<&str> = help.lines().map(str::trim_end).collect();
    let mut all = vec![(words.to_owned(), lines.join("\n"))];

    let listed = lines.iter().skip_while(|line| **line != "Commands:").take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    for name in names.filter(|name| !matches!(*name, "" | "help")) {
        all.extend(helps_from(home, &format!("{words} {name}")));
    }
    all
}
