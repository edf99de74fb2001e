//! The gateway's own health, for Prometheus. What the agents do is reported by the SDK.

use prometheus::{
    Histogram, HistogramOpts, IntCounter, IntCounterVec, IntGauge, Opts, Registry, TextEncoder,
};

pub(crate) struct Metrics {
    registry: Registry,
    pub requests: IntCounterVec,
    pub open: IntGauge,
    pub hidden_calls: IntCounter,
    pub preparing: Histogram,
}

impl Metrics {
    pub(crate) fn new() -> prometheus::Result<Self> {
        let requests =
            Opts::new("transom_gateway_requests_total", "Requests to a model, by how each was handled");
        let preparing = HistogramOpts::new(
            "transom_gateway_preparing_seconds",
            "Time from a request's arrival until it is matched and logged",
        );
        let metrics = Self {
            registry: Registry::new(),
            requests: IntCounterVec::new(requests, &["api", "mode", "outcome"])?,
            open: IntGauge::new("transom_gateway_open_requests", "Requests to a model that are under way")?,
            hidden_calls: IntCounter::new(
                "transom_gateway_hidden_calls_total",
                "Model calls that no client asked for: rounds of built-in tools, summaries and recoveries",
            )?,
            preparing: Histogram::with_opts(
                preparing.buckets(prometheus::exponential_buckets(0.001, 2.0, 12)?),
            )?,
        };
        metrics.registry.register(Box::new(metrics.requests.clone()))?;
        metrics.registry.register(Box::new(metrics.open.clone()))?;
        metrics.registry.register(Box::new(metrics.hidden_calls.clone()))?;
        metrics.registry.register(Box::new(metrics.preparing.clone()))?;
        #[cfg(target_os = "linux")]
        metrics.registry.register(Box::new(prometheus::process_collector::ProcessCollector::for_self()))?;
        Ok(metrics)
    }

    pub(crate) fn page(&self) -> String {
        TextEncoder::new().encode_to_string(&self.registry.gather()).unwrap_or_default()
    }
}
