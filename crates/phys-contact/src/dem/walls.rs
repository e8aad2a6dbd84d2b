//! What particles meet that is no sphere: planes, meshes, and boxes and capsules that do not give way.

use glam::{DQuat, DVec3};
use phys_collide::{Ball, Grid, Periodic, Primitive, Proximity, Surface};

use super::particle::Particle;
use crate::{Collider, Obstacle, Scenery, Solid, obstacle::SubShape, obstacle_grid::ObstacleGrid};

#[derive(Debug)]
pub(super) struct Wall {
    pub(super) collider: Collider,
    /// As it stands midway through the substep. A solid's has no parts.
    pub(super) now: Obstacle,
    solid: Option<Primitive>,
    /// Its pose at the start of the step.
    start: (DVec3, DQuat),
}

/// A wall's pose when the parts near each particle were found, and the furthest of them from its origin.
#[derive(Clone, Copy, Debug)]
struct Anchor {
    position: DVec3,
    orientation: DQuat,
    reach: f64,
}

#[derive(Debug, Default)]
pub(super) struct Walls {
    /// The obstacles, and then the solids.
    list: Vec<Wall>,
    /// The list of the step before.
    before: Vec<Wall>,
    moving: Vec<usize>,
    periodic: Periodic,
    anchors: Vec<Anchor>,
    /// Both are at their anchors. `grid` has the solids.
    obstacles: ObstacleGrid,
    grid: Grid,
    skin: f64,
}

impl Walls {
    /// Takes the walls of a step. Tells whether they are the last step's, wherever they now are.
    pub(super) fn load<'a>(
        &mut self,
        scenery: &Scenery,
        solids: impl Iterator<Item = (usize, &'a Particle, Solid)>,
    ) -> bool {
        let wall = |collider, now: Obstacle, solid| Wall {
            collider,
            start: (now.position, now.orientation),
            now,
            solid,
        };
        let obstacles = scenery.obstacles.iter().enumerate();
        let obstacles = obstacles
            .map(|(index, obstacle)| wall(Collider::Obstacle(index), obstacle.clone(), None));
        let solids = solids.map(|(index, particle, solid)| {
            let Particle { position, velocity, spin, material, filter, .. } = *particle;
            let (surface, orientation) = (Surface::from_planes([]), solid.orientation());
            let now = Obstacle { surface, position, orientation, velocity, spin, material, filter };
            wall(Collider::Body(index), now, Some(solid.shape))
        });
        std::mem::swap(&mut self.list, &mut self.before);
        self.list.clear();
        self.list.extend(obstacles.chain(solids));
        self.moving.clear();
        self.moving.extend((0..self.list.len()).filter(|&wall| self.list[wall].now.moves()));
        let is_same = |(a, b): (&Wall, &Wall)| {
            (a.solid, a.now.filter) == (b.solid, b.now.filter)
                && (a.solid.is_some() || a.now.surface.is_clone_of(&b.now.surface))
        };
        std::mem::replace(&mut self.periodic, scenery.periodic) == scenery.periodic
            && self.before.len() == self.list.len()
            && self.before.iter().zip(&self.list).all(is_same)
            && self.anchors.len() == self.list.len()
            && !(0..self.list.len()).any(|wall| self.is_stale(wall))
    }

    /// Moves the walls to `time` into the step. Tells whether any has left its skin.
    pub(super) fn pose(&mut self, time: f64) -> bool {
        for &index in &self.moving {
            let Wall { now, start, .. } = &mut self.list[index];
            (now.position, now.orientation) = *start;
            let flight = now.flight().at(time);
            (now.position, now.orientation) = (flight.path.position, flight.rotor.orientation);
        }
        self.moving.iter().any(|&wall| self.is_stale(wall))
    }

    fn is_stale(&self, wall: usize) -> bool {
        self.anchors.get(wall).is_none_or(|anchor| {
            let now = &self.list[wall].now;
            let turn = (now.orientation - anchor.orientation)
                .length()
                .min((now.orientation + anchor.orientation).length());
            now.position.distance(anchor.position) + 2.0 * turn * anchor.reach > self.skin
        })
    }

    /// Lets each wall move by `skin` from where it is, among particles that lie within `bounds`.
    pub(super) fn anchor(&mut self, skin: f64, bounds: [DVec3; 2]) {
        let furthest = |[min, max]: [DVec3; 2], from: DVec3| {
            (min - from).abs().max((max - from).abs()).length()
        };
        self.skin = skin;
        self.anchors.clear();
        self.anchors.extend(self.list.iter().map(|Wall { now, solid, .. }| {
            let reach = match (solid, now.surface.mesh()) {
                (Some(solid), _) => solid.outer_radius(),
                (_, Some(mesh)) => furthest(mesh.bounds().into(), DVec3::ZERO),
                _ => furthest(bounds, now.position) + 2.0 * skin,
            };
            Anchor { position: now.position, orientation: now.orientation, reach }
        }));
        let ball = |wall: &Wall| {
            Some(Ball::new(self.periodic.wrap(wall.now.position), wall.solid?.outer_radius()))
        };
        self.grid.rebuild(&self.list.iter().filter_map(ball).collect::<Vec<_>>());
        let first_solid = self.list.len() - self.grid.order().len();
        self.obstacles.rebuild(self.list[..first_solid].iter().map(|wall| &wall.now));
    }

    /// Fills `parts` with those that a particle at `centre` may touch within the skin, in order.
    pub(super) fn find_near(&self, particle: &Particle, centre: DVec3, parts: &mut Vec<SubShape>) {
        let (reach, first_solid) =
            (particle.radius + 2.0 * self.skin, self.list.len() - self.grid.order().len());
        let is_in_way = |wall: usize| self.list[wall].now.filter.collides(particle.filter);
        parts.clear();
        // A particle that crosses a face of the cell meets what lies by the opposite one.
        self.periodic.for_each_shift_into(centre, self.skin, |shift| {
            let ball = Ball::new(centre + shift, reach);
            self.obstacles.for_each_near(&ball, |wall| {
                if is_in_way(wall) {
                    self.list[wall].now.for_each_touching(&ball, |index| {
                        parts.push(SubShape { obstacle: wall as u32, index: index as u32 });
                    });
                }
            });
        });
        if first_solid < self.list.len() {
            self.grid.for_each_slot_around(&Ball::new(centre, reach), &self.periodic, |slot| {
                let part = SubShape {
                    obstacle: (first_solid + self.grid.order()[slot] as usize) as u32,
                    index: 0,
                };
                let is_near =
                    self.periodic.repeats() || self.proximity(part, centre).distance <= reach;
                parts.extend((is_near && is_in_way(part.obstacle as usize)).then_some(part));
            });
        }
        parts.sort_unstable();
        parts.dedup();
    }

    #[inline(always)]
    pub(super) fn get(&self, wall: u32) -> &Wall {
        &self.list[wall as usize]
    }

    /// From a wall's origin to `point`. A solid repeats as any body does.
    #[inline(always)]
    pub(super) fn offset(&self, wall: &Wall, point: DVec3) -> DVec3 {
        let offset = point - wall.now.position;
        if wall.solid.is_some() { self.periodic.nearest(offset) } else { offset }
    }

    #[inline(always)]
    pub(super) fn proximity(&self, part: SubShape, point: DVec3) -> Proximity {
        let wall = self.get(part.obstacle);
        match wall.solid {
            None => wall.now.proximity(part.index as usize, point),
            Some(solid) => {
                solid.at(DVec3::ZERO, wall.now.orientation).proximity(self.offset(wall, point))
            }
        }
    }
}
