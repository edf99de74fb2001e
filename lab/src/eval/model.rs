//! Calls to the model: each reply is kept, so that a run can be resumed, and paid for within a limit.

use std::cell::Cell;
use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde_json::json;
use transom_events::{Counter, Counters};
use transom_sdk::{Deltas, Item, Provider, ProviderError, Purpose, Reply, Request, Source, ToolCall, Usage};
use xxhash_rust::xxh3::xxh3_128;

use crate::Price;
use crate::sim::SimulatedModel;

const TRIES: u32 = 5;
const SEARCH: &str = "history_search_contents";

#[derive(Debug, thiserror::Error)]
#[error(
    "the next call could pass --max-dollars, and no case is finished; run it again with more, and it goes on"
)]
pub(super) struct OverBudget;

/// What a run has asked of the model.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Spent {
    /// Calls that were made.
    pub calls: u64,
    /// Calls that a kept reply answered.
    pub reused: u64,
    /// The prompts of those that were made.
    pub input_tokens: u64,
    /// Their replies.
    pub output_tokens: u64,
    /// What they cost, if the model has a price.
    pub dollars: Option<f64>,
}

impl Spent {
    pub(super) fn times(self, cases: u32) -> Self {
        let times = |count: u64| count * u64::from(cases);
        let (calls, input_tokens, output_tokens) =
            (times(self.calls), times(self.input_tokens), times(self.output_tokens));
        Self {
            calls,
            reused: 0,
            input_tokens,
            output_tokens,
            dollars: self.dollars.map(|dollars| dollars * f64::from(cases)),
        }
    }
}

/// The replies so far, and what they cost.
pub struct Ledger {
    price: Option<Price>,
    max_dollars: f64,
    book: Mutex<Book>,
}

#[derive(Default)]
struct Book {
    replies: HashMap<String, Reply>,
    file: Option<File>,
    spent: Spent,
    /// The most that the calls under way can cost.
    promised: f64,
}

impl Ledger {
    pub(super) fn in_memory(price: Option<Price>) -> Self {
        Self { price, max_dollars: f64::INFINITY, book: Mutex::default() }
    }

    /// Reads the replies that `path` holds, and adds new ones to it. A line that a crash cut short is asked again.
    pub fn open(path: &Path, price: Option<Price>, max_dollars: Option<f64>) -> Result<Self> {
        let (mut file, mut bytes) =
            (File::options().create(true).read(true).append(true).open(path)?, Vec::new());
        file.read_to_end(&mut bytes)?;
        if bytes.last().is_some_and(|last| *last != b'\n') {
            writeln!(file)?;
        }
        let replies =
            bytes.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect();
        let book = Mutex::new(Book { replies, file: Some(file), ..Book::default() });
        Ok(Self { price, max_dollars: max_dollars.unwrap_or(f64::INFINITY), book })
    }

    pub(super) fn spent(&self) -> Spent {
        let spent = self.book().spent;
        Spent { dollars: self.price.as_ref().map(|_| spent.dollars.unwrap_or_default()), ..spent }
    }

    fn book(&self) -> MutexGuard<'_, Book> {
        self.book.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn dollars(&self, usage: Usage) -> f64 {
        self.price.as_ref().map_or(0.0, |price| price.rates.dollars(&counters(usage)))
    }

    fn kept(&self, key: &str) -> Option<Reply> {
        let mut book = self.book();
        let reply = book.replies.get(key)?.clone();
        book.spent.reused += 1;
        Some(reply)
    }

    fn promise(&self, dollars: f64) -> Result<(), OverBudget> {
        let mut book = self.book();
        if book.spent.dollars.unwrap_or_default() + book.promised + dollars > self.max_dollars {
            return Err(OverBudget);
        }
        book.promised += dollars;
        Ok(())
    }

    fn settle(&self, promised: f64, usage: Usage, key: String, reply: &Reply) -> Result<()> {
        let mut book = self.book();
        book.promised -= promised;
        let Spent { calls, input_tokens, output_tokens, dollars, .. } = &mut book.spent;
        *calls += 1;
        *input_tokens += usage.input_tokens;
        *output_tokens += usage.output_tokens;
        *dollars.get_or_insert(0.0) += self.dollars(usage);
        if let Some(file) = &mut book.file {
            file.write_all(format!("{}\n", json!([key, reply])).as_bytes()).context("cannot keep a reply")?;
        }
        book.replies.insert(key, reply.clone());
        Ok(())
    }
}

