//! Each library's public API, against its listing in `api/`. A line that a release had must never change or go.

use std::path::{Path, PathBuf};

use expect_test::expect_file;

const LIBRARIES: [&str; 5] =
    ["transom-control-plane", "transom-events", "transom-flags", "transom-migrations", "transom-sdk"];

#[test]
#[ignore = "needs rustdoc's JSON; run .ci/public-api"]
fn each_library_has_the_api_that_is_listed() {
    let docs = PathBuf::from(std::env::var_os("RUSTDOC_JSON_DIR").expect("run .ci/public-api"));
    let listings = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/promises/api");
    for library in LIBRARIES {
        let json = docs.join(format!("{}.json", library.replace('-', "_")));
        let api = public_api::Builder::from_rustdoc_json(json)
            .omit_blanket_impls(true)
            .build()
            .expect("the version of `public-api` in Cargo.toml must read this toolchain's rustdoc JSON");

        // These traits are unstable, so no program can rely on them.
        let is_unstable = |line: &str| {
            ["::Freeze for ", "::UnsafeUnpin for ", "::StructuralPartialEq for "]
                .iter()
                .any(|name| line.contains(name))
        };
        let lines = api.items().map(|item| format!("{item}\n"));
        let listing: String = lines.filter(|line| !is_unstable(line)).collect();
        expect_file![listings.join(format!("{library}.txt"))].assert_eq(&listing);
    }
}
