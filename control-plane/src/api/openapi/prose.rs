//! Descriptions are doc comments, whose links lead nowhere outside rustdoc.

use serde_json::Value;

/// Leaves only the text of each rustdoc link in the document.
pub(super) fn unlink(json: &mut Value) {
    match json {
        Value::String(text) if text.contains("[`") => *text = without_links(text),
        Value::Array(items) => items.iter_mut().for_each(unlink),
        Value::Object(fields) => fields.values_mut().for_each(unlink),
        _ => {}
    }
}

fn without_links(mut text: &str) -> String {
    let mut plain = String::new();
    while let Some((before, link)) = text.split_once("[`")
        && let Some((name, after)) = link.split_once("`]")
    {
        plain.extend([before, "`", name, "`"]);
        let past_target = after.strip_prefix('(').and_then(|target| target.split_once(')'));
        text = past_target.map_or(after, |(_, rest)| rest);
    }
    plain + text
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_link_leaves_its_text() {
        let plain = super::without_links("See [`A`], [`B`](Self::B) (twice) and [c].");
        assert_eq!(plain, "See `A`, `B` (twice) and [c].");
    }
}
