//! Exports spans and metrics over OTLP, if the standard `OTEL_*` variables ask for it.
//!
//! Each signal is sent from a thread of its own, behind a bounded queue, so no work waits for a collector.

mod plan;
mod watched;

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, anyhow};
use opentelemetry::{Key, KeyValue, global};
use opentelemetry_otlp::{MetricExporter, Protocol, SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::metrics::SdkMeterProvider;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::SdkTracerProvider;

use plan::{Plan, Target};
use transom_control_plane::http;
use watched::{FailureWarning, Watched};

const FINAL_FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

/// Sends what is left of one signal.
type Flush = Box<dyn FnOnce() + Send>;

/// Dropping it sends what is left, and blocks for at most [`FINAL_FLUSH_TIMEOUT`].
#[must_use]
pub(crate) struct Export {
    flushes: Vec<Flush>,
    alarm: FailureWarning,
}

/// Installs the global providers. Call it after the log has started, and before a `Client` is built.
/// A mistake in the variables is a warning: the command's own work matters more.
pub(crate) fn start(service: &'static str) -> Option<Export> {
    let Plan { traces, metrics, warnings } = Plan::read(|name| env::var(name).ok());
    for warning in warnings {
        tracing::warn!("telemetry is not exported: {warning}");
    }
    if traces.is_none() && metrics.is_none() {
        return None;
    }
    let (resource, alarm) = (resource(service), FailureWarning::default());
    let started = [
        traces.map(|target| export_traces(&target, resource.clone(), alarm.clone())),
        metrics.map(|target| export_metrics(&target, resource, alarm.clone())),
    ];
    let mut flushes = Vec::new();
    for flush in started.into_iter().flatten() {
        match flush {
            Ok(flush) => flushes.push(flush),
            Err(error) => alarm.raise(format_args!("{error:#}")),
        }
    }
    Some(Export { flushes, alarm })
}

impl Drop for Export {
    fn drop(&mut self) {
        // The providers' own timeouts are longer, and would add up.
        let (running, ended) = mpsc::channel::<()>();
        for flush in self.flushes.drain(..) {
            let running = running.clone();
            let _ = thread::Builder::new().spawn(move || {
                flush();
                drop(running);
            });
        }
        drop(running);
        if ended.recv_timeout(FINAL_FLUSH_TIMEOUT) == Err(RecvTimeoutError::Timeout) {
            self.alarm.raise(format_args!("the last of it was not taken within {FINAL_FLUSH_TIMEOUT:?}"));
        }
    }
}

fn export_traces(target: &Target, resource: Resource, alarm: FailureWarning) -> Result<Flush> {
    let exporter = aimed(SpanExporter::builder().with_http(), target)?.build()?;
    let provider = SdkTracerProvider::builder()
        .with_resource(resource)
        .with_batch_exporter(Watched { exporter, alarm })
        .build();
    global::set_tracer_provider(provider.clone());
    global::set_text_map_propagator(TraceContextPropagator::new());
    Ok(Box::new(move || drop(provider.shutdown())))
}

fn export_metrics(target: &Target, resource: Resource, alarm: FailureWarning) -> Result<Flush> {
    let exporter = aimed(MetricExporter::builder().with_http(), target)?.build()?;
    let provider = SdkMeterProvider::builder()
        .with_resource(resource)
        .with_periodic_exporter(Watched { exporter, alarm })
        .build();
    global::set_meter_provider(provider.clone());
    Ok(Box::new(move || drop(provider.shutdown())))
}

fn aimed<B: WithExportConfig + WithHttpConfig>(builder: B, target: &Target) -> Result<B> {
    Ok(builder
        .with_protocol(Protocol::HttpBinary)
        .with_endpoint(target.url.as_str())
        .with_timeout(target.timeout)
        .with_http_client(client(target)?))
}

fn client(Target { url, timeout }: &Target) -> Result<reqwest::blocking::Client> {
    let builder = reqwest::blocking::ClientBuilder::from(http::client_for(url)).timeout(*timeout);
    // A blocking client cannot be built on one of Tokio's threads.
    let building = thread::Builder::new().spawn(move || builder.build())?;
    building.join().map_err(|_| anyhow!("its thread panicked"))?.context("cannot set up the HTTP client")
}

/// Our own attributes, wherever the variables give none.
fn resource(service: &'static str) -> Resource {
    let given = Resource::builder().build();
    let ours = [
        KeyValue::new("service.name", service),
        KeyValue::new("service.version", env!("CARGO_PKG_VERSION")),
        // Without it, a backend would take the counters of two processes for one.
        KeyValue::new("service.instance.id", uuid::Uuid::new_v4().to_string()),
    ];
    let is_missing =
        |key: &Key| given.get(key).is_none_or(|value| value.as_str().starts_with("unknown_service"));
    Resource::builder().with_attributes(ours.into_iter().filter(|ours| is_missing(&ours.key))).build()
}
