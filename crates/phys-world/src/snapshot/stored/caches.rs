//! The sections of the solvers' past. Raise a layout number whenever its record changes.

use super::sections::{SectionError, Sections, Tag};
use crate::snapshot::past::SolverPast;

const RIGID_CONTACTS: Tag = Tag::cache("rigid_contacts", 2);
pub(super) const GRAIN_CONTACTS: Tag = Tag::cache("grain_contacts", 1);
const ROD_FREQUENCY: Tag = Tag::cache("rod_frequency", 1);
const CONTACT_FORCES: Tag = Tag::cache("contact_forces", 1);

impl SolverPast {
    pub(super) fn put(self, sections: &mut Sections) -> Result<(), SectionError> {
        let Self { rigid, grains, rod_frequency, forces } = self;
        sections.put(RIGID_CONTACTS, &rigid)?;
        sections.put(GRAIN_CONTACTS, &grains)?;
        if let Some(frequency) = rod_frequency {
            sections.put(ROD_FREQUENCY, &frequency)?;
        }
        sections.put_list(CONTACT_FORCES, forces)
    }

    pub(super) fn take(sections: &mut Sections) -> Self {
        Self {
            rigid: sections.take_or_default(RIGID_CONTACTS),
            grains: sections.take_or_default(GRAIN_CONTACTS),
            rod_frequency: sections.take(ROD_FREQUENCY),
            forces: sections.take_or_default(CONTACT_FORCES),
        }
    }
}
