use std::fs::File;
use std::process::Stdio;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use serde_json::Value;

use super::{Home, Process};

/// Long enough for a real model on one core.
const PATIENCE: Duration = Duration::from_mins(5);

/// A running `transom chat --json`. It is killed when dropped.
pub(crate) struct Chat {
    process: Process,
    lines: Receiver<String>,
    /// Every event so far.
    pub(crate) events: Vec<Value>,
}

impl Chat {
    /// Returns once its session is open. Its stderr goes to `chat.log`.
    pub(crate) fn start(home: &Home, options: &str) -> Self {
        let mut command = home.command(&format!("chat --json {options}"));
        let log = File::create(home.path("chat.log")).unwrap();
        let mut process = Process::spawn(command.stdin(Stdio::piped()).stderr(log));
        let lines = process.lines();
        let mut chat = Self { process, lines, events: Vec::new() };
        chat.read_until(&["session"]);
        chat
    }

    pub(crate) fn send(&mut self, line: &str) {
        self.process.write(format!("{line}\n"));
    }

    /// Takes a turn that must succeed, and returns the model's words.
    #[track_caller]
    pub(crate) fn say(&mut self, line: &str) -> String {
        self.send(line);
        let events = self.read_until(&["window_use", "error"]);
        assert_eq!(events.last().unwrap()["type"], "window_use", "{events:#?}");
        events.iter().filter_map(|event| event["delta"].as_str()).collect()
    }

    /// The events up to and including the next of one of these types.
    #[track_caller]
    pub(crate) fn read_until(&mut self, types: &[&str]) -> Vec<Value> {
        let start = self.events.len();
        loop {
            let line = self.lines.recv_timeout(PATIENCE).expect("chat ended or went silent");
            self.events.push(serde_json::from_str(&line).unwrap());
            if types.iter().any(|wanted| self.events.last().unwrap()["type"] == *wanted) {
                return self.events[start..].to_vec();
            }
        }
    }

    /// One field of each compaction event so far.
    pub(crate) fn compactions(&self, field: &str) -> Vec<&str> {
        let compactions = self.events.iter().filter(|event| event["type"] == "context_compaction");
        compactions.filter_map(|event| event[field].as_str()).collect()
    }

    /// The text of every warning so far.
    pub(crate) fn warnings(&self) -> String {
        let warnings = self.events.iter().filter(|event| event["type"] == "warning");
        warnings.filter_map(|event| event["message"].as_str()).collect::<Vec<_>>().join("\n")
    }

    /// How the window would be compacted now.
    pub(crate) fn strategy(&self) -> &str {
        self.events.last().unwrap()["strategy"].as_str().unwrap()
    }

    #[cfg(unix)]
    pub(crate) fn press_ctrl_c(&self) {
        self.process.signal(rustix::process::Signal::INT);
    }

    /// Ends the input, and returns the exit code.
    pub(crate) fn leave(mut self) -> Option<i32> {
        self.process.close_stdin();
        self.process.wait().code()
    }
}
