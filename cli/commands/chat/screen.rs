//! What `chat` shows. The model's words go to stdout and all else to stderr; with `--json`, stdout
//! gets one event a line.

use std::io::{self, IsTerminal, Write};

use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use transom_sdk::{Compaction, CompactionStatus, Session, SessionEvent, Strategy, Trigger, WindowUse};

use crate::output::{self, Output, printable};

/// From this share of the trigger, in percent, the user is told that a compaction is near.
const NEARLY_FULL: u64 = 80;
const SHOWN_ARGUMENTS: usize = 100;

pub(super) struct Screen {
    output: Output,
    interactive: bool,
    /// The model's last words did not end their line.
    mid_line: bool,
    reply: ReplySoFar,
    /// The window that was last said to be nearly full.
    warned_of: u32,
}

/// What has been shown of the reply to the model call at hand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ReplySoFar {
    Nothing,
    Words,
    /// Words, then a warning or a compaction. Any more words are those of another try.
    Interrupted,
}

impl Screen {
    pub(super) fn new(output: Output) -> Self {
        let interactive = io::stdin().is_terminal() && !output.json;
        Self { output, interactive, mid_line: false, reply: ReplySoFar::Nothing, warned_of: 0 }
    }

    pub(super) fn opened(&mut self, session: &Session) -> Result<()> {
        let (id, used) = (session.id(), session.window_use());
        let event = json!({"type": "session", "id": id, "window": used.window, "strategy": used.strategy});
        self.tell(&event, format!("session {id}; a full window {}", ending(used.strategy)))
    }

    pub(super) fn prompt(&mut self, used: &WindowUse) {
        self.reply = ReplySoFar::Nothing;
        if self.interactive {
            let _ = write!(io::stderr(), "{}% > ", percent(used));
        }
    }

    pub(super) fn show(&mut self, event: &SessionEvent) -> Result<()> {
        if let SessionEvent::Warning { message, .. } = event {
            self.remark(format!("warning: {message}"))?;
        }
        if self.starts_again(event) {
            let words = "the reply above broke off and is discarded; it starts again".to_owned();
            self.tell(&json!({"type": "reply_restarted"}), words)?;
        }
        match event {
            _ if self.output.json => self.output.result(event, |_| String::new()),
            SessionEvent::Text { delta, .. } => {
                self.mid_line = !delta.ends_with('\n');
                output::print(&printable(delta))
            }
            SessionEvent::ToolStarted { call, .. } => {
                let arguments: String = call.arguments().chars().take(SHOWN_ARGUMENTS).collect();
                self.remark(format!("{} {}", call.name(), arguments.replace('\n', " ")))
            }
            SessionEvent::ContextCompaction(compaction) => self.remark(describe(compaction)),
            _ => self.end_line(),
        }
    }

    fn starts_again(&mut self, event: &SessionEvent) -> bool {
        let before = self.reply;
        self.reply = match event {
            SessionEvent::Text { .. } => ReplySoFar::Words,
            SessionEvent::Warning { .. } | SessionEvent::ContextCompaction(_)
                if before != ReplySoFar::Nothing =>
            {
                ReplySoFar::Interrupted
            }
            _ => ReplySoFar::Nothing,
        };
        (before, self.reply) == (ReplySoFar::Interrupted, ReplySoFar::Words)
    }

    /// Between turns: says how full the window is.
    pub(super) fn idle(&mut self, used: &WindowUse) -> Result<()> {
        if self.output.json {
            let mut event = serde_json::to_value(used)?;
            event["type"] = "window_use".into();
            return self.output.result(&event, |_| String::new());
        }
        if percent(used) >= NEARLY_FULL && self.warned_of != used.window {
            self.warned_of = used.window;
            let WindowUse { tokens, trigger_tokens, .. } = used;
            let ending = ending(used.strategy);
            self.remark(format!("the window holds {tokens} tokens; at {trigger_tokens} it {ending}"))?;
        }
        Ok(())
    }

    pub(super) fn cancelled(&mut self) -> Result<()> {
        self.tell(&json!({"type": "cancelled"}), "cancelled; Ctrl-C again leaves".to_owned())
    }

    pub(super) fn failed(&mut self, error: &anyhow::Error) -> Result<()> {
        let message = format!("{error:#}");
        self.end_line()?;
        output::note(format_args!("error: {}", printable(&message)));
        if self.output.json {
            self.output.result(&json!({"type": "error", "message": message}), |_| String::new())?;
        }
        Ok(())
    }

    pub(super) fn closed(&self, session: &Session) {
        if self.interactive {
            output::note(format_args!("\n[resume with --session {}]", session.id()));
        }
    }

    fn tell(&mut self, event: &impl Serialize, words: String) -> Result<()> {
        if self.output.json { self.output.result(event, |_| String::new()) } else { self.remark(words) }
    }

    fn remark(&mut self, words: String) -> Result<()> {
        self.end_line()?;
        output::note(format_args!("[{}]", printable(&words)));
        Ok(())
    }

    fn end_line(&mut self) -> Result<()> {
        if std::mem::take(&mut self.mid_line) { output::print("\n") } else { Ok(()) }
    }
}

fn percent(used: &WindowUse) -> u64 {
    used.tokens.saturating_mul(100) / used.trigger_tokens.max(1)
}

fn ending(strategy: Strategy) -> &'static str {
    match strategy {
        Strategy::FreshWindow => "is replaced by a fresh one",
        Strategy::Provider => "is compacted by the provider",
        Strategy::Incremental => "has its oldest part summarised",
        Strategy::Masking => "loses its old tool results",
        _ => "is summarised",
    }
}

fn describe(compaction: &Compaction) -> String {
    let Compaction { window, strategy, tokens_before, .. } = compaction;
    let problem = compaction.problem.as_deref();
    match (compaction.status, compaction.tokens_after) {
        (CompactionStatus::Started, _) => {
            let why = match compaction.trigger {
                Trigger::Manual => "you asked",
                Trigger::Model => "the model asked",
                Trigger::Overflow => "the server refused its length",
                _ => "it is full",
            };
            format!("compacting window {window} by {strategy}, as {why}")
        }
        (CompactionStatus::Completed, Some(tokens_after)) => {
            let fallback = problem.map(|problem| format!(", by a fallback: {problem}")).unwrap_or_default();
            format!("window {} is open: {tokens_before} tokens became {tokens_after}{fallback}", window + 1)
        }
        _ => format!("window {window} stays as it is: {}", problem.unwrap_or("the compaction failed")),
    }
}
