//! What each of a session's compactions lost.

use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use transom_sdk::{Archive, Fate, Loss, SearchFor, Strategy};

use crate::output::{Output, counted, table};

/// The most identifiers to list among those never needed again. JSON has them all.
const MAX_UNUSED_SHOWN: usize = 10;

#[derive(Serialize)]
struct Compaction {
    window: u32,
    strategy: Strategy,
    /// `known`, or `unknown` where a provider's block may hold any of them.
    contents: &'static str,
    identifiers: usize,
    /// The identifiers that the next window lacks. Those that were used again come first.
    lost: Option<Vec<Fate>>,
}

impl From<Loss> for Compaction {
    fn from(Loss { window, strategy, identifiers, has_block, .. }: Loss) -> Self {
        let count = identifiers.len();
        let mut lost: Vec<Fate> = identifiers.into_iter().filter(|fate| fate.kept != Some(true)).collect();
        lost.sort_by_key(|fate| fate.used_again.unwrap_or(u64::MAX));
        Self {
            window,
            strategy,
            contents: if has_block { "unknown" } else { "known" },
            identifiers: count,
            lost: (!has_block).then_some(lost),
        }
    }
}

pub(super) async fn run(archive: &Archive, id: &str, output: Output) -> Result<()> {
    let compactions: Vec<Compaction> =
        archive.losses(SearchFor::All).await?.into_iter().map(Into::into).collect();
    output.result(&json!({"id": id, "compactions": compactions}), |_| {
        if compactions.is_empty() {
            return "It has had no compaction. `transom replay` shows what one would lose.".to_owned();
        }
        compactions.iter().map(Compaction::text).collect::<Vec<_>>().join("\n\n")
    })
}

impl Compaction {
    fn text(&self) -> String {
        let Self { window, strategy, identifiers, lost, .. } = self;
        let heading = format!("Window {window} to {}, by {strategy}", window + 1);
        let identifiers = counted(*identifiers, "identifier");
        let Some(lost) = lost else {
            return format!(
                "{heading}: unknown. The provider's block cannot be read, and may hold any of {identifiers}."
            );
        };
        if lost.is_empty() {
            return format!("{heading}: lost none of {identifiers}.");
        }
        let used_again = lost.iter().filter(|fate| fate.used_again.is_some()).count();
        let found = lost.iter().filter(|fate| fate.found_by_search == Some(true)).count();
        let shown = &lost[..lost.len().min(used_again + MAX_UNUSED_SHOWN)];
        let row = |fate: &Fate| {
            let used = fate.used_again.map_or_else(|| "no".to_owned(), |item| format!("in item {item}"));
            [
                fate.name.clone(),
                used,
                if fate.found_by_search == Some(true) { "yes" } else { "no" }.to_owned(),
            ]
        };
        let rows = table(["LOST", "USED AGAIN", "SEARCH FINDS IT"], shown.iter().map(row));
        let more = match lost.len() - shown.len() {
            0 => String::new(),
            more => format!("\nand {more} more that were not used again, which --json lists"),
        };
        let figures =
            format!("lost {} of {identifiers}; {used_again} used again; search finds {found}", lost.len());
        format!("{heading}: {figures}.\n{rows}{more}")
    }
}
