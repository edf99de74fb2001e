//! Tries Transom's strategies without real traffic. A [`Transcript`] holds what an agent recorded, [`replay`]
//! plays that through real sessions on a simulated model, [`eval`] asks a real model what it remembers, and a
//! [`Fleet`] makes traffic for the demo.
//!
//! This API is internal: it serves the `transom` command, and any release may change it.

mod choice;
pub mod eval;
mod price;
pub mod replay;
mod sim;
pub mod text_file;
mod transcript;

pub use choice::{STRATEGIES, Settings};
pub use price::Price;
pub use sim::Fleet;
pub use transcript::{Transcript, codex, counted};
