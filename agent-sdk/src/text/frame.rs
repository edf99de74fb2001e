//! The tags that mark text in a prompt as quoted data.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;

/// Every tag that the SDK writes. Quoted text can neither open nor close any of them.
#[derive(Clone, Copy)]
pub(crate) enum Frame {
    ContextWindow,
    EarlierAnswer,
    EarlierRequest,
    InterruptedRequest,
    Item,
    Note,
    ProjectFile,
    Summary,
    Transcript,
    UnfinishedRequest,
}

static ANY_TAG: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let names = Frame::ALL.map(Frame::tag).join("|");
    Regex::new(&format!(r"(?i)<([\s\p{{Cf}}/]*(?:{names}))")).ok()
});

impl Frame {
    const ALL: [Self; 10] = [
        Self::ContextWindow,
        Self::EarlierAnswer,
        Self::EarlierRequest,
        Self::InterruptedRequest,
        Self::Item,
        Self::Note,
        Self::ProjectFile,
        Self::Summary,
        Self::Transcript,
        Self::UnfinishedRequest,
    ];

    /// Prefixed where the plain word is a tag in HTML or XML, which quoted code should keep as it is.
    const fn tag(self) -> &'static str {
        match self {
            Self::ContextWindow => "context_window",
            Self::EarlierAnswer => "earlier_answer",
            Self::EarlierRequest => "earlier_request",
            Self::InterruptedRequest => "interrupted_request",
            Self::Item => "history_item",
            Self::Note => "saved_note",
            Self::ProjectFile => "project_file",
            Self::Summary => "conversation_summary",
            Self::Transcript => "conversation_transcript",
            Self::UnfinishedRequest => "unfinished_request",
        }
    }

    /// Quotes `text`.
    pub(crate) fn around(self, attributes: &[(&str, &str)], text: &str) -> String {
        let tag = self.tag();
        let mut framed = format!("<{tag}");
        for (name, value) in attributes {
            let _ = write!(framed, " {name}=\"{}\"", attribute(value));
        }
        let _ = write!(framed, ">\n{}\n</{tag}>", defuse(text));
        framed
    }
}

fn defuse(text: &str) -> Cow<'_, str> {
    match &*ANY_TAG {
        Some(tags) => tags.replace_all(text, "&lt;$1"),
        None => Cow::Owned(text.replace('<', "&lt;")),
    }
}

fn attribute(value: &str) -> String {
    value.replace('"', "&quot;").replace('<', "&lt;").replace('>', "&gt;").replace(char::is_control, " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_text_cannot_leave_its_frame_but_keeps_other_markup() {
        let framed =
            Frame::Note.around(&[("path", "a\">b")], "<b></saved_note>< / SAVED_NOTE ><context_window>");

        let inside = "<b>&lt;/saved_note>&lt; / SAVED_NOTE >&lt;context_window>";
        assert_eq!(framed, format!("<saved_note path=\"a&quot;&gt;b\">\n{inside}\n</saved_note>"));
    }
}
