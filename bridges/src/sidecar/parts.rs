//! A user's input or a tool's output: text, images and files.

use serde::Deserialize;
use transom_sdk::Part;

use super::call::Params;
use super::error::RpcError;

/// How the ids of OpenAI's and Anthropic's uploads begin.
const UPLOADS: [&str; 2] = ["file-", "file_"];

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = r#"expected a string, or a list of {"text": …}, {"image": URL} and {"file": {"url": URL}}"#
)]
enum Content {
    Text(String),
    Parts(Vec<Part>),
}

/// Takes the parameter `name`. A URL that no provider could read, such as a local path, is refused.
pub(super) fn parts(params: &mut Params<'_>, name: &str) -> Result<Vec<Part>, RpcError> {
    let parts = match params.required(name)? {
        Content::Text(text) => vec![Part::Text(text)],
        Content::Parts(parts) => parts,
    };
    match parts.iter().find_map(broken_rule) {
        Some(rule) => Err(RpcError::invalid_params(&format!("`{name}`: {rule}"))),
        None => Ok(parts),
    }
}

fn broken_rule(part: &Part) -> Option<&'static str> {
    match part {
        Part::Image(url) if !is_remote(url) && !url.starts_with("data:") => {
            Some("an image is an `https:` or `data:` URL, or the id of an upload")
        }
        Part::File { url, .. } if !is_remote(url) && !is_base64_data(url) => {
            Some("a file's `url` is an `https:` or base64 `data:` URL, or the id of an upload")
        }
        _ => None,
    }
}

fn is_remote(url: &str) -> bool {
    // An id has no dot or slash, which tells it from a path such as `file-1.pdf`.
    let is_of_an_id = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    let is_upload = UPLOADS.iter().any(|start| url.starts_with(start)) && url.bytes().all(is_of_an_id);
    is_upload || url.starts_with("https://")
}

fn is_base64_data(url: &str) -> bool {
    url.starts_with("data:") && url.contains(";base64,")
}
