//! Measures what a model remembers under each strategy. Generated sessions run through the real engine, with the
//! model's own summaries, notes and searches, and code grades its answers to questions about what was said.

mod case;
mod facts;
mod grade;
mod model;
mod report;
mod run;
mod statistics;
mod subject;
#[cfg(test)]
mod tests;
mod verdict;
mod words;

use anyhow::{Result, ensure};
use futures_util::{StreamExt, stream};
use transom_events::written_dollars;
use transom_sdk::{Provider, Strategy};

use self::case::Case;
pub use self::case::Kind;
pub use self::grade::Miss;
use self::model::{Asker, OverBudget, StandIn};
pub use self::model::{Ledger, Spent};
pub use self::report::{Figures, Misses, Report, Score};
pub use self::run::Graded;
use self::run::Outcome;
use self::subject::Subject;
use crate::{Price, Settings, counted};

/// A smaller window cannot hold a whole session for the control.
const LEAST_WINDOW: u64 = 3_000;

/// What to measure.
pub struct Eval {
    /// The model's name.
    pub model: String,
    /// The model's window. A whole session fills most of it, so sessions compact in a smaller one.
    pub context_window: u64,
    /// The cap on a reply, if the user chose one.
    pub max_output_tokens: Option<u64>,
    /// Each strategy, with the flags that it runs under.
    pub strategies: Vec<(Strategy, Settings)>,
    /// How many sessions each strategy gets.
    pub cases: u32,
    /// Picks the sessions.
    pub seed: u64,
    /// How many sessions run at once.
    pub parallel: usize,
    /// What to give dollars by.
    pub price: Option<Price>,
}

impl Eval {
    /// Each of `strategies` under `settings`. With `both_ways`, each is also run with `auto_recall`, unless
    /// `settings` decide that.
    pub fn arms(strategies: &[Strategy], settings: &Settings, both_ways: bool) -> Vec<(Strategy, Settings)> {
        let recalling =
            (both_ways && settings.get("auto_recall").is_none()).then(|| settings.or("auto_recall", true));
        let ways = Vec::from_iter([settings].into_iter().chain(&recalling));
        strategies
            .iter()
            .flat_map(|&strategy| ways.iter().map(move |way| (strategy, way.choosing(strategy))))
            .collect()
    }

    /// How many questions a run asks.
    pub fn probes(&self) -> u64 {
        (self.subjects().len() * self.case(0).probes.len()) as u64 * u64::from(self.cases)
    }

    /// About what a run would take, going by its first case on a stand-in that searches once for each question.
    pub async fn estimate(&self) -> Result<Spent> {
        let (ledger, case) = (Ledger::in_memory(self.price.clone()), self.checked_case(0)?);
        for subject in self.subjects() {
            run::session(self, &subject, &case, &Asker::new(&StandIn::default(), &ledger), &|_| {}).await?;
        }
        Ok(ledger.spent().times(self.cases))
    }

    /// Runs every case. If the ledger's limit stops it, the report is of the cases that every strategy finished.
    /// `heard` is given each answer as it is graded.
    pub async fn run(
        &self,
        provider: &impl Provider,
        ledger: &Ledger,
        heard: &dyn Fn(&Graded),
    ) -> Result<Report> {
        let (subjects, asker) = (self.subjects(), Asker::new(provider, ledger));
        let cases = (0..self.cases).map(|number| self.checked_case(number)).collect::<Result<Vec<_>>>()?;
        let sessions = cases.iter().flat_map(|case| subjects.iter().map(move |subject| (subject, case)));
        let sessions = stream::iter(sessions.take_while(|_| !asker.has_stopped()));
        let running = sessions.map(|(subject, case)| run::session(self, subject, case, &asker, heard));
        // Calls that are under way when one fails are paid for, so they are awaited and kept. No session runs far
        // ahead of a slow one, or the dollars could run out with no case finished.
        let results: Vec<Result<Outcome>> = running.buffered(self.parallel.max(1)).collect().await;
        let (mut outcomes, mut errors) = (Vec::new(), Vec::new());
        for result in results {
            match result {
                Ok(outcome) if errors.is_empty() => outcomes.push(outcome),
                Ok(_) => {}
                Err(error) => errors.push(error),
            }
        }
        errors.sort_by_key(|error| error.is::<OverBudget>());
        let is_enough = |error: &anyhow::Error| error.is::<OverBudget>() && outcomes.len() >= subjects.len();
        if let Some(error) = errors.into_iter().next().filter(|error| !is_enough(error)) {
            let Spent { calls, dollars, .. } = ledger.spent();
            let dollars =
                dollars.map(|dollars| format!(", for {}", written_dollars(dollars))).unwrap_or_default();
            return Err(error.context(format!("stopped after {}{dollars}", counted(calls as usize, "call"))));
        }
        Ok(Report::new(self, &subjects, &outcomes, ledger.spent()))
    }

    /// The controls come first.
    fn subjects(&self) -> Vec<Subject> {
        let strategies =
            self.strategies.iter().map(|(strategy, settings)| Subject::Strategy(*strategy, settings.clone()));
        [Subject::Whole, Subject::Nothing].into_iter().chain(strategies).collect()
    }

    fn output_tokens(&self) -> u64 {
        self.max_output_tokens.unwrap_or((self.context_window / 16).clamp(256, 8_192))
    }

    /// A third of the window is left free, since a model counts tokens otherwise than we estimate them.
    fn case(&self, number: u32) -> Case {
        Case::new(self.seed, number, self.context_window.saturating_sub(self.output_tokens()) / 3 * 2)
    }

    fn checked_case(&self, number: u32) -> Result<Case> {
        let least = LEAST_WINDOW + self.max_output_tokens.unwrap_or(0);
        ensure!(
            self.context_window >= least,
            "a whole session must fit the window, so --context-window must be at least {least}"
        );
        Ok(self.case(number))
    }
}
