//! Reads text files that people and other programs write: UTF-8, or as UTF-16 with a byte order mark.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// Far above any real input. It keeps a wrong path, such as a device's, from filling memory.
const MAX_BYTES: u64 = 256 * 1024 * 1024;

/// Reads a file, and refuses one with bytes that are not text.
pub fn read(path: &Path) -> io::Result<String> {
    let (text, damaged) = decode(path)?;
    if damaged {
        let readable = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        let line = readable.matches('\n').count() + 1;
        let message = format!("line {line} is not valid UTF-8; save the file in that encoding");
        return Err(io::Error::new(io::ErrorKind::InvalidData, message));
    }
    Ok(text)
}

/// Replaces bytes that are not text with U+FFFD, for a reader that needs only part of the file.
pub fn read_lossy(path: &Path) -> io::Result<String> {
    decode(path).map(|(text, _)| text)
}

/// As [`read_lossy`], and also says whether anything was replaced.
pub(crate) fn decode(path: &Path) -> io::Result<(String, bool)> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, "it is over the limit of 256 MiB"));
    }
    let (text, _, damaged) = encoding_rs::UTF_8.decode(&bytes);
    Ok((text.into_owned(), damaged))
}
