//! One body under forces of its own, through all the stages of a substep.

use glam::{DQuat, DVec3, Vec3};
use phys_core::{
    Rotor,
    integrate::{Scratch, Stage, State},
};
use phys_lanes::LANES;

use crate::{
    bodies::{Block, Kind, column, put},
    body::Body,
    forces::BodyStage,
    solid::Inertia,
    step::Step,
    timing::Substep,
};

/// A body's rotation. Its velocity is the angular momentum of a unit mass, or for a sphere the spin.
#[derive(Clone)]
pub(super) struct Top {
    state: State<Rotor>,
    scratch: Scratch<Rotor>,
    /// What a unit torque adds to that in a second.
    mobility: f64,
    axes: DQuat,
    /// That velocity at the start.
    first: DVec3,
}

impl Top {
    #[inline]
    pub(super) fn new(block: &Block, place: usize) -> Self {
        let (body, solid) = (block.body(place, DVec3::ZERO), block.solid(place));
        let (rotor, mobility) = match body.is_solid && body.is_dynamic() {
            true => (solid.rotor(), body.inverse_mass()),
            false => (
                Rotor::steady(solid.rotor().orientation),
                solid.inertia.inverse_moments.x / body.mass,
            ),
        };
        let state = State { position: rotor, velocity: rotor.momentum(body.spin) };
        let (scratch, first) = (Scratch::new(&state), state.velocity);
        Self { state, scratch, mobility, axes: solid.inertia.axes, first }
    }

    #[inline(always)]
    pub(super) fn orientation(&self) -> DQuat {
        Inertia { axes: self.axes, ..Inertia::default() }.orientation(&self.state.position)
    }

    #[inline(always)]
    pub(super) fn spin(&self) -> DVec3 {
        self.state.position.spin(self.state.velocity)
    }

    #[inline(always)]
    pub(super) fn apply(&mut self, stage: Stage, torque: DVec3, h: f64) {
        let acceleration = if self.mobility > 0.0 { torque * self.mobility } else { DVec3::ZERO };
        stage.apply(&mut self.state, &mut self.scratch, &acceleration, h);
    }
}

/// Hands a body back to its block after `h`, without what its `support` gave.
#[inline(always)]
pub(super) fn unload(
    (block, place): (&mut Block, usize),
    end: State<DVec3>,
    top: Option<&Top>,
    support: Vec3,
    h: f64,
) {
    let (before, support) = (block.body(place, DVec3::ZERO), support.as_dvec3());
    let after = Body {
        position: end.position - support * (0.5 * h * h),
        velocity: end.velocity - support * h,
        spin: top.map_or(before.spin, Top::spin),
        ..before
    };
    block.set_motion(place, &after);
    if let Some(column) = &mut block.accelerations {
        put(&mut column[place / LANES], place, (after.velocity - before.velocity) * (1.0 / h));
    }
    if let Some(top) = top.filter(|_| block.kinds[place].is(Kind::ORIENTED)) {
        let rotation = &mut column(&mut block.rotations)[place];
        rotation.orientation = top.orientation();
        let untorqued = top.state.position.spin(top.first);
        rotation.lead = ((after.spin - untorqued) * (-0.5 * h)).as_vec3();
        rotation.precession = (0.5 * (before.spin - untorqued)).as_vec3();
    }
}

/// Moves a dynamic body to the end of a substep. `support` is as in [`Supports`](super::block::Supports).
pub(super) fn push(
    block: &mut Block,
    place: usize,
    support: Vec3,
    step: &Step,
    Substep { start, duration: h }: Substep,
) {
    let mut top = Top::new(block, place);
    let (body, tag, steady) =
        (block.body(place, DVec3::ZERO), block.tags[place], block.wrench(place));
    let mut state = State { position: body.position, velocity: body.velocity };
    let mut scratch = Scratch::new(&state);
    for &stage in step.field.integrator.stages() {
        let mut wrench = step.forces.on(&BodyStage {
            handle: tag.handle,
            id: tag.id,
            time: start + stage.time() * h,
            position: state.position,
            orientation: top.orientation(),
            velocity: state.velocity,
            spin: top.spin(),
            mass: body.mass,
        });
        wrench += steady;
        let pull = step.field.acceleration(state.velocity) + support.as_dvec3();
        stage.apply(&mut state, &mut scratch, &(wrench.force * body.inverse_mass() + pull), h);
        top.apply(stage, wrench.torque, h);
    }
    unload((block, place), state, Some(&top), support, h);
}
