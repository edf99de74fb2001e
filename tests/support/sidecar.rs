use std::process::Stdio;
use std::sync::mpsc::Receiver;

use serde_json::{Value, json};

use super::{Home, PATIENCE, Process};

/// `transom sidecar`, as its host sees it. Every line of its stdout must be JSON.
pub(crate) struct Sidecar {
    process: Process,
    lines: Receiver<String>,
    /// The notifications that have been read past.
    pub(crate) events: Vec<Value>,
}

fn call_line(method: &str, params: Value) -> String {
    format!("{}\n", json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params}))
}

impl Sidecar {
    pub(crate) fn start(home: &Home, options: &str) -> Self {
        let mut command = home.command(&format!("sidecar {options}"));
        command.stdin(Stdio::piped()).stderr(Stdio::null());
        let mut process = Process::spawn(command.env("TRANSOM_LOG", "transom=trace"));
        let lines = process.lines();
        Self { process, lines, events: Vec::new() }
    }

    pub(crate) fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.process.write(bytes);
    }

    /// Sends a call whose id is its method's name.
    pub(crate) fn send(&mut self, method: &str, params: Value) {
        self.write(call_line(method, params));
    }

    /// The next line that is not an event.
    #[track_caller]
    pub(crate) fn line(&mut self) -> String {
        self.try_line().expect("no answer")
    }

    fn try_line(&mut self) -> Option<String> {
        loop {
            let line = self.lines.recv_timeout(PATIENCE).ok()?;
            let message: Value = line.parse().unwrap();
            if message["method"] != "event" {
                return Some(line);
            }
            self.events.push(message["params"].clone());
        }
    }

    /// The whole answer, or `None` if the sidecar has died.
    #[cfg(unix)]
    pub(crate) fn try_call(&mut self, method: &str, params: Value) -> Option<Value> {
        self.process.try_write(call_line(method, params)).ok()?;
        Some(self.try_line()?.parse().unwrap())
    }

    #[track_caller]
    pub(crate) fn answer(&mut self) -> Value {
        self.line().parse().unwrap()
    }

    #[track_caller]
    pub(crate) fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        let answer = self.answer();
        assert_eq!((&answer["id"], &answer["error"]), (&json!(method), &Value::Null));
        answer["result"].clone()
    }

    /// The kind and message of a call that must fail.
    #[track_caller]
    pub(crate) fn refusal(&mut self, method: &str, params: Value) -> String {
        self.send(method, params);
        let error = &self.answer()["error"];
        format!("{}: {}", error["data"]["kind"].as_str().unwrap(), error["message"].as_str().unwrap())
    }

    /// Opens a session, with `settings` over the least that it needs.
    #[track_caller]
    pub(crate) fn open(&mut self, session: &str, settings: Value) {
        let mut params = json!({"session": session, "api": "chat", "model": "mock", "context_window": 8_000});
        params.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
        assert_eq!(self.call("open", params)["session"], session);
    }

    /// How a new session with these settings would be compacted.
    #[track_caller]
    pub(crate) fn strategy(&mut self, settings: Value) -> Value {
        let session = uuid::Uuid::new_v4().to_string();
        self.open(&session, settings);
        self.call("window_use", json!({"session": session}))["strategy"].clone()
    }

    /// Begins a turn, and gives its first request.
    #[track_caller]
    pub(crate) fn begin(&mut self, session: &str, input: impl Into<Value>) -> Value {
        self.call("begin_turn", json!({"session": session, "input": input.into()}));
        self.call("next_request", json!({"session": session}))
    }

    /// Takes the last events of a sidecar that has exited.
    pub(crate) fn read_to_the_end(&mut self) {
        let messages = self.lines.iter().map(|line| line.parse::<Value>().unwrap());
        self.events.extend(messages.filter_map(|message| message.get("params").cloned()));
    }

    /// Closes its stdin, as the death of a host does.
    pub(crate) fn hang_up(&mut self) {
        self.process.close_stdin();
    }

    #[track_caller]
    pub(crate) fn exit_code(&mut self) -> Option<i32> {
        self.process.wait().code()
    }

    #[cfg(unix)]
    pub(crate) fn signal(&self, signal: rustix::process::Signal) {
        self.process.signal(signal);
    }

    #[cfg(unix)]
    pub(crate) fn pid(&self) -> rustix::process::Pid {
        self.process.pid()
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn limit_open_files(&self, most: u64) {
        use rustix::process::{Resource, Rlimit, prlimit};
        let limit = Rlimit { current: Some(most), maximum: Some(most) };
        prlimit(Some(self.process.pid()), Resource::Nofile, limit).unwrap();
    }

    /// One field of each event so far that has it.
    pub(crate) fn told(&self, field: &str) -> Vec<Value> {
        self.events.iter().filter_map(|event| event.get(field)).cloned().collect()
    }
}
