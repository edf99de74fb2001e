//! The body fields and headers that a host adds.

use std::sync::mpsc;

use serde_json::{Value, json};
use transom_sdk::{Api, Deltas, HttpProvider, Item, Provider, ProviderError};
use transom_test_kit::{Request, Response, Server};

use crate::support::read_spec;
use crate::wire_formats::request;

const TOKEN: &str = "plum-and-pear";

/// What a server gets, and its refusal, which quotes the token.
async fn sent(
    api: Api,
    purpose: &str,
    add: impl FnOnce(HttpProvider) -> HttpProvider,
) -> (Request, ProviderError) {
    let (sender, received) = mpsc::channel();
    let server = Server::start(&["/responses", "/responses/compact", "/messages"], move |request| {
        sender.send(request).unwrap();
        Some(Response::whole(401, &json!({"error": format!("{TOKEN} is wrong")})))
    });
    let provider = add(HttpProvider::new(api, server.url()).unwrap().key("none"));
    let request = request(&[Item::user("Hi.")], json!({"purpose": purpose, "tools": [read_spec()]}));
    let error = provider.complete(&request, &Deltas::ignored()).await.unwrap_err();
    assert!(!format!("{provider:?}").contains(TOKEN));
    (received.recv().unwrap(), error)
}

fn with_fields(provider: HttpProvider) -> HttpProvider {
    provider
        .body_field("reasoning", json!({"effort": "low"}))
        .body_field("store", true)
        .body_field("include", Value::Null)
        .body_field("tools", json!([{"type": "web_search"}]))
        .body_field("user", TOKEN)
}

#[tokio::test]
async fn a_field_is_added_replaced_removed_or_extended() {
    let body = sent(Api::Responses, "turn", with_fields).await.0.body;

    assert_eq!((&body["reasoning"]["effort"], &body["store"]), (&json!("low"), &json!(true)));
    assert_eq!(body.get("include"), None);
    assert_eq!(
        (&body["tools"][0]["name"], &body["tools"][1]["type"]),
        (&json!("read"), &json!("web_search"))
    );
}

#[tokio::test]
async fn the_compact_endpoint_gets_only_the_fields_that_it_takes() {
    let body = sent(Api::Responses, "provider_compaction", with_fields).await.0.body;

    assert_eq!(["reasoning", "store", "user"].map(|field| body.get(field).is_some()), [true, false, false]);
}

#[tokio::test]
async fn a_header_replaces_the_sdks_or_joins_its_betas_and_reaches_no_error() {
    let headers =
        [("X-Api-Key", "other"), ("anthropic-beta", "mine"), ("Gateway", &format!("Bearer {TOKEN}"))];
    let add = |provider| {
        headers
            .iter()
            .fold(provider, |provider: HttpProvider, (name, value)| provider.header(name, value).unwrap())
    };

    let (request, error) = sent(Api::Anthropic, "provider_compaction", add).await;

    let got = ["x-api-key", "anthropic-beta", "gateway"].map(|name| request.headers[name].as_str());
    assert_eq!(got, ["other", "compact-2026-09-04,mine", headers[2].1]);
    assert_eq!(error.to_string(), "HTTP 401: [redacted] is wrong");
}

#[test]
fn a_header_that_http_does_not_allow_is_refused_without_being_quoted() {
    for (name, value) in [(format!("Bearer {TOKEN}"), String::new()), ("a".to_owned(), format!("{TOKEN}\nb"))]
    {
        let provider = HttpProvider::new(Api::Chat, "http://127.0.0.1:8080/v1").unwrap();

        let error = provider.header(&name, &value).unwrap_err();

        assert!(!format!("{error:?}").contains(TOKEN));
    }
}
