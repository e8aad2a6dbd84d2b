//! What the last step spent its time on, and who asked for its substeps.

use phys_core::Reason;

use super::Solver;
use crate::{Bodies, Collider, Course, Needs, bodies::Kind, pairs::WORLD};

/// A manifold takes about as long as this many contacts of spheres, and a solid as long
/// to move as this many spheres.
const MANIFOLD_COST: f32 = 8.0;
const SOLID_COST: f32 = 3.0;

/// A pair that is only near costs this share of a contact.
const NEAR_COST: f32 = 0.2;

/// A body or an obstacle that has asked for substeps.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Demand {
    /// Who asks.
    pub asker: Collider,
    /// For how many.
    pub substeps: u32,
    /// Why.
    pub reason: Reason,
}

/// One side of a contact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Party {
    /// A body, by its handle.
    Body(u32),
    /// An obstacle, by its id.
    Obstacle(u32),
}

impl Solver {
    /// The group that ran the body of `handle` apart from the rest, in the last step.
    #[inline]
    pub fn group_of(&self, bodies: &Bodies, handle: u32) -> Option<usize> {
        self.partition.groups.first().and_then(|_| self.partition.group_of(bodies.slot(handle)?))
    }

    /// The `needs` beyond the base that the last step met, or that [`Self::most_substeps`] would.
    pub fn demands(&self, bodies: &Bodies, needs: &Needs, course: &Course) -> Vec<Demand> {
        let taken = |handle| match self.group_of(bodies, handle) {
            Some(group) => self.partition.groups[group].rate.substeps,
            None => self.partition.base.substeps,
        };
        let of_bodies = needs.bodies.iter().map(|need| {
            // In a pile of larger bodies it has gone without what it prefers.
            let preferred = Some(need.preferred).filter(|&count| count <= taken(need.handle));
            let substeps = need.required.max(preferred.unwrap_or_default());
            (Collider::Body(need.handle as usize), substeps, need.reason)
        });
        let of_obstacles = needs
            .obstacles
            .iter()
            .map(|&(index, substeps)| (Collider::Obstacle(index), substeps, Reason::Spin));
        let cut = course.substeps(needs.base);
        let driven = course.excursions().map(|(what, _)| (what, cut, Reason::Keyframes));
        let most = self.partition.most_substeps(course);
        let all = of_bodies.chain(of_obstacles).chain(driven);
        all.filter(|demand| (needs.base + 1..=most).contains(&demand.1))
            .map(|(asker, substeps, reason)| Demand { asker, substeps, reason })
            .collect()
    }

    /// Shows `visit` each contact and each near pair that the last step left, with its cost in contacts of spheres.
    pub fn for_each_contact(&self, bodies: &Bodies, mut visit: impl FnMut([Party; 2], f32)) {
        let mut show = |pair: [u32; 2], [obstacle, _]: [u32; 2], cost| {
            let party = |slot| match slot {
                WORLD => Party::Obstacle(obstacle),
                slot => Party::Body(bodies.tag(slot).handle),
            };
            visit(pair.map(party), cost);
        };
        for (_, cell) in self.contacts.schedule.iter().filter(|_| self.knows(bodies)) {
            for &pair in &cell.page.near {
                let each = if bodies.has_solids && bodies.has_manifold(pair) {
                    MANIFOLD_COST
                } else {
                    1.0
                };
                show(pair, [0; 2], NEAR_COST * each);
            }
        }
        for page in self.contacts.pages().filter(|_| self.knows(bodies)) {
            page.spheres.iter().for_each(|row| show(row.pair, [0; 2], 1.0));
            page.walls.iter().for_each(|row| show(row.pair, row.state.sub_shape, 1.0));
            for row in &page.manifolds {
                show(row.pair, row.state.sub_shape, MANIFOLD_COST);
            }
        }
    }
}

impl Bodies {
    /// Shows `visit` each handle, with the cost of moving its body in spheres.
    pub fn for_each_cost(&self, mut visit: impl FnMut(u32, f32)) {
        for slot in (0..self.len as u32).filter(|&slot| !self.radius(slot).is_nan()) {
            let is_solid = self.kind(slot).is(Kind::SOLID);
            visit(self.tag(slot).handle, if is_solid { SOLID_COST } else { 1.0 });
        }
    }
}
