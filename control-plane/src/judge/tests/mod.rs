mod edges;
mod error_rates;
mod proving;
mod tripwire;
mod vectors;
mod weighing;

use super::{MetricSums, PerArm, Sums};

/// As for units that each have a user of their own, and no hour.
fn unadjusted(sums: PerArm<Sums>) -> MetricSums {
    MetricSums { plain: sums, weighted: sums, adjusted: sums }
}
