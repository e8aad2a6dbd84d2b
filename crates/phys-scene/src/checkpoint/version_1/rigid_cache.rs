//! Turns the rigid solver's past of version 1 into its present cache.

use phys_world::stored::{RigidCache, SectionError};

use super::past::RigidPast;

pub(super) fn convert(past: RigidPast) -> Result<RigidCache, SectionError> {
    // The two have the same fields in the same order.
    postcard::to_stdvec(&past)
        .and_then(|bytes| postcard::from_bytes(&bytes))
        .map_err(|_| SectionError::Undecodable("rigid_contacts"))
}
