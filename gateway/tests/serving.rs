//! The gateway as a service: who may call it, and what it does with requests that are not for a model.

use std::io::Write;

use serde_json::{Value, json};
use transom_gateway::{Gateway, Settings};
use transom_sdk::Api;

use crate::support::*;

async fn refusal(request: reqwest::RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}

#[tokio::test]
async fn web_pages_and_websockets_are_turned_away() {
    let rig = Rig::watching().await;

    for (header, value, status) in
        [("origin", "null", 403), ("host", "page.example", 403), ("upgrade", "websocket", 426)]
    {
        assert_eq!(refusal(rig.request("/v1/responses").header(header, value)).await.0, status);
    }

    assert!(rig.provider.seen().is_empty());
}

#[tokio::test]
async fn with_a_token_every_request_needs_that_and_a_user() {
    let rig = Rig::start(false, |settings| settings.token = Some("sesame".to_owned())).await;
    let agent = Agent::new(Api::Chat, false);

    for (agent, status) in [
        (agent.clone().with("x-transom-user", "u"), 401),
        (agent.clone().with("x-transom-user", "u").with("x-transom-token", "sesam"), 401),
        (agent.clone().with("x-transom-token", "sesame"), 400),
        (agent.with("x-transom-user", "u").with("x-transom-token", "sesame"), 200),
    ] {
        assert_eq!(agent.clone().turn(&rig, "Go.").await.status, status);
    }

    assert_eq!(refusal(rig.request("/v1/embeddings")).await.0, 401);
    assert!(!rig.provider.seen()[0].headers.contains_key("x-transom-token"));
}

#[tokio::test]
async fn a_gateway_that_would_call_itself_does_not_start() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let own: url::Url =
        format!("http://localhost:{}/v1", listener.local_addr().unwrap().port()).parse().unwrap();
    let client = transom_sdk::Client::builder().in_memory().build().await.unwrap();

    let error = Gateway::new(client, Settings::new(own.clone(), own), &listener).err().unwrap();

    assert!(error.to_string().contains("--openai"));
}

#[tokio::test]
async fn a_bad_request_gets_an_error_in_its_apis_own_form() {
    let rig = Rig::managing().await;

    let (status, anthropic) = refusal(rig.request("/v1/messages").body("[1")).await;
    let (_, openai) =
        refusal(rig.request("/v1/chat/completions").header("x-transom-attributes", "team=a").body("{}"))
            .await;

    assert_eq!(
        (status, &anthropic["type"], &anthropic["error"]["type"]),
        (400, &json!("error"), &json!("invalid_request_error"))
    );
    assert!(
        openai["type"].is_null()
            && openai["error"]["message"].as_str().unwrap().contains("x-transom-attributes")
    );
}

// https://github.com/Compresr-ai/Context-Gateway/issues/37
#[tokio::test]
async fn any_other_route_goes_to_its_provider_with_all_its_headers() {
    let anthropic = Provider::start().await;
    let rig = Rig::start(true, |settings| settings.anthropic = anthropic.url.parse().unwrap()).await;
    for provider in [&rig.provider, &anthropic] {
        provider.will([Act::Answer(418, json!({"data": []}))]);
    }

    let embedding = refusal(rig.request("/v1/embeddings?a=1").header("x-new-beta", "on").body("text")).await;
    refusal(http().get(format!("{}/v1/models", rig.url)).header("x-api-key", "made-up-key")).await;

    let seen = rig.provider.seen().remove(0);
    assert_eq!(
        (embedding, seen.path.as_str(), seen.body.as_str()),
        ((418, json!({"data": []})), "/v1/embeddings?a=1", "text")
    );
    assert_eq!(
        (seen.headers["x-new-beta"].to_str().unwrap(), anthropic.seen()[0].path.as_str()),
        ("on", "/v1/models")
    );
}

// https://github.com/agentgateway/agentgateway/issues/880
#[tokio::test]
async fn a_body_may_be_large_or_compressed_but_not_endless() {
    let rig = Rig::watching().await;
    rig.provider.world().is_lenient = true;
    rig.provider.will([Act::Answer(200, json!({"data": []}))]);
    let body = format!("{{{}}}", " ".repeat(33 << 20));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    gzip.write_all(body.as_bytes()).unwrap();

    let compressed =
        rig.request("/v1/messages").header("content-encoding", "gzip").body(gzip.finish().unwrap());
    assert_eq!(refusal(compressed).await.0, 200);
    assert!(rig.provider.seen()[0].body == body);

    let (status, error) = refusal(rig.request("/v1/messages").body(vec![b' '; (256 << 20) + 1])).await;
    assert_eq!((status, &error["error"]["type"]), (413, &json!("request_too_large")));
}

#[tokio::test]
async fn it_says_that_it_is_well_and_counts_its_requests() {
    let rig = Rig::managing().await;
    rig.provider.will([search("anything")]);
    Agent::new(Api::Chat, false).turn(&rig, "Go.").await;
    let page =
        async |path| http().get(format!("{}{path}", rig.url)).send().await.unwrap().text().await.unwrap();

    assert_eq!(page("/healthz").await, "ok\n");
    let metrics = page("/metrics").await;
    assert!(metrics.contains(r#"transom_gateway_requests_total{api="chat",mode="managed",outcome="ok"} 1"#));
    assert!(metrics.contains("transom_gateway_hidden_calls_total 1"));
}
