//! What a random session was told and has sent, and the promises that are checked against that.

use std::collections::BTreeMap;

use transom_sdk::{Archive, Item, Purpose, Request, Source};

use crate::mock::Asked;

#[derive(Default)]
pub struct Ledger {
    /// The open turn's request, while it must be in every prompt.
    pub live_request: Option<String>,
    /// A request was refused and none accepted since, so the next may be of a window that is only on trial.
    pub is_after_refusal: bool,
    /// Every text that the session has acknowledged, in order.
    said: Vec<String>,
    /// Who wrote each item that a request has shown.
    shown: BTreeMap<u64, Source>,
    /// The turn's last prompt, and its window.
    last_prompt: (u32, String),
}

impl Ledger {
    pub fn acknowledged(&mut self, text: impl Into<String>) {
        self.said.push(text.into());
    }

    pub fn check_request(&mut self, request: &Request, prompt: &Asked, window: u32, window_size: u64) {
        let size = request.estimated_tokens() + request.max_output_tokens();
        assert!(size <= window_size, "{size} tokens were knowingly sent to a window of {window_size}");
        for (arguments, result) in &prompt.rounds {
            let named = result.strip_prefix("for ").and_then(|rest| rest.split_once(" => "));
            assert!(named.is_none_or(|(call, _)| call == arguments), "{arguments} has another call's result");
        }
        let logged = request.items().iter().filter(|item| item.id() > 0);
        self.shown.extend(logged.map(|item| (item.id(), item.source())));
        if request.purpose() != Purpose::Turn {
            return;
        }

        if let Some(live) = &self.live_request {
            assert!(prompt.rendered.contains(live), "the live request is gone");
        }
        let (last_window, last_prompt) = &self.last_prompt;
        let grew = prompt.rendered.starts_with(last_prompt);
        if !grew && window == *last_window && self.is_after_refusal {
            return;
        }
        assert!(grew || window != *last_window, "window {window} changed other than at its end");
        self.last_prompt = (window, prompt.rendered.clone());
    }

    pub async fn check_log(&self, archive: &Archive) {
        let items = archive.items(1..=u64::MAX).await.unwrap();
        let windows = archive.windows().await.unwrap();
        let in_windows: Vec<u64> = windows.iter().flat_map(|window| window.items()).collect();
        assert_eq!(in_windows, items.iter().map(Item::id).collect::<Vec<_>>(), "each item has one window");

        for (&id, &source) in &self.shown {
            assert_eq!(items.get(id as usize - 1).map(Item::source), Some(source), "item {id}");
        }
        let mut unread = items.iter();
        for text in &self.said {
            assert!(unread.any(|item| item.text() == *text), "the log lacks {text:.60}");
        }
    }
}
