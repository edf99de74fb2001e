//! Server-sent events, framed without losing their bytes, since a watched stream goes on exactly as it came.

use axum::body::Bytes;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Event {
    pub name: String,
    pub data: String,
}

/// The bytes up to and including a blank line.
#[derive(Clone, Debug)]
pub(crate) struct Frame(pub Bytes);

#[derive(Default)]
pub(crate) struct Framer {
    unframed: Vec<u8>,
}

impl Framer {
    /// The frames that `chunk` completes.
    pub(crate) fn push(&mut self, chunk: &[u8]) -> Vec<Frame> {
        let searched = self.unframed.len();
        self.unframed.extend_from_slice(chunk);
        let (mut frames, mut start) = (Vec::new(), 0);
        for end in memchr::memchr_iter(b'\n', chunk).map(|found| searched + found + 1) {
            let frame = &self.unframed[start..end];
            if frame.ends_with(b"\n\n") || frame.ends_with(b"\n\r\n") {
                frames.push(Frame(Bytes::copy_from_slice(frame)));
                start = end;
            }
        }
        self.unframed.drain(..start);
        frames
    }

    /// What a stream ended with, if that was no blank line.
    pub(crate) fn rest(&mut self) -> Option<Frame> {
        (!self.unframed.is_empty()).then(|| Frame(std::mem::take(&mut self.unframed).into()))
    }
}

impl Frame {
    /// A frame of comments alone has no data.
    pub(crate) fn event(&self) -> Event {
        let (mut event, text) = (Event::default(), String::from_utf8_lossy(&self.0));
        for (field, value) in text.lines().filter_map(|line| line.split_once(':')) {
            let value = value.strip_prefix(' ').unwrap_or(value);
            match field {
                "event" => value.clone_into(&mut event.name),
                "data" => event.data.extend([if event.data.is_empty() { "" } else { "\n" }, value]),
                _ => {}
            }
        }
        event
    }
}

impl Event {
    pub(crate) fn new(name: &str, data: impl Into<String>) -> Self {
        Self { name: name.to_owned(), data: data.into() }
    }

    pub(crate) fn with_data(&self, data: String) -> Self {
        Self::new(&self.name, data)
    }

    pub(crate) fn write(&self, stream: &mut String) {
        if !self.name.is_empty() {
            stream.extend(["event: ", &self.name, "\n"]);
        }
        for line in self.data.lines() {
            stream.extend(["data: ", line, "\n"]);
        }
        stream.push('\n');
    }
}
