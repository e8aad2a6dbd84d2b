//! The keys of bodies, walls and the links between them.

use phys_world::Motion;

use super::{ACTIVE, Key, Keys, Kind::*, SURFACE, VECTOR, names};

pub(crate) const MOTIONS: &[(&str, Motion)] =
    &[("dynamic", Motion::Dynamic), ("fixed", Motion::Fixed), ("kinematic", Motion::Kinematic)];
pub(crate) const DECIMAL_MARKS: &[(&str, u8)] = &[(".", b'.'), (",", b',')];

pub(crate) const CAPSULE: Keys = &[keys! {
    "radius" required: Number, "In metres";
    "length" required: Number, "Along y, between the centres of the caps";
}];

pub(crate) const CYLINDER: Keys = &[keys! {
    "radius" required: Number, "In metres";
    "length" required: Number, "Along y, between the flat ends";
}];

pub(crate) const HULL_FILE: Keys = &[MESH_FILE];
pub(crate) const SOLID_MESH: Keys = &[MESH_FILE, MESH_FORMULA];

pub(crate) const ROTATION: Keys = &[keys! {
    "axis" required: VECTOR, "Of any length";
    "angle_degrees" required: Number, "Anticlockwise, seen from the tip of the axis";
}];

pub(super) const CONVEX: &[Key] = keys! {
    "sphere": Number, "The radius";
    "box": VECTOR, "The full sizes";
    "capsule": Table(CAPSULE), "A radius and a length";
    "cylinder": Table(CYLINDER), "A radius and a length";
    "hull": Either(&List(&VECTOR), &Table(HULL_FILE)), "The convex hull of these points, or of the vertices in a file";
};

pub(crate) const PART: Keys = &[
    CONVEX,
    POSE,
    keys! { "material": Text, "Gives its surface and its density. The default is the body's"; },
];

pub(super) const SOLID: &[Key] = keys! {
    "parts": List(&Table(PART)), "Convex shapes that move as one, each with a pose and a material";
    "solid": Table(SOLID_MESH), "A closed mesh, which may be concave";
    "mass": Number, "In kilograms. The default follows from the density";
    "inertia": Either(&VECTOR, &Tuple(3, &VECTOR)), "In kg·m², about the centre of mass and along the body's axes: three moments, or a symmetric matrix";
    "centre_of_mass": VECTOR, "In the body's frame. The default follows from the shape";
};

pub(super) const POSE: &[Key] = keys! {
    "position": VECTOR, "In metres";
    "rotation": Table(ROTATION), "An axis and an angle";
};

pub(super) const SPEED: &[Key] = keys! {
    "motion": Choice(|| names(MOTIONS)), "What moves it: forces, nothing, or its own velocities";
    "velocity": VECTOR, "In m/s";
    "angular_velocity": VECTOR, "In rad/s, about the world's axes";
};

pub(crate) const KEYFRAME: Keys = &[keys! { "time" required: Seconds, "In seconds"; }, POSE];

const ROUTE: &[Key] = keys! {
    "keyframes": List(&Table(KEYFRAME)), "Poses for a kinematic body to follow";
};

pub(crate) const BODY: Keys = &[CONVEX, SOLID, SPEED, ROUTE, POSE, SURFACE];

pub(crate) const NEIGHBOUR_SPRINGS: Keys = &[keys! {
    "neighbours": Count, "6, 18 (the default) or 26";
    "stiffness" required: Number, "In N/m";
    "damping": Number, "In N·s/m";
}];

const GRID: &[Key] = keys! {
    "counts" required: Tuple(3, &Count), "How many along x, y and z";
    "spacing" required: PerAxis, "From centre to centre";
    "origin": VECTOR, "The position of the first body";
    "jitter": PerAxis, "Shifts each body, uniformly within ± this";
    "springs": Table(NEIGHBOUR_SPRINGS), "Ties each body to its neighbours";
};

