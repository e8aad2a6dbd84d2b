//! The keys of hair.

use super::{Key, Keys, Kind::*, SURFACE, VECTOR, soft::SHARED};

pub(crate) const CURL: Keys = &[keys! {
    "radius" required: Number, "From the helix's axis";
    "pitch" required: Number, "The rise of one turn";
}];

const STYLE: &[Key] = keys! {
    "head" required: Text, "The name of a sphere";
    "strands" required: Count, "How many";
    "segments" required: Count, "How many in a strand";
    "segment_length" required: Number, "The rest length of one";
    "drag": Number, "In 1/s. The default is 2";
    "iterations": Count, "Relaxations in each substep";
    "bending": Number, "EI, in N·m²";
    "curl": Table(CURL), "A helix to rest in. It needs bending";
    "crown": VECTOR, "The middle of the scalp, in the head's frame";
    "scalp_degrees": Number, "The angle from the crown to the hairline";
};
pub(crate) const HAIR: Keys = &[STYLE, SHARED, SURFACE];
