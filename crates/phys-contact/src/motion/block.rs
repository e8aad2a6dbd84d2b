//! Moves the bodies of one block through a substep, each by the way that suits it.

use glam::Vec3;
use phys_core::Integrator;
use phys_lanes::{LANES, Quad, dispatch, gather};

use super::{
    lanes::{fall, fall_with_drag},
    pushed::push,
    spheres::push_spheres,
};
use crate::{
    bodies::{BLOCK, Block, Kind, OCTETS, Quantity::Spin, Rotation, Rows, column, put},
    step::Step,
    timing::Substep,
};

/// The acceleration that contact last gave the body in each place of a block.
///
/// Forces that depend on the state should see a resting body at rest. So they are integrated with
/// the support added, and it is then taken back out.
pub(crate) type Supports<'a> = &'a [Vec3; BLOCK];

/// Moves the bodies that have no bit in `done`.
pub(super) fn fly(
    block: &mut Block,
    mut done: [u8; OCTETS],
    supports: Supports,
    step: &Step,
    substep: Substep,
) {
    let (field, h) = (&step.field, substep.duration);
    let done = &mut done[..block.len.div_ceil(LANES)];
    let supports = supports.as_chunks::<LANES>().0;
    if block.any.is(Kind::PUSHED) {
        for (number, done) in done.iter_mut().enumerate() {
            *done |= push_octet((block, number), *done, &supports[number], step, substep);
        }
    }
    let left = done.iter().copied().enumerate().filter(|&(_, done)| done != u8::MAX);
    dispatch!(phys_lanes::level(), simd => {
        for (number, done) in left.clone() {
            let octet = &mut block.octets[number];
            let Some(accelerations) = block.accelerations.as_mut().filter(|_| field.drag != 0.0) else {
                fall(simd, octet, field, h, done);
                continue;
            };
            let support = gather(simd, |lane| Quad::new(supports[number][lane], 0.0)).0.widen();
            fall_with_drag(octet, &mut accelerations[number], support, field, h, done);
        }
    });
    if block.any.is(Kind::ORIENTED) {
        left.for_each(|(number, done)| tumble(block, number, done, h));
    }
}

/// Moves the pushed bodies of an octet that are not `done`, and returns a bit for each.
fn push_octet(
    (block, number): (&mut Block, usize),
    done: u8,
    supports: &[Vec3; LANES],
    step: &Step,
    substep: Substep,
) -> u8 {
    let (mut solids, mut spheres, mut rows) = (0, 0, Rows::default());
    for (lane, &support) in supports.iter().enumerate() {
        let (place, bit) = (number * LANES + lane, 1 << lane);
        if !block.kinds[place].is(Kind::PUSHED) || done & bit != 0 {
            continue;
        }
        if block.kinds[place].is(Kind::SOLID) {
            solids |= bit;
            push(block, place, support, step, substep);
        } else {
            spheres |= bit;
            put(&mut rows, lane, support.as_dvec3());
        }
    }
    let octet = (block, number);
    match step.field.integrator {
        _ if spheres == 0 => {}
        // The default has a copy of its own, in which the compiler knows the stages.
        Integrator::Verlet => dispatch!(phys_lanes::level(), simd => {
            push_spheres(simd, Integrator::Verlet, octet, spheres, &rows, step, substep)
        }),
        other => push_spheres(phys_lanes::portable(), other, octet, spheres, &rows, step, substep),
    }
    solids | spheres
}

/// Turns the bodies of an octet with no torque, but for those that have a bit in `done`.
#[inline]
fn tumble(block: &mut Block, number: usize, done: u8, h: f64) {
    let mut steady = Rows::default();
    for place in number * LANES..(number + 1) * LANES {
        let kind = block.kinds[place];
        if !kind.is(Kind::ORIENTED) || done >> (place % LANES) & 1 != 0 {
            continue;
        }
        let spin = block.octets[number].get(Spin, place);
        let shapes =
            block.shapes.as_ref().filter(|_| kind.is(Kind::SOLID) && kind.is(Kind::DYNAMIC));
        if shapes.is_some_and(|shapes| !shapes[place].1.is_even()) {
            let mut solid = block.solid(place);
            let after = solid.tumble(spin, h);
            let (orientation, precession) = (solid.orientation, (0.5 * (spin - after)).as_vec3());
            let rotation = &mut column(&mut block.rotations)[place];
            (rotation.orientation, rotation.precession) = (orientation, precession);
            block.octets[number].set(Spin, place, after);
        } else {
            put(&mut steady, place, spin);
            column(&mut block.rotations)[place].precession = Vec3::ZERO;
        }
        column(&mut block.rotations)[place].lead = Vec3::ZERO;
    }
    if steady != Rows::default() {
        Rotation::turn_each(
            &mut column(&mut block.rotations).as_chunks_mut().0[number],
            &steady,
            h,
        );
    }
}
