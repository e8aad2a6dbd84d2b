//! Holds a body or a point, and steers it after the mouse or the keys.

use anyhow::Result;
use phys_scene::Scene;
use phys_world::{
    AngularVelocity, Deformable, Keyframes, Motion, Shape, Velocity,
    glam::{DQuat, DVec3},
    hecs::{Entity, World},
};

use crate::handle::{self, Handle};

/// In seconds: how far what is held trails its goal. It evens out input that comes once a frame.
const LAG: f64 = 0.05;

/// A body that was let go has arrived once it is within this share of its size, and this angle.
const ARRIVED: f64 = 1e-4;

/// What is held, and how it was before.
enum Held {
    /// It keeps its mass, so walls still stop it, and it can be thrown.
    Dynamic(Entity),
    /// It is kinematic while it is held.
    Driven {
        body: Entity,
        motion: Motion,
        velocity: Velocity,
        spin: AngularVelocity,
    },
    Point {
        owner: Entity,
        index: usize,
        was_pinned: bool,
    },
}

pub(super) struct Hand {
    pub(super) handle: Handle,
    pub(super) goal: DVec3,
    pub(super) attitude: DQuat,
    /// An open hand still takes a body that is not dynamic to its goal, as nothing else would.
    pub(super) is_open: bool,
    held: Held,
}

impl Hand {
    /// Fails if the thing is gone.
    pub(super) fn grab(handle: Handle, world: &mut World) -> Result<Self> {
        let (goal, attitude) = pose(handle, world)?;
        let held = match handle {
            Handle::Body(body) => hold_body(body, world)?,
            Handle::Point(owner, index) => {
                let mut deformable = world.get::<&mut Deformable>(owner)?;
                let was_pinned = deformable.is_pinned(index);
                deformable.set_pinned(index, true)?;
                Held::Point { owner, index, was_pinned }
            }
        };
        Ok(Self { handle, goal, attitude, is_open: false, held })
    }

    /// Readies the next step, and says whether to hold on. It fails if the thing is gone.
    pub(super) fn steer(&self, scene: &mut Scene) -> Result<bool> {
        let (world, dt) = (&mut scene.world, scene.dt);
        let (position, orientation) = pose(self.handle, world)?;
        let (gap, turn) = (self.goal - position, self.attitude * orientation.conjugate());
        let turn = if turn.w < 0.0 { -turn } else { turn }.to_scaled_axis();
        let rate = -(-dt / LAG).exp_m1() / dt;
        let (body, fall) = match self.held {
            Held::Dynamic(_) | Held::Point { .. } if self.is_open => return Ok(false),
            Held::Point { owner, index, .. } => {
                world.get::<&mut Deformable>(owner)?.lead_pin(index, position + gap * rate * dt)?;
                return Ok(true);
            }
            Held::Dynamic(body) => (body, 0.5 * dt * scene.physics.settings.gravity),
            Held::Driven { body, .. } => (body, DVec3::ZERO),
        };
        let (shape, velocity, spin) =
            world.query_one_mut::<(&Shape, &mut Velocity, &mut AngularVelocity)>(body)?;
        (velocity.0, spin.0) = (gap * rate - fall, turn * rate);
        if matches!(self.held, Held::Driven { .. }) {
            // A kinematic body's velocity is that of its origin, which has to swing round the centre.
            let arm = orientation * shape.centre_of_mass();
            velocity.0 += (arm - DQuat::from_scaled_axis(spin.0 * dt) * arm) / dt;
        }
        let size = shape.solid_shape().map_or(1.0, |shape| shape.bounds().radius);
        Ok(!self.is_open || (gap.length() / size).max(turn.length()) > ARRIVED)
    }

    /// Leaves the thing as it was found, but for its place. It fails if the thing is gone.
    pub(super) fn let_go(self, world: &mut World) -> Result<()> {
        match self.held {
            Held::Dynamic(_) => {}
            Held::Driven { body, motion, velocity, spin } => {
                world.insert(body, (motion, velocity, spin))?;
            }
            Held::Point { owner, index, was_pinned } => {
                world.get::<&mut Deformable>(owner)?.set_pinned(index, was_pinned)?;
            }
        }
        Ok(())
    }

    /// From what is held to its goal.
    pub(super) fn leash(&self, world: &World) -> Option<[DVec3; 2]> {
        Some([pose(self.handle, world).ok()?.0, self.goal])
    }
}

fn hold_body(body: Entity, world: &mut World) -> Result<Held> {
    // Keyframes would snatch it back, so they are gone until the scene is reset.
    if world.remove_one::<Keyframes>(body).is_ok() {
        world.insert(body, (Velocity::default(), AngularVelocity::default()))?;
    }
    let (motion, &velocity, &spin) =
        world.query_one_mut::<(&mut Motion, &Velocity, &AngularVelocity)>(body)?;
    Ok(match *motion {
        Motion::Dynamic => Held::Dynamic(body),
        _ => {
            let motion = std::mem::replace(motion, Motion::Kinematic);
            Held::Driven { body, motion, velocity, spin }
        }
    })
}

fn pose(handle: Handle, world: &World) -> Result<(DVec3, DQuat)> {
    Ok(match handle {
        Handle::Body(body) => handle::pose_of(body, world)?,
        Handle::Point(owner, index) => {
            let position = world.get::<&Deformable>(owner)?.positions().nth(index);
            (position.ok_or_else(|| anyhow::anyhow!("no point {index}"))?, DQuat::IDENTITY)
        }
    })
}
