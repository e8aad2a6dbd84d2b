//! Every tolerance of the engine, each a share of some size. Internal: no stable API.

/// A gap below this share of the radius counts as touching.
pub const TOUCHING: f64 = 1e-6;

/// The search for a time of impact stops at a gap below this share of the radius.
pub const IMPACT_GAP: f64 = 1e-13;

/// A closing speed below this share of the bodies' speeds is rounding error, not an impact.
pub const CLOSING_NOISE: f64 = 1e-12;

/// The same for a body that the contact solver has pushed, since the solver works in `f32`.
pub const SOLVER_NOISE: f64 = 1e-6;

/// A load is rounding error below this share of the body's speed plus a radius per substep.
pub const LEANING: f32 = 1e-5;

/// A point this close to a surface, as a share of the sphere's radius, lies on that surface.
pub const COPLANAR: f64 = 1e-7;

/// A triangle whose height is below this share of its longest edge has no direction to face.
pub const SLIVER: f64 = 1e-12;

/// Centres closer than this share of the radii give no direction.
pub const COINCIDENT: f32 = 1e-6;

/// Bounds the error of a few `f32` operations, as a share of the largest value in them.
pub const SINGLE_ROUNDING: f64 = 4.0 * f32::EPSILON as f64;

/// A quaternion whose squared length is this close to one is a rotation.
pub const UNIT_LENGTH: f64 = 1e-5;

/// A count of steps this close to a whole number is that number.
pub const WHOLE_STEPS: f64 = 1e-9;

/// A vector with a smaller squared length has no direction, and dividing by it could overflow.
pub const LEAST_SQUARE: f64 = 1e-200;

/// The search for a box's or a capsule's impact stops at a gap below this share of its thickness.
pub const SOLID_IMPACT_GAP: f64 = 1e-9;

/// Points of a manifold strike together if their gaps differ by less than this share of the thickness.
pub const TOGETHER: f64 = 1e-4;

/// A separating axis must beat a face's normal by this share of the thickness to replace it.
pub const FACE_BIAS: f64 = 1e-4;

/// Edges whose directions have a cross product with a smaller square are parallel.
pub const PARALLEL: f64 = 1e-10;

/// The same in `f32`, where the gap across such edges would be rounding error.
pub const SINGLE_PARALLEL: f32 = 1e-4;

/// Crossed edges whose normal has a greater cosine with a face's may soon lie flat on that face,
/// so they get all of its points.
pub const NEARLY_FLAT: f64 = 0.95;

/// The sine by which a mesh may rise past a box's contact normal. It covers [`FACE_BIAS`].
pub const SEAM_SLOPE: f64 = 1e-2;

/// A resting body slides over a step that is lower than this share of its thickness.
pub const SLOP: f64 = 4e-3;

/// An impact's impulses have converged when a sweep changes them by less than this share.
pub const IMPULSE: f64 = 1e-10;

/// In the exact model, a bounce lower than this share of the radius is a resting contact.
pub const LEAST_BOUNCE: f64 = 1e-9;

/// Rods are solved until their error is this share of what it was.
pub const ROD_RESIDUAL: f64 = 1e-6;

/// An error below this share of a rod's length is rounding.
pub const ROD_LENGTH: f64 = 1e-12;

/// Rods give by this share of their response, so that redundant ones have a solution.
pub const ROD_GIVE: f64 = 1e-9;

/// Bounds the error of a few `f64` operations, as a share of the largest value in them.
pub const ROUNDING: f64 = 4.0 * f64::EPSILON;

/// A pivot below this share of the diagonal is rounding error.
pub const PIVOT: f64 = 1e-14;

/// A rise by less than this share of an implicit step's energy is rounding error.
pub const ENERGY_NOISE: f64 = 1e-11;

/// A point within this share of the spacing from a surface may already bear on it.
pub const LOADED_GAP: f64 = 1e-3;

/// A grain's touches are one if their points lie within this share of its radius of one plane. It
/// covers the rounding of a mesh that was saved in `f32`.
pub const ONE_TOUCH: f64 = 1e-4;

/// Shares whose sum is this close to one add up.
pub const SHARES: f64 = 1e-3;

/// In a pile, bodies that do not bounce are left to the resting solver while they close by less
/// than this share of the smaller radius in a substep. It solves them all at once, where two-body
/// impacts would pass the impulse back and forth.
pub const GENTLE: f64 = 0.1;

/// Bodies that overlap by more than this share of the thickness are moved apart.
pub const OVERLAP: f32 = 2e-3;
