use expect_test::expect_file;
use serde_json::Value;

use crate::support::Server;

#[test]
fn the_openapi_document_is_the_pinned_one() {
    let mut document: Value = Server::start().get("/openapi.json").parse().unwrap();

    assert_eq!(document["info"]["version"], env!("CARGO_PKG_VERSION"));
    document["info"]["version"] = "any".into();
    document.sort_all_objects();
    expect_file![super::folder().join("openapi.json")].assert_eq(&format!("{document:#}\n"));
}
