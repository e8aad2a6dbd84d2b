//! Copies of the particles that other ranks own, for those near this rank's.
//!
//! Every rank holds all that does not give way, and a share of the dynamic particles. A *ghost* is
//! read as any other record, and sums nothing itself: its owner sends a new record in each substep.

use glam::{DVec3, Vec3};
use phys_collide::{Ball, Periodic};
use phys_comm::{Communicator, Message};
use phys_lanes::Quad;
use phys_tasks::prelude::*;

use super::{
    cell::Cell,
    particle::{Particle, Record, Role},
};
use crate::{Filter, MaterialId};

/// A record's size in words.
const WORDS: usize = 8;
const CHUNK: usize = 4096;

/// What a rank has sent in its substeps.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    /// The exchanges.
    pub swaps: u64,
    /// The messages in them.
    pub messages: u64,
    /// Their bytes.
    pub bytes: u64,
}

/// Position, velocity and spin; radius and inverse mass; id, layers and what it collides with; material.
type Ghost = ([DVec3; 3], [f64; 2], [u32; 3], u16);

/// The middle and the half sizes of a box.
type Region = (DVec3, DVec3);

#[derive(Debug, Default)]
pub(super) struct Halo {
    messages: Vec<Message>,
    /// For each message, the indices of the particles that it carries. The ghosts follow the rank's own
    /// particles, in the order of the messages.
    sent: Vec<Vec<u32>>,
    pub(super) traffic: Traffic,
}

impl Halo {
    /// Adds to `particles` a ghost of each that may touch one of them, if all go no further than `skin`
    /// from where they are after `lead` seconds.
    pub(super) fn gather(
        &mut self,
        comm: &Communicator,
        particles: &mut Vec<Particle>,
        periodic: &Periodic,
        lead: f64,
        skin: f64,
    ) {
        let cell = Cell::new(periodic);
        let ball = |particle: &Particle| {
            particle
                .is_dynamic()
                .then(|| Ball::new(particle.ahead(lead, &cell), particle.radius + skin))
        };
        let own = region(|| particles.par_iter().with_min_len(CHUNK).filter_map(ball), periodic);
        let meet = |a: Region, b: Region| periodic.nearest(a.0 - b.0).abs().cmple(a.1 + b.1).all();
        let send = |(rank, theirs): (usize, Option<Region>)| {
            let theirs = theirs
                .filter(|&theirs| rank != comm.rank() && own.is_some_and(|own| meet(own, theirs)));
            let Some(theirs) = theirs else { return Vec::new() };
            let is_near = |particle| {
                ball(particle)
                    .is_some_and(|ball| meet((ball.centre, DVec3::splat(ball.radius)), theirs))
            };
            particles
                .par_iter()
                .enumerate()
                .with_min_len(CHUNK)
                .filter(|(_, particle)| is_near(particle))
                .map(|(index, _)| index as u32)
                .collect()
        };
        let sent: Vec<Vec<u32>> = comm.all_gather(own).into_iter().enumerate().map(send).collect();
        let ghosts = |indices: &Vec<u32>| {
            indices.iter().map(|&index| ghost_of(&particles[index as usize])).collect()
        };
        let received: Vec<Vec<Ghost>> = comm.all_to_all(sent.iter().map(ghosts).collect());

        self.messages.clear();
        self.sent.clear();
        particles.reserve_exact(received.iter().map(Vec::len).sum());
        for (rank, (sent, received)) in sent.into_iter().zip(received).enumerate() {
            if !sent.is_empty() || !received.is_empty() {
                self.messages.push(Message {
                    rank,
                    outgoing: Vec::new(),
                    incoming: vec![0; WORDS * received.len()],
                });
                self.sent.push(sent);
                particles.extend(received.into_iter().map(from_ghost));
            }
        }
    }

