//! A platform engineer wants to know what a change saved, and whether users liked it.

mod feedback;
mod money;
mod traffic;

use expect_test::expect_file;

use crate::support::{Home, checkout_with_docs};

#[test]
fn the_manual_lists_every_shipped_metric() {
    let Some(root) = checkout_with_docs() else { return };
    let mut table = "| Metric | Unit | Better | Meaning |\n|---|---|---|---|\n".to_owned();
    for metric in Home::new().json("metrics --shipped")["metrics"].as_array().unwrap() {
        let [name, unit, better, meaning] =
            ["name", "unit", "better", "meaning"].map(|key| metric[key].as_str().unwrap());
        table += &format!("| `{name}` | {unit} | {better} | {meaning} |\n");
    }
    let path = root.join("docs/metrics.md");
    let page = std::fs::read_to_string(&path).unwrap();
    let (before, rest) = page.split_once("| Metric |").unwrap();
    let (_, after) = rest.split_once("\n\n").unwrap();
    expect_file![path].assert_eq(&format!("{before}{table}\n{after}"));
}
