use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Plane, send};

pub(crate) struct Operation {
    pub(crate) method: String,
    pub(crate) path: String,
    pub(crate) json: Value,
}

pub(crate) async fn document(plane: &Plane) -> Value {
    send(plane.anonymous(Method::GET, "/openapi.json")).await.ok()
}

pub(crate) fn operations(document: &Value) -> Vec<Operation> {
    let mut operations = Vec::new();
    for (path, methods) in document["paths"].as_object().unwrap() {
        for (method, json) in methods.as_object().unwrap() {
            operations.push(Operation {
                method: method.to_uppercase(),
                path: path.clone(),
                json: json.clone(),
            });
        }
    }
    operations
}

#[tokio::test]
async fn the_document_lists_itself_and_stands_alone() {
    let document = document(&Plane::start().await).await;
    assert!(document["paths"]["/openapi.json"]["get"].is_object());

    let text = document.to_string();
    assert!(!text.contains("[`") && !text.contains("Self::"), "a rustdoc link is left");
    for rest in text.split("\"$ref\":\"#").skip(1) {
        let (pointer, _) = rest.split_once('"').unwrap();
        assert!(document.pointer(pointer).is_some(), "nothing is at {pointer}");
    }
}

#[tokio::test]
async fn a_guarded_operation_documents_the_failures_that_it_shares_with_others() {
    let document = document(&Plane::start().await).await;
    let kill = &document["paths"]["/v1/flags/{key}/kill"]["post"];
    let statuses: Vec<_> = kill["responses"].as_object().unwrap().keys().collect();
    assert_eq!(statuses, ["200", "400", "401", "403", "404", "408", "409", "413", "431", "500", "503"]);
    assert_eq!(kill["security"], json!([{ "bearer": [] }, { "apiKey": [] }]));

    let not_found = &document["paths"]["/ofrep/v1/evaluate/flags/{key}"]["post"]["responses"]["404"];
    assert!(not_found.to_string().contains("OfrepFailure"), "{not_found}");
}
