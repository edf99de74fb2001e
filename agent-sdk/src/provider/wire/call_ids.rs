//! Gives each call an id that the API takes and no other call has, and each output its call's.

use std::borrow::Cow;
use std::collections::HashSet;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::sendable::{LONGEST_NAME, is_portable};
use super::{Api, Dialect};

const LONGEST_CHAT_ID: usize = 40;
/// Mistral takes only ids of this many letters and digits, and every other server takes those too.
const SHORT_ID: usize = 9;

/// Who issued an id.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    ThisServer,
    AnotherServer,
    Unknown,
}

pub(super) struct CallIds<'a> {
    api: Api,
    dialect: Dialect,
    taken: HashSet<Cow<'a, str>>,
    /// The calls that await an output: each one's id as logged, and as sent.
    open: Vec<(&'a str, Cow<'a, str>)>,
}

impl<'a> CallIds<'a> {
    pub(super) fn new(api: Api, dialect: Dialect) -> Self {
        Self { api, dialect, taken: HashSet::new(), open: Vec::new() }
    }

    pub(super) fn for_call(&mut self, logged: &'a str, origin: Origin) -> Cow<'a, str> {
        let mut sent = Cow::Borrowed(logged);
        let mut is_acceptable = self.is_acceptable(logged, origin);
        let mut seed = self.taken.len() as u64;
        while !is_acceptable || !self.taken.insert(sent.clone()) {
            let hash = format!("{:016x}", xxh3_64_with_seed(logged.as_bytes(), seed));
            sent = Cow::Owned(match self.api {
                Api::Chat => hash[..SHORT_ID].to_owned(),
                Api::Responses | Api::Anthropic => format!("call_{hash}"),
            });
            is_acceptable = true;
            seed += 1;
        }
        self.open.push((logged, sent.clone()));
        sent
    }

    pub(super) fn for_output(&mut self, logged: &'a str) -> Cow<'a, str> {
        match self.open.iter().position(|&(id, _)| id == logged) {
            Some(call) => self.open.remove(call).1,
            None => Cow::Borrowed(logged),
        }
    }

    fn is_acceptable(&self, id: &str, origin: Origin) -> bool {
        if self.api == Api::Chat && (self.dialect.needs_short_ids || origin == Origin::AnotherServer) {
            return id.len() == SHORT_ID && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
        }
        // LiteLLM keeps a signature in its ids.
        !id.is_empty() && (origin == Origin::ThisServer || !is_unusual(self.api, id))
    }
}

/// Whether the API's owner would refuse the id. It then stands only if the call's native form shows that this
/// server issued it.
pub(super) fn is_unusual(api: Api, id: &str) -> bool {
    match api {
        // Some open models read meaning into ids such as `functions.read:0`.
        Api::Chat => id.len() > LONGEST_CHAT_ID,
        Api::Responses | Api::Anthropic => id.len() > LONGEST_NAME || !id.chars().all(is_portable),
    }
}
