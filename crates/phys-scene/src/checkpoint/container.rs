//! The frame around a checkpoint's records, which is the same in every version.
//!
//! | Bytes | Hold |
//! |---|---|
//! | 8 | [`MAGIC`] |
//! | 4 | The version, little-endian |
//! | any | The records |
//! | 4 | The CRC-32 of all that, little-endian |

use std::io::{self, BufWriter, Write};

use crc32fast::Hasher;

pub(super) const MAGIC: &[u8; 8] = b"PHYSCKPT";

/// Sums what passes through it.
pub(super) struct Checked<W> {
    output: W,
    hasher: Hasher,
}

impl<W: Write> Write for Checked<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.output.write(bytes)?;
        self.hasher.update(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}

pub(super) fn write<W: Write>(
    output: W,
    version: u32,
    records: impl FnOnce(&mut BufWriter<Checked<W>>) -> io::Result<()>,
) -> io::Result<()> {
    let mut buffer = BufWriter::with_capacity(1 << 18, Checked { output, hasher: Hasher::new() });
    buffer.write_all(MAGIC)?;
    buffer.write_all(&version.to_le_bytes())?;
    records(&mut buffer)?;
    let Checked { mut output, hasher } = buffer.into_inner()?;
    output.write_all(&hasher.finalize().to_le_bytes())
}

pub(super) fn check_start(bytes: &[u8]) -> Result<(), &'static str> {
    if bytes.starts_with(MAGIC) {
        Ok(())
    } else {
        Err("it is not a checkpoint, or its start is damaged")
    }
}

/// The version and the records.
pub(super) fn read(bytes: &[u8]) -> Result<(u32, &[u8]), &'static str> {
    check_start(bytes)?;
    let parts = bytes.split_last_chunk().and_then(|(content, checksum)| {
        let (version, records) = content.get(MAGIC.len()..)?.split_first_chunk()?;
        (crc32fast::hash(content) == u32::from_le_bytes(*checksum))
            .then(|| (u32::from_le_bytes(*version), records))
    });
    parts.ok_or("it is damaged or cut short: its checksum does not match")
}

/// The same bytes, but for the last four.
pub(crate) fn resealed(bytes: &[u8]) -> Vec<u8> {
    let content = &bytes[..bytes.len().saturating_sub(4)];
    [content, &crc32fast::hash(content).to_le_bytes()].concat()
}
