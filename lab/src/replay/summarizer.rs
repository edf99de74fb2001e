//! The real model that writes a replay's summaries, if one is named.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use anyhow::{Result, bail};
use tokio::time::timeout;
use transom_sdk::{Deltas, HttpProvider, Provider, ProviderError, Purpose, Reply, Request};

/// A session makes a request this often before it falls back.
const TRIES: u32 = 3;

/// A real model, which writes the summaries in place of filler.
pub struct Summarizer {
    pub(super) model: String,
    pub(super) max_output_tokens: Option<u64>,
    /// Whether its server may be asked for blocks.
    pub(super) compacts: bool,
    provider: HttpProvider,
    has_answered: AtomicBool,
    failures: AtomicU32,
}

impl Summarizer {
    /// `compacts` says that the server also does provider compaction.
    pub fn new(
        provider: HttpProvider,
        model: String,
        max_output_tokens: Option<u64>,
        compacts: bool,
    ) -> Self {
        Self {
            model,
            max_output_tokens,
            compacts,
            provider,
            has_answered: AtomicBool::new(false),
            failures: AtomicU32::new(0),
        }
    }

    /// The inner error is for the session to cope with. The outer one says that the model has never
    /// answered, so that every figure would be a fallback's.
    pub(super) async fn answer(&self, request: &Request) -> Result<Result<Reply, ProviderError>> {
        let answer = timeout(request.timeout(), self.provider.complete(request, &Deltas::ignored()))
            .await
            .unwrap_or_else(|_| Err(ProviderError::fatal(format!("no reply in {:?}", request.timeout()))));
        match &answer {
            Ok(_) => self.has_answered.store(true, Ordering::Relaxed),
            Err(error) if self.should_abort(request, error) => bail!(
                "the model `{}` gave no summary: {error}; check --api, --base-url, --model and the key",
                self.model
            ),
            // The turns are recorded, so even a refused key stops only summaries, and the session can fall
            // back.
            Err(error) if !error.is_overflow() && !error.is_stale_block() => {
                return Ok(Err(for_this_request_only(error)));
            }
            Err(_) => {}
        }
        Ok(answer)
    }

    fn should_abort(&self, request: &Request, error: &ProviderError) -> bool {
        // After each of these, the session asks for a summary in another way.
        let has_other_ways =
            request.purpose() != Purpose::Summary || error.is_overflow() || error.is_stale_block();
        if has_other_ways || self.has_answered.load(Ordering::Relaxed) {
            return false;
        }
        let failures = self.failures.fetch_add(1, Ordering::Relaxed) + 1;
        !error.is_transient() || failures >= TRIES
    }
}

fn for_this_request_only(error: &ProviderError) -> ProviderError {
    let same_kind = if error.is_transient() { ProviderError::transient } else { ProviderError::fatal };
    error.retry_after().into_iter().fold(same_kind(error.to_string()), ProviderError::with_retry_after)
}
