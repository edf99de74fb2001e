//! A host with its own loop, its own span and its own exporter.

use opentelemetry::trace::{FutureExt, TraceContextExt, Tracer};
use opentelemetry::{Context, global};
use opentelemetry_otlp::{SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::trace::{Sampler, SdkTracerProvider};
use serde_json::json;
use transom_sdk::{Agent, Client, Model, ProviderError, Reply, Usage};

use super::collector::{Collector, assert_has, assert_under, object};
use super::{MARKER, has_failed};

/// A turn that is answered, and one that overflows and is dropped in the middle of its compaction.
async fn converse() {
    let client = Client::builder().in_memory().build().await.unwrap();
    let agent = Agent::new(Model::new("own", 8_000)).provider_name("aws.bedrock");
    let mut session = client.session(&agent).open().await.unwrap();

    session.begin_turn(crate::support::filler(0, 2_000)).await.unwrap();
    let request = session.next_request().await.unwrap().unwrap();
    let reply = Reply::text(MARKER).with_usage(Usage::new(2_000, 5).with_cache(700, 300));
    session.record_reply(&request, Ok(reply)).await.unwrap();

    session.begin_turn(MARKER).await.unwrap();
    let request = session.next_request().await.unwrap().unwrap();
    session.record_reply(&request, Err(ProviderError::overflow(MARKER))).await.unwrap();
    session.next_request().await.unwrap().unwrap();
}

#[test]
fn its_spans_fall_under_the_hosts_and_all_end_when_the_session_is_dropped() {
    let collector = Collector::start();
    let exporter = SpanExporter::builder()
        .with_http()
        .with_endpoint(format!("{}/v1/traces", collector.url))
        .with_http_client(reqwest::blocking::Client::builder().no_proxy().build().unwrap());
    let provider = SdkTracerProvider::builder()
        .with_sampler(Sampler::AlwaysOn)
        .with_batch_exporter(exporter.build().unwrap());
    let provider = provider.build();
    // Other tests in this process may be traced too, so only this trace is looked at.
    global::set_tracer_provider(provider.clone());

    let context = Context::current_with_span(global::tracer("host").start("handle"));
    tokio::runtime::Runtime::new().unwrap().block_on(converse().with_context(context));
    provider.shutdown().unwrap();

    let host = collector.only_span("handle");
    let spans = |name| collector.spans(name).into_iter().filter(|span| span.trace_id == host.trace_id);
    let [turns, calls, compactions] =
        ["invoke_agent", "chat own", "transom.compact"].map(|name| spans(name).collect::<Vec<_>>());
    assert_eq!((turns.len(), calls.len(), compactions.len()), (2, 3, 1));
    turns.iter().for_each(|turn| assert_under(turn, &host));
    assert_under(&calls[0], &turns[0]);
    assert_under(&calls[2], &compactions[0]);
    assert_under(&compactions[0], &turns[1]);
    let expected = json!({
        "gen_ai.provider.name": "aws.bedrock",
        "gen_ai.usage.cache_read.input_tokens": 700,
        "gen_ai.usage.cache_write.input_tokens": 300,
    });
    assert_has(&object(&calls[0].attributes), expected);
    assert_has(&object(&calls[1].attributes), json!({"error.type": "overflow"}));
    for dropped in [&calls[2], &compactions[0], &turns[1]] {
        assert_has(&object(&dropped.attributes), json!({"transom.outcome": "cancelled"}));
        assert!(!has_failed(dropped));
    }
    assert!(!collector.has_seen(MARKER));
}
