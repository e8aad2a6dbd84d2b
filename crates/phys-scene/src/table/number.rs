//! Reads numbers with either decimal mark, and notices when the mark is in doubt.

use crate::error::quote;

/// The evidence for one decimal mark.
#[derive(Clone, Copy, Debug, Default)]
struct Evidence<Cell> {
    /// The first cell that has it.
    first: Option<Cell>,
    /// Whether any cell has it where it could not be a thousands separator.
    is_sure: bool,
}

/// The marks in the cells so far: points, then commas.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Marks<Cell>([Evidence<Cell>; 2]);

impl<'a> Marks<&'a str> {
    #[inline]
    pub(super) fn read(&mut self, cell: &'a str) -> Result<f64, String> {
        let (number, mark) = match cell.parse::<f64>() {
            Ok(number) => (Some(number), b'.'),
            Err(_) => (respell(cell).parse().ok(), if cell.contains(',') { b',' } else { b'.' }),
        };
        let evidence = &mut self.0[usize::from(mark == b',')];
        if !evidence.is_sure
            && let Some(parts) = cell.split_once(char::from(mark))
        {
            *evidence = Evidence {
                first: evidence.first.or(Some(cell)),
                is_sure: !may_be_thousands(parts),
            };
        }
        number.filter(|number| number.is_finite()).ok_or_else(|| {
            let is_grouped = cell.matches([',', '.', '\'', ' ', '\u{a0}', '\u{202f}']).count() > 1
                && cell.ends_with(|letter: char| letter.is_ascii_digit());
            let advice = if is_grouped { ": save it without thousands separators" } else { "" };
            format!("{} is not a finite number{advice}", quote(cell))
        })
    }
}

/// Each cell is kept with the number of its line.
impl Marks<(usize, String)> {
    /// `later` is from further down the table.
    pub(super) fn add(&mut self, later: Marks<&str>, line_of: impl Fn(&str) -> usize) {
        for (own, later) in self.0.iter_mut().zip(later.0) {
            if own.first.is_none() {
                own.first = later.first.map(|cell| (line_of(cell), cell.to_owned()));
            }
            own.is_sure |= later.is_sure;
        }
    }

    /// A line that cannot be trusted, and why. `stated` is the scene's decimal mark, if it has one.
    pub(super) fn doubt(self, separator: u8, stated: Option<u8>) -> Option<(usize, String)> {
        let [points, commas] = self.0;
        if let Some(stated) = stated {
            let (line, cell) = if stated == b',' { points.first } else { commas.first }?;
            let stated = char::from(stated);
            return Some((
                line,
                format!(
                    "the decimal mark is \"{stated}\", but not in {}: save the table without thousands separators",
                    quote(&cell)
                ),
            ));
        }
        if let (Some(point), Some(comma)) = (&points.first, &commas.first) {
            return Some((
                point.0.max(comma.0),
                format!(
                    "the table has both {} and {}: save it with one decimal mark, and without thousands separators",
                    quote(&point.1),
                    quote(&comma.1)
                ),
            ));
        }
        // Spreadsheets use semicolons just where they use decimal commas.
        let (unusual, mark) = if separator == b';' { (points, '.') } else { (commas, ',') };
        let (line, cell) = unusual.first.filter(|_| !unusual.is_sure)?;
        Some((
            line,
            format!(
                "{} could have decimals or a thousands separator: add decimal = \"{mark}\" to the scene, or save the table without separators",
                quote(&cell)
            ),
        ))
    }
}

/// Takes a decimal comma, a typographic minus and Fortran's exponent.
#[cold]
fn respell(cell: &str) -> String {
    cell.replace(',', ".").replace('\u{2212}', "-").replace(['d', 'D'], "e")
}

fn may_be_thousands((whole, fraction): (&str, &str)) -> bool {
    let whole = whole.trim_start_matches(['-', '+', '\u{2212}']);
    (1..=3).contains(&whole.len())
        && !whole.starts_with('0')
        && fraction.len() == 3
        && fraction.bytes().all(|digit| digit.is_ascii_digit())
}
