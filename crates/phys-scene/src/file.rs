//! Reads a whole file, up to a limit.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The limit also stops a device or a pipe that never ends.
pub(crate) fn read(path: &Path, limit_in_mib: u64) -> io::Result<Vec<u8>> {
    let limit = limit_in_mib << 20;
    let file = File::open(path)?;
    let mut bytes = Vec::new();
    if file.metadata()?.len() > limit
        || file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit
    {
        return Err(io::Error::other(format!("it is larger than the limit of {limit_in_mib} MiB")));
    }
    Ok(bytes)
}

pub(crate) fn without_byte_order_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes)
}

pub(crate) fn is_utf16(bytes: &[u8]) -> bool {
    matches!(bytes, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..])
}
