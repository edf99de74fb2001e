//! The hits of a search in a session's history.

use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use transom_sdk::{Archive, Hit};

use super::heading::{Heading, one_line};
use crate::output::Output;

#[derive(Serialize)]
struct Found {
    #[serde(flatten)]
    heading: Heading,
    snippet: String,
}

pub(super) async fn run(archive: &Archive, query: &str, limit: u32, output: Output) -> Result<()> {
    let found = |Hit { item, window, snippet, .. }| Found { heading: Heading::of(&item, window), snippet };
    let hits: Vec<Found> = archive.search(query, limit as usize).await?.into_iter().map(found).collect();
    output.result(&json!({"miss": hits.is_empty(), "hits": hits}), |_| {
        if hits.is_empty() {
            return "Nothing matches, or only common words. Try other words, or part of a name.".to_owned();
        }
        let entry = |Found { heading, snippet }: &Found| {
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
