//! Mistakes in a scene, and how they are shown.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// Past this many characters, a message quotes only the start of a user's text.
const LONGEST_QUOTE: usize = 60;

/// What decoding leaves of bytes that are not UTF-8, of UTF-16 that has no byte order mark, and of
/// DOS's end of a file.
pub(crate) const GARBLED: [char; 3] = [char::REPLACEMENT_CHARACTER, '\0', '\u{1a}'];
const CURE: &str = "The file is in another encoding, or is not text: save it as UTF-8";

/// Why a scene could not be read. Its text shows the place, and names the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{report}")]
pub struct SceneError {
    report: String,
}

impl SceneError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { report: printable(&message.into()) }
    }

    /// Shows the line of `text` that holds `span`.
    pub(crate) fn at(message: &str, origin: &str, text: &str, span: Range<usize>) -> Self {
        let start = text.floor_char_boundary(span.start);
        let line_end = text[start..].find(['\r', '\n']).map_or(text.len(), |length| start + length);
        let end = text.ceil_char_boundary(span.end).clamp(start, line_end);
        let message = advising(message, &text[start..text.ceil_char_boundary(end.max(start + 1))]);
        let snippet =
            Snippet::source(text).path(origin).annotation(AnnotationKind::Primary.span(start..end));
        let report = Renderer::plain()
            .render(&[Level::ERROR.no_name().primary_title(message).element(snippet)]);
        Self::new(report)
    }
}

/// A mistake at a path of keys, before it is traced to the file or to an override.
#[derive(Debug)]
pub(crate) struct Fault {
    pub(crate) path: Vec<String>,
    pub(crate) message: String,
    /// Whether the last key itself is wrong, and not its value.
    pub(crate) in_key: bool,
}

/// A user's text in quotes, with control characters escaped.
pub(crate) fn quote(text: &str) -> String {
    let end = text.char_indices().nth(LONGEST_QUOTE).map_or(text.len(), |(end, _)| end);
    let start = text[..end].replace(GARBLED, "\u{fffd}");
    format!("{start:?}{}", if end < text.len() { "…" } else { "" })
}

/// Lines that are safe to show on a terminal: every other control character is escaped.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter.is_control() && letter != '\n' {
            safe.extend(letter.escape_debug());
        } else {
            safe.push(letter);
        }
    }
    safe
}

/// Adds the cure to `message`, if it or the `culprit` shows a file in another encoding.
pub(crate) fn advising(message: &str, culprit: &str) -> String {
    if (message.contains(GARBLED) || culprit.contains(GARBLED)) && !message.ends_with(CURE) {
        return format!("{message}\n{CURE}");
    }
    message.to_owned()
}

/// The one of `known` that `name` may be a misspelling of.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = name.chars().take(LONGEST_QUOTE).flat_map(char::to_lowercase).collect();
    let (distance, nearest) = known
        .into_iter()
        .map(|known| (strsim::damerau_levenshtein(&typed, &known.to_lowercase()), known))
        .min_by_key(|&(distance, known)| (distance, std::cmp::Reverse(known.len())))?;
    (distance <= 1 + nearest.len() / 3).then_some(nearest)
}

/// "unknown `kind` X", with the nearest of `known` or else a list of them.
pub(crate) fn unknown<'a>(
    kind: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
    const LISTED: usize = 24;
    let known: Vec<_> = known.into_iter().collect();
    let list = known[..known.len().min(LISTED)].join(", ")
        + if known.len() > LISTED { ", …" } else { "" };
    let advice = match nearest(name, known.iter().copied()) {
        Some(nearest) => format!("did you mean {}?", quote(nearest)),
        None if known.is_empty() => "there are none".to_owned(),
        None => format!("choose from {list}"),
    };
    format!("unknown {kind} {}: {advice}", quote(name))
}
