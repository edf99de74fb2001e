//! The help of every command, which scripts rely on. `UPDATE_EXPECT=1` rewrites `help.txt`.

use expect_test::expect_file;

use crate::support::Home;

#[test]
fn every_commands_help_is_as_pinned() {
    let mut home = Home::new();
    // No stream of the command is a terminal, so this alone sets the width.
    home.set("COLUMNS", "110");

    let pinned = expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/tests/promises/help.txt")];
    pinned.assert_eq(&help_from(&home, "help"));
}

/// What these words print, followed by the help of each subcommand that it lists.
fn help_from(home: &Home, words: &str) -> String {
    let help = home.ok(words).stdout;
    let lines: Vec<&str> = help.lines().map(str::trim_end).collect();
    let mut all = format!("$ transom {words}\n{}\n", lines.join("\n"));

    let listed = lines.iter().skip_while(|line| **line != "Commands:").take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    for name in names.filter(|name| !matches!(*name, "" | "help")) {
        all.push('\n');
        all.push_str(&help_from(home, &format!("{words} {name}")));
    }
    all
}
