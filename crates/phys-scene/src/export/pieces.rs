//! Makes the pieces of a file in parallel, and writes them in order.

use std::{
    io::{self, Write},
    ops::Range,
};

use rayon::prelude::*;

/// So many pieces are held in memory at once.
const AT_ONCE: usize = 32;

/// `make` gets each `size` of the `count` items in turn. It is not generic, so that it is compiled once.
pub(super) fn write(
    output: &mut dyn Write,
    count: usize,
    size: usize,
    make: &(dyn Fn(Range<usize>) -> io::Result<Vec<u8>> + Sync),
) -> io::Result<()> {
    let (total, mut pieces) = (count.div_ceil(size), Vec::new());
    for first in (0..total).step_by(AT_ONCE) {
        (first..total.min(first + AT_ONCE))
            .into_par_iter()
            .map(|piece| make(piece * size..count.min((piece + 1) * size)))
            .collect_into_vec(&mut pieces);
        pieces.drain(..).try_for_each(|piece| output.write_all(&piece?))?;
    }
    Ok(())
}
