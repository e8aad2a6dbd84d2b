//! Keeps a spring network in step with the world's spring components.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use glam::DVec3;
use hecs::{Entity, World};
use phys_contact::{Bodies, Coupling, Forces, FreeMotion, States};
use phys_core::InvalidValue;
use phys_lanes::prefetch;
use phys_springs::{NetworkError, Rates};
use phys_tasks::prelude::*;

use super::{
    ends::{Ends, ends_of},
    mirror::Mirror,
    tables::{CHUNK, PerArchetype},
    web::{Web, columns},
};
use crate::{Spring, StepError};

/// How many parts of the network are kept for the groups of later steps.
const KEPT_PARTS: usize = 16;

#[derive(Debug, Default)]
pub(crate) struct Springs {
    /// The components and the bodies that the network was built from.
    copy: Vec<Spring>,
    ends: Ends,
    whole: Web,
    /// The latest used comes last.
    parts: Mutex<Vec<Arc<Web>>>,
    /// How many networks have been built, parts included.
    builds: AtomicU64,
    /// For each body of the network: the bits of the longest substep that suits it.
    substeps: Vec<AtomicU64>,
}

impl Springs {
    /// Whether any spring acts.
    pub(crate) fn act(&self) -> bool {
        !self.whole.handles.is_empty()
    }

    pub(crate) fn loose(&self) -> usize {
        self.copy.len() - self.whole.count
    }

    /// By handle: whether a spring holds the body off its centre.
    pub(crate) fn turned(&self) -> &[bool] {
        &self.ends.turned
    }

    pub(crate) fn coupling(&self) -> Coupling<'_> {
        self.whole.coupling()
    }

    /// `bodies` are those of the coupling.
    pub(crate) fn accumulate(&self, bodies: &States, forces: &mut [DVec3], torques: &mut [DVec3]) {
        self.whole.accumulate(bodies, forces, torques);
    }

    /// The springs among only these of its `bodies`. `entities` are by handle.
    pub(crate) fn part(
        &self,
        bodies: &[u32],
        entities: &[Entity],
    ) -> Option<Arc<dyn Forces + Send>> {
        let known = {
            let mut parts = self.parts.lock().ok()?;
            parts.iter().position(|part| part.handles == bodies).map(|place| parts.remove(place))
        };
        let is_body = |entity: Entity| entities.get(entity.id() as usize) == Some(&entity);
        let build =
            || Web::new(&self.copy, bodies.to_vec(), is_body, &self.ends, self.next_revision());
        let part = known.or_else(|| build().ok().map(Arc::new))?;
        let mut parts = self.parts.lock().ok()?;
        if parts.len() == KEPT_PARTS {
            parts.remove(0);
        }
        parts.push(Arc::clone(&part));
        Some(part)
    }

    fn next_revision(&self) -> u64 {
        self.builds.fetch_add(1, Relaxed) + 1
    }

    pub(crate) fn energy(&self, store: &Bodies, motion: &mut FreeMotion) -> Result<f64, StepError> {
        if !self.act() {
            return Ok(0.0);
        }
        self.whole.network.energy(&columns(&motion.states(store, &self.coupling())?)).map_err(fault)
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
            let turning = self
                .whole
                .network
                .turns_bodies()
                .then(|| store.get(self.whole.handles[row]))
                .flatten();
            (1.0 / states.masses[row], turning.map_or(DVec3::ZERO, |def| def.inverse_moments()))
        };
        let note = |row: usize, rates| self.substeps[row].store(suits(rates).to_bits(), Relaxed);
        self.whole.network.visit_rates(&columns(&states), mobility, &note).map_err(fault)
    }

    /// The handle of each body, and what [`Self::rates`] noted for it.
    pub(crate) fn substeps(&self) -> impl Iterator<Item = (u32, f64)> {
        let substeps = self.substeps.iter().map(|bits| f64::from_bits(bits.load(Relaxed)));
        self.whole.handles.iter().copied().zip(substeps)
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
        *self = Self { builds: std::mem::take(&mut self.builds), ..Self::default() };
        let copy = columns.concat();
        self.ends = Ends::of(
            copy.iter().flat_map(|spring| ends_of(spring.bodies(), spring.anchors())),
            world,
            mirror,
        );
        self.build(&copy, mirror)?;
        self.copy = copy;
        Ok(turned != self.ends.turned)
    }

    fn build(&mut self, springs: &[Spring], mirror: &Mirror) -> Result<(), StepError> {
        let is_body = |entity| mirror.id_of(entity).is_some();
        let mut is_tied = vec![false; if springs.is_empty() { 0 } else { mirror.entities.len() }];
        for ends in springs.iter().map(|spring| std::iter::once(spring.a).chain(spring.b)) {
            if ends.clone().all(is_body) {
                ends.for_each(|entity| is_tied[entity.id() as usize] = true);
            }
        }
        let mut handles: Vec<_> =
            (0..).zip(is_tied).filter_map(|(handle, is_tied)| is_tied.then_some(handle)).collect();
        handles.par_sort_by_cached_key(|&handle| mirror.store.id(handle));
        self.substeps.resize_with(handles.len(), AtomicU64::default);
        self.whole =
            Web::new(springs, handles, is_body, &self.ends, self.next_revision()).map_err(fault)?;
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

/// The network is built from checked springs, so this only carries a message along.
fn fault(error: NetworkError) -> StepError {
    InvalidValue::new("springs", "tied to the bodies of this world", error).into()
}
