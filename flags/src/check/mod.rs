//! From text to [`Definitions`]. The parsed TOML is walked by hand rather than by serde, which would
//! stop at the first mistake: each reader reports what is wrong, leaves that part out and goes on.

mod cohorts;
mod conditions;
mod flags;
mod interplay;
mod limits;
mod metrics;
mod names;
mod node;
mod report;
mod rollouts;
mod shipped;
mod size;
mod users_file;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use self::interplay::Places;
use self::names::Names;
use self::node::{Fields, Node};
use self::report::Report;
pub use self::report::{Checked, Diagnostic, Mistakes, Severity};
use crate::definitions::Definitions;

/// In a longer file only the first syntax error is reported, since the parser would keep every one in memory.
const MAX_TOKENS_TO_RECOVER: usize = 100_000;

/// Given a `users_file` as written, returns its text or why there is none.
pub(crate) type ReadFile<'a> = dyn FnMut(&str) -> Result<String, String> + 'a;

/// The flags of `shipped` are added to those of `text`, unless it defines them itself.
pub(crate) fn check(
    text: &str,
    shipped: &Definitions,
    read_file: &mut ReadFile<'_>,
) -> Result<Checked, Mistakes> {
    let mut report = Report::default();
    let definitions = parse(text, &mut report).and_then(|root| read(&root, shipped, read_file, &mut report));
    report.finish(text, definitions)
}

fn parse<'a>(text: &'a str, report: &mut Report) -> Option<Node<'a>> {
    let (root, errors) = if size::measure(text, report)? <= MAX_TOKENS_TO_RECOVER {
        DeTable::parse_recoverable(text)
    } else {
        match DeTable::parse(text) {
            Ok(root) => (root, Vec::new()),
            Err(error) => (Spanned::new(0..0, DeTable::new()), vec![error]),
        }
    };
    for error in &errors {
        report.syntax_error(error.span().unwrap_or(0..0), error.message());
    }
    // What a parser recovers from broken syntax is a guess, and mistakes found in it would mislead.
    errors.is_empty().then(|| Node::new(root.span(), DeValue::Table(root.into_inner())))
}

fn read(
    root: &Node<'_>,
    shipped: &Definitions,
    read_file: &mut ReadFile<'_>,
    report: &mut Report,
) -> Option<Definitions> {
    let sections =
        Fields::read(root, "the file", &["cohorts", "flags", "metrics", "prices", "rollouts"], report)?;
    let mut names = Names::new();
    let mut places = Places::default();

    let cohorts = cohorts::read(sections.get("cohorts"), read_file, &mut names, report);
    let flags = flags::read(sections.get("flags"), shipped, &mut names, &mut places, report)?;
    names.defined_metrics = metrics::read(sections.get("metrics"), &mut names, report);
    let prices = metrics::prices(sections.get("prices"), report);
    let rollouts = rollouts::read(sections.get("rollouts"), &names, &mut places, report);

    let definitions = Definitions { cohorts, flags, metrics: names.defined_metrics, prices, rollouts };
    interplay::check(&definitions, &places, report);
    Some(definitions)
}
