//! `transom replay`

mod chart;
mod report;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::value_parser;
use indicatif::{ProgressBar, ProgressFinish};
use transom_events::Strategy;
use transom_lab::replay::{Recording, Replay, Summarizer};
use transom_lab::{Price, STRATEGIES, Settings};
use transom_sdk::{Client, ClientBuilder, Config};

use crate::args::Global;
use crate::model_options::ModelOptions;
use crate::remote::{Endpoint, Remote};
use crate::{flags_file, output};

/// More warnings would scroll the table away. JSON has them all.
const MAX_WARNINGS_SHOWN: usize = 10;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Transcripts, or folders of them: the sessions of Claude Code, Codex and other agents, or lists of messages
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Play all the conversations end to end, as one session
    #[arg(long)]
    join: bool,
    /// The size of the model's window, in tokens
    #[arg(long, value_name = "N", value_parser = crate::args::tokens)]
    context_window: u64,
    /// Play only this strategy; may be repeated
    #[arg(long = "strategy", value_name = "STRATEGY", value_parser = strategy(), conflicts_with = "report_to")]
    strategies: Vec<Strategy>,
    /// Give a shipped flag this value, such as auto_recall=true; may be repeated
    #[arg(long = "set", value_name = "FLAG=VALUE", conflicts_with = "report_to")]
    settings: Vec<String>,
    /// Let this control plane's flags pick each session's strategy, and report to it as an agent would
    #[arg(long, value_name = "URL")]
    report_to: Option<String>,
    /// Play each conversation this many times, each as a new session
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    repeat: u32,
    /// Give dollars at this model's prices. With --base-url, it also writes the summaries
    #[arg(long)]
    model: Option<String>,
    /// Take the model's prices from this definitions file, if it has them
    #[arg(long = "flags", value_name = "FILE", requires = "model")]
    definitions: Option<PathBuf>,
    #[command(flatten)]
    server: SummarizerOptions,
}

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Real summaries")]
struct SummarizerOptions {
    /// Send the conversations here to be summarised. It ends in /v1. A key is taken from OPENAI_API_KEY
    /// or ANTHROPIC_API_KEY
    #[arg(long, value_name = "URL", requires = "model")]
    base_url: Option<String>,
    #[command(flatten)]
    options: ModelOptions,
    /// The server can compact, so ask it for the blocks of the strategy `provider`
    #[arg(long, requires = "base_url")]
    provider_compaction: bool,
}

pub(super) fn strategy() -> impl TypedValueParser<Value = Strategy> {
    PossibleValuesParser::new(STRATEGIES.iter().map(|strategy| strategy.as_str()))
        .try_map(|name| Strategy::from_name(&name).ok_or("there is no such strategy"))
}

pub(crate) async fn run(args: Args, global: &Global) -> Result<()> {
    let replay = Replay {
        context_window: args.context_window,
        repeat: args.repeat,
        // Notes and searches are an assumption. If reported, they would count as evidence against a rollout.
        charges_recall: args.report_to.is_none(),
        summarizer: args.server.summarizer(args.model.as_ref())?,
        price: args.price()?,
    };
    let recording = Recording::read(&args.paths, args.join, progress_bar)?;
    let clients = args.clients(&recording).await?;
    let report = replay.run(recording, clients, progress_bar).await?;
    show_warnings(&report.warnings);
    global.output.result(&report, report::text)
}

/// Draws on stderr, and only if that is a terminal.
pub(super) fn progress_bar(total: u64) -> Box<dyn Fn(u64)> {
    let bar = ProgressBar::new(total).with_finish(ProgressFinish::AndClear);
    bar.tick();
    Box::new(move |done| bar.inc(done))
}

impl SummarizerOptions {
    fn summarizer(&self, model: Option<&String>) -> Result<Option<Summarizer>> {
        let (Some(url), Some(model)) = (&self.base_url, model) else {
            return Ok(None);
        };
        let (provider, cap) = (self.options.provider(url)?, self.options.max_output_tokens);
        Ok(Some(Summarizer::new(provider, model.clone(), cap, self.provider_compaction)))
    }
}

impl Args {
    /// A model without a price is an error only if it was named for nothing else.
    fn price(&self) -> Result<Option<Price>> {
        let Some(model) = &self.model else { return Ok(None) };
        let price = flags_file::price(model, self.definitions.as_deref())?;
        ensure!(price.is_some() || self.server.base_url.is_some(), flags_file::unpriced(model));
        Ok(price)
    }

    /// Every conversation is played on each of these.
    async fn clients(&self, recording: &Recording) -> Result<Vec<Client>> {
        if let Some(url) = &self.report_to {
            return Ok(vec![reporting_to(url, recording.client()).await?]);
        }
        let (settings, mut clients) = (Settings::parse(&self.settings)?, Vec::new());
        for strategy in STRATEGIES {
            if self.strategies.is_empty() || self.strategies.contains(strategy) {
                let flags = settings.choosing(*strategy).flags()?;
                clients.push(recording.client().flags(flags).build().await?);
            }
        }
        Ok(clients)
    }
}

/// A client that follows the control plane at `url` and reports to it. The user's overrides do not apply.
async fn reporting_to(url: &str, builder: ClientBuilder) -> Result<Client> {
    let endpoint = Endpoint::resolve(Some(url), &Config::load()?)?;
    let mut builder = builder.replayed().url(endpoint.url.as_str());
    if let Some(token) = &endpoint.token {
        builder = builder.token(&token.secret);
    }
    // An agent would start without the server's flags, and so put its first sessions in no arm.
    let remote = Remote::new(endpoint)?.named_by("--report-to");
    let flags = remote.flag_set().await.context("cannot get the control plane's flags")?;
    Ok(builder.flags(flags).build().await?)
}

fn show_warnings(warnings: &[String]) {
    warnings.iter().take(MAX_WARNINGS_SHOWN).for_each(output::warn);
    if warnings.len() > MAX_WARNINGS_SHOWN {
        output::warn(format_args!("and {} more, which --json lists", warnings.len() - MAX_WARNINGS_SHOWN));
    }
}
