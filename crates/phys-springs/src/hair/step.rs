//! Plans a step of hair, and shares the batches among the threads.

use glam::{DMat3, DVec3};
use phys_collide::{Ball, Form};
use phys_core::InvalidValue;
use phys_lanes::{LANES, dispatch};
use rayon::prelude::*;

use super::{
    Hair,
    batch::{Batch, Frame, Plan, Share},
};
use crate::{
    Collider, Environment, Reaction, SoftError,
    collider::{ColliderState, Terms, ease_speed},
    environment::MAX_DEFAULT_SUBSTEPS,
    soft::{DRAG_COEFFICIENT, STIFFEST_SQUARED},
};

/// By default a strand that hangs stretches by this share, with one iteration.
const SLACK: f64 = 0.006;

/// A new segment length is grown into at this share of the length per second.
const GROWTH_RATE: f64 = 2.0;

/// The share of a whirling tip's acceleration that the substeps allow for.
const WHIRL: f64 = 0.4;

const BATCHES_PER_TASK: usize = 8;

impl Hair {
    /// Advances the hair by `dt` seconds. Its roots follow the sphere `colliders[head]`.
    ///
    /// Returns what it did to each collider. They do not give way within the step.
    pub fn step(
        &mut self,
        head: usize,
        colliders: &[Collider],
        environment: &Environment,
        dt: f64,
    ) -> Result<Vec<Reaction>, SoftError> {
        let own = self.style.friction;
        self.step_tied(
            head,
            colliders,
            &|other| Some((own * colliders[other].friction).sqrt()),
            environment,
            dt,
        )
    }

    /// [`Self::step`], with the friction against each collider, or `None` if they do not collide.
    pub fn step_tied(
        &mut self,
        head: usize,
        colliders: &[Collider],
        friction: &dyn Fn(usize) -> Option<f64>,
        environment: &Environment,
        dt: f64,
    ) -> Result<Vec<Reaction>, SoftError> {
        let (substeps, radius) =
            (self.substeps(environment, dt)?, self.check_head(colliders.get(head))?);
        colliders.iter().try_for_each(Collider::check)?;
        let substeps =
            substeps.max(self.whirling_substeps(colliders[head].flight.spin(), environment, dt));
        let (old_length, limit) = (self.length, 1.0 + GROWTH_RATE * dt);
        self.length = self.style.segment_length.clamp(old_length / limit, old_length * limit);

        let flight = &colliders[head].flight;
        let reach = self.reach(dt);
        let reach = Ball::new(
            flight.path.position,
            reach.radius
                + reach.centre.distance(flight.path.position)
                + flight.path.velocity.length() * dt,
        );
        let others = (0..colliders.len())
            .filter(|&other| other != head && colliders[other].may_reach(&reach, dt));
        let (indices, frictions): (Vec<_>, Vec<_>) =
            others.filter_map(|other| Some((other, friction(other)?))).unzip();
        let h = dt / f64::from(substeps);
        let poses = |collider| {
            (0..substeps).map(move |substep| {
                let mut collider = ColliderState::new(collider);
                collider.begin(f64::from(substep) * h, h);
                collider
            })
        };
        let (ease, skin) = (ease_speed(self.strand_length()) * h, 0.5 * self.style.thickness);
        let outside = flight.path.position;
        let terms = |(&other, friction): (&usize, f64)| {
            // A thin solid is thickened, or it would slip between the points of a strand.
            let thickening = colliders[other]
                .primitive()
                .map_or(0.0, |shape| 0.6 * self.length - shape.inner_radius());
            Terms { radius: skin.max(thickening), friction, ease, outside, exit: None }
        };
        let plan = Plan {
            origin: flight.path.position,
            frames: poses(&colliders[head])
                .map(|collider| frame(&collider, flight.path.position))
                .collect(),
            head: friction(head).map(|friction| Terms {
                radius: radius + skin,
                friction,
                ease,
                outside,
                exit: None,
            }),
            root_radius: (radius + skin) as f32,
            tugs: colliders[head].inverse_mass > 0.0,
            colliders: indices.iter().map(|&other| poses(&colliders[other]).collect()).collect(),
            terms: indices.iter().zip(frictions).map(terms).collect(),
            growth: (self.length / old_length) as f32,
            ..self.forces(environment, h)
        };

        if std::mem::take(&mut self.is_fresh) && !indices.is_empty() {
            let head = plan.head.map(|_| (ColliderState::new(&colliders[head]), skin));
            let others = indices
                .iter()
                .zip(&plan.terms)
                .map(|(&other, terms)| (ColliderState::new(&colliders[other]), terms.radius));
            self.comb(&others.chain(head).collect::<Vec<_>>());
        }

        let (count, strands) = (self.style.segments + 1, self.style.strands);
        let tasks = self
            .knots
            .par_chunks_mut(count * BATCHES_PER_TASK)
            .zip(self.roots.par_chunks(BATCHES_PER_TASK))
            .enumerate();
        let shares = tasks.map(|(task, (knots, roots))| {
            let mut shares = vec![Share::default(); 1 + indices.len()];
            dispatch!(phys_lanes::level(), simd => {
                let mut batch = Batch::new(simd, &plan);
                for (index, (knots, roots)) in (task * BATCHES_PER_TASK..).zip(knots.chunks_mut(count).zip(roots)) {
                    batch.run(knots, roots, (strands - index * LANES).min(LANES), &mut shares);
                }
            });
            shares
        });
        let shares: Vec<_> = shares.collect();
        let end = flight.at(dt);
        self.head = (end.path.position, end.rotor.orientation, radius);

        let mut reactions = vec![Reaction::default(); colliders.len()];
        for (place, collider) in std::iter::once(head).chain(indices).enumerate() {
            let mut touched = 0.0;
            for share in shares.iter().map(|shares| &shares[place]) {
                reactions[collider].add(&share.reaction);
                touched += share.touches as f64 / f64::from(substeps);
            }
            // A body answers only after the step. One lighter than the hair on it would overshoot.
            let mass = self.style.point_mass();
            let scale = mass / h / (touched * mass * colliders[collider].inverse_mass).max(1.0);
            reactions[collider].impulse *= scale;
            reactions[collider].angular_impulse *= scale;
        }
        if plan.tugs {
            self.share_tug(&colliders[head], &mut reactions[head]);
        }
        Ok(reactions)
    }

