//! All the threads of one launch. They are followed as Codex writes, and again before each call is answered.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::sync::Mutex;
use tokio::task::block_in_place;
use transom_sdk::mirror::{Launch, TurnEnd};
use transom_sdk::{ToolCall, ToolOutput};

use super::open_files::Inspector;
use super::session_files::{SessionFiles, SessionMeta};
use super::thread::Thread;
use crate::mcp::ToolHandler;

#[derive(Clone)]
pub(super) struct Threads {
    inspector: Inspector,
    shared: Arc<Mutex<Follower>>,
}

struct Follower {
    launch: Launch,
    before: SessionFiles,
    codex: u32,
    /// Files that have been seen open, and are not yet followed, oldest first.
    unread: Vec<PathBuf>,
    seen: HashSet<PathBuf>,
    by_id: HashMap<String, Thread>,
    /// What went wrong in closing threads.
    problems: BTreeSet<String>,
}

impl Threads {
    pub(super) fn new(launch: Launch, before: SessionFiles, codex: u32) -> Self {
        let (unread, seen, by_id, problems) = Default::default();
        let followed = Follower { launch, before, codex, unread, seen, by_id, problems };
        Self { inspector: Inspector::of_this_system(), shared: Arc::new(Mutex::new(followed)) }
    }

    pub(super) async fn follow(self) {
        loop {
            {
                let mut followed = self.shared.lock().await;
                followed.discover(self.inspector).await;
                for thread in followed.by_id.values_mut() {
                    // The next poll retries, and `finish` reports a failure that persists.
                    let _ = thread.follow().await;
                }
            }
            tokio::time::sleep(self.inspector.poll_interval()).await;
        }
    }

    /// Reads each file to its end, and returns what went wrong.
    pub(super) async fn finish(self, crashed: bool) -> BTreeSet<String> {
        let end = if crashed { TurnEnd::Failed } else { TurnEnd::Cancelled };
        let mut followed = self.shared.lock().await;
        let mut problems = followed.open_unread().await;
        for id in Vec::from_iter(followed.by_id.keys().cloned()) {
            followed.close(&id, end).await;
        }
        problems.append(&mut followed.problems);
        problems
    }
}

impl Follower {
    async fn discover(&mut self, inspector: Inspector) {
        let open = block_in_place(|| inspector.session_files(self.codex));
        self.unread.extend(open.into_iter().filter(|path| self.seen.insert(path.clone())));
        self.open_unread().await;
    }

    /// Returns what went wrong. The next call tries those files again.
    async fn open_unread(&mut self) -> BTreeSet<String> {
        let thread_of = |path: &Path| SessionMeta::of(path).map(|meta| meta.id);
        let newest: HashMap<String, PathBuf> =
            self.unread.iter().filter_map(|path| Some((thread_of(path)?, path.clone()))).collect();
        let mut problems = BTreeSet::new();
        for (id, path) in newest {
            // A second file of a thread replaces the first: the user has edited a prompt.
            self.close(&id, TurnEnd::Cancelled).await;
            match Thread::open(&self.launch, &id, &path, self.before.bytes_before(&path)).await {
                Ok(thread) => {
                    self.unread.retain(|path| thread_of(path).as_ref() != Some(&id));
                    self.by_id.insert(id, thread);
                }
                Err(error) => drop(problems.insert(format!("thread {id} was not followed: {error:#}"))),
            }
        }
        problems
    }

    async fn close(&mut self, id: &str, end: TurnEnd) {
        if let Some(mut thread) = self.by_id.remove(id)
            && let Err(error) = thread.close(end).await
        {
            self.problems.insert(format!("the end of thread {id} is not reported: {error:#}"));
        }
    }

    async fn caught_up(&mut self, id: Option<&str>, inspector: Inspector) -> Result<&mut Thread> {
        let id = id.context("the call names no thread")?;
        // Even a thread that is followed may have a new file since the last poll.
        self.discover(inspector).await;
        let thread = self.by_id.get_mut(id).context("this thread has no history or notes")?;
        thread.follow().await?;
        Ok(thread)
    }
}

impl ToolHandler for Threads {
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

#[cfg(test)]
mod tests {
    use transom_sdk::{Agent, Client, Model};

    use super::*;

    #[tokio::test]
    async fn a_thread_that_another_launch_holds_is_followed_once_it_is_let_go() {
        let home = tempfile::tempdir().unwrap();
        let path = home.path().join("rollout-1.jsonl");
        std::fs::write(&path, "{\"type\":\"session_meta\",\"payload\":{\"id\":\"t-1\"}}\n").unwrap();
        let client = Client::builder().home(home.path()).offline().build().await.unwrap();
        let agent = Agent::new(Model::new("m", 100_000));
        let launch = client.session(&agent).launch(None, 2_000, 2_000).await.unwrap();
        let held = launch.mirror("t-1", false).await.unwrap();
        let threads = Threads::new(launch, SessionFiles::list(home.path()), 0);
        let mut followed = threads.shared.lock().await;
        followed.unread.push(path);
        assert_eq!(followed.open_unread().await.len(), 1);

        drop(held);

        assert_eq!(followed.open_unread().await, BTreeSet::new());
        assert!(followed.by_id.contains_key("t-1"));
    }
}
