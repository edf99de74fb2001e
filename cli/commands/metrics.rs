//! `transom metrics`

use anyhow::Result;
use transom_control_plane::wire::{MetricInfo, MetricList};
use transom_flags::Metrics;

use crate::args::Global;
use crate::output::table;
use crate::remote::Remote;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// List only the metrics that Transom ships, which needs no control plane
    #[arg(long)]
    shipped: bool,
}

pub(crate) async fn run(args: Args, global: &Global) -> Result<()> {
    let list = match args.shipped {
        true => MetricList::from(&Metrics::default()),
        false => Remote::connect(global)?.get(&["metrics"]).await?,
    };
    global.output.result(&list, |list| {
        let table = table(["METRIC", "UNIT", "BETTER", "FEEDBACK", "MEANING"], list.metrics.iter().map(row));
        format!(
            "{table}\n\nDollars go by your [prices], or else by those published on {}.",
            list.prices_as_of
        )
    })
}

fn row(MetricInfo { name, meaning, unit, better, range, .. }: &MetricInfo) -> [String; 5] {
    let feedback = range.map_or_else(|| "-".to_owned(), |[least, most]| format!("{least} to {most}"));
    [name.clone(), unit.to_string(), better.to_string(), feedback, meaning.clone()]
}
