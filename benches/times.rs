//! Many timings of one thing.

use std::time::Duration;

#[derive(Default)]
pub(crate) struct Times(Vec<Duration>);

impl Times {
    pub(crate) fn push(&mut self, time: Duration) {
        self.0.push(time);
    }

    pub(crate) fn append(&mut self, mut other: Self) {
        self.0.append(&mut other.0);
    }

    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    /// In milliseconds. 100 gives the longest.
    pub(crate) fn percentile(&self, percent: usize) -> f64 {
        let mut times = self.0.clone();
        times.sort_unstable();
        let time = times.get(times.len() * percent / 100).or(times.last());
        time.map_or(f64::NAN, |time| time.as_secs_f64() * 1e3)
    }
}

/// The median, then the lowest and the highest in brackets.
pub(crate) fn spread(figures: impl IntoIterator<Item = f64>, decimals: usize) -> String {
    let mut figures = Vec::from_iter(figures);
    figures.sort_by(f64::total_cmp);
    match (figures.first(), figures.get(figures.len() / 2), figures.last()) {
        (Some(low), Some(median), Some(high)) => {
            format!("{median:.decimals$} ({low:.decimals$}-{high:.decimals$})")
        }
        _ => "none".to_owned(),
    }
}
