//! A process's memory, as Linux reports it.

use anyhow::{Context, Result};

pub(crate) fn resident_megabytes(process: u32) -> Result<f64> {
    megabytes(process, "VmRSS:")
}

/// Without the pages that are only mapped from files, which the kernel can drop.
pub(crate) fn private_megabytes(process: u32) -> Result<f64> {
    megabytes(process, "RssAnon:")
}

pub(crate) fn peak_megabytes(process: u32) -> Result<f64> {
    megabytes(process, "VmHWM:")
}

/// So that an earlier benchmark's peak is not taken for the next one's.
pub(crate) fn forget_own_peak() -> Result<()> {
    Ok(std::fs::write("/proc/self/clear_refs", "5")?)
}

fn megabytes(process: u32, field: &str) -> Result<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status"))?;
    let line = status.lines().find_map(|line| line.strip_prefix(field)).context("no memory figure")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0 / 1e6)
}
