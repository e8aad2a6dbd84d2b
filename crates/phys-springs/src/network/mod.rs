//! Sums the forces of many springs in parallel.
//!
//! The bodies are cut into blocks. Each block works through every spring that touches it and
//! writes only to its own bodies, so a spring between two blocks is worked out twice. A body's
//! forces are added in one order however the blocks fall, which keeps the bits the same on any
//! number of threads.

mod block;
mod rates;
mod runs;

use glam::DVec3;
use phys_core::{InvalidValue, check};
use phys_tasks::{Loop, prelude::*};

pub use self::rates::Rates;
use self::{block::Block, runs::Plain};
use crate::{Bodies, Link};

const BLOCKS_PER_THREAD: usize = 2;
const MIN_BLOCK: usize = 256;
const ENERGY_CHUNK: usize = 4096;

/// Why springs and bodies do not fit together.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum NetworkError {
    /// A link names an index past the last body.
    #[error("link {link} names body {body}, which does not exist")]
    #[non_exhaustive]
    NoSuchBody {
        /// The link's index.
        link: usize,
        /// The body that it names.
        body: usize,
    },
    /// Both ends of a link are on one body, or both on the world.
    #[error("link {link} ties a thing to itself")]
    #[non_exhaustive]
    TiedToItself {
        /// The link's index.
        link: usize,
    },
    /// A link of an [`ImplicitNetwork`](crate::ImplicitNetwork) is anchored off a centre.
    #[error("link {link} is anchored off a centre, but an implicit network's points do not turn")]
    #[non_exhaustive]
    OffCentre {
        /// The link's index.
        link: usize,
    },
    /// An implicit step failed, even in parts.
    #[error("the implicit solver did not converge, even in {substeps} substeps: try a shorter dt")]
    #[non_exhaustive]
    NotConverged {
        /// The most that it tried.
        substeps: u32,
    },
    /// A value is out of range, or a slice has the wrong length.
    #[error(transparent)]
    Invalid(#[from] InvalidValue),
}

/// Springs among a fixed number of bodies, arranged for summing in parallel.
///
/// It is fastest when linked bodies have near indices, and above all when they are numbered as in
/// a lattice.
#[derive(Clone, Debug, Default)]
pub struct Network {
    body_count: usize,
    block_size: usize,
    blocks: Vec<Block>,
    /// For each body, the stiffness and the damping of its plain springs.
    plain_sums: Vec<[f64; 2]>,
    damped: bool,
    turns: bool,
}

impl Network {
    /// Arranges `links` among `body_count` bodies.
    pub fn new(
        body_count: usize,
        links: impl IntoIterator<Item = Link>,
    ) -> Result<Self, NetworkError> {
        check::within("the number of bodies", body_count as f64, 0.0..=f64::from(u32::MAX))?;
        let block_size = body_count
            .div_ceil(BLOCKS_PER_THREAD * phys_tasks::current_num_threads())
            .max(MIN_BLOCK);
        let mut network = Self {
            body_count,
            block_size,
            blocks: vec![Block::default(); body_count.div_ceil(block_size)],
            plain_sums: vec![[0.0; 2]; body_count],
            ..Self::default()
        };
        let links = links.into_iter();
        let mut plain = Vec::with_capacity(links.size_hint().0);
        for (index, link) in links.enumerate() {
            check_link(index, &link, body_count)?;
            let has_lever = link.ends.iter().any(|end| end.has_lever());
            network.turns |= has_lever;
            network.damped |= link.law.damping() > 0.0;
            match link.ends.map(|end| end.body) {
                [Some(a), Some(b)] if !has_lever => plain.push(Plain::new(a, b, link.law)),
                bodies => network
                    .for_blocks_of(bodies.into_iter().flatten(), |block| block.anchored.push(link)),
            }
        }
        network.add_plain(plain);
        Ok(network)
    }

    fn add_plain(&mut self, springs: Vec<Plain>) {
        for Plain { pair, law } in &springs {
            for body in pair.map(|body| body as usize) {
                self.plain_sums[body][0] += law.stiffness();
                self.plain_sums[body][1] += law.damping();
            }
        }
        let bodies = |spring: &Plain| spring.pair.map(|body| body as usize);
        let scattered = runs::extract(springs, |run| {
            let ends = [&run[0], &run[run.len() - 1]].into_iter().flat_map(bodies);
            self.for_blocks_of(ends, |block| block.runs.add(run));
        });
        for spring in &scattered {
            self.for_blocks_of(bodies(spring).into_iter(), |block| block.add_plain(spring));
        }
    }

