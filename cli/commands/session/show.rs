//! A session's items: window by window, or as the hits of a search.

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::json;
use transom_sdk::{Archive, Hit, Item, Strategy};

use super::rfc3339;
use super::timeline::{Flags, Turn};
use crate::output::Output;

/// How much of each item is printed when there are many.
const PREVIEW_CHARACTERS: usize = 160;

#[derive(Serialize)]
struct ShownItem {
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
    /// Those that it opened with.
    #[serde(flatten)]
    flags: Option<Flags>,
    changes: Vec<Flags>,
}

/// Prints every item in brief, or else item `only` in full.
pub(super) async fn run(archive: &Archive, id: &str, only: Option<u64>, output: Output) -> Result<()> {
    let (mut spans, mut items) = (Vec::new(), Vec::new());
    let (windows, timeline) = (archive.windows().await?, archive.timeline().await?);
    for window in windows {
        let (number, (first_item, last_item)) = (window.number(), window.items().into_inner());
        let wanted = only.map_or(first_item..=last_item, |id| id.max(first_item)..=id.min(last_item));
        for item in archive.items(wanted).await? {
            items.push(ShownItem { heading: Heading::of(&item, number), text: item.text().into_owned() });
        }
        let mut in_force = timeline.flags.iter().filter(|flags| flags.window == number).map(Flags::from);
        let (opened_by, flags, changes) = (window.opened_by(), in_force.next(), in_force.collect());
        spans.push(Span { window: number, opened_by, first_item, last_item, flags, changes });
    }
    let last_item = spans.last().map_or(0, |span| span.last_item);
    ensure!(only.is_none() || !items.is_empty(), "the session's last item is {last_item}");

    let turns = Vec::from_iter(timeline.turns.into_iter().map(Turn::from));
    output.result(&json!({"id": id, "windows": spans, "turns": turns, "items": items}), |_| match only {
        Some(_) => items.iter().map(|shown| shown.text.as_str()).collect(),
        None => outline(&spans, &turns, &items),
    })
}

fn outline(spans: &[Span], turns: &[Turn], items: &[ShownItem]) -> String {
    let aside = |line: String| format!("{:8}[{line}]", "");
    let mut lines = Vec::new();
    let (mut turns, mut items) = (turns.iter().peekable(), items.iter().peekable());
    for span in spans {
        let opened_by = span.opened_by.map(|strategy| format!(", opened by {strategy}")).unwrap_or_default();
        lines.push(format!("Window {}{opened_by}", span.window));
        lines.extend(span.flags.iter().flat_map(Flags::lines).map(aside));
        while let Some(ShownItem { heading, text }) =
            items.next_if(|shown| shown.heading.window == span.window)
        {
            let start: String = text.chars().take(PREVIEW_CHARACTERS).collect();
            let more = if start.len() < text.len() { "…" } else { "" };
            lines.push(format!("{:>6}  {}: {}{more}", heading.item, heading.speaker(), one_line(&start)));
            while let Some(turn) = turns.next_if(|turn| turn.last_item <= heading.item) {
                lines.extend(turn.remark().map(aside));
            }
            let changes = span.changes.iter().filter(|flags| flags.after_item == Some(heading.item));
            lines.extend(changes.flat_map(Flags::lines).map(aside));
        }
    }
    lines.join("\n")
}

/// What is shown of an item besides its text.
#[derive(Serialize)]
struct Heading {
    item: u64,
    window: u32,
    role: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    timestamp: Option<String>,
}

impl Heading {
    fn of(item: &Item, window: u32) -> Self {
        let (tool_name, timestamp) = (item.tool_name().map(str::to_owned), item.timestamp().map(rfc3339));
        Self { item: item.id(), window, role: item.source().role_name(), tool_name, timestamp }
    }

    fn speaker(&self) -> String {
        match &self.tool_name {
            Some(tool) => format!("{} {}", self.role, one_line(tool)),
            None => self.role.to_owned(),
        }
    }
}

pub(super) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[derive(Serialize)]
struct ShownHit {
    #[serde(flatten)]
    heading: Heading,
    snippet: String,
}

/// Prints the hits of a search in the session's history.
pub(super) async fn search(archive: &Archive, query: &str, limit: u32, output: Output) -> Result<()> {
    let found = |Hit { item, window, snippet, .. }| ShownHit { heading: Heading::of(&item, window), snippet };
    let hits: Vec<ShownHit> = archive.search(query, limit as usize).await?.into_iter().map(found).collect();
    output.result(&json!({"miss": hits.is_empty(), "hits": hits}), |_| {
        if hits.is_empty() {
            return "Nothing matches, or only common words. Try other words, or part of a name.".to_owned();
        }
        let entry = |ShownHit { heading, snippet }: &ShownHit| {
            format!(
                "item {}, window {}, {}\n  {}\n",
                heading.item,
                heading.window,
                heading.speaker(),
                one_line(snippet)
            )
        };
        hits.iter().map(entry).collect()
    })
}
