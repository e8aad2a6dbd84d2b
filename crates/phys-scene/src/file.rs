//! Reads a file, up to a limit, and turns its bytes into text.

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

/// Where files come from.
#[derive(Clone, Copy)]
pub(crate) enum Reader<'a> {
    Disk,
    /// Every file holds these.
    Bytes(&'a [u8]),
}

impl<'a> Reader<'a> {
    /// A file, and its size if that is known. The limit also stops a device or a pipe that never ends.
    pub(crate) fn open(
        self,
        path: &Path,
        limit_in_mib: u64,
    ) -> io::Result<(impl Read + use<'a>, u64)> {
        let (input, size): (Box<dyn Read>, _) = match self {
            Self::Disk => File::open(path)
                .and_then(|file| Ok((file.metadata()?.len(), file)))
                .map(|(size, file)| (Box::new(file) as _, size))?,
            Self::Bytes(bytes) => (Box::new(bytes), bytes.len() as u64),
        };
        let limited = Limited { input, limit_in_mib, count: 0 };
        limited.check(size).map(|()| (limited, size))
    }

    /// All of one.
    pub(crate) fn read(self, path: &Path, limit_in_mib: u64) -> io::Result<Vec<u8>> {
        let ((mut input, size), mut bytes) = (self.open(path, limit_in_mib)?, Vec::new());
        memory::check("it", size as f64).map_err(io::Error::other)?;
        bytes.try_reserve_exact(size as usize)?;
        input.read_to_end(&mut bytes).map(|_| bytes)
    }
}

struct Limited<R> {
    input: R,
    limit_in_mib: u64,
    count: u64,
}

impl<R> Limited<R> {
    fn check(&self, size: u64) -> io::Result<()> {
        if size > self.limit_in_mib << 20 {
            return Err(io::Error::other(format!(
                "it is larger than the limit of {} MiB",
                self.limit_in_mib
            )));
        }
        Ok(())
    }
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(bytes)?;
        self.count += count as u64;
        self.check(self.count).map(|()| count)
    }
}

/// Decodes UTF-8, UTF-16 with a byte order mark, or else Latin-1.
pub(crate) fn text(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    text_after(bytes, 0)
}

/// The same for what follows so many lines of a file.
pub(crate) fn text_after(bytes: &[u8], lines_before: usize) -> Result<Cow<'_, str>, String> {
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
        let line = lines_before + line_at(&text, place);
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