pub(super) const CHANCE: &[Key] = keys! {
    "random_velocity": PerAxis, "Adds to each velocity, uniformly within ± this";
    "random_rotation": Flag, "Turns each body a random way";
};
pub(crate) const LATTICE: Keys = &[GRID, CHANCE, CONVEX, SOLID, SPEED, ROUTE, POSE, SURFACE];

const SHEET: &[Key] = keys! {
    "file" required: Text, "A table with the columns x, y and z, and any others of final.csv";
    "scale": Number, "Multiplies the table's lengths and velocities, such as 0.001 for millimetres";
    "shapes": Text, "The file of the shapes in the shape_id column. The default is the phys-shapes.json beside the table";
    "names": List(&Text), "Takes only the rows with one of these in the name column";
    "ignore": List(&Text), "Columns to pass over";
    "decimal": Choice(|| names(DECIMAL_MARKS)), "The decimal mark, where the table leaves it in doubt";
    "comments": Flag, "Whether every line that starts with # is a comment, or none is";
};
pub(crate) const IMPORT: Keys = &[SHEET, CONVEX, SOLID, SPEED, POSE, SURFACE];

const FLAT: &[Key] = keys! {
    "point": VECTOR, "A point on it";
    "normal" required: VECTOR, "It is solid behind this";
};
pub(crate) const PLANE: Keys = &[FLAT, SPEED, ROUTE, SURFACE, ACTIVE];

pub(super) const CORNERS: &[Key] = keys! {
    "min" required: VECTOR, "The lowest corner";
    "max" required: VECTOR, "The highest corner";
};
pub(crate) const CONTAINER: Keys =
    &[CORNERS, keys! { "open_top": Flag, "Leaves the lid off"; }, SPEED, ROUTE, SURFACE, ACTIVE];

pub(crate) const REVOLVE: Keys = &[keys! {
    "profile" required: List(&Tuple(2, &Number)), "Points, each [radius, y]";
    "segments" required: Count, "How many around";
}];

pub(crate) const WAVES: Keys = &[keys! {
    "size" required: Tuple(2, &Number), "Along x and z";
    "cell" required: Number, "The width of a pair of triangles";
    "amplitude" required: Number, "In metres";
    "wavelength" required: Number, "In metres";
}];

pub(crate) const MESH_FILE: &[Key] = keys! {
    "file": Text, "An OBJ or STL file. The path is relative to the scene";
    "scale": PerAxis, "Multiplies the vertices, such as 0.001 for millimetres";
};

const MESH_FORMULA: &[Key] = keys! {
    "vertices": List(&VECTOR), "Points";
    "triangles": List(&Tuple(3, &Count)), "Indices of vertices, counted from 0";
    "revolve": Table(REVOLVE), "A profile, turned about the y axis";
};

const MESH_WAVES: &[Key] = keys! {
    "waves": Table(WAVES), "The hills y = amplitude sin(kx) cos(kz)";
};

pub(crate) const CACHE: Keys = &[keys! {
    "file" required: Text, "A PC2 file, with a point for each vertex. The path is relative to the scene";
    "fps" required: Number, "How many of its frames play in a second";
}];

const MESH_CACHE: &[Key] = keys! {
    "cache": Table(CACHE), "A point cache for the vertices to follow. Its last frame is held";
};
pub(crate) const MESH: Keys =
    &[MESH_FILE, MESH_FORMULA, MESH_WAVES, MESH_CACHE, SPEED, ROUTE, POSE, SURFACE, ACTIVE];

const ENDS: &[Key] = keys! {
    "a" required: Text, "A body's name, or NAME[INDEX] for one of many";
    "b": Text, "The other body. The default is the world";
    "anchor_a": VECTOR, "In the frame of a";
    "anchor_b": VECTOR, "In the frame of b, or the world's";
};

const SPRING_LAW: &[Key] = keys! {
    "stiffness" required: Number, "In N/m";
    "damping": Number, "In N·s/m";
    "rest_length": Number, "The default is the starting length";
};
pub(crate) const SPRING: Keys = &[ENDS, SPRING_LAW];
pub(crate) const ROD: Keys =
    &[ENDS, keys! { "length": Number, "The default is the starting length"; }];