    /// How many substeps a step of `dt` would have, or the error that would stop it.
    pub fn substeps(&self, environment: &Environment, dt: f64) -> Result<u32, SoftError> {
        environment.check(dt)?;
        let length = self.length.min(self.style.segment_length);
        let joint = 6.0 * self.style.bending / (length * length * length * self.style.point_mass());
        environment.substeps(
            0,
            dt,
            self.firm_substep(environment.load()).min((STIFFEST_SQUARED / joint).sqrt()),
        )
    }

    /// As for a rope under the acceleration `load`, but that the mean stretch is half of that at the top.
    fn firm_substep(&self, load: f64) -> f64 {
        let length = self.length.min(self.style.segment_length);
        (2.0 * SLACK * length / (load * self.style.segments as f64)).sqrt()
    }

    fn whirling_substeps(&self, spin: DVec3, environment: &Environment, dt: f64) -> u32 {
        let load = WHIRL * spin.length_squared() * (self.head.2 + self.strand_length());
        environment.substeps(0, dt, self.firm_substep(load)).unwrap_or(MAX_DEFAULT_SUBSTEPS)
    }

    /// Refuses a head that a step would: one that is missing, is no sphere, or is dynamic and less
    /// than twice as heavy as the hair. Returns its radius.
    pub fn check_head(&self, head: Option<&Collider>) -> Result<f64, InvalidValue> {
        match head.map(|head| (head.primitive().map(|shape| shape.form()), head.inverse_mass)) {
            Some((_, inverse_mass)) if self.style.mass * inverse_mass > 0.5 => Err(
                InvalidValue::new("mass", "at most half that of a dynamic head", self.style.mass),
            ),
            Some((Some(Form::Sphere { radius }), _)) => Ok(radius),
            other => Err(InvalidValue::new("head", "a sphere", other.and_then(|head| head.0))),
        }
    }

    /// A ball that holds the hair while the head stays where it was last seen.
    pub fn reach(&self, dt: f64) -> Ball {
        Ball::new(
            self.head.0,
            self.head.2 + self.style.thickness + self.strand_length() * (1.1 + GROWTH_RATE * dt),
        )
    }

    fn strand_length(&self) -> f64 {
        self.length * self.style.segments as f64
    }

    fn forces(&self, environment: &Environment, h: f64) -> Plan<'static> {
        let (style, (kept, per_acceleration)) = (&self.style, environment.coasting(h));
        let mass = style.point_mass();
        Plan {
            h,
            length: self.length as f32,
            iterations: style.iterations,
            kept: (libm::exp(-style.drag * h) * kept) as f32,
            gain: ((environment.gravity + environment.wind * environment.drag) * per_acceleration)
                .as_vec3(),
            breeze: (environment.wind * h).as_vec3(),
            exposure: (0.5
                * DRAG_COEFFICIENT
                * environment.air_density
                * style.thickness
                * self.length
                / mass) as f32,
            give: (style.bending > 0.0).then(|| (mass / (self.joint_stiffness() * h * h)) as f32),
            curl: style.curl.map(|_| {
                [self.helix.kink, self.helix.span].map(|share| (share * self.length) as f32)
            }),
            ..Plan::default()
        }
    }
}

fn frame(collider: &ColliderState, origin: DVec3) -> Frame {
    Frame {
        centre: (collider.position - origin).as_vec3(),
        shift: collider.shift.as_vec3(),
        turn: collider.turn.as_vec3(),
        axes: [collider.orientation, collider.ending().1]
            .map(|orientation| DMat3::from_quat(orientation).as_mat3()),
    }
}
