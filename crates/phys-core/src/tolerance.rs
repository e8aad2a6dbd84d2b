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
