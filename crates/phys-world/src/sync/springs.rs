//! Keeps a spring network in step with the world's spring components.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use glam::DVec3;
use hecs::World;
use phys_contact::{Bodies, Coupling, FreeMotion, States};
use phys_core::InvalidValue;
use phys_lanes::prefetch;
use phys_springs::{End, Link, Network, NetworkError, Rates};
use rayon::prelude::*;

use super::{
    ends::{Ends, ends_of},
    mirror::Mirror,
    tables::{CHUNK, PerArchetype},
};
use crate::{Spring, StepError};

#[derive(Debug, Default)]
pub(crate) struct Springs {
    /// The components and the bodies that the network was built from.
    copy: Vec<Spring>,
    ends: Ends,
    network: Network,
    /// The handle of each body in the network, in order of id.
    handles: Vec<u32>,
    /// Those at the two ends of each spring between bodies.
    links: Vec<[u32; 2]>,
    loose: usize,
    /// How often the network has been built.
    builds: u64,
    /// For each of `handles`: the bits of the longest substep that suits it.
    substeps: Vec<AtomicU64>,
}

impl Springs {
    /// Whether any spring acts.
    pub(crate) fn act(&self) -> bool {
        !self.handles.is_empty()
    }

    pub(crate) fn loose(&self) -> usize {
        self.loose
    }

    /// By handle: whether a spring holds the body off its centre.
    pub(crate) fn turned(&self) -> &[bool] {
        &self.ends.turned
    }

