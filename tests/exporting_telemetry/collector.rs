//! An OTLP receiver over HTTP, which decodes what it gets.

use std::io::Read;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use flate2::read::GzDecoder;
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::KeyValue;
use opentelemetry_proto::tonic::common::v1::any_value::Value as Any;
use opentelemetry_proto::tonic::metrics::v1::metric::Data;
use opentelemetry_proto::tonic::metrics::v1::number_data_point::Value as Number;
use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, Span};
use prost::Message;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::support::Home;

pub(super) struct Collector {
    pub(super) url: String,
    posts: Posts,
    _runtime: Runtime,
}

type Posts = Arc<Mutex<Vec<Post>>>;

#[derive(Clone)]
pub(super) struct Post {
    pub(super) path: String,
    pub(super) headers: HeaderMap,
    body: Vec<u8>,
}

/// One series of a metric. A counter has no `count`.
#[derive(Debug)]
pub(super) struct Point {
    pub(super) labels: Value,
    pub(super) count: u64,
    pub(super) sum: f64,
}

impl Collector {
    pub(super) fn start() -> Self {
        Self::answering(Some(StatusCode::OK))
    }

    /// With `None`, it never answers.
    pub(super) fn answering(status: Option<StatusCode>) -> Self {
        let take = move |State(posts): State<Posts>, uri: Uri, headers: HeaderMap, sent: Bytes| async move {
            let mut body = sent.to_vec();
            if headers.contains_key("content-encoding") {
                body.clear();
                GzDecoder::new(&*sent).read_to_end(&mut body).unwrap();
            }
            posts.lock().unwrap().push(Post { path: uri.path().to_owned(), headers, body });
            match status {
                Some(status) => status,
                None => std::future::pending().await,
            }
        };
        let posts = Posts::default();
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(
            axum::serve(listener, Router::new().fallback(take).with_state(posts.clone())).into_future(),
        );
        Self { url, posts, _runtime: runtime }
    }

    /// A machine whose commands export to it.
    pub(super) fn home(&self) -> Home {
        let mut home = Home::new();
        home.set("OTEL_EXPORTER_OTLP_ENDPOINT", &self.url);
        home
    }

    pub(super) fn posts(&self) -> Vec<Post> {
        self.posts.lock().unwrap().clone()
    }

    /// Whether these bytes are anywhere in what was exported.
    pub(super) fn has_seen(&self, text: &str) -> bool {
        self.posts().iter().any(|post| post.body.windows(text.len()).any(|bytes| bytes == text.as_bytes()))
    }

    pub(super) fn resource(&self) -> Value {
        object(&self.traces()[0].resource.as_ref().unwrap().attributes)
    }

    /// The spans of this name, in the order that they ended.
    pub(super) fn spans(&self, name: &str) -> Vec<Span> {
        let scopes = self.traces().into_iter().flat_map(|traces| traces.scope_spans);
        scopes.flat_map(|scope| scope.spans).filter(|span| span.name == name).collect()
    }

    #[track_caller]
    pub(super) fn only_span(&self, name: &str) -> Span {
        let mut spans = self.spans(name);
        assert_eq!(spans.len(), 1, "spans named {name}");
        spans.remove(0)
    }

    /// The latest series of a metric, which must have this unit.
    #[track_caller]
    pub(super) fn points(&self, name: &str, unit: &str) -> Vec<Point> {
        let exports = self.decode::<ExportMetricsServiceRequest>("/v1/metrics");
        let scopes =
            exports.into_iter().flat_map(|all| all.resource_metrics).flat_map(|all| all.scope_metrics);
        let metric = scopes.flat_map(|scope| scope.metrics).rfind(|metric| metric.name == name).expect(name);
        assert_eq!(metric.unit, unit, "{name}");
        let mut points = Vec::new();
        match metric.data.unwrap() {
            Data::Histogram(histogram) => {
                for point in histogram.data_points {
                    points.push(Point {
                        labels: object(&point.attributes),
                        count: point.count,
                        sum: point.sum(),
                    });
                }
            }
            Data::Sum(counter) => {
                for point in counter.data_points {
                    let Some(Number::AsInt(sum)) = point.value else { panic!("{name} is not whole") };
                    points.push(Point { labels: object(&point.attributes), count: 0, sum: sum as f64 });
                }
            }
            other => panic!("{name} is {other:?}"),
        }
        points
    }

    #[track_caller]
    pub(super) fn tokens(&self, name: &str) -> u64 {
        self.points(name, "{token}").iter().map(|point| point.sum as u64).sum()
    }

    fn traces(&self) -> Vec<ResourceSpans> {
        let exports = self.decode::<ExportTraceServiceRequest>("/v1/traces");
        exports.into_iter().flat_map(|export| export.resource_spans).collect()
    }

    fn decode<T: Message + Default>(&self, path: &str) -> Vec<T> {
        self.posts()
            .iter()
            .filter(|post| post.path == path)
            .map(|post| T::decode(&*post.body).unwrap())
            .collect()
    }
}

pub(super) fn object(attributes: &[KeyValue]) -> Value {
    let pair = |pair: &KeyValue| (pair.key.clone(), plain(pair.value.as_ref().unwrap().value.as_ref()));
    attributes.iter().map(pair).collect()
}

fn plain(value: Option<&Any>) -> Value {
    match value.unwrap() {
        Any::StringValue(text) => json!(text),
        Any::BoolValue(on) => json!(on),
        Any::IntValue(number) => json!(number),
        Any::ArrayValue(list) => list.values.iter().map(|item| plain(item.value.as_ref())).collect(),
        other => panic!("unexpected {other:?}"),
    }
}

/// `attributes` must hold at least what is `expected`, where a null stands for an absent one.
#[track_caller]
pub(super) fn assert_has(attributes: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&attributes[key], value, "{key} in {attributes:#}");
    }
}

#[track_caller]
pub(super) fn assert_under(child: &Span, parent: &Span) {
    assert_eq!(
        (&child.trace_id, &child.parent_span_id),
        (&parent.trace_id, &parent.span_id),
        "{}",
        child.name
    );
    assert!(parent.start_time_unix_nano <= child.start_time_unix_nano);
    assert!(child.end_time_unix_nano <= parent.end_time_unix_nano);
}
