//! How version 2 lays out its sections, between the version and the checksum.
//!
//! | Bytes | Hold |
//! |---|---|
//! | 1 | The length of the name. Zero ends the sections |
//! | that many | The name |
//! | 4 | Zero for state, or else a cache's layout number, little-endian |
//! | 8 | The length of the record, little-endian |
//! | that many | The record |
//!
//! Only the name [`PAGE`] may repeat. A page's record is a run of sections, with its own end.

use std::io::{self, Read, Write};

use phys_comm::Communicator;
use phys_world::stored::{Section, SectionError, Sections};

use super::container::{Contents, Records, counted, word};

const PAGE: &str = "page";
const END: [u8; 1] = [0];

/// Sent in place of a page that a rank could not encode, so that the leader gives up the file.
const FAILED_PAGE: &[u8] = &END;

/// The record of a page, as it travels to the leading rank.
pub(super) fn encode_page(page: Result<Sections, SectionError>) -> Vec<u8> {
    let mut bytes = Vec::new();
    let written = page.map_err(io::Error::other).and_then(|page| write(&page, [], &mut bytes));
    written.map_or_else(|_| FAILED_PAGE.to_vec(), |()| bytes)
}

/// `pages` come from [`encode_page`].
pub(super) fn write(
    sections: &Sections,
    pages: impl IntoIterator<Item = Vec<u8>>,
    output: &mut impl Write,
) -> io::Result<()> {
    sections.iter().try_for_each(|section| write_section(section, output))?;
    for bytes in pages {
        if bytes == FAILED_PAGE {
            return Err(io::Error::other("a page of grains cannot be encoded"));
        }
        write_section(&Section { name: PAGE.to_owned(), layout: Section::STATE, bytes }, output)?;
    }
    output.write_all(&END)
}

fn write_section(section: &Section, output: &mut impl Write) -> io::Result<()> {
    let name_length = u8::try_from(section.name.len()).map_err(io::Error::other)?;
    output.write_all(&[name_length])?;
    output.write_all(section.name.as_bytes())?;
    output.write_all(&section.layout.to_le_bytes())?;
    output.write_all(&(section.bytes.len() as u64).to_le_bytes())?;
    output.write_all(&section.bytes)
}

/// The sections, and this rank's turns of the pages.
pub(super) fn read(
    input: &mut impl Read,
    comm: &Communicator,
) -> io::Result<Records<Vec<Section>>> {
    let mut sections = Vec::new();
    let mut pages = Vec::new();
    let mut page_count = 0;
    while let Some(section) = read_section(input)? {
        if section.name != PAGE || section.layout != Section::STATE {
            sections.push(section);
            continue;
        }
        if page_count % comm.count() == comm.rank() {
            pages.push(section.bytes);
        }
        page_count += 1;
    }
    Ok(Records { head: sections, pages })
}

/// `None` at the end of the sections.
fn read_section(input: &mut impl Read) -> io::Result<Option<Section>> {
    let [name_length] = word(input)?;
    if name_length == 0 {
        return Ok(None);
    }
    let name = String::from_utf8_lossy(&counted(input, name_length.into())?).into_owned();
    let layout = u32::from_le_bytes(word(input)?);
    let length = u64::from_le_bytes(word(input)?);
    Ok(Some(Section { name, layout, bytes: counted(input, length)? }))
}

pub(super) fn contents(records: Records<Vec<Section>>) -> Result<Contents, SectionError> {
    Ok(Contents {
        head: Sections::new(records.head)?,
        pages: records
            .pages
            .into_iter()
            .map(|page| decode_page(&page))
            .collect::<Result<_, _>>()?,
    })
}

fn decode_page(mut bytes: &[u8]) -> Result<Sections, SectionError> {
    let sections = std::iter::from_fn(|| read_section(&mut bytes).transpose()).collect();
    match (sections, bytes) {
        (Ok(sections), []) => Sections::new(sections),
        _ => Err(SectionError::Undecodable(PAGE)),
    }
}
