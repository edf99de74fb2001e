//! The reference's tables are generated from the code. `UPDATE_EXPECT=1` rewrites them.

use std::fs;

use expect_test::expect_file;
use serde_json::Value;
use transom_events::with_commas;

use crate::support::{Home, Server, checkout_with_docs};

/// Each limit's part of Transom, what it counts, and the file and constant that set it.
const LIMITS: &[[&str; 4]] = &[
    ["Definitions", "Bytes in the file, with its `users_file`s", "flags/src/definitions/mod.rs", "MAX_BYTES"],
    ["", "Flags, the shipped ones included", "flags/src/check/flags.rs", "MAX_FLAGS"],
    ["", "Flags that one flag `requires`", "flags/src/check/flags.rs", "MAX_PREREQUISITES"],
    ["", "Characters in a name", "flags/src/key.rs", "MAX_KEY_BYTES"],
    ["", "Ids in a cohort", "flags/src/check/cohorts.rs", "MAX_IDS"],
    ["", "Ids in all cohorts", "flags/src/check/cohorts.rs", "MAX_IDS_IN_ALL"],
    ["", "Stages in a rollout", "flags/src/check/rollouts.rs", "MAX_STAGES"],
    ["", "Metrics of your own", "flags/src/check/metrics.rs", "MAX_METRICS"],
    ["", "Prices", "flags/src/check/metrics.rs", "MAX_PRICES"],
    ["", "Keys and values together", "flags/src/check/size.rs", "MAX_VALUES"],
    ["", "Keys, tables and arrays together", "flags/src/check/size.rs", "MAX_STRUCTURES"],
    ["", "TOML tokens, punctuation and spaces included", "flags/src/check/size.rs", "MAX_TOKENS"],
    ["Control plane", "Rollouts that serve at once", "control-plane/src/change/rollouts.rs", "MAX_SERVING"],
    ["", "Bytes in a `why`", "control-plane/src/change/mod.rs", "MAX_WHY_BYTES"],
    ["", "Levels of nesting in a JSON body", "control-plane/src/api/nesting.rs", "MAX_NESTING"],
    ["", "Events in a batch", "events/src/batch.rs", "MAX_BATCH_EVENTS"],
    ["", "Bytes in a batch, after gunzip", "events/src/batch.rs", "MAX_BATCH_BYTES"],
    ["Sessions", "Bytes in an item", "agent-sdk/src/item/mod.rs", "LARGEST_BYTES"],
    ["", "Notes", "agent-sdk/src/tools/notes.rs", "MOST_FILES"],
    ["", "Bytes in a note", "agent-sdk/src/tools/notes.rs", "LARGEST_FILE"],
    ["", "Bytes in all notes", "agent-sdk/src/tools/notes.rs", "MOST_BYTES"],
    ["Gateway", "Bytes in a request, after decompression", "gateway/src/server.rs", "LARGEST_BODY"],
    ["Sidecar", "Bytes in a message", "bridges/src/sidecar/stdio.rs", "MAX_LINE_BYTES"],
];

#[test]
fn it_lists_every_shipped_metric() {
    let listed = Home::new().json("metrics --shipped");
    let rows = listed["metrics"].as_array().unwrap().iter().map(|metric| {
        let [name, unit, better, meaning] =
            ["name", "unit", "better", "meaning"].map(|key| metric[key].as_str().unwrap());
        format!("| `{name}` | {unit} | {better} | {meaning} |")
    });
    assert_table("metrics.md", "| Metric | Unit | Better | Meaning |", rows);
}

#[test]
fn it_lists_every_shipped_flag() {
    let shipped: toml_edit::DocumentMut = transom_flags::SHIPPED.parse().unwrap();
    let rows = shipped["flags"].as_table().unwrap().iter().map(|(key, flag)| {
        let default = flag["default"].to_string();
        let may_set = flag.get("user_override").and_then(|item| item.as_bool()).unwrap_or(false);
        let (may_set, meaning) = (if may_set { "yes" } else { "no" }, flag["description"].as_str().unwrap());
        format!("| `{key}` | `{}` | {may_set} | {meaning} |", default.trim())
    });
    assert_table("flags.md", "| Flag | Default | Users may set it | Meaning |", rows);
}

#[test]
fn it_lists_every_route() {
    let mut document: Value = Server::start().get("/openapi.json").parse().unwrap();
    document.sort_all_objects();
    let mut rows = Vec::new();
    for (path, operations) in document["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            let role = operation["x-least-role"].as_str().unwrap_or("none");
            let summary = operation["summary"].as_str().unwrap();
            let parameters = operation["parameters"].as_array().into_iter().flatten();
            let in_query = parameters.filter(|parameter| parameter["in"] == "query");
            let names = in_query.map(|parameter| format!("`{}`", parameter["name"].as_str().unwrap()));
            let (method, query) = (method.to_uppercase(), Vec::from_iter(names).join(", "));
            rows.push(format!("| `{method} {path}` | {role} | {summary} | {query} |"));
        }
    }
    assert_table("api.md", "| Route | Least role | What it does | Query |", rows);
}

#[test]
fn it_gives_the_limits_that_the_code_has() {
    let Some(root) = checkout_with_docs() else { return };
    let rows = LIMITS.iter().map(|[part, thing, file, constant]| {
        let source = fs::read_to_string(root.join(file)).unwrap();
        let (_, rest) = source.split_once(&format!("const {constant}: usize = ")).unwrap();
        let (value, _) = rest.split_once(';').unwrap();
        let limit = match value.strip_suffix(" << 20") {
            Some(mebibytes) => format!("{mebibytes} MiB"),
            None => with_commas(&value.replace('_', "")),
        };
        format!("| {part} | {thing} | {limit} |")
    });
    assert_table("limits.md", "| Part | Thing | Limit |", rows);
}

/// Compares the rows under `header`, and leaves the rest of the page as it is.
fn assert_table(page: &str, header: &str, rows: impl IntoIterator<Item = String>) {
    let Some(root) = checkout_with_docs() else { return };
    let path = root.join("docs/reference").join(page);
    let text = fs::read_to_string(&path).unwrap();
    let (before, rest) = text.split_once(header).unwrap();
    let (_, after) = rest.split_once("\n\n").unwrap();
    let rule = "|---".repeat(header.matches('|').count() - 1);
    let rows = Vec::from_iter(rows).join("\n");
    expect_file![path].assert_eq(&format!("{before}{header}\n{rule}|\n{rows}\n\n{after}"));
}
