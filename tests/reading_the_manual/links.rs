//! A reader follows every link within the manual.

use std::fs;
use std::path::Path;

use crate::support::checkout_with_docs;

#[test]
fn every_relative_link_leads_to_a_file_and_a_heading() {
    let Some(root) = checkout_with_docs() else { return };
    let docs = ignore::Walk::new(root.join("docs")).map(|entry| entry.unwrap().into_path());
    let pages = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));

    let (mut followed, mut dead) = (0, Vec::new());
    for page in pages.chain(["README.md", "CHANGELOG.md"].map(|name| root.join(name))) {
        for link in links(&page).into_iter().filter(|link| !link.contains("://")) {
            followed += 1;
            if !resolves(&page, &link) {
                dead.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(followed > 0);
    assert!(dead.is_empty(), "dead links:\n{}", dead.join("\n"));
}

fn resolves(page: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.parent().unwrap().join(file) };
    target.exists() && (anchor.is_empty() || anchors(&target).iter().any(|known| known == anchor))
}

fn links(page: &Path) -> Vec<String> {
    let text = prose(page);
    let targets = text.split("](").skip(1).filter_map(|rest| rest.split_once(')'));
    targets.map(|(target, _)| target.to_owned()).collect()
}

/// As GitHub makes them from headings.
fn anchors(page: &Path) -> Vec<String> {
    let is_kept = |letter: &char| letter.is_alphanumeric() || matches!(letter, '-' | '_');
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(is_kept).collect()
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

/// The page without its blocks of code.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("\n```").step_by(2).collect()
}
