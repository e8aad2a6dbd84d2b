//! Named sections of bytes, and the rules for those that are missing or unknown.

use std::collections::BTreeMap;

use phys_core::InvalidValue;
use serde::{Serialize, de::DeserializeOwned};

/// What a section holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag {
    name: &'static str,
    layout: u32,
}

impl Tag {
    /// Part of the simulation's state. Its record never changes: a new field gets a new section.
    pub const fn state(name: &'static str) -> Self {
        Self { name, layout: Section::STATE }
    }

    /// What a solver can do without. `layout` counts from 1, and rises whenever the record changes.
    pub const fn cache(name: &'static str, layout: u32) -> Self {
        Self { name, layout }
    }
}

/// One record, encoded.
#[derive(Debug)]
pub struct Section {
    /// No two sections of a set have the same.
    pub name: String,
    /// [`Self::STATE`], or the layout number of a cache.
    pub layout: u32,
    /// In postcard's encoding.
    pub bytes: Vec<u8>,
}

impl Section {
    /// The layout of a section that must not be dropped.
    pub const STATE: u32 = 0;
}

/// Why sections cannot be made or read.
#[derive(Debug, thiserror::Error)]
pub enum SectionError {
    /// A section holds state that this release cannot read.
    #[error("it has a section {0:?} that this release does not know: a later release wrote it")]
    Unknown(String),
    /// Two sections have one name.
    #[error("it is damaged: it has the section {0:?} twice")]
    Repeated(String),
    /// A section's bytes are not its record.
    #[error("it is damaged: the section {0:?} cannot be decoded")]
    Undecodable(&'static str),
    /// A record has no encoding.
    #[error("the section {0:?} cannot be encoded")]
    Unencodable(&'static str),
    /// A record holds a value that the engine refuses.
    #[error("it is damaged: {0}")]
    Invalid(#[from] InvalidValue),
}

/// A set of sections. They are kept in order of name, so equal sets are equal bytes.
#[derive(Debug, Default)]
pub struct Sections {
    by_name: BTreeMap<String, Section>,
    undecodable: Option<&'static str>,
}

impl Sections {
    /// Collects the sections of a file.
    pub fn new(list: Vec<Section>) -> Result<Self, SectionError> {
        let mut sections = Self::default();
        list.into_iter().try_for_each(|section| sections.insert(section))?;
        Ok(sections)
    }

    fn insert(&mut self, section: Section) -> Result<(), SectionError> {
        let earlier = self.by_name.insert(section.name.clone(), section);
        earlier.map_or(Ok(()), |earlier| Err(SectionError::Repeated(earlier.name)))
    }

    /// Each section, in order of name.
    pub fn iter(&self) -> impl Iterator<Item = &Section> {
        self.by_name.values()
    }

    /// Adds `record` as a section.
    pub fn put(&mut self, tag: Tag, record: &impl Serialize) -> Result<(), SectionError> {
        let bytes = postcard::to_stdvec(record).map_err(|_| SectionError::Unencodable(tag.name))?;
        self.insert(Section { name: tag.name.to_owned(), layout: tag.layout, bytes })
    }

    /// Adds `list` unless it is empty, so that earlier releases open files that do not use it.
    pub fn put_list<T: Serialize>(&mut self, tag: Tag, list: Vec<T>) -> Result<(), SectionError> {
        if list.is_empty() { Ok(()) } else { self.put(tag, &list) }
    }

    /// Removes and decodes a section. A cache of another layout is left, as an unknown one is.
    ///
    /// A failure waits for [`Self::finish`]: an unknown section may be its true cause.
    pub fn take<T: DeserializeOwned>(&mut self, tag: Tag) -> Option<T> {
        let has_layout = self.by_name.get(tag.name)?.layout == tag.layout;
        let is_cache = tag.layout != Section::STATE;
        if is_cache && !has_layout {
            return None;
        }
        let section = self.by_name.remove(tag.name)?;
        if has_layout && let Ok((record, [])) = postcard::take_from_bytes(&section.bytes) {
            return Some(record);
        }
        self.undecodable.get_or_insert(tag.name);
        None
    }

    /// [`Self::take`], with the default for a missing section.
    pub fn take_or_default<T: DeserializeOwned + Default>(&mut self, tag: Tag) -> T {
        self.take(tag).unwrap_or_default()
    }

    /// Refuses any state that was not taken. Returns the number of caches that are dropped.
    pub fn finish(self) -> Result<usize, SectionError> {
        if let Some(unknown) = self.iter().find(|section| section.layout == Section::STATE) {
            return Err(SectionError::Unknown(unknown.name.clone()));
        }
        self.undecodable.map_or(Ok(self.by_name.len()), |name| Err(SectionError::Undecodable(name)))
    }
}
