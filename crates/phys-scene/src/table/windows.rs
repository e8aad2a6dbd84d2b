//! Cuts a file at the ends of rows, so that no process needs all of it at once.

use std::io::{self, Read};

use encoding_rs::{Encoding, UTF_8};

/// About so many bytes are held.
const WINDOW: u64 = 16 << 20;

pub(super) struct Windows<R> {
    input: R,
    /// What has been read past the last cut. `None` once the file has ended.
    rest: Option<Vec<u8>>,
}

impl<R> Windows<R> {
    pub(super) fn new(input: R) -> Self {
        Self { input, rest: Some(Vec::new()) }
    }
}

impl<R: Read> Iterator for Windows<R> {
    type Item = io::Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut bytes = self.rest.take()?;
        loop {
            let wanted = WINDOW.max(bytes.len() as u64);
            match self.input.by_ref().take(wanted).read_to_end(&mut bytes) {
                Ok(count) if count as u64 == wanted => {}
                ended => return Some(ended.map(|_| bytes)),
            }
            if let Some(end) = last_row_end(&bytes) {
                self.rest = Some(bytes.split_off(end));
                return Some(Ok(bytes));
            }
            if let Err(reason) = crate::memory::check("it", 2.0 * bytes.len() as f64) {
                return Some(Err(io::Error::other(reason)));
            }
        }
    }
}

/// The place after the last line feed that is in no quoted cell. UTF-16 is never cut.
fn last_row_end(bytes: &[u8]) -> Option<usize> {
    if Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != UTF_8) {
        return None;
    }
    let mut is_quoted = bytes.iter().fold(false, |is_quoted, &byte| is_quoted ^ (byte == b'"'));
    let end = bytes.iter().rposition(|&byte| {
        is_quoted ^= byte == b'"';
        byte == b'\n' && !is_quoted
    });
    end.map(|end| end + 1)
}
