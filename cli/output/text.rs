//! Shapes text for a terminal. Pure.

use comfy_table::{Table, presets};

const LINE_WIDTH: usize = 100;

/// Aligned columns without borders, so that `grep` and `awk` work on them.
pub(crate) fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows = rows.into_iter().map(|row| row.map(|cell| printable(&cell)));
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header).add_rows(rows);
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt()
}

/// A conversation or a description can hold escape sequences, and a terminal would obey them.
pub(crate) fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() && !matches!(character, '\n' | '\t'), "")
}

pub(crate) fn indented(text: &str, spaces: usize) -> String {
    let lines = text.lines().map(|line| format!("{:spaces$}{line}", "").trim_end().to_owned());
    lines.collect::<Vec<_>>().join("\n")
}

/// Fills lines to a width that any terminal or mail has room for. `marker` starts the first line, and the others are
/// indented as far.
pub(crate) fn paragraph(marker: &str, text: &str) -> String {
    let indent = " ".repeat(marker.len());
    let options = textwrap::Options::new(LINE_WIDTH).initial_indent(marker).subsequent_indent(&indent);
    textwrap::fill(text, options.break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation))
}
