//! Each API's parts for an image, a PDF, a sound or another file.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::json::text;
use crate::item::Part;

const PDF: &str = "application/pdf";
/// Uploads have ids that only their own provider knows.
const OPENAI_ID: &str = "file-";
const ANTHROPIC_ID: &str = "file_";

/// The file in a part of any API, if it holds one.
pub(super) fn read(part: &Value) -> Option<Part> {
    let file = |url: String, name: &Value| Part::File { url, name: name.as_str().map(str::to_owned) };
    match text(&part["type"]) {
        "file" => Some(file(openai_url(&part["file"])?, &part["file"]["filename"])),
        "input_file" => Some(file(openai_url(part)?, &part["filename"])),
        "document" => Some(file(anthropic_url(&part["source"])?, &part["title"])),
        "input_audio" => {
            let audio = &part["input_audio"];
            let url = data_url(&format!("audio/{}", text(&audio["format"])), audio["data"].as_str()?);
            Some(Part::File { url, name: None })
        }
        kind @ ("audio_url" | "video_url") => {
            Some(Part::File { url: part[kind]["url"].as_str()?.to_owned(), name: None })
        }
        _ => None,
    }
}

fn openai_url(file: &Value) -> Option<String> {
    match file["file_data"].as_str() {
        // Base64 has no colon.
        Some(data) if !data.contains(':') => Some(data_url(PDF, data)),
        url => url.or(file["file_url"].as_str()).or(file["file_id"].as_str()).map(str::to_owned),
    }
}

/// The URL for the `source` of an image or a document.
pub(super) fn anthropic_url(source: &Value) -> Option<String> {
    match source["data"].as_str() {
        Some(data) => Some(data_url(text(&source["media_type"]), data)),
        None => source["url"].as_str().or(source["file_id"].as_str()).map(str::to_owned),
    }
}

pub(super) fn for_chat(url: &str, name: Option<&str>) -> Option<Value> {
    let file = match split_data_url(url) {
        Some((media_type, data)) => match audio_format(media_type) {
            Some(format) => {
                return Some(json!({"type": "input_audio", "input_audio": {"data": data, "format": format}}));
            }
            None => json!({"filename": file_name(name, media_type), "file_data": url}),
        },
        None if url.starts_with(OPENAI_ID) => json!({"file_id": url}),
        None => return None,
    };
    Some(json!({"type": "file", "file": file}))
}

pub(super) fn for_responses(url: &str, name: Option<&str>) -> Option<Value> {
    match split_data_url(url) {
        Some((media_type, _)) if audio_format(media_type).is_some() => None,
        Some((media_type, _)) => {
            Some(json!({"type": "input_file", "filename": file_name(name, media_type), "file_data": url}))
        }
        None if is_link(url) => Some(json!({"type": "input_file", "file_url": url})),
        None => url.starts_with(OPENAI_ID).then(|| json!({"type": "input_file", "file_id": url})),
    }
}

pub(super) fn for_anthropic(url: &str, name: Option<&str>) -> Option<Value> {
    let source = match split_data_url(url) {
        Some((media_type, data)) if media_type.starts_with("text/") => {
            let text = String::from_utf8(BASE64_STANDARD.decode(data).ok()?).ok()?;
            json!({"type": "text", "media_type": "text/plain", "data": text})
        }
        Some((PDF, _)) => anthropic_source(url),
        None if is_link(url) || url.starts_with(ANTHROPIC_ID) => anthropic_source(url),
        _ => return None,
    };
    let mut document = json!({"type": "document", "source": source});
    if let Some(name) = name.filter(|name| !name.is_empty()) {
        document["title"] = name.into();
    }
    Some(document)
}

/// Chat Completions takes no uploaded image.
pub(super) fn image_for_chat(url: &str) -> Option<Value> {
    let is_upload = url.starts_with(OPENAI_ID) || url.starts_with(ANTHROPIC_ID);
    (!is_upload).then(|| json!({"type": "image_url", "image_url": {"url": url}}))
}

pub(super) fn image_for_responses(url: &str) -> Option<Value> {
    let field = if url.starts_with(OPENAI_ID) { "file_id" } else { "image_url" };
    (!url.starts_with(ANTHROPIC_ID)).then(|| json!({"type": "input_image", field: url, "detail": "auto"}))
}

pub(super) fn image_for_anthropic(url: &str) -> Option<Value> {
    (!url.starts_with(OPENAI_ID)).then(|| json!({"type": "image", "source": anthropic_source(url)}))
}

pub(super) fn image_stand_in(url: &str) -> String {
    stand_in(url, Some("an image"))
}

/// The `source` of an image or a document.
fn anthropic_source(url: &str) -> Value {
    match split_data_url(url) {
        Some((media_type, data)) => json!({"type": "base64", "media_type": media_type, "data": data}),
        None if url.starts_with(ANTHROPIC_ID) => json!({"type": "file", "file_id": url}),
        None => json!({"type": "url", "url": url}),
    }
}

/// What the model reads in place of a file that its API cannot take.
pub(super) fn stand_in(url: &str, name: Option<&str>) -> String {
    let what = match split_data_url(url) {
        Some((media_type, _)) => file_name(name, media_type),
        None if is_link(url) => url.to_owned(),
        None => name.unwrap_or("a file").to_owned(),
    };
    format!("[{what} is attached, but cannot be sent to this model]")
}

fn data_url(media_type: &str, base64: &str) -> String {
    format!("data:{media_type};base64,{base64}")
}

fn split_data_url(url: &str) -> Option<(&str, &str)> {
    url.strip_prefix("data:")?.split_once(";base64,")
}

fn is_link(url: &str) -> bool {
    url.starts_with("https://") || url.starts_with("http://")
}

fn audio_format(media_type: &str) -> Option<&str> {
    Some(match media_type.strip_prefix("audio/")? {
        "mpeg" => "mp3",
        "x-wav" | "wave" => "wav",
        format => format,
    })
}

/// OpenAI refuses a file's data without a name.
fn file_name(name: Option<&str>, media_type: &str) -> String {
    let extension = match media_type.rsplit('/').next() {
        None | Some("plain") => "txt",
        Some(subtype) => subtype,
    };
    name.map_or_else(|| format!("file.{extension}"), str::to_owned)
}
