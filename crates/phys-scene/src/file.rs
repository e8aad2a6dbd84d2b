//! Reads a whole file, up to a limit, and turns its bytes into text.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, Read},
    path::Path,
};

use encoding_rs::{UTF_8, WINDOWS_1252};

use crate::memory;

/// What some programs pad a text file with: NUL, and DOS's end-of-file mark.
const PADDING: [char; 2] = ['\0', '\u{1a}'];

/// [`read`], or something in its place.
pub(crate) type Reader<'a> = &'a dyn Fn(&Path, u64) -> io::Result<Vec<u8>>;

/// The limit also stops a device or a pipe that never ends.
pub(crate) fn read(path: &Path, limit_in_mib: u64) -> io::Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    let (limit, size) = (limit_in_mib << 20, file.metadata()?.len());
    if size <= limit {
        memory::check("it", size as f64).map_err(io::Error::other)?;
        bytes.try_reserve_exact(size as usize)?;
        file.take(limit + 1).read_to_end(&mut bytes)?;
    }
    if size.max(bytes.len() as u64) > limit {
        return Err(io::Error::other(format!("it is larger than the limit of {limit_in_mib} MiB")));
    }
    Ok(bytes)
}

/// Decodes UTF-8, UTF-16 with a byte order mark, or else Latin-1.
pub(crate) fn text(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    let mut text = match UTF_8.decode(bytes) {
        (_, _, true) => WINDOWS_1252.decode(bytes).0,
        (text, _, false) => text,
    };
    let length = text.trim_end_matches(PADDING).len();
    match &mut text {
        Cow::Borrowed(text) => *text = &text[..length],
        Cow::Owned(text) => text.truncate(length),
    }
    if let Some(place) = text.find('\0') {
        let line = line_at(&text, place);
        return Err(format!("line {line} is not plain text: save the file as text, in UTF-8"));
    }
    Ok(text)
}

/// Each line and its number, with the line ends of Unix, Windows or old Macs.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r')))
}

/// The number of the line that holds the byte at `place`.
pub(crate) fn line_at(text: &str, place: usize) -> usize {
    let start = |line: &str| line.as_ptr().addr() - text.as_ptr().addr();
    lines(text).take_while(|(_, line)| start(line) <= place).last().map_or(1, |(number, _)| number)
}
