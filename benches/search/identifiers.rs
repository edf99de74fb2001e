//! How often one search finds an identifier again, on real transcripts.
//!
//! It tries every identifier that a user or a model used, so all that a compaction could lose.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use transom_sdk::{Item, Source};

use super::transcripts::{Imported, import_all};
use crate::home::Home;

const TOP: usize = 5;
const SENTENCES: [&str; 5] = [
    "where did we use {} earlier",
    "what was the error with {} when running the tests",
    "{} definition and changes made to the code",
    "previous discussion about {}, what did the user decide?",
    "find the file or function that mentions `{}`",
];

#[derive(Default)]
struct Score {
    tried: u32,
    found: u32,
}

pub(crate) async fn run(folder: &Path) -> Result<()> {
    let home = Home::new()?;
    let forms = ["alone", "in a sentence", "its middle two thirds", "its middle half"];
    let mut scores = forms.map(|_| Score::default());
    for Imported { archive, items } in import_all(&home, folder).await? {
        let said = items.iter().filter(|item| matches!(item.source(), Source::User | Source::Model));
        let names: BTreeSet<String> = said.flat_map(Item::identifiers).collect();
        for (name, sentence) in names.iter().zip(SENTENCES.iter().cycle()) {
            let queries =
                [Some(name.as_str()), Some(&sentence.replace("{}", name)), middle(name, 6), middle(name, 4)];
            for (query, score) in queries.iter().zip(&mut scores) {
                let Some(query) = query else { continue };
                let hits = archive.search(query, TOP).await?;
                let holds = |item: &Item| item.text().contains(name) || item.identifiers().contains(name);
                let found = hits.iter().any(|hit| holds(&hit.item));
                score.tried += 1;
                score.found += u32::from(found);
                if !found {
                    eprintln!("missed {name} by {query:?}");
                }
            }
        }
    }

    println!("{:<22} {:>8} {:>12}", "query", "searches", "in the top 5");
    for (form, Score { tried, found }) in forms.iter().zip(scores) {
        println!("{form:<22} {tried:>8} {:>11.2}%", 100.0 * f64::from(found) / f64::from(tried));
    }
    Ok(())
}

/// `name` less one `part`th from each end, and at least a character, if five characters are left.
fn middle(name: &str, part: usize) -> Option<&str> {
    let cut = (name.len() / part).max(1);
    name.get(cut..name.len() - cut).filter(|fragment| fragment.len() >= 5)
}
