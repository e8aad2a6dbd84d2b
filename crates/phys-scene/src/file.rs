//! Reads a file, up to a limit, and turns its bytes into text.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use encoding_rs::{Decoder, UTF_8};

use crate::memory::Memory;

/// So many bytes are decoded at once.
const CHUNK: u64 = 1 << 18;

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
        let size = self.size(path, limit_in_mib)?;
        let input: Box<dyn Read> = match self {
            Self::Disk => Box::new(File::open(path)?),
            Self::Bytes(bytes) => Box::new(bytes),
        };
        Ok((Limited { input, limit_in_mib, count: 0 }, size))
    }

    /// The size of a file that is within the limit. It is not opened, which would use up a pipe.
    pub(crate) fn size(self, path: &Path, limit_in_mib: u64) -> io::Result<u64> {
        let size = match self {
            Self::Disk => path.metadata()?.len(),
            Self::Bytes(bytes) => bytes.len() as u64,
        };
        check_size(size, limit_in_mib).map(|()| size)
    }

    /// All of a text file, which will take `memory_per_byte` times its size once it is parsed.
    pub(crate) fn text(
        self,
        path: &Path,
        limit_in_mib: u64,
        memory_per_byte: f64,
    ) -> io::Result<String> {
        let (input, size) = self.open(path, limit_in_mib)?;
        Memory::default().check("it", size as f64 * memory_per_byte).map_err(io::Error::other)?;
        Text::new(input).whole()
    }
}

struct Limited<R> {
    input: R,
    limit_in_mib: u64,
    count: u64,
}

pub(crate) fn check_size(size: u64, limit_in_mib: u64) -> io::Result<()> {
    if size <= limit_in_mib << 20 {
        return Ok(());
    }
    let in_gib =
        if limit_in_mib < 1024 { String::new() } else { format!(" ({} GiB)", limit_in_mib >> 10) };
    Err(io::Error::other(format!("it is larger than the limit of {limit_in_mib} MiB{in_gib}")))
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(bytes)?;
        self.count += count as u64;
        check_size(self.count, self.limit_in_mib).map(|()| count)
    }
}

/// UTF-8, or what a byte order mark says. Bytes that are neither become U+FFFD.
pub(crate) struct Text<R> {
    input: R,
    decoder: Decoder,
}

impl<R: Read> Text<R> {
    pub(crate) fn new(input: R) -> Self {
        Self { input, decoder: UTF_8.new_decoder() }
    }

    /// Adds to `text` until that is `length` bytes long. Tells whether the file ended first.
    pub(crate) fn fill(&mut self, text: &mut String, length: usize) -> io::Result<bool> {
        let (mut bytes, mut decoded) = (Vec::new(), String::new());
        while text.len() < length {
            bytes.clear();
            decoded.clear();
            let has_ended = self.input.by_ref().take(CHUNK).read_to_end(&mut bytes)? == 0;
            decoded.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
            _ = self.decoder.decode_to_string(&bytes, &mut decoded, has_ended);
            text.try_reserve(decoded.len())?;
            text.push_str(&decoded);
            if has_ended {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(crate) fn whole(mut self) -> io::Result<String> {
        let mut text = String::new();
        self.fill(&mut text, usize::MAX).map(|_| text)
    }
}

/// Each line and its number, with the line ends of Unix, Windows or old Macs.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r')))
}

/// Where `part`, which is a slice of `text`, starts in it.
pub(crate) fn offset(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

/// The number of the line on which that is.
pub(crate) fn line_of(text: &str, part: &str) -> usize {
    let before = lines(text).take_while(|(_, line)| line.as_ptr() <= part.as_ptr());
    before.last().map_or(1, |(number, _)| number)
}