    pub(crate) fn coupling(&self) -> Coupling<'_> {
        let is_conservative = self.act() && !self.network.is_damped();
        Coupling {
            bodies: &self.handles,
            links: &self.links,
            revision: self.builds,
            is_conservative,
        }
    }

    /// `bodies` are those of the coupling.
    pub(crate) fn accumulate(&self, bodies: &States, forces: &mut [DVec3], torques: &mut [DVec3]) {
        let summed = self.network.accumulate(&columns(bodies), forces, torques);
        debug_assert!(summed.is_ok(), "the network was built for these bodies");
    }

    pub(crate) fn energy(&self, store: &Bodies, motion: &mut FreeMotion) -> Result<f64, StepError> {
        if !self.act() {
            return Ok(0.0);
        }
        self.network.energy(&columns(&motion.states(store, &self.coupling())?)).map_err(fault)
    }

    /// How fast the fastest acts. For each body it notes the substep that `suits` its own rates.
    pub(crate) fn rates(
        &self,
        store: &Bodies,
        motion: &mut FreeMotion,
        suits: impl Fn(Rates) -> f64 + Sync,
    ) -> Result<Rates, StepError> {
        if !self.act() {
            return Ok(Rates::default());
        }
        let states = motion.states(store, &self.coupling())?;
        let mobility = |row: usize| {
            let turning =
                self.network.turns_bodies().then(|| store.get(self.handles[row])).flatten();
            (1.0 / states.masses[row], turning.map_or(DVec3::ZERO, |def| def.inverse_moments()))
        };
        let note = |row: usize, rates| self.substeps[row].store(suits(rates).to_bits(), Relaxed);
        self.network.visit_rates(&columns(&states), mobility, &note).map_err(fault)
    }

    /// The handle of each body, and what [`Self::rates`] noted for it.
    pub(crate) fn substeps(&self) -> impl Iterator<Item = (u32, f64)> {
        let substeps = self.substeps.iter().map(|bits| f64::from_bits(bits.load(Relaxed)));
        self.handles.iter().copied().zip(substeps)
    }

    /// Tells whether the bodies that they turn have changed.
    pub(crate) fn update(&mut self, world: &World, mirror: &Mirror) -> Result<bool, StepError> {
        let guards: PerArchetype<_> =
            world.archetypes().filter_map(|archetype| archetype.get::<&Spring>()).collect();
        let columns: PerArchetype<&[Spring]> = guards.iter().map(|guard| &**guard).collect();
        if self.ends.are_current(mirror) && self.is_copy_of(&columns) {
            return Ok(false);
        }
        let turned = std::mem::take(&mut self.ends.turned);
        *self = Self { builds: self.builds + 1, ..Self::default() };
        let copy = columns.concat();
        self.build(&copy, mirror)?;
        self.ends = Ends::of(
            copy.iter().flat_map(|spring| ends_of(spring.bodies(), spring.anchors())),
            world,
            mirror,
        );
        self.copy = copy;
        Ok(turned != self.ends.turned)
    }

    fn build(&mut self, springs: &[Spring], mirror: &Mirror) -> Result<(), StepError> {
        let resolve = |spring| {
            let (a, b) = Spring::bodies(spring);
            Some((
                mirror.id_of(a)?,
                if let Some(b) = b { Some(mirror.id_of(b)?) } else { None },
                spring,
            ))
        };
        // Sorted by content, the springs give the same sums wherever hecs keeps them.
        let mut whole: Vec<_> = springs.par_iter().filter_map(resolve).collect();
        whole.par_sort_unstable_by(|x, y| {
            (x.0, x.1).cmp(&(y.0, y.1)).then_with(|| content(x.2).cmp(&content(y.2)))
        });

        let mut rows = vec![None; if whole.is_empty() { 0 } else { mirror.entities.len() }];
        for entity in
            whole.iter().flat_map(|(.., spring)| std::iter::once(spring.a).chain(spring.b))
        {
            rows[entity.id() as usize] = Some(0);
        }
        let mut handles: Vec<_> =
            (0..).zip(&rows).filter_map(|(handle, row)| row.map(|_| handle)).collect();
        handles.par_sort_by_cached_key(|&handle| mirror.store.id(handle));
        (0_u32..).zip(&handles).for_each(|(row, &handle)| rows[handle as usize] = Some(row));

        let end = |entity: hecs::Entity, anchor| {
            End::anchored(rows[entity.id() as usize].unwrap_or_default() as usize, anchor)
        };
        let links = whole.iter().map(|(.., spring)| {
            let [anchor_a, anchor_b] = spring.anchors();
            Link::new(
                end(spring.a, anchor_a),
                spring.b.map_or(End::world(anchor_b), |b| end(b, anchor_b)),
                spring.law(),
            )
        });
        self.network = Network::new(handles.len(), links).map_err(fault)?;
        self.links =
            whole.iter().filter_map(|(.., spring)| Some([spring.a.id(), spring.b?.id()])).collect();
        self.loose = springs.len() - whole.len();
        self.substeps.resize_with(handles.len(), AtomicU64::default);
        self.handles = handles;
        Ok(())
    }

    fn is_copy_of(&self, columns: &[&[Spring]]) -> bool {
        let mut rest = &self.copy[..];
        let same = columns.iter().all(|column| {
            let own = rest.split_off(..column.len());
            own.is_some_and(|own| {
                own.par_chunks(CHUNK)
                    .zip(column.par_chunks(CHUNK))
                    .all(|(own, theirs)| are_equal(own, theirs))
            })
        });
        same && rest.is_empty()
    }
}

fn are_equal(own: &[Spring], theirs: &[Spring]) -> bool {
    const AHEAD: usize = 32;
    (0..own.len()).all(|index| {
        prefetch(own, index + AHEAD);
        prefetch(theirs, index + AHEAD);
        own[index] == theirs[index]
    })
}

fn columns<'a>(states: &States<'a>) -> phys_springs::Bodies<'a> {
    phys_springs::Bodies::new(states.positions, states.velocities)
        .with_rotation(states.orientations, states.spins)
}

/// The network is built from checked springs, so this only carries a message along.
fn fault(error: NetworkError) -> StepError {
    InvalidValue::new("springs", "tied to the bodies of this world", error).into()
}

fn content(spring: &Spring) -> [[u64; 3]; 3] {
    let (law, [a, b]) = (spring.law(), spring.anchors());
    [[law.stiffness(), law.damping(), law.rest_length()], a.to_array(), b.to_array()]
        .map(|row| row.map(f64::to_bits))
}
