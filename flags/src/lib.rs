//! Transom's flag definitions, their validation and their evaluation. No IO, no clock.
//!
//! A file is checked into [`Definitions`]. The control plane adds its kill switches and rollout
//! progress to make a [`Snapshot`]. An agent compiles that into a [`FlagSet`], once, and evaluates it
//! for a [`Context`] without allocating.
//!
//! ```
//! use transom_flags::{Context, Definitions, FlagSet, Reason};
//!
//! let definitions: Definitions = transom_flags::SHIPPED.parse()?;
//! let (snapshot, lists) = definitions.snapshot().serve("fresh-windows", 1, 5).build();
//! let flags = FlagSet::compile(&snapshot, &lists);
//!
//! let context = Context::new("u-17").session("s-1");
//! let outcome = flags.evaluate("TokenBudget", &context).ok_or("unknown flag")?;
//! assert_eq!(outcome.value().as_bool(), Some(true));
//! assert_eq!(outcome.reason(), Reason::Rollout);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Later releases keep what a host needs to do the same: parsing [`Definitions`], building a [`Snapshot`] with
//! `kill` and `serve`, compiling it, and evaluating it for a [`Context`]. The rest of this crate's Rust API,
//! such as plans, diagnostics, differences and assignments, is internal: any release may change it.

mod bucket;
mod check;
mod condition;
mod context;
mod definitions;
mod difference;
mod flag_set;
mod id_list;
mod key;
#[cfg(feature = "openapi")]
mod openapi;
mod settings;
mod snapshot;
mod value;
mod version;

pub use check::{Checked, Diagnostic, Mistakes, Severity};
pub use context::Context;
pub use definitions::{
    Cohort, Definitions, Flag, Gain, Goal, Guardrail, Limit, Metrics, Plan, Rule, SessionKey, Stage, Unit,
};
pub use difference::{Difference, Edit, LeftOut, Move};
pub use flag_set::{Evaluation, FlagSet, Reason, Refusal};
pub use id_list::{IdList, InvalidIdList};
pub use key::{nearest_key, same_key};
#[cfg(feature = "openapi")]
pub use openapi::FlagValue;
pub use settings::{setting_choices, setting_range};
pub use snapshot::{Snapshot, SnapshotBuilder};
pub use value::Value;

/// The definitions file that seeds an empty control plane and is an agent's built-in fallback.
pub const SHIPPED: &str = include_str!("../flags.toml");
