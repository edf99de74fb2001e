//! A story starts a rollout and then only watches. Every later move is the control plane's own.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tokio::time::{Instant, sleep, timeout};
use transom_control_plane::wire::{AuditEntry, AuditPage, AuditQuery, Report, RolloutStatus, Why};

use super::narrator::{Event, Narrator};
use crate::remote::Remote;

const POLL_EVERY: Duration = Duration::from_millis(200);
const PROGRESS_EVERY: Duration = Duration::from_secs(2);
/// Many times what a story takes: a busy machine plays fewer sessions a second.
const STORY_TIMEOUT: Duration = Duration::from_mins(3);

pub(super) const STORIES: [Story; 3] = [
    Story {
        rollout: "fresh-windows",
        premise: "A good change. When its window fills, an agent opens a fresh one instead of summarising,\n\
                  and takes its task and its last step along.",
        last_reason: "guardrails_passed",
        ending: "Its saving and every guardrail were proven, and fresh-windows reached 100% by itself.",
    },
    Story {
        rollout: "empty-windows",
        premise: "A harmful change. To save tokens, someone sets carry_over = \"none\", so a fresh window\n\
                  starts empty. It fails no more turns, but an agent that loses its place starts its task again.",
        last_reason: "guardrail_breached",
        ending: "The SDK counted the repeated work, and empty-windows was rolled back by itself.",
    },
    Story {
        rollout: "marked-guidance",
        premise: "A change that breaks one model. Someone rewrites guidance_message with a marker, <|notes|>.\n\
                  Two of the fleet's three models do not mind. The third refuses every prompt that holds it.",
        last_reason: "tripwire",
        ending: "No guardrail was breached, since an average hides a corner. The tripwire looks at each model,\n\
                 so it named the broken one, and marked-guidance was rolled back by itself.",
    },
];

pub(super) struct Story {
    rollout: &'static str,
    premise: &'static str,
    /// Why the control plane makes its last move. A person's move has no such reason.
    last_reason: &'static str,
    ending: &'static str,
}

impl Story {
    /// Fails unless the control plane ends the rollout as the story says.
    pub(super) async fn tell(&self, remote: &Remote, narrator: Narrator) -> Result<()> {
        let rollout = self.rollout;
        narrator.say(&Event::Story { rollout, premise: self.premise })?;
        let started: RolloutStatus = remote.post(&["rollouts", rollout, "start"], &Why::default()).await?;

        let following = timeout(STORY_TIMEOUT, self.follow(remote, narrator, started.revision)).await;
        let Ok(last) = following else {
            bail!("{rollout} has not ended: {}", self.status(remote).await?.why);
        };
        let AuditEntry { action, author, detail, .. } = last?;
        ensure!(
            detail["reason"] == self.last_reason,
            "{rollout} should have ended on `{}`, and ended with {action} by {author}",
            self.last_reason
        );
        narrator.say(&Event::Ending { rollout, ending: self.ending })?;
        if detail["state"] == "completed" {
            let report: Report = remote.get(&["rollouts", rollout, "report"]).await?;
            narrator.say(&Event::Report(&report))?;
        }
        Ok(())
    }

    /// Narrates the rollout from revision `unsaid` on, and returns the entry that ends it.
    async fn follow(&self, remote: &Remote, narrator: Narrator, mut unsaid: u64) -> Result<AuditEntry> {
        let mut last_said = Instant::now();
        loop {
            for entry in self.entries_from(remote, unsaid).await? {
                narrator.say(&Event::Change(&entry))?;
                if matches!(entry.detail["state"].as_str(), Some("completed" | "rolled_back")) {
                    return Ok(entry);
                }
                (unsaid, last_said) = (entry.revision + 1, Instant::now());
            }
            if last_said.elapsed() >= PROGRESS_EVERY {
                narrator.say(&Event::progress(&self.status(remote).await?))?;
                last_said = Instant::now();
            }
            sleep(POLL_EVERY).await;
        }
    }

    /// Oldest first.
    async fn entries_from(&self, remote: &Remote, revision: u64) -> Result<Vec<AuditEntry>> {
        let query = AuditQuery { subject: Some(self.rollout.to_owned()), ..AuditQuery::default() };
        let page: AuditPage = remote.query(&["audit"], &query).await.context("cannot read the audit log")?;
        Ok(page.entries.into_iter().rev().filter(|entry| entry.revision >= revision).collect())
    }

    async fn status(&self, remote: &Remote) -> Result<RolloutStatus> {
        remote.get(&["rollouts", self.rollout]).await
    }
}
