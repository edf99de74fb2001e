//! What `serve` sends, and what an agent under it says of its rollout.

use opentelemetry_proto::tonic::trace::v1::span::SpanKind;
use serde_json::json;

use super::collector::{Collector, assert_has, assert_under, object};
use super::{MARKER, flag_event, has_failed};
use crate::support::{Answer, Chat, MockModel, Server, eventually, staff_first};

#[test]
fn requests_are_spans_by_route_under_their_callers_with_changes_under_them() {
    let collector = Collector::start();
    let mut server = Server::start_in(collector.home());
    let token = server.token("on-call", "admin");
    let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
    let kill = |key: &str| {
        let request = client.post(format!("{}/v1/flags/{key}/kill", server.url)).bearer_auth(&token);
        let parent = format!("00-{}-{}-01", "ab".repeat(16), "cd".repeat(8));
        request.header("traceparent", parent).json(&json!({"why": MARKER})).send().unwrap().status().as_u16()
    };
    assert_eq!([kill("token_budget"), kill(MARKER)], [200, 404]);
    for path in ["healthz", "readyz", "metrics", "v1/stream", &format!("{MARKER}?{MARKER}")] {
        client.get(format!("{}/{path}", server.url)).bearer_auth(&token).send().unwrap();
    }
    assert!(server.stop().success());

    let kills = collector.spans("POST /v1/flags/{key}/kill");
    let changes = collector.spans("transom.change");
    assert_eq!(kills.len(), 2);
    for (kill, (status, outcome)) in kills.iter().zip([(200, "ok"), (404, "refused")]) {
        assert_eq!((kill.kind(), has_failed(kill)), (SpanKind::Server, false));
        assert_eq!((&*kill.trace_id, &*kill.parent_span_id), (&[0xab; 16][..], &[0xcd; 8][..]));
        assert_has(&object(&kill.attributes), json!({"http.response.status_code": status}));
        let change = changes.iter().find(|change| change.parent_span_id == kill.span_id).unwrap();
        assert_under(change, kill);
        assert_has(&object(&change.attributes), json!({"transom.outcome": outcome}));
    }
    assert_has(&object(&collector.only_span("GET").attributes), json!({"http.route": null}));
    let durations = collector.points("http.server.request.duration", "s");
    let killed = json!({
        "http.request.method": "POST",
        "http.route": "/v1/flags/{key}/kill",
        "http.response.status_code": 200,
        "url.scheme": "http",
    });
    assert_eq!(durations.iter().find(|point| point.labels == killed).unwrap().count, 1);
    assert_eq!(collector.resource()["service.name"], "transom");
    assert!(collector.has_seen("flag.kill"));
    for absent in ["/healthz", "/readyz", "/metrics", "/v1/stream", MARKER, &token] {
        assert!(!collector.has_seen(absent), "{absent}");
    }
}

#[test]
fn an_agent_names_its_arm_but_not_its_user_or_wording_and_the_server_times_its_sums() {
    let (collector, model) = (Collector::start(), MockModel::start(8_000, |_| Answer::Say("Noted.".into())));
    let mut admin = collector.home();
    admin.set("OTEL_BSP_SCHEDULE_DELAY", "20");
    let mut server = Server::start_in(admin);
    let wording = format!("flags.guidance_message.default = '{MARKER}'");
    server.deploy(&(wording + &staff_first(MARKER)), &["fresh-windows"]);
    let mut home = collector.home();
    home.set("TRANSOM_URL", &server.url);
    home.set("TRANSOM_TOKEN", &server.token("agents", "agent"));
    home.set("TRANSOM_USER", MARKER);

    let mut chat = Chat::start(&home, &model.options());
    eventually("the wording reaches the model", || {
        chat.say("/compact");
        chat.say("Hello");
        model.asked().pop().filter(|asked| asked.text().contains(MARKER))
    });
    chat.say("Hello again");
    chat.leave();
    eventually("a stage is summed", || {
        let sums = collector.spans("transom.sum_stage");
        sums.into_iter().find(|sum| object(&sum.attributes)["transom.stage.units"] == 1)
    });
    server.stop();

    let turn = collector.spans("invoke_agent").pop().unwrap();
    assert_has(&object(&turn.attributes), json!({"transom.rollouts.fresh-windows.arm": "treatment"}));
    let read = collector.spans("transom.read_flags").pop().unwrap();
    let expected = json!({
        "feature_flag.result.reason": "split",
        "transom.rollout.name": "fresh-windows",
        "transom.rollout.arm": "treatment",
    });
    assert_has(&flag_event(&read, "token_budget"), expected);
    let expected = json!({"feature_flag.result.variant": "custom", "feature_flag.result.value": null});
    assert_has(&flag_event(&read, "guidance_message"), expected);
    assert!(!collector.has_seen(MARKER));
}
