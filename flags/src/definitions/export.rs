//! Definitions back to text, laid out as a person would write them.

use toml::{Table, Value};

use super::{Definitions, Flag, SHIPPED};

/// A longer array of plain values gets a line for each, which keeps diffs small.
const MAX_ITEMS_ON_A_LINE: usize = 4;

pub(super) fn to_toml(definitions: &Definitions) -> String {
    // Definitions hold only what TOML can express; a round-trip test keeps it so.
    let sections = Table::try_from(definitions).unwrap_or_default();
    let mut tables = Vec::new();
    for (section, entries) in &sections {
        for (name, fields) in entries.as_table().into_iter().flatten() {
            let mut text = header(section, name);
            for (field, value) in fields.as_table().into_iter().flatten() {
                text += &format!("{field} = {}\n", laid_out(value));
            }
            if section == "flags"
                && let (Some(flag), Some(shipped)) = (definitions.flags.get(name), SHIPPED.redefined_by(name))
            {
                text.extend(losses(flag, shipped));
            }
            tables.push(text);
        }
    }
    tables.join("\n")
}

/// The fields that a shipped flag has and `flag` lacks. They must be written out, or they would be inherited.
fn losses(flag: &Flag, shipped: &Flag) -> impl Iterator<Item = &'static str> {
    let lines = [
        (flag.aliases.is_empty() && !shipped.aliases.is_empty()).then_some("aliases = []\n"),
        (!flag.user_override && shipped.user_override).then_some("user_override = false\n"),
        (flag.requires.is_empty() && !shipped.requires.is_empty()).then_some("requires = []\n"),
    ];
    lines.into_iter().flatten()
}

fn header(section: &str, name: &str) -> String {
    let is_bare = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if is_bare { format!("[{section}.{name}]\n") } else { format!("[{section}.{}]\n", Value::from(name)) }
}

fn laid_out(value: &Value) -> String {
    match value {
        Value::Array(items) if items.len() > MAX_ITEMS_ON_A_LINE || items.iter().any(Value::is_table) => {
            let lines: String = items.iter().map(|item| format!("  {item},\n")).collect();
            format!("[\n{lines}]")
        }
        value => value.to_string(),
    }
}
