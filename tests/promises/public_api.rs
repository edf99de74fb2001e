//! The Rust API that users are promised, against its listings in `api/`.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use expect_test::expect_file;

/// No program can rely on these traits, because they are unstable.
const UNSTABLE_TRAITS: [&str; 3] = ["::Freeze for ", "::UnsafeUnpin for ", "::StructuralPartialEq for "];

#[test]
#[ignore = "needs rustdoc's JSON; run .ci/public-api"]
fn the_sdk_has_exactly_the_api_that_is_listed() {
    let listing: String = api_of("transom-sdk").into_iter().map(|line| line + "\n").collect();
    expect_file![listing_of("transom-sdk")].assert_eq(&listing);
}

/// These listings hold only what users were shown. Whatever else the crates export is internal.
#[test]
#[ignore = "needs rustdoc's JSON; run .ci/public-api"]
fn the_other_crates_keep_the_items_that_are_listed() {
    for library in ["transom-control-plane", "transom-events", "transom-flags"] {
        let api: HashSet<String> = api_of(library).into_iter().collect();
        let listing = fs::read_to_string(listing_of(library)).unwrap();
        let lost: Vec<&str> = listing.lines().filter(|line| !api.contains(*line)).collect();
        assert!(lost.is_empty(), "{library} has lost or changed:\n{}", lost.join("\n"));
    }
}

fn listing_of(library: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/promises/api/{library}.txt"))
}

fn api_of(library: &str) -> Vec<String> {
    let docs = PathBuf::from(std::env::var_os("RUSTDOC_JSON_DIR").expect("run .ci/public-api"));
    let json = docs.join(format!("{}.json", library.replace('-', "_")));
    let api = public_api::Builder::from_rustdoc_json(json)
        .omit_blanket_impls(true)
        .build()
        .expect("the version of `public-api` in Cargo.toml must read this toolchain's rustdoc JSON");
    let lines = api.items().map(ToString::to_string);
    lines.filter(|line| !UNSTABLE_TRAITS.iter().any(|name| line.contains(name))).collect()
}
