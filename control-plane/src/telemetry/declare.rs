//! Declares metrics in a registry, under one prefix and with some labels that all of them share.

use prometheus::core::Collector;
use prometheus::{CounterVec, GaugeVec, HistogramOpts, HistogramVec, Opts, Registry, Result};

pub(super) struct MetricFactory<'a> {
    pub(super) registry: &'a Registry,
    pub(super) prefix: &'a str,
    pub(super) shared: &'a [&'a str],
}

impl MetricFactory<'_> {
    pub(super) fn counter(&self, name: &str, help: &str, own: &[&str]) -> Result<CounterVec> {
        let options = self.options(&format!("{name}_total"), help);
        self.register(CounterVec::new(options, &[self.shared, own].concat())?)
    }

    pub(super) fn gauge(&self, name: &str, help: &str, own: &[&str]) -> Result<GaugeVec> {
        self.register(GaugeVec::new(self.options(name, help), &[self.shared, own].concat())?)
    }

    pub(super) fn histogram(&self, name: &str, help: &str, buckets: &[f64]) -> Result<HistogramVec> {
        let options = HistogramOpts::from(self.options(name, help)).buckets(buckets.to_vec());
        self.register(HistogramVec::new(options, self.shared)?)
    }

    fn options(&self, name: &str, help: &str) -> Opts {
        Opts::new(format!("{}_{name}", self.prefix), help)
    }

    fn register<C: Collector + Clone + 'static>(&self, collector: C) -> Result<C> {
        self.registry.register(Box::new(collector.clone()))?;
        Ok(collector)
    }
}

/// The labels of a metric that has none.
pub(super) const UNLABELLED: &[&str] = &[];
