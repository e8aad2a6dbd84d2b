//! A network of springs, and the handles of its bodies.

use glam::DVec3;
use hecs::Entity;
use phys_contact::{Coupling, Forces, States};
use phys_springs::{End, Link, Network, NetworkError};
use phys_tasks::prelude::*;

use super::ends::Ends;
use crate::Spring;

#[derive(Debug, Default)]
pub(super) struct Web {
    pub(super) network: Network,
    /// The handle of each body in the network, in order of id.
    pub(super) handles: Vec<u32>,
    /// Those at the two ends of each spring between bodies.
    links: Vec<[u32; 2]>,
    /// How many springs it has.
    pub(super) count: usize,
    revision: u64,
}

impl Web {
    /// Takes those of `springs` whose every body has a row, which is its place in `handles`.
    pub(super) fn new(
        springs: &[Spring],
        handles: Vec<u32>,
        is_body: impl Fn(Entity) -> bool + Sync,
        ends: &Ends,
        revision: u64,
    ) -> Result<Self, NetworkError> {
        let mut rows = vec![None; handles.iter().max().map_or(0, |&last| last as usize + 1)];
        (0..).zip(&handles).for_each(|(row, &handle)| rows[handle as usize] = Some(row));
        let row = |entity: Entity| rows.get(entity.id() as usize)?.filter(|_| is_body(entity));
        let resolve = |spring| {
            let (a, b) = Spring::bodies(spring);
            Some((row(a)?, if let Some(b) = b { Some(row(b)?) } else { None }, spring))
        };
        // Sorted by content, the springs give the same sums wherever hecs keeps them.
        let mut whole: Vec<_> = springs.par_iter().filter_map(resolve).collect();
        whole.par_sort_unstable_by(|x, y| {
            (x.0, x.1).cmp(&(y.0, y.1)).then_with(|| content(x.2).cmp(&content(y.2)))
        });

        let links = whole.iter().map(|&(a, b, spring)| {
            let [anchor_a, anchor_b] = ends.levers(spring.bodies(), spring.anchors());
            let b = b.map_or(End::world(anchor_b), |b| End::anchored(b, anchor_b));
            Link::new(End::anchored(a, anchor_a), b, spring.law())
        });
        Ok(Self {
            network: Network::new(handles.len(), links)?,
            links: whole.iter().filter_map(|&(a, b, _)| Some([handles[a], handles[b?]])).collect(),
            count: whole.len(),
            handles,
            revision,
        })
    }
}

impl Forces for Web {
    fn coupling(&self) -> Coupling<'_> {
        Coupling {
            bodies: &self.handles,
            links: &self.links,
            revision: self.revision,
            is_conservative: !(self.handles.is_empty() || self.network.is_damped()),
        }
    }

    fn accumulate(&self, bodies: &States, forces: &mut [DVec3], torques: &mut [DVec3]) {
        let summed = self.network.accumulate(&columns(bodies), forces, torques);
        debug_assert!(summed.is_ok(), "the network was built for these bodies");
    }
}

pub(super) fn columns<'a>(states: &States<'a>) -> phys_springs::Bodies<'a> {
    phys_springs::Bodies::new(states.positions, states.velocities)
        .with_rotation(states.orientations, states.spins)
}

fn content(spring: &Spring) -> [[u64; 3]; 3] {
    let (law, [a, b]) = (spring.law(), spring.anchors());
    [[law.stiffness(), law.damping(), law.rest_length()], a.to_array(), b.to_array()]
        .map(|row| row.map(f64::to_bits))
}
