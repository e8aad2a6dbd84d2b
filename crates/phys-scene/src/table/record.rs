//! Cuts text into rows and cells.
//!
//! The `csv` crate neither splits at runs of blanks nor refuses a quote that is never closed, which
//! would swallow every later row.

/// Stands for any run of spaces and tabs.
pub(super) const BLANKS: u8 = 0;

const MAX_CELLS: usize = 4096;

/// Why some text is no row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Flaw {
    #[error("a quote is never closed")]
    OpenQuote,
    #[error("a cell goes on after its closing quote")]
    PastQuote,
    #[error("it has more cells than the limit of {MAX_CELLS}")]
    TooWide,
}

/// Fills `cells` from the row at the start of `text`, and returns the text after it.
pub(super) fn split<'a>(
    mut text: &'a str,
    separator: u8,
    cells: &mut Vec<&'a str>,
) -> Result<&'a str, Flaw> {
    let is_padding = |letter| matches!(letter, ' ' | '\t') && letter != char::from(separator);
    let ends = if separator == BLANKS { *b" \t" } else { [separator; 2] };
    let is_end = |byte: u8| byte == ends[0] || byte == ends[1] || matches!(byte, b'\n' | b'\r');
    cells.clear();
    loop {
        text = text.trim_start_matches(is_padding);
        let quoted = text.strip_prefix('"').map(closing_quote).transpose()?;
        let start = quoted.map_or(0, |length| length + 2);
        let end =
            text.bytes().skip(start).position(is_end).map_or(text.len(), |length| start + length);
        match (quoted, text[start..end].trim()) {
            (Some(length), "") => cells.push(text[1..=length].trim()),
            (Some(_), _) => return Err(Flaw::PastQuote),
            (None, "") if separator == BLANKS => {}
            (None, cell) => cells.push(cell),
        }
        if cells.len() > MAX_CELLS {
            return Err(Flaw::TooWide);
        }
        match text.as_bytes().get(end) {
            None | Some(b'\n' | b'\r') => return Ok(text[end..].trim_start_matches(['\n', '\r'])),
            Some(_) => text = &text[end + 1..],
        }
    }
}

/// Two quotes in a row stand for one.
fn closing_quote(text: &str) -> Result<usize, Flaw> {
    let mut place = 0;
    loop {
        place += text[place..].find('"').ok_or(Flaw::OpenQuote)?;
        if !text[place + 1..].starts_with('"') {
            return Ok(place);
        }
        place += 2;
    }
}
