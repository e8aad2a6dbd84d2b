//! What a solver carries from one step to the next, as plain data.

use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

use crate::{bodies::Resting, solver::ReducedManifold};

/// Enough to make a solver that takes the same next step. Its layout may change in any release.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Recollection {
    /// The centres and radii that the neighbour list was made from, if it still serves.
    pub(crate) searched: Option<Vec<(DVec3, f64)>>,
    pub(crate) spheres: SphereLoads,
    /// The same, with the impulses against rolling for friction.
    pub(crate) rolls: SphereLoads,
    /// By the indices of their bodies.
    pub(crate) manifolds: Vec<([u32; 2], ReducedManifold)>,
    /// For each frame of rods, the substeps for which it has not fitted.
    pub(crate) misfits: Vec<u32>,
}

/// An impulse along the normal, and its friction.
pub(crate) type Effort = (f32, Vec3);

/// Filed under the slots of the last collision step.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SphereLoads {
    /// The substep that every impulse belongs to. Zero before the first step.
    pub(crate) h: f64,
    /// The slot of each index, and what held its body.
    pub(crate) slots: Vec<(u32, Resting)>,
    /// For each slot, how many of `pairs` it is the first of.
    pub(crate) counts: Vec<u32>,
    /// The second slot of each, and the impulse on it.
    pub(crate) pairs: Vec<(u32, Effort)>,
    /// The slot, normal and impulse of each contact with an obstacle.
    pub(crate) touches: Vec<(u32, Vec3, Effort)>,
}

/// A resting contact's impulse, as the relative acceleration that it gives.
#[derive(Clone, Copy, Debug)]
pub struct Bearing {
    /// The index of the body that it pushes.
    pub body: usize,
    /// That of the body that pushes, or `None` for an obstacle.
    pub other: Option<usize>,
    /// Towards `body`. `None` between spheres.
    pub normal: Option<DVec3>,
    /// From the centre of `body` to the centre of pressure. `None` where a sphere's is its radius.
    pub lever: Option<DVec3>,
    /// The part along the normal.
    pub normal_impulse: f64,
    /// The rest.
    pub friction: DVec3,
}

impl Recollection {
    /// Every impulse, of `count` bodies.
    pub fn bearings(&self, count: usize) -> impl Iterator<Item = Bearing> {
        let SphereLoads { h, slots, counts, pairs, touches } = &self.spheres;
        let mut indices = vec![None; counts.len()];
        for (index, &(slot, _)) in slots.iter().enumerate().take(count) {
            indices.get_mut(slot as usize).into_iter().for_each(|place| *place = Some(index));
        }
        let bearing =
            move |body, other, normal: Option<Vec3>, (normal_impulse, friction): Effort| Bearing {
                body,
                other,
                normal: normal.map(Vec3::as_dvec3),
                lever: None,
                normal_impulse: f64::from(normal_impulse) / h,
                friction: friction.as_dvec3() / h,
            };
        let firsts = (0..).zip(counts).flat_map(|(slot, &count)| (0..count).map(move |_| slot));
        let pairs =
            firsts.zip(pairs).map(|(first, &(second, load))| (second, Some(first), None, load));
        let touches = touches.iter().map(|&(slot, normal, load)| (slot, None, Some(normal), load));
        let spheres = pairs.chain(touches).filter_map(move |(slot, other, normal, load)| {
            let index = |slot: u32| *indices.get(slot as usize)?;
            let other = if let Some(other) = other { Some(index(other)?) } else { None };
            Some(bearing(index(slot)?, other, normal, load))
        });
        spheres.chain(self.manifolds.iter().map(move |&([other, body], ref manifold)| {
            let other = Some(other as usize).filter(|&other| other < count);
            let (normal, lever, load) = manifold.resultant();
            Bearing {
                lever: Some(lever.as_dvec3()),
                ..bearing(body as usize, other, Some(normal), load)
            }
        }))
    }
}
