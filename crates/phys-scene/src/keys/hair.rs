//! The keys of hair.

use phys_world::Method;

use super::{Key, Keys, Kind::*, SURFACE, VECTOR, names, soft::SHARED};

const HAIR_SOLVERS: &[(&str, Method)] =
    &[("relaxation", Method::Relaxation), ("implicit", Method::Implicit)];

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
    "solver": Choice(|| names(HAIR_SOLVERS)), "The default is relaxation";
    "iterations": Count, "Relaxations in each substep";
    "bending": Number, "EI, in N·m²";
    "curl": Table(CURL), "A helix to rest in. It needs bending";
    "crown": VECTOR, "The middle of the scalp, in the head's frame";
    "scalp_degrees": Number, "The angle from the crown to the hairline";
    "parting_degrees": Number, "How far strands lean away from a parting at their roots";
};
pub(crate) const HAIR: Keys = &[STYLE, SHARED, SURFACE];
