//! A process's memory, as Linux reports it.

use anyhow::{Context, Result};

pub(crate) fn resident_megabytes(process: u32) -> Result<f64> {
    megabytes(process, "VmRSS:")
}

pub(crate) fn peak_megabytes(process: u32) -> Result<f64> {
    megabytes(process, "VmHWM:")
}

fn megabytes(process: u32, field: &str) -> Result<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status"))?;
    let line = status.lines().find_map(|line| line.strip_prefix(field)).context("no memory figure")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0 / 1e6)
}