    /// A larger pool would have more and smaller ones.
    fn blocks(&self) -> Loop<impl IndexedParallelIterator<Item = &Block>> {
        self.blocks.par_iter().with_parts(self.block_size / MIN_BLOCK)
    }

    /// Visits once each block that holds any of a few `bodies`.
    fn for_blocks_of(
        &mut self,
        bodies: impl Iterator<Item = usize> + Clone,
        mut visit: impl FnMut(&mut Block),
    ) {
        let size = self.block_size;
        let blocks = bodies.map(|body| body / size);
        for (place, block) in blocks.clone().enumerate() {
            if !blocks.clone().take(place).any(|earlier| earlier == block) {
                visit(&mut self.blocks[block]);
            }
        }
    }

    /// Whether any force depends on velocity.
    pub fn is_damped(&self) -> bool {
        self.damped
    }

    /// Whether any spring is anchored off a centre. If so, the bodies need their rotations.
    pub fn turns_bodies(&self) -> bool {
        self.turns
    }

    /// Adds the springs' forces and torques to each body's. `torques` may be empty unless a
    /// spring is anchored off a centre.
    pub fn accumulate(
        &self,
        bodies: &Bodies,
        forces: &mut [DVec3],
        torques: &mut [DVec3],
    ) -> Result<(), NetworkError> {
        self.check_bodies(bodies)?;
        self.check_length("forces", forces.len())?;
        let size = self.block_size.max(1);
        let blocks = self.blocks().zip(forces.par_chunks_mut(size)).enumerate();
        if self.turns {
            self.check_length("torques", torques.len())?;
            let blocks = blocks.zip(torques.par_chunks_mut(size));
            blocks.for_each(|((index, (block, forces)), torques)| {
                block.accumulate(index * size, bodies, self.damped, forces, torques)
            });
        } else {
            blocks.for_each(|(index, (block, forces))| {
                block.accumulate(index * size, bodies, self.damped, forces, &mut [])
            });
        }
        Ok(())
    }

    /// The energy stored in all the springs.
    pub fn energy(&self, bodies: &Bodies) -> Result<f64, NetworkError> {
        self.check_bodies(bodies)?;
        let (size, mut energies) = (self.block_size.max(1), vec![0.0; self.body_count]);
        let blocks = self.blocks.par_iter().zip(energies.par_chunks_mut(size)).enumerate();
        blocks.for_each(|(index, (block, energies))| {
            block.credit_energy(index * size, bodies, energies)
        });
        Ok(energies
            .chunks(ENERGY_CHUNK)
            .fold(0.0, |total, chunk| total + chunk.iter().sum::<f64>()))
    }

    fn check_bodies(&self, bodies: &Bodies) -> Result<(), InvalidValue> {
        self.check_length("positions", bodies.positions.len())?;
        self.check_length("velocities", bodies.velocities.len())?;
        if self.turns {
            self.check_length("orientations", bodies.orientations.len())?;
            self.check_length("spins", bodies.spins.len())?;
        }
        Ok(())
    }

    fn check_length(&self, name: &'static str, length: usize) -> Result<(), InvalidValue> {
        check_length(name, length, self.body_count)
    }
}

pub(crate) fn check_length(
    name: &'static str,
    length: usize,
    body_count: usize,
) -> Result<(), InvalidValue> {
    if length == body_count {
        return Ok(());
    }
    Err(InvalidValue::new(name, format!("{body_count} long, one for each body"), length))
}

pub(crate) fn check_link(index: usize, link: &Link, body_count: usize) -> Result<(), NetworkError> {
    if link.ends[0].body == link.ends[1].body {
        return Err(NetworkError::TiedToItself { link: index });
    }
    for end in &link.ends {
        check::bounded("anchor", end.anchor)?;
        if let Some(body) = end.body.filter(|&body| body >= body_count) {
            return Err(NetworkError::NoSuchBody { link: index, body });
        }
    }
    Ok(())
}
