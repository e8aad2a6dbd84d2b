//! Planes, containers and meshes.

use glam::DVec3;
use phys_world::{
    Active, BodyId, Motion, Orientation, Plane, PointCache, Position, Shape, hecs::World,
};

use super::Stage;
use crate::bounds::Bounds;

/// A plane, or a side of a container.
pub(crate) struct Wall {
    pub(crate) point: DVec3,
    pub(crate) normal: DVec3,
    /// Two unit vectors in it, along which its tiles lie.
    pub(crate) axes: [DVec3; 2],
    /// In order round it. An endless plane has none.
    pub(crate) corners: Option<[DVec3; 4]>,
}

impl Stage {
    pub(super) fn add_surfaces(&mut self, world: &World) {
        let mut query = world.query::<(
            &BodyId,
            &Shape,
            (&Position, &Orientation, &Motion),
            Option<&Active>,
            Option<&PointCache>,
        )>();
        let mut surfaces: Vec<_> = query
            .iter()
            .filter(|(.., active, _)| active.is_none_or(Active::is_on))
            .filter_map(|(id, shape, pose, _, cache)| Some((id, shape.surface()?, pose, cache)))
            .collect();
        surfaces.sort_by_key(|(id, ..)| *id);
        for (_, surface, (position, orientation, &motion), cache) in surfaces {
            let place = |point: DVec3| position.0 + orientation.0 * point;
            if let Some(mesh) = surface.mesh() {
                let triangles = mesh.triangles().iter().map(|own| own.corners().map(place));
                self.add_mesh(triangles, motion != Motion::Fixed || cache.is_some());
                continue;
            }
            // A container is cut to its box in its own frame, so its rim is right whichever way is up.
            let room = Bounds::of(surface.planes().iter().map(Plane::point));
            let is_container = surface.planes().len() > 1;
            if is_container {
                self.containers.push(Bounds::of(room.corners().map(place)));
            }
            self.walls.extend(surface.planes().iter().map(|plane| {
                let axes = <[DVec3; 2]>::from(plane.normal().any_orthonormal_pair());
                Wall {
                    point: place(plane.point()),
                    normal: orientation.0 * plane.normal(),
                    axes: axes.map(|axis| orientation.0 * axis),
                    corners: is_container.then(|| side(room, plane).map(place)),
                }
            }));
        }
    }

    fn add_mesh(&mut self, triangles: impl Iterator<Item = [DVec3; 3]>, moves: bool) {
        let first = self.triangles.len();
        self.triangles.extend(triangles);
        let bounds = Bounds::of(self.triangles[first..].iter().flatten().copied());
        if moves {
            self.driven_bounds = self.driven_bounds.join(bounds);
        } else {
            self.fixed_meshes.push(bounds);
        }
    }
}

/// The corners of the side of `room` that lies in `plane`.
fn side(room: Bounds, plane: &Plane) -> [DVec3; 4] {
    let (axis, ends) = (plane.normal().abs().max_position(), [room.min, room.max]);
    let [across, along] = [(axis + 1) % 3, (axis + 2) % 3];
    [[0, 0], [1, 0], [1, 1], [0, 1]].map(|[first, second]| {
        let mut corner = plane.point();
        corner[across] = ends[first][across];
        corner[along] = ends[second][along];
        corner
    })
}
