//! `transom serve` under a `ulimit`, and a client that sends all that it has before it reads.

use std::fs::File;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::time::Duration;

use serde_json::json;

use crate::support::{Home, Process, assert_contains};

pub(super) const MIB: usize = 1 << 20;
pub(super) const CAP_MIB: usize = 384;
const TOKEN: &str = "the-admin-token";
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct Capped {
    _process: Process,
    address: String,
    home: Home,
}

pub(super) struct Reply {
    pub(super) status: u16,
    pub(super) body: String,
}

impl Capped {
    pub(super) fn start() -> Self {
        Self::with_memory(CAP_MIB).expect("the server did not start")
    }

    pub(super) fn with_memory(mib: usize) -> Option<Self> {
        Self::under(&format!("-d {}", mib << 10))
    }

    /// `None` if the server cannot start under this limit.
    pub(super) fn under(limit: &str) -> Option<Self> {
        let home = Home::new();
        let script =
            format!("ulimit -c 0 && ulimit {limit} && exec \"$0\" serve --json --listen 127.0.0.1:0");
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", &script, env!("CARGO_BIN_EXE_transom")])
            .current_dir(home.path(""))
            .env_clear()
            .env("TRANSOM_HOME", home.path(""))
            .env("TRANSOM_ADMIN_TOKEN", TOKEN)
            .env("TRANSOM_LOG", "info,transom_control_plane::api=debug")
            // Stacks count against the cap, so it must not depend on the number of cores.
            .env("TOKIO_WORKER_THREADS", "2")
            .stderr(File::create(home.path("serve.log")).unwrap());
        let mut process = Process::spawn(&mut command);
        let address = process.listening_url()?.replace("http://", "");
        Some(Self { _process: process, address, home })
    }

    pub(super) fn log(&self) -> String {
        self.home.read("serve.log")
    }

    pub(super) fn connect(&self) -> TcpStream {
        let stream =
            TcpStream::connect(&self.address).unwrap_or_else(|error| panic!("{error}\n{}", self.log()));
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_write_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    /// Sends a request's line and headers. Each of `headers` ends in CRLF.
    pub(super) fn begin(&self, route: &str, headers: &str) -> TcpStream {
        let mut stream = self.connect();
        let head = format!("{route} HTTP/1.1\r\nconnection: close\r\nx-api-key: {TOKEN}\r\n{headers}\r\n");
        stream.write_all(head.as_bytes()).unwrap();
        stream
    }

    pub(super) fn reply_on(&self, mut stream: TcpStream) -> Reply {
        let mut text = String::new();
        let read = stream.read_to_string(&mut text);
        let Some((head, body)) = text.split_once("\r\n\r\n") else {
            panic!("no reply ({read:?}):\n{}", self.log());
        };
        Reply { status: head.split(' ').nth(1).unwrap().parse().unwrap(), body: body.to_owned() }
    }

    pub(super) fn send_with(&self, route: &str, headers: &str, body: &[u8]) -> Reply {
        let mut stream = self.begin(route, &format!("{headers}content-length: {}\r\n", body.len()));
        stream.write_all(body).unwrap();
        self.reply_on(stream)
    }

    pub(super) fn send(&self, route: &str, body: impl ToString) -> Reply {
        self.send_with(route, "", body.to_string().as_bytes())
    }

    pub(super) fn apply(&self, toml: &str) -> Reply {
        self.send("PUT /v1/definitions", json!({ "toml": toml }))
    }

    /// Checks that the reply names the limit, and that the server goes on working.
    #[track_caller]
    pub(super) fn refuses(&self, reply: Reply, status: u16, limit: &str) {
        assert_eq!(reply.status, status, "{:.500}", reply.body);
        assert_contains(&reply.body, limit);
        self.still_works();
    }

    #[track_caller]
    pub(super) fn still_works(&self) {
        let context = json!({ "context": { "targetingKey": "u-1" } });
        assert_eq!(self.send("POST /ofrep/v1/evaluate/flags/token_budget", context).status, 200);
        assert_eq!(self.send("POST /v1/events", json!({ "batch_id": "good", "events": [] })).status, 200);
    }
}
