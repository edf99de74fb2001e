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
//! Items hidden from these docs serve Transom's other crates. They are no promise: any release may change them.

mod bucket;
mod check;
mod condition;
mod context;
mod definitions;
mod difference;
mod flag_set;
mod id_list;
mod key;
mod settings;
mod snapshot;
mod value;
mod version;

pub use check::Mistakes;
pub use context::Context;
pub use definitions::Definitions;
pub use flag_set::{Evaluation, FlagSet, Reason};
pub use id_list::IdList;
pub use snapshot::{Snapshot, SnapshotBuilder};
pub use value::Value;

#[doc(hidden)]
pub use self::{
    check::{Checked, Diagnostic, Severity},
    definitions::{Cohort, Flag, Guardrail, Limit, Plan, Rule, SessionKey, Stage, Unit},
    difference::{Difference, Edit, Move},
    flag_set::Refusal,
    id_list::InvalidIdList,
    key::{nearest_key, same_key},
    settings::{setting_choices, setting_range},
};

/// The definitions file that seeds an empty control plane and is an agent's built-in fallback.
pub const SHIPPED: &str = include_str!("../flags.toml");
