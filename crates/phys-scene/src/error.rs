//! Mistakes in a scene, and how they are shown.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// Past this many characters, a message quotes only the start of a user's text.
const LONGEST_QUOTE: usize = 60;

/// Why a scene could not be read. Its text shows the place, and names the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{report}")]
pub struct SceneError {
    report: String,
}

impl SceneError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { report: message.into() }
    }

    /// Shows the line of `text` that holds `span`.
    pub(crate) fn at(message: &str, origin: &str, text: &str, span: Range<usize>) -> Self {
        let start = text.floor_char_boundary(span.start);
        let line_end = text[start..].find(['\r', '\n']).map_or(text.len(), |length| start + length);
        let end = text.ceil_char_boundary(span.end).clamp(start, line_end);
        let snippet =
            Snippet::source(text).path(origin).annotation(AnnotationKind::Primary.span(start..end));
        let report = Renderer::plain()
            .render(&[Level::ERROR.no_name().primary_title(message).element(snippet)]);
        Self { report }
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
    let start: String = text.chars().take(LONGEST_QUOTE).collect();
    format!("{start:?}{}", if start.len() < text.len() { "…" } else { "" })
}

/// "unknown `kind` X", with the nearest of `known` or else a list of them.
pub(crate) fn unknown<'a>(
    kind: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
    const LISTED: usize = 24;
    let known: Vec<_> = known.into_iter().collect();
    let typed: String = name.chars().take(LONGEST_QUOTE).flat_map(char::to_lowercase).collect();
    let nearest = known
        .iter()
        .map(|known| (strsim::damerau_levenshtein(&typed, &known.to_lowercase()), known))
        .min_by_key(|&(distance, known)| (distance, std::cmp::Reverse(known.len())));
    let list = known[..known.len().min(LISTED)].join(", ")
        + if known.len() > LISTED { ", …" } else { "" };
    let advice = match nearest {
        None => "there are none".to_owned(),
        Some((distance, nearest)) if distance <= 1 + nearest.len() / 3 => {
            format!("did you mean {}?", quote(nearest))
        }
        Some(_) => format!("choose from {list}"),
    };
    format!("unknown {kind} {}: {advice}", quote(name))
}
