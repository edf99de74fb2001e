//! All the threads of one launch. They are followed as Codex writes, and again before each call is answered.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::sync::Mutex;
use tokio::task::block_in_place;
use transom_sdk::bridge::Launch;
use transom_sdk::{ToolCall, ToolOutput};

use super::open_files::Inspector;
use super::session_files::{Meta, SessionFiles};
use super::thread::Thread;
use crate::mcp::Sessions;

#[derive(Clone)]
pub(super) struct Threads {
    inspector: Inspector,
    shared: Arc<Mutex<Followed>>,
}

struct Followed {
    launch: Launch,
    before: SessionFiles,
    codex: u32,
    /// Files that have been seen open, and whose first line is not yet whole.
    unread: HashSet<PathBuf>,
    seen: HashSet<PathBuf>,
    by_id: HashMap<String, Thread>,
    problems: BTreeSet<String>,
}

impl Threads {
    pub(super) fn new(launch: Launch, before: SessionFiles, codex: u32) -> Self {
        let (unread, seen, by_id, problems) = Default::default();
        let followed = Followed { launch, before, codex, unread, seen, by_id, problems };
        Self { inspector: Inspector::of_this_system(), shared: Arc::new(Mutex::new(followed)) }
    }

    pub(super) async fn follow(self) {
        loop {
            {
                let mut followed = self.shared.lock().await;
                followed.look(self.inspector).await;
                for thread in followed.by_id.values_mut() {
                    // It is tried again, and `finish` tells of a failure that lasts.
                    let _ = thread.follow().await;
                }
            }
            tokio::time::sleep(self.inspector.pause()).await;
        }
    }

    /// Reads each file to its end, and returns what went wrong.
    pub(super) async fn finish(self, crashed: bool) -> BTreeSet<String> {
        let mut followed = self.shared.lock().await;
        followed.open_unread().await;
        for (id, mut thread) in std::mem::take(&mut followed.by_id) {
            if let Err(error) = thread.close(crashed).await {
                followed.problems.insert(format!("the end of thread {id} is not reported: {error:#}"));
            }
        }
        std::mem::take(&mut followed.problems)
    }
}

impl Followed {
    async fn look(&mut self, inspector: Inspector) {
        let open = block_in_place(|| inspector.session_files(self.codex));
        self.unread.extend(open.into_iter().filter(|path| self.seen.insert(path.clone())));
        self.open_unread().await;
    }

    async fn open_unread(&mut self) {
        for path in self.unread.clone() {
            let Some(Meta { id, .. }) = Meta::of(&path) else { continue };
            self.unread.remove(&path);
            match Thread::open(&self.launch, &id, &path, self.before.bytes_before(&path)).await {
                Ok(thread) => drop(self.by_id.insert(id, thread)),
                Err(error) => drop(self.problems.insert(format!("thread {id} was not followed: {error:#}"))),
            }
        }
    }

    async fn caught_up(&mut self, id: Option<&str>, inspector: Inspector) -> Result<&mut Thread> {
        let id = id.context("the call names no thread")?;
        if !self.by_id.contains_key(id) {
            self.look(inspector).await;
        }
        let thread = self.by_id.get_mut(id).context("this thread has no history or notes")?;
        thread.follow().await?;
        Ok(thread)
    }
}

impl Sessions for Threads {
    async fn call(&self, thread: Option<&str>, call: &ToolCall) -> Result<ToolOutput> {
        let mut followed = self.shared.lock().await;
        Ok(followed.caught_up(thread, self.inspector).await?.mirror.call_tool(call).await?)
    }

    async fn hint(&self, thread: Option<&str>) -> Option<String> {
        let mut followed = self.shared.lock().await;
        let thread =
            followed.caught_up(thread, self.inspector).await.ok().filter(|thread| thread.has_begun())?;
        thread.mirror.handover().await.ok()
    }
}
