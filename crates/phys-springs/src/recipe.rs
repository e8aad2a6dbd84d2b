//! The dimensions and materials that a deformable is made from.

use glam::DVec3;

/// The dimensions of a rope. Its points count from `from`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rope {
    /// Where the first point starts.
    pub from: DVec3,
    /// Where the last one starts.
    pub to: DVec3,
    /// One less than the number of points.
    pub segments: usize,
    /// The total, in kilograms.
    pub mass: f64,
    /// The rest length, by default the distance. A longer rope starts as an arc that sags down y.
    pub length: f64,
    /// Young's modulus times the area, in newtons. The default is infinite.
    pub stiffness: f64,
    /// Young's modulus times the second moment of area, in N·m². The default is zero.
    pub bending: f64,
    /// Whether the first point is pinned, and its direction held too.
    pub clamp: bool,
}

/// What a cloth is made of.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cloth {
    /// The total, in kilograms.
    pub mass: f64,
    /// Tension over strain along the threads, in N/m. The default is infinite.
    pub stiffness: f64,
    /// The same for shear. `None` is soft enough to drape.
    pub shear: Option<f64>,
    /// The flexural rigidity, in N·m. The default is zero.
    pub bending: f64,
    /// Of the gas in a closed mesh, in pascals, at the volume that it starts with. It falls as the
    /// volume grows. The default is zero.
    pub pressure: f64,
}

/// The dimensions of a block of jelly. A point's index is `(iy * points[2] + iz) * points[0] + ix`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Jelly {
    /// The lowest corner.
    pub origin: DVec3,
    /// The edges along x, y and z.
    pub size: DVec3,
    /// How many points lie along each.
    pub points: [usize; 3],
    /// The total, in kilograms.
    pub mass: f64,
    /// Young's modulus, in pascals.
    pub young: f64,
    /// Poisson's ratio, from 0 to 0.49. The default is 0.25.
    pub poisson: f64,
}

/// The jelly that [fills](Self::fill) a closed mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MeshJelly {
    /// In kg/m³.
    pub density: f64,
    /// The total, in kilograms. `None` is the density times the mesh's volume.
    pub mass: Option<f64>,
    /// Young's modulus, in pascals.
    pub young: f64,
    /// Poisson's ratio, from 0 to 0.49. The default is 0.25.
    pub poisson: f64,
    /// The longest edge of a cell. `None` puts about 500 cells in a plump shape, and more in a thin one.
    pub cell: Option<f64>,
}

/// What a deformable was made from, which is how a checkpoint holds it.
#[derive(Debug)]
#[cfg_attr(not(feature = "stored"), expect(dead_code, reason = "only checkpoints read it"))]
pub(crate) enum Recipe {
    Rope(Rope),
    Grid { cloth: Cloth, corner_and_edges: [DVec3; 3], points: [usize; 2] },
    Mesh { cloth: Cloth, vertices: Vec<DVec3>, triangles: Vec<[u32; 3]> },
    Jelly(Jelly),
    Filled { jelly: MeshJelly, vertices: Vec<DVec3>, triangles: Vec<[u32; 3]> },
}
