//! A session's items, window by window.

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::json;
use transom_sdk::{Archive, Strategy};

use super::heading::{Heading, one_line};
use crate::output::Output;

/// How much of each item is printed when there are many.
const PREVIEW_CHARACTERS: usize = 160;

#[derive(Serialize)]
struct Shown {
    #[serde(flatten)]
    heading: Heading,
    text: String,
}

#[derive(Serialize)]
struct Span {
    window: u32,
    opened_by: Option<Strategy>,
    first_item: u64,
    last_item: u64,
}

/// Prints every item in brief, or else item `only` in full.
pub(super) async fn run(archive: &Archive, id: &str, only: Option<u64>, output: Output) -> Result<()> {
    let (mut spans, mut items) = (Vec::new(), Vec::new());
    for window in archive.windows().await? {
        let (number, (first_item, last_item)) = (window.number(), window.items().into_inner());
        let wanted = only.map_or(first_item..=last_item, |id| id.max(first_item)..=id.min(last_item));
        for item in archive.items(wanted).await? {
            items.push(Shown { heading: Heading::of(&item, number), text: item.text().into_owned() });
        }
        spans.push(Span { window: number, opened_by: window.opened_by(), first_item, last_item });
    }
    let last_item = spans.last().map_or(0, |span| span.last_item);
    ensure!(only.is_none() || !items.is_empty(), "the session's last item is {last_item}");

    output.result(&json!({"id": id, "windows": spans, "items": items}), |_| match only {
        Some(_) => items.iter().map(|shown| shown.text.as_str()).collect(),
        None => outline(&spans, &items),
    })
}

fn outline(spans: &[Span], items: &[Shown]) -> String {
    let mut lines = Vec::new();
    let mut items = items.iter().peekable();
    for span in spans {
        let opened_by = span.opened_by.map(|strategy| format!(", opened by {strategy}")).unwrap_or_default();
        lines.push(format!("Window {}{opened_by}", span.window));
        while let Some(Shown { heading, text }) = items.next_if(|shown| shown.heading.window == span.window) {
            let start: String = text.chars().take(PREVIEW_CHARACTERS).collect();
            let more = if start.len() < text.len() { "…" } else { "" };
            lines.push(format!("{:>6}  {}: {}{more}", heading.item, heading.speaker(), one_line(&start)));
        }
    }
    lines.join("\n")
}