pub(super) fn counters(usage: Usage) -> Counters {
    let mut counters = Counters::default();
    counters[Counter::InputTokens] = usage.input_tokens;
    counters[Counter::CachedTokens] = usage.cached_tokens;
    counters[Counter::CacheWriteTokens] = usage.cache_write_tokens;
    counters[Counter::OutputTokens] = usage.output_tokens;
    counters
}

pub(super) struct Asker<'a, P> {
    provider: &'a P,
    ledger: &'a Ledger,
    /// Set by the first call that fails or cannot be paid for. No other begins after that.
    has_stopped: Cell<bool>,
}

impl<'a, P: Provider> Asker<'a, P> {
    pub(super) fn new(provider: &'a P, ledger: &'a Ledger) -> Self {
        Self { provider, ledger, has_stopped: Cell::new(false) }
    }

    pub(super) fn has_stopped(&self) -> bool {
        self.has_stopped.get()
    }

    /// An error ends the run, since it would otherwise be graded as forgetting.
    pub(super) async fn ask(&self, request: &Request) -> Result<Reply> {
        let key = key(request);
        if let Some(reply) = self.ledger.kept(&key) {
            return Ok(reply);
        }
        ensure!(!self.has_stopped(), OverBudget);
        self.pay_for(key, request).await.inspect_err(|_| self.has_stopped.set(true))
    }

    async fn pay_for(&self, key: String, request: &Request) -> Result<Reply> {
        // Our estimate of a prompt can be a third too low.
        let most =
            self.ledger.dollars(Usage::new(request.estimated_tokens() / 2 * 3, request.max_output_tokens()));
        self.ledger.promise(most)?;
        let reply = self.call(request).await?;
        let written = reply.items().iter().map(Item::estimated_tokens).sum();
        let usage = reply.usage().unwrap_or(Usage::new(request.estimated_tokens(), written));
        self.ledger.settle(most, usage, key, &reply)?;
        Ok(reply)
    }

    async fn call(&self, request: &Request) -> Result<Reply> {
        let mut tries = 1;
        loop {
            let answer =
                tokio::time::timeout(request.timeout(), self.provider.complete(request, &Deltas::ignored()))
                    .await;
            match answer
                .unwrap_or_else(|_| Err(ProviderError::fatal(format!("no reply in {:?}", request.timeout()))))
            {
                Ok(reply) => return Ok(reply),
                Err(error) if error.is_transient() && tries < TRIES => {
                    tokio::time::sleep(error.retry_after().unwrap_or(Duration::from_millis(250 << tries)))
                        .await;
                }
                Err(error) if error.is_overflow() => {
                    bail!("the model's window is smaller than --context-window: {error}")
                }
                Err(error) => {
                    bail!("the model gave no reply: {error}; check --api, --base-url, --model and the key")
                }
            }
            tries += 1;
        }
    }
}

/// All that the model sees of a request. Items' dates differ from run to run, and are left out.
fn key(request: &Request) -> String {
    let items = Vec::from_iter(request.items().iter().map(|item| (item.content(), item.native())));
    let seen = json!([
        request.purpose(),
        request.instructions(),
        request.tools(),
        items,
        request.max_output_tokens()
    ]);
    format!("{:032x}", xxh3_128(seen.to_string().as_bytes()))
}

/// Stands in for the model in an estimate. Its prompt cache never expires.
pub(super) struct StandIn(Mutex<SimulatedModel>);

impl Default for StandIn {
    fn default() -> Self {
        Self(Mutex::new(SimulatedModel::new(u64::MAX)))
    }
}

impl Provider for StandIn {
    async fn complete(&self, request: &Request, _: &Deltas<'_>) -> Result<Reply, ProviderError> {
        let mut model = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if request.purpose() != Purpose::Turn {
            return model.summarize(request);
        }
        let question = request.items().last().filter(|item| item.source() == Source::User);
        let question = question.filter(|_| request.tools().iter().any(|tool| tool.name() == SEARCH));
        let search = |item: &Item| {
            Item::tool_call(ToolCall::new("c", SEARCH, json!({"query": item.text()}).to_string()))
        };
        model.reply(
            request,
            vec![question.map_or_else(|| Item::assistant("The answer, in a few words."), search)],
        )
    }
}
