//! Numbers and names in text files.

use std::io::{self, Write};

/// Writes a number in the fewest digits that read back to the same bits, after `separator`.
pub fn number(
    output: &mut impl Write,
    separator: &str,
    number: impl zmij::Float,
) -> io::Result<()> {
    output.write_all(separator.as_bytes())?;
    output.write_all(zmij::Buffer::new().format(number).as_bytes())
}

/// [`number`] for each.
pub fn numbers(output: &mut impl Write, separator: &str, numbers: &[f64]) -> io::Result<()> {
    numbers.iter().try_for_each(|&each| number(output, separator, each))
}

/// Writes a name as a cell. It needs no quotes, but a spreadsheet would take a leading minus for a formula.
pub fn cell(output: &mut impl Write, separator: &str, name: &str) -> io::Result<()> {
    write!(output, "{separator}{}{name}", if name.starts_with('-') { "'" } else { "" })
}

/// Writes any text as a cell, so that a spreadsheet sees no formula in it.
pub fn text(output: &mut impl Write, separator: &str, text: &str) -> io::Result<()> {
    let is_formula =
        text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<f64>().is_err();
    let guard = if is_formula { "'" } else { "" };
    match text.contains([',', '"', '\n', '\r']) {
        true => write!(output, "{separator}\"{guard}{}\"", text.replace('"', "\"\"")),
        false => write!(output, "{separator}{guard}{text}"),
    }
}
