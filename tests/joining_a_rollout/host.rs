//! A program on the real SDK, whose model's part is played by the test.

use std::path::PathBuf;

use tokio::runtime::Runtime;
use transom_sdk::{Agent, Client, Model, ProviderError, Reply, Request, Session};

use crate::support::{Server, eventually};

pub(super) struct Host {
    client: Client,
    runtime: Runtime,
}

impl Host {
    /// It reaches `server` at `url`, and has its flags. Without a `home`, its sessions are in memory.
    pub(super) fn start(server: &Server, url: &str, home: Option<PathBuf>) -> Self {
        let builder = Client::builder().url(url).token(server.admin.read("admin-token").trim());
        let builder = match home {
            Some(home) => builder.home(home),
            None => builder.in_memory(),
        };
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let host = Self { client: runtime.block_on(builder.build()).unwrap(), runtime };
        host.catch_up_with(server);
        host
    }

    pub(super) fn catch_up_with(&self, server: &Server) {
        let snapshot: serde_json::Value = server.get("/v1/snapshot").parse().unwrap();
        let revision = snapshot["revision"].as_u64().unwrap();
        eventually("the flags arrive", || (self.client.flags().revision() >= revision).then_some(()));
    }

    pub(super) fn open(&self, user: &str, id: &str) -> Session {
        let agent = Agent::new(Model::new("mock", 8_000));
        self.runtime.block_on(self.client.session(&agent).user(user).id(id).open()).unwrap()
    }

    /// Takes a turn and reports it. True if it was answered.
    pub(super) fn turn(
        &self,
        session: &mut Session,
        model: fn(&Request) -> Result<Reply, ProviderError>,
    ) -> bool {
        self.runtime.block_on(async {
            session.begin_turn("Hello").await.unwrap();
            let request = session.next_request().await.unwrap().unwrap();
            let outcome = session.record_reply(&request, model(&request)).await;
            self.client.flush().await.unwrap();
            outcome.is_ok()
        })
    }
}