    /// Swaps records with other ranks. `slots` is by index, and its first `owned` are not ghosts.
    pub(super) fn refresh(
        &mut self,
        comm: &Communicator,
        records: &mut [Record],
        slots: &[u32],
        owned: usize,
    ) {
        for (message, sent) in self.messages.iter_mut().zip(&self.sent) {
            message.outgoing.resize(WORDS * sent.len(), 0);
            for (words, &index) in message.outgoing.as_chunks_mut().0.iter_mut().zip(sent) {
                *words = words_of(&records[slots[index as usize] as usize]);
            }
            self.traffic.messages += u64::from(!sent.is_empty());
            self.traffic.bytes += size_of_val(&message.outgoing[..]) as u64;
        }
        self.traffic.swaps += 1;
        comm.exchange(&mut self.messages);
        let arrived = self.messages.iter().flat_map(|message| message.incoming.as_chunks().0);
        slots[owned..]
            .iter()
            .zip(arrived)
            .for_each(|(&slot, words)| records[slot as usize] = record_of(words));
    }
}

/// A box around some balls. Where they lie across a face of the cell, so does the box.
fn region<I: ParallelIterator<Item = Ball>>(
    balls: impl Fn() -> I,
    periodic: &Periodic,
) -> Option<Region> {
    let around = |viewer: Option<DVec3>| {
        let centre =
            |ball: &Ball| viewer.map_or(ball.centre, |viewer| periodic.beside(ball.centre, viewer));
        let boxes = balls().map(|ball| [centre(&ball) - ball.radius, centre(&ball) + ball.radius]);
        let [min, max] = boxes.reduce_with(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?;
        Some((
            min.midpoint(max),
            0.5 * (max - min) + (min.abs() + max.abs()) * phys_core::tolerance::ROUNDING,
        ))
    };
    let within = around(None)?;
    if !periodic.repeats() {
        return Some(within);
    }
    let across = around(Some(DVec3::from(
        [0, 1, 2].map(|axis| periodic.range(axis).unwrap_or_default().start),
    )))?;
    let is_narrower = across.1.cmplt(within.1);
    Some((DVec3::select(is_narrower, across.0, within.0), within.1.min(across.1)))
}

fn ghost_of(particle: &Particle) -> Ghost {
    let Particle { position, velocity, spin, radius, inverse_mass, id, filter, material, .. } =
        *particle;
    (
        [position, velocity, spin],
        [radius, inverse_mass],
        [id, filter.layers(), filter.collides_with()],
        material.0,
    )
}

fn from_ghost((motion, [radius, inverse_mass], [id, layers, mask], material): Ghost) -> Particle {
    let [position, velocity, spin] = motion;
    let (filter, material) = (Filter::new(layers, mask), MaterialId(material));
    let (lag, role) = (Vec3::ZERO, Role::Ghost);
    Particle { position, velocity, spin, lag, radius, inverse_mass, id, filter, material, role }
}

#[inline]
fn words_of(record: &Record) -> [u64; WORDS] {
    let join =
        |low: f32, high: f32| u64::from(low.to_bits()) | u64::from(high.to_bits()) << u32::BITS;
    let halves =
        |quad: Quad| [join(quad.vector().x, quad.vector().y), join(quad.vector().z, quad.scalar())];
    let ([x, y, z, radius], [a, b], [c, d]) =
        (record.place.map(f64::to_bits), halves(record.linear), halves(record.angular));
    [x, y, z, radius, a, b, c, d]
}

#[inline]
fn record_of(&[x, y, z, radius, a, b, c, d]: &[u64; WORDS]) -> Record {
    let split = |word: u64| [word as u32, (word >> u32::BITS) as u32].map(f32::from_bits);
    let quad = |[x, y]: [f32; 2], [z, scalar]: [f32; 2]| Quad::new(Vec3::new(x, y, z), scalar);
    Record {
        place: [x, y, z, radius].map(f64::from_bits),
        linear: quad(split(a), split(b)),
        angular: quad(split(c), split(d)),
    }
}
