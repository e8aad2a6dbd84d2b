//! How the triangles of a mesh hang together: which vertices are one, and which shells they close.
//!
//! ```
//! use phys_collide::{glam::DVec3, topology};
//!
//! let vertices = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z];
//! let welded = topology::weld(&vertices, &[[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]])?;
//! let shells = topology::shells("the mesh", &vertices, &welded.triangles)?;
//! assert!((shells[0].volume - 1.0 / 6.0).abs() < 1e-12);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod nesting;
mod sets;
mod shells;
mod sides;
mod welding;

pub(crate) use self::sides::{Side, sides};
pub use self::{
    nesting::nest,
    sets::Sets,
    shells::{Shell, shells},
    welding::{Welded, weld},
};
