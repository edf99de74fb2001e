//! `transom feedback`

use anyhow::Result;
use transom_control_plane::wire::{Feedback, FeedbackTaken};
use transom_events::Reading;

use crate::args::Global;
use crate::remote::Remote;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The user's id, as agents are given it
    #[arg(long, value_name = "ID")]
    user: String,
    /// The session's id
    #[arg(long, value_name = "ID")]
    session: String,
    /// A metric of your own, or task_success
    #[arg(long, value_name = "NAME")]
    metric: String,
    /// A number in the metric's range, or true or false
    #[arg(long, allow_negative_numbers = true, value_parser = reading)]
    value: Reading,
    /// A later value with this id replaces this one; else the metric's name, so a session has one value
    #[arg(long)]
    id: Option<String>,
}

fn reading(text: &str) -> Result<Reading, &'static str> {
    let text = text.trim().to_ascii_lowercase();
    let number = text.parse().ok().filter(|number: &f64| number.is_finite()).map(Reading::Number);
    let reading = number.or_else(|| text.parse().ok().map(Reading::YesOrNo));
    reading.ok_or("expected a number such as 4 or 0.75, with a point for decimals, or true or false")
}

pub(crate) async fn run(Args { user, session, metric, value, id }: Args, global: &Global) -> Result<()> {
    let feedback = Feedback { user, session, metric, value, id };
    let taken = Remote::connect(global)?.post(&["feedback"], &feedback).await?;
    global.output.result(&taken, |FeedbackTaken { metric, value, session_known, .. }| {
        let stored = format!("Stored {value} for {metric}.");
        match session_known {
            true => stored,
            false => format!(
                "{stored} No rollout has had that session of that user yet, so it waits seven days for it."
            ),
        }
    })
}
