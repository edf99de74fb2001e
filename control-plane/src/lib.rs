//! Transom's control plane: it serves flags to agents, stores what they report, and steers rollouts.
//!
//! ```no_run
//! use transom_control_plane::{Error, Server, Settings};
//!
//! async fn serve(shutdown: impl Future<Output = ()> + Send) -> Result<(), Error> {
//!     let settings = Settings::new("data/control-plane.db").admin_token_file("data/admin-token");
//!     let server = Server::bind(settings).await?;
//!     println!("listening on {}", server.local_addr());
//!     server.run(shutdown).await
//! }
//! ```
//!
//! Reads are served from the revision held in memory. A change is a pure function from one revision to
//! the next, stored in one transaction and then published to every stream. Replicas share nothing but
//! the database.
//!
//! Later releases keep [`Server`], [`Settings`], [`Error`] and [`enable_opentelemetry`] working, and the HTTP
//! API, which a running server describes at `/openapi.json`. The module [`wire`] is internal: it holds the Rust
//! types that the `transom` command of the same version reads that JSON into. So is [`http`].

mod activity;
mod admin_token;
mod api;
mod attempt;
mod audit;
mod change;
mod checks;
mod connections;
mod current;
mod error;
mod fleet;
mod follow;
pub mod http;
mod ingest;
mod judge;
mod lease;
mod otel;
mod prices;
mod private_file;
mod reconcile;
mod refusal;
mod report;
mod retention;
mod rollout;
mod served;
mod server;
mod settings;
mod sign_in;
mod state;
mod store;
mod telemetry;
mod token;
mod webhook;
pub mod wire;

pub use error::Error;
pub use otel::enable_opentelemetry;
pub use server::Server;
pub use settings::Settings;
