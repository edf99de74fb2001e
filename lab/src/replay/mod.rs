//! Plays recorded conversations through real sessions, to compare what each strategy costs and loses.

mod player;
mod recording;
mod report;
mod script;
mod summarizer;
mod tally;
mod verdict;

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result, bail};
use transom_sdk::{Client, Strategy};

use self::player::Played;
pub use self::recording::{Recorded, Recording};
pub use self::report::{Figures, IdentifierFigures, Report};
pub use self::summarizer::Summarizer;
use self::tally::Tally;
use crate::Price;

/// Starts a task of so many units, and returns what counts the units done. That is dropped when the task
/// ends.
pub type Progress = fn(total: u64) -> Box<dyn Fn(u64)>;

/// The settings that all the sessions of a replay share.
pub struct Replay {
    /// The size of the model's window, in tokens.
    pub context_window: u64,
    /// How many times each conversation is played on each client.
    pub repeat: u32,
    /// Whether the model writes notes and searches, besides giving its recorded replies.
    pub charges_recall: bool,
    /// The model that writes summaries. Without one they are filler.
    pub summarizer: Option<Summarizer>,
    /// What to give dollars by.
    pub price: Option<Price>,
}

impl Replay {
    /// Plays every conversation on each of `clients`. `progress` counts recorded replies.
    pub async fn run(
        &self,
        recording: Recording,
        clients: Vec<Client>,
        progress: Progress,
    ) -> Result<Report> {
        let Recording { scripts, recorded, joined, mut warnings } = recording;
        let advance = progress((clients.len() * recorded.replies) as u64 * u64::from(self.repeat));
        let mut results = Results::default();
        for client in clients {
            for (index, (name, script)) in (0..self.repeat).flat_map(|_| scripts.iter().enumerate()) {
                match player::play(self, &client, script, &*advance).await {
                    Err(error) if player::is_too_large(&error) => {
                        results.warn(format!("{name}: it was not played: {error}"));
                        advance(script.replies() as u64);
                    }
                    played => {
                        results.add(played.with_context(|| format!("cannot play {name}"))?, index, name)
                    }
                }
                client.flush().await.context("cannot report to the control plane")?;
            }
        }
        if results.tallies.is_empty()
            && let Some(reason) = results.warnings.first()
        {
            bail!("{reason}");
        }
        warnings.extend(results.warnings);
        let rates = self.price.as_ref().map(|price| &price.rates);
        let strategies = Vec::from_iter(
            results.tallies.iter().map(|(&strategy, tally)| Figures::new(strategy, tally, rates)),
        );
        Ok(Report {
            context_window: self.context_window,
            joined,
            recorded,
            verdict: if self.charges_recall { verdict::sentences(&strategies) } else { Vec::new() },
            strategies,
            price: self.price.clone(),
            assumptions: report::assumptions(self),
            warnings,
        })
    }
}

#[derive(Default)]
struct Results {
    tallies: BTreeMap<Strategy, Tally>,
    warnings: Vec<String>,
    /// A repeated conversation has the same problems again, and each is reported once.
    warned: HashSet<String>,
    /// A repeated conversation has the same prompt sizes, which are charted once for each strategy.
    charted: HashSet<(Strategy, usize)>,
}

impl Results {
    fn add(&mut self, mut played: Played, index: usize, conversation: &str) {
        if !self.charted.insert((played.strategy, index)) {
            played.tally.sizes.clear();
        }
        *self.tallies.entry(played.strategy).or_default() += &played.tally;
        for problem in played.problems {
            self.warn(format!("{}, {conversation}: {problem}", played.strategy));
        }
    }

    fn warn(&mut self, warning: String) {
        if self.warned.insert(warning.clone()) {
            self.warnings.push(warning);
        }
    }
}
