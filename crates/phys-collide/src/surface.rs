//! Planes and meshes, as numbered convex parts.

use std::sync::Arc;

use glam::DVec3;

use crate::{Ball, Mesh, Piece, Plane, Proximity};

/// Planes or a mesh. Each plane or triangle is a *part*, named by its index.
///
/// Clones share their geometry.
#[derive(Clone, Debug)]
pub struct Surface(Arc<Parts>);

#[derive(Debug)]
enum Parts {
    Planes(Vec<Plane>),
    Mesh(Mesh),
}

impl Surface {
    /// The solid behind any of `planes`.
    pub fn from_planes(planes: impl IntoIterator<Item = Plane>) -> Self {
        Self(Arc::new(Parts::Planes(planes.into_iter().collect())))
    }

    /// The triangles of `mesh`.
    pub fn from_mesh(mesh: Mesh) -> Self {
        Self(Arc::new(Parts::Mesh(mesh)))
    }

    /// The planes. A mesh has none.
    pub fn planes(&self) -> &[Plane] {
        match &*self.0 {
            Parts::Planes(planes) => planes,
            Parts::Mesh(_) => &[],
        }
    }

    /// The mesh, if this is one.
    pub fn mesh(&self) -> Option<&Mesh> {
        match &*self.0 {
            Parts::Planes(_) => None,
            Parts::Mesh(mesh) => Some(mesh),
        }
    }

    /// Whether the two are clones of one surface.
    #[inline]
    pub fn is_clone_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// A quick lower bound on the distance from `point` to any part.
    #[inline]
    pub fn clearance(&self, point: DVec3) -> f64 {
        match &*self.0 {
            Parts::Planes(planes) => {
                let distances = planes.iter().map(|plane| plane.proximity(point).distance);
                distances.fold(
                    f64::INFINITY,
                    |least, distance| if distance < least { distance } else { least },
                )
            }
            Parts::Mesh(mesh) => {
                let (min, max) = mesh.bounds();
                point.distance(point.max(min).min(max))
            }
        }
    }

    /// Calls `found` with each part that `ball` reaches, in ascending order.
    #[inline]
    pub fn for_each_touching(&self, ball: &Ball, mut found: impl FnMut(usize)) {
        match &*self.0 {
            Parts::Planes(planes) => {
                for (part, plane) in planes.iter().enumerate() {
                    if plane.proximity(ball.centre).distance <= ball.radius {
                        found(part);
                    }
                }
            }
            Parts::Mesh(mesh) => mesh.for_each_touching(ball, found),
        }
    }

    /// The plane or triangle of this index.
    #[inline]
    pub fn part(&self, part: usize) -> Option<Piece> {
        match &*self.0 {
            Parts::Planes(planes) => planes.get(part).copied().map(Piece::Plane),
            Parts::Mesh(mesh) => mesh.triangles().get(part).copied().map(Piece::Triangle),
        }
    }

    /// Where `point` is, seen from `part`. A part that does not exist is infinitely far away.
    #[inline(always)]
    pub fn proximity(&self, part: usize, point: DVec3) -> Proximity {
        // With `unwrap_or` the answer goes through memory, which slows the DEM's wall contacts.
        match &*self.0 {
            Parts::Planes(planes) if part < planes.len() => planes[part].proximity(point),
            Parts::Mesh(mesh) if part < mesh.triangles().len() => {
                mesh.triangles()[part].proximity(point)
            }
            _ => Proximity::NOWHERE,
        }
    }
}
