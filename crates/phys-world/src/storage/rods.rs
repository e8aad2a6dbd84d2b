//! Keeps the solver's rods in step with the world's rod components.

use std::sync::Arc;

use glam::DVec3;
use hecs::World;

use super::Roster;
use crate::{Rod, StepError};

/// A rod whose bodies have been found.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Joined {
    pub(crate) a: usize,
    pub(crate) b: Option<usize>,
    anchors: [DVec3; 2],
    pub(crate) length: f64,
}

#[derive(Debug, Default)]
pub(crate) struct Rods {
    /// The components and the bodies that `joined` was made from.
    copy: Vec<Rod>,
    roster: Arc<Roster>,
    pub(crate) joined: Vec<Joined>,
    /// The highest at which tension has lately shaken a body. `None` before the first step.
    pub(crate) frequency: Option<f64>,
}

/// A high frequency is forgotten by this share in each step.
const FADING: f64 = 0.97;

impl Rods {
    pub(crate) fn note_frequency(&mut self, frequency: f64) {
        self.frequency = Some(frequency.max(FADING * self.frequency.unwrap_or_default()));
    }

    /// The frequency that the next step of `world` would start from.
    pub(crate) fn frequency_in(&self, world: &World) -> Option<f64> {
        self.frequency.filter(|_| world.query::<&Rod>().iter().eq(&self.copy))
    }

    pub(crate) fn starting_from(world: &World, frequency: Option<f64>) -> Self {
        Self { copy: world.query::<&Rod>().iter().cloned().collect(), frequency, ..Self::default() }
    }

    pub(crate) fn loose(&self) -> usize {
        self.copy.len() - self.joined.len()
    }

    /// Whether any rod can turn a body.
    pub(crate) fn turn_bodies(&self) -> bool {
        self.joined.iter().any(|rod| {
            rod.anchors[0] != DVec3::ZERO || rod.b.is_some() && rod.anchors[1] != DVec3::ZERO
        })
    }

    /// Also brings `solvers`, the same rods as the solver takes them, up to date.
    pub(crate) fn update(
        &mut self,
        world: &World,
        roster: &Arc<Roster>,
        solvers: &mut Vec<phys_contact::Rod>,
    ) -> Result<(), StepError> {
        let mut query = world.query::<&Rod>();
        if (self.copy.is_empty() || Arc::ptr_eq(&self.roster, roster))
            && query.iter().eq(&self.copy)
        {
            return Ok(());
        }
        let (copy, index_of): (Vec<_>, _) = (query.iter().cloned().collect(), roster.by_entity());
        let join = |rod: &Rod| {
            let (a, b) = rod.bodies();
            let b = if let Some(b) = b { Some(index_of(b)? as usize) } else { None };
            Some(Joined {
                a: index_of(a)? as usize,
                b,
                anchors: rod.anchors(),
                length: rod.length(),
            })
        };
        // Sorted by content, the rods give the same result wherever hecs keeps them.
        let mut joined: Vec<_> = copy.iter().filter_map(join).collect();
        joined.sort_by_key(|rod| {
            (
                rod.a,
                rod.b,
                rod.length.to_bits(),
                rod.anchors.map(|anchor| anchor.to_array().map(f64::to_bits)),
            )
        });
        let converted =
            joined.iter().map(|rod| phys_contact::Rod::new(rod.a, rod.b, rod.anchors, rod.length));
        *solvers = converted.collect::<Result<_, _>>()?;
        let frequency = self.frequency.filter(|_| copy == self.copy);
        *self = Self { copy, roster: Arc::clone(roster), joined, frequency };
        Ok(())
    }
}
