//! Keeps the solver's rods in step with the world's rod components.

use hecs::World;

use super::{
    ends::{Ends, ends_of},
    mirror::Mirror,
};
use crate::{Rod, StepError};

/// A high frequency is forgotten by this share in each step.
const FADING: f64 = 0.97;

/// A rod whose bodies have been found, by their handles.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Joined {
    pub(crate) a: u32,
    pub(crate) b: Option<u32>,
    pub(crate) length: f64,
}

#[derive(Debug, Default)]
pub(crate) struct Rods {
    /// The components and the bodies that `joined` was made from. There are no ends before the first look.
    copy: Vec<Rod>,
    ends: Option<Ends>,
    pub(crate) joined: Vec<Joined>,
    /// The highest at which tension has lately shaken a body. `None` before the first step.
    pub(crate) frequency: Option<f64>,
}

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

    /// By handle: whether a rod holds the body off its centre.
    pub(crate) fn turned(&self) -> &[bool] {
        self.ends.as_ref().map_or(&[], |ends| &ends.turned)
    }

    /// Also brings `solvers`, the same rods as the solver takes them, up to date. Tells whether the
    /// bodies that they turn have changed.
    pub(crate) fn update(
        &mut self,
        world: &World,
        mirror: &Mirror,
        solvers: &mut Vec<phys_contact::Rod>,
    ) -> Result<bool, StepError> {
        let mut query = world.query::<&Rod>();
        let is_same = query.iter().eq(&self.copy);
        if is_same && self.ends.as_mut().is_some_and(|ends| ends.are_current(mirror)) {
            return Ok(false);
        }
        let copy: Vec<_> = query.iter().cloned().collect();
        let ids = |rod: &Rod| {
            Some((
                mirror.id_of(rod.a)?,
                if let Some(b) = rod.b { Some(mirror.id_of(b)?) } else { None },
            ))
        };
        let mut whole: Vec<_> = copy.iter().filter_map(|rod| Some((ids(rod)?, rod))).collect();
        // Sorted by content, the rods give the same result wherever hecs keeps them.
        whole.sort_by_key(|&(ids, rod)| {
            (
                ids,
                rod.length().to_bits(),
                rod.anchors().map(|anchor| anchor.to_array().map(f64::to_bits)),
            )
        });

        let ends = Ends::of(
            copy.iter().flat_map(|rod| ends_of(rod.bodies(), rod.anchors())),
            world,
            mirror,
        );
        let convert = |rod: &Rod| {
            phys_contact::Rod::new(
                rod.a.id() as usize,
                rod.b.map(|b| b.id() as usize),
                ends.levers(rod.bodies(), rod.anchors()),
                rod.length(),
            )
        };
        *solvers = whole.iter().map(|(_, rod)| convert(rod)).collect::<Result<_, _>>()?;
        let joined = whole
            .iter()
            .map(|(_, rod)| Joined {
                a: rod.a.id(),
                b: rod.b.map(|b| b.id()),
                length: rod.length(),
            })
            .collect();
        let turns_others = ends.turned != self.turned();
        *self =
            Self { copy, ends: Some(ends), joined, frequency: self.frequency.filter(|_| is_same) };
        Ok(turns_others)
    }
}
