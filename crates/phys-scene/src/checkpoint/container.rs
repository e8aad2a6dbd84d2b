//! The frame around a checkpoint's records, which is the same in every version.
//!
//! | Bytes | Hold |
//! |---|---|
//! | 8 | [`MAGIC`] |
//! | 4 | The version, little-endian |
//! | any | The records |
//! | 4 | The CRC-32 of all that, little-endian |

use std::io::{self, BufWriter, Read, Write};

use crc32fast::Hasher;
use phys_world::stored::Sections;

pub(super) const MAGIC: &[u8; 8] = b"PHYSCKPT";

/// What a rank keeps of a file until the checksum has been checked.
pub(super) struct Records<Head> {
    /// What every rank needs.
    pub(super) head: Head,
    /// This rank's share of the grains.
    pub(super) pages: Vec<Vec<u8>>,
}

/// The same, as sections.
pub(super) struct Contents {
    pub(super) head: Sections,
    pub(super) pages: Vec<Sections>,
}

/// Sums what passes through it.
pub(super) struct Checked<S> {
    stream: S,
    hasher: Hasher,
}

impl<W: Write> Write for Checked<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.stream.write(bytes)?;
        self.hasher.update(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(bytes)?;
        self.hasher.update(&bytes[..count]);
        Ok(count)
    }
}

pub(super) fn write<W: Write>(
    output: W,
    version: u32,
    records: impl FnOnce(&mut BufWriter<Checked<W>>) -> io::Result<()>,
) -> io::Result<()> {
    let mut buffer =
        BufWriter::with_capacity(1 << 18, Checked { stream: output, hasher: Hasher::new() });
    buffer.write_all(MAGIC)?;
    buffer.write_all(&version.to_le_bytes())?;
    records(&mut buffer)?;
    let Checked { stream: mut output, hasher } = buffer.into_inner()?;
    output.write_all(&hasher.finalize().to_le_bytes())
}

pub(super) fn check_start(bytes: &[u8]) -> Result<(), &'static str> {
    if bytes.starts_with(MAGIC) {
        Ok(())
    } else {
        Err("it is not a checkpoint, or its start is damaged")
    }
}

/// Gives the version and the records to `read`, which must take all of those and trust none yet.
pub(super) fn read<R: Read, T>(
    input: R,
    read: impl FnOnce(u32, &mut Checked<R>) -> io::Result<T>,
) -> io::Result<T> {
    let (mut input, mut start) = (Checked { stream: input, hasher: Hasher::new() }, Vec::new());
    input.by_ref().take(MAGIC.len() as u64).read_to_end(&mut start)?;
    check_start(&start).map_err(io::Error::other)?;
    let records =
        word(&mut input).and_then(|version| read(u32::from_le_bytes(version), &mut input));
    let sealed = records.and_then(|records| {
        let (found, mut end) = (input.hasher.finalize().to_le_bytes(), Vec::new());
        input.stream.take(found.len() as u64 + 1).read_to_end(&mut end)?;
        if end == found { Ok(records) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    });
    sealed.map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => {
            io::Error::other("it is damaged or cut short: its checksum does not match")
        }
        _ => error,
    })
}

pub(super) fn word<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut word = [0; N];
    input.read_exact(&mut word).map(|()| word)
}

/// The next `length` bytes. The length may be damaged, so memory is taken only for bytes that are there.
pub(super) fn counted(input: &mut impl Read, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if input.take(length).read_to_end(&mut bytes)? as u64 != length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    bytes.shrink_to_fit();
    Ok(bytes)
}

/// The same bytes, but for the last four.
pub(crate) fn resealed(bytes: &[u8]) -> Vec<u8> {
    let content = &bytes[..bytes.len().saturating_sub(4)];
    [content, &crc32fast::hash(content).to_le_bytes()].concat()
}
