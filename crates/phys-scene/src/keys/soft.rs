//! The keys of ropes, cloth and jelly.

use phys_world::{Method, Preconditioner};

use super::{
    Key, Keys,
    Kind::*,
    SURFACE, UNBOUNDED, VECTOR, names,
    rigid::{CORNERS, MESH_FILE},
};

pub(crate) const SOLVERS: &[(&str, Method)] = &[
    ("relaxation", Method::Relaxation),
    ("explicit", Method::Explicit),
    ("implicit", Method::Implicit),
];
pub(crate) const PRECONDITIONERS: &[(&str, Preconditioner)] =
    &[("multigrid", Preconditioner::Multigrid), ("jacobi", Preconditioner::Jacobi)];

pub(super) const SHARED: &[Key] = keys! {
    "mass": Number, "The total, in kilograms. Only jelly has a default, from its density";
    "velocity": VECTOR, "In m/s";
    "thickness": Number, "Points keep half of this from what they touch";
};

pub(crate) const PIN_BOX: Keys = &[CORNERS];

const HANDLING: &[Key] = keys! {
    "pin": List(&Count), "The indices of the points that are held";
    "pin_box": Table(PIN_BOX), "Holds the points in a box";
    "attach": Text, "The body or the mesh that the pins follow";
    "damping_time": Number, "Each element's damping over its stiffness, in seconds";
    "solver": Choice(|| names(SOLVERS)), "The default is relaxation";
    "preconditioner": Choice(|| names(PRECONDITIONERS)), "For the implicit solver";
    "tolerance": Number, "The implicit solver's relative residual. The default is 1e-3";
    "self_collision": Flag, "Whether it collides with itself, as it does by default";
};

const LINE: &[Key] = keys! {
    "from" required: VECTOR, "Where the first point starts";
    "to" required: VECTOR, "Where the last point starts";
    "segments" required: Count, "One less than the number of points";
    "length": Number, "The rest length. The default is the distance";
    "stiffness": UNBOUNDED, "EA, in newtons. The default is infinite";
    "bending": Number, "EI, in N·m²";
    "clamp": Flag, "Holds the first point, and its direction";
};
pub(crate) const ROPE: Keys = &[LINE, SHARED, HANDLING, SURFACE];

const GRID: &[Key] = keys! {
    "u": VECTOR, "One edge";
    "v": VECTOR, "The other edge";
    "points": Tuple(2, &Count), "How many along u and v";
};

const WEAVE: &[Key] = keys! {
    "origin": VECTOR, "The corner of u and v, or what to add to a file's vertices";
    "stiffness": UNBOUNDED, "Along the threads, in N/m. The default is infinite";
    "shear": Number, "In N/m. The default is soft enough to drape";
    "bending": Number, "In N·m";
    "pressure": Number, "Of the gas in a closed cloth, in pascals, at its starting volume";
};
pub(crate) const CLOTH: Keys = &[GRID, MESH_FILE, WEAVE, SHARED, HANDLING, SURFACE];

const BLOCK: &[Key] = keys! {
    "size": PerAxis, "The edges of a block along x, y and z";
    "points": Tuple(3, &Count), "How many along each";
};

const SOLID: &[Key] = keys! {
    "cell": Number, "The longest edge of the cells that fill a file's closed mesh";
    "origin": VECTOR, "The lowest corner of a block, or what to add to a file's vertices";
    "young" required: Number, "Young's modulus, in pascals";
    "poisson": Number, "From 0 to 0.49. The default is 0.25";
};
pub(crate) const JELLY: Keys = &[BLOCK, MESH_FILE, SOLID, SHARED, HANDLING, SURFACE];
