//! Files and tools' schemas, on each API and in the store.

use serde_json::{Value, json};
use transom_sdk::{Api, Content, Item, Part, Role, Source, ToolOutput, ToolSpec};

use crate::support::*;
use crate::wire_formats::{APIS, as_sent, body, request};

const PDF: &str = "data:application/pdf;base64,JVBERi0=";
const SCHEMA: &str = r#"{"type":"object","properties":{"reason":{},"amount":{}}}"#;

fn file(url: &str, name: Option<&str>) -> Part {
    Part::File { url: url.into(), name: name.map(str::to_owned) }
}

fn showing(part: Part) -> [Item; 1] {
    [Item::message(Role::User, vec![Part::Text("Look.".into()), part])]
}

#[test]
fn a_file_reaches_each_api_that_takes_it_and_the_others_are_told() {
    let cases = [
        (file(PDF, Some("terms.pdf")), [true, true, true]),
        (file("data:audio/wav;base64,UklGRg==", None), [true, false, false]),
        (file("https://example.com/terms.pdf", None), [false, true, true]),
        (file("file-abc", None), [true, true, false]),
        (file("file_abc", None), [false, false, true]),
    ];

    for (part, taken) in cases {
        for (api, is_taken) in APIS.into_iter().zip(taken) {
            let items = showing(part.clone());

            let sent = as_sent(api, &items);

            assert_eq!(sent == items, is_taken, "{api:?} {sent:?}");
            assert_eq!(sent[0].text().contains("cannot be sent to this model"), !is_taken);
        }
    }
}

#[test]
fn an_uploaded_image_reaches_its_own_provider_and_the_others_are_told() {
    for (id, taken) in [("file-abc", [false, true, false]), ("file_abc", [false, false, true])] {
        for (api, is_taken) in APIS.into_iter().zip(taken) {
            let items = showing(Part::Image(id.into()));

            let sent = as_sent(api, &items);

            assert_eq!(sent == items, is_taken, "{api:?} {sent:?}");
            assert_eq!(sent[0].text().contains("an image is attached"), !is_taken);
        }
    }
}

#[test]
fn anthropic_gets_a_text_file_as_its_text() {
    let items = showing(file("data:text/csv;base64,YSxi", Some("rows.csv")));

    let sent = body(Api::Anthropic, &request(&items, json!({})));

    let source = json!({"type": "text", "media_type": "text/plain", "data": "a,b"});
    assert_eq!(
        sent["messages"][0]["content"][1],
        json!({"type": "document", "title": "rows.csv", "source": source})
    );
}

#[tokio::test]
async fn a_result_that_is_cut_says_that_its_files_are_left_out_and_the_log_keeps_them() {
    let mut host = Host::new(fresh).await;
    let output = ToolOutput::from(vec![file(PDF, None), file(PDF, None)]);
    host.session.begin_turn("Read them.").await.unwrap();
    let open = host.answer(read("terms", 0)).await.unwrap();

    host.session.record_output(&open[0], output.clone()).await.unwrap();
    host.play([say("Done.")]).await.unwrap();

    assert!(texts_from(host.last_request(), Source::Tool)[0].contains("and 2 file(s) left out"));
    assert!(
        matches!(host.log().await[2].content(), Content::ToolOutput { output: kept, .. } if *kept == output)
    );
    assert!(host.ask("history_read_item", json!({"item_id": 3})).await.text().contains("with a file"));
}

#[tokio::test]
async fn a_strict_tool_keeps_its_keys_in_order_on_each_api_after_a_resume() {
    let (plane, home) = (Plane::start().await, home_with(""));
    let agent = agent().tool_spec(ToolSpec::from_json("refund", "Refunds.", SCHEMA).unwrap().strict(true));
    for _ in 0..2 {
        let mut host =
            Host::on(&plane.client_in(&home).await, agent.clone(), |session| session.id("s")).await;

        host.turn("Hello.", [say("Hi.")]).await;

        assert_eq!(host.window(), 1);
        for api in APIS {
            let sent = api.encode(host.last_request());
            assert!(sent.contains(SCHEMA), "{sent}");
            assert_eq!(sent.matches(r#""strict":true"#).count(), 1, "{sent}");
        }
    }
}

#[test]
fn a_schema_that_is_not_json_is_refused_and_a_plain_tool_is_stored_as_ever() {
    let stored: Value =
        json!({"name": "read", "description": "Reads a file.", "parameters": {"type": "object"}});

    assert!(ToolSpec::from_json("refund", "", "{").unwrap_err().to_string().contains("`refund`"));
    assert_eq!(json!(read_spec()), stored);
}
