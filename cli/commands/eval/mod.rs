//! `transom eval`

mod report;

use std::cell::RefCell;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::value_parser;
use transom_control_plane::http::is_loopback;
use transom_events::Strategy;
use transom_lab::eval::{Eval, Graded, Ledger};
use transom_lab::{STRATEGIES, Settings};
use transom_sdk::Config;
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use super::replay::{progress_bar, strategy};
use crate::args::Global;
use crate::model_options::ModelOptions;
use crate::{flags_file, output};

/// How many sessions run at once against a server that is not on this machine.
const REMOTE_PARALLEL: usize = 4;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The server's address, ending in /v1. A key is taken from OPENAI_API_KEY or ANTHROPIC_API_KEY
    #[arg(long, value_name = "URL")]
    base_url: String,
    /// The model's name
    #[arg(long)]
    model: String,
    /// The most tokens that the model is sent. Sessions are two thirds as long, so less is cheaper
    #[arg(long, value_name = "N", value_parser = window)]
    context_window: u64,
    #[command(flatten)]
    options: ModelOptions,
    /// Measure only this strategy; may be repeated. Else all but `provider`, each with and without auto_recall
    #[arg(long = "strategy", value_name = "STRATEGY", value_parser = strategy())]
    strategies: Vec<Strategy>,
    /// Give a shipped flag this value, such as auto_recall=true; may be repeated
    #[arg(long = "set", value_name = "FLAG=VALUE")]
    settings: Vec<String>,
    /// How many sessions each strategy gets. Each has ten questions
    #[arg(long, value_name = "N", default_value_t = 6, value_parser = value_parser!(u32).range(1..=1_000))]
    cases: u32,
    /// Picks the sessions
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Stop before this run's calls could cost more than this
    #[arg(long, value_name = "D")]
    max_dollars: Option<f64>,
    /// Take the model's prices from this definitions file, if it has them
    #[arg(long = "flags", value_name = "FILE")]
    definitions: Option<PathBuf>,
    /// How many sessions run at once; else 1 for a server on this machine, and 4 for any other
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..))]
    parallel: Option<u8>,
    /// Only say what it would cost
    #[arg(long)]
    dry_run: bool,
}

pub(crate) async fn run(args: Args, global: &Global) -> Result<()> {
    let (provider, eval) = (args.options.provider(&args.base_url)?, args.eval()?);
    let estimate = eval.estimate().await?;
    if args.dry_run {
        return global.output.result(&estimate, |estimate| report::estimate(&eval, estimate));
    }
    let folder = args.folder()?;
    output::note(report::estimate(&eval, &estimate));
    output::note(format_args!("Replies are kept in {}, so the same command resumes.", folder.display()));
    let ledger = Ledger::open(&folder.join("replies.jsonl"), eval.price.clone(), args.max_dollars);
    let ledger = ledger.with_context(|| format!("cannot keep replies in {}", folder.display()))?;

    let (advance, answers) = (progress_bar(eval.probes()), RefCell::new(String::new()));
    let heard = |graded: &Graded| {
        advance(1);
        answers.borrow_mut().extend([serde_json::json!(graded).to_string(), "\n".to_owned()]);
    };
    let found = eval.run(&provider, &ledger, &heard).await;
    drop(advance);
    let path = folder.join("answers.jsonl");
    fs::write(&path, answers.take()).with_context(|| format!("cannot write {}", path.display()))?;
    global.output.result(&found?, |found| report::text(found, &path))
}

impl Args {
    fn eval(&self) -> Result<Eval> {
        let price = flags_file::price(&self.model, self.definitions.as_deref())?;
        ensure!(self.max_dollars.is_none_or(|dollars| dollars >= 0.0), "--max-dollars must be 0 or more");
        ensure!(price.is_some() || self.max_dollars.is_none(), flags_file::unpriced(&self.model));
        let is_wanted = |strategy: &Strategy| match self.strategies.is_empty() {
            true => *strategy != Strategy::Provider,
            false => self.strategies.contains(strategy),
        };
        let strategies = Vec::from_iter(STRATEGIES.iter().copied().filter(is_wanted));
        let is_local = Url::parse(&self.base_url).is_ok_and(|url| is_loopback(&url));
        Ok(Eval {
            model: self.model.clone(),
            context_window: self.context_window,
            max_output_tokens: self.options.max_output_tokens,
            strategies: Eval::arms(
                &strategies,
                &Settings::parse(&self.settings)?,
                self.strategies.is_empty(),
            ),
            cases: self.cases,
            seed: self.seed,
            parallel: self.parallel.map_or(if is_local { 1 } else { REMOTE_PARALLEL }, usize::from),
            price,
        })
    }

    /// One for each way of calling a model, since that decides its replies.
    fn folder(&self) -> Result<PathBuf> {
        let way = format!("{}\n{}\n{}", self.base_url, self.model, self.options.description());
        let name = self.model.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
        let folder = Config::load()?
            .data_dir()
            .join("eval")
            .join(format!("{name:.60}-{:08x}", xxh3_64(way.as_bytes()) as u32));
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        Ok(folder)
    }
}

fn window(text: &str) -> Result<u64, &'static str> {
    let tokens = crate::args::tokens(text)?;
    if tokens <= 2_000_000 { Ok(tokens) } else { Err("give at most 2000000 tokens") }
}
