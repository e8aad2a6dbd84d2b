//! A whole step of hair.

use std::iter::repeat_with;

use glam::DVec3;
use phys_collide::{Ball, Form};
use phys_core::InvalidValue;

use super::{
    Burden, Hair, Pull, Strands, batch, implicit,
    plan::{GROWTH_RATE, Plan},
};
use crate::{Collider, Environment, Method, Reaction, SoftError, collider::ColliderState};

impl Hair {
    /// Advances the hair by `dt` seconds. Its roots follow the sphere `colliders[head]`.
    ///
    /// Returns what it did to each collider. Those [with a mass](Collider::with_mass) give way
    /// within the step.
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
        self.step_with_materials(head, colliders, friction, &|_| None, environment, dt)
    }

    /// [`Self::step_tied`], with the friction against each material that a
    /// [part](phys_collide::Part) has. Where that is `None`, it is the collider's.
    pub fn step_with_materials(
        &mut self,
        head: usize,
        colliders: &[Collider],
        friction: &dyn Fn(usize) -> Option<f64>,
        materials: &dyn Fn(u16) -> Option<f64>,
        environment: &Environment,
        dt: f64,
    ) -> Result<Vec<Reaction>, SoftError> {
        environment.check(dt)?;
        self.check_head(colliders.get(head))?;
        colliders.iter().try_for_each(Collider::check)?;
        let mut states: Vec<_> = colliders.iter().map(ColliderState::new).collect();
        let reach = self.sweep(&colliders[head], dt);
        let frictions: Vec<_> = (0..colliders.len())
            .map(|other| colliders[other].may_reach(&reach, dt).then(|| friction(other))?)
            .collect();
        let gives_way = |(index, state): (usize, &ColliderState)| {
            state.is_dynamic() && (index == head || frictions[index].is_some())
        };
        if states.iter().enumerate().any(gives_way) {
            let mut strands =
                Strands::new(self, head, &states, frictions, materials, environment, dt)?;
            share_substeps(&mut strands, &mut states, dt);
            *self = strands.into_hair();
            return Ok(states.iter().map(|state| state.recoil.reaction).collect());
        }
        let plan = Plan::new(self, head, &states, &frictions, materials, environment, dt)?;
        let pulls = self.step_alone(&plan, &states)?;
        Ok(pulls.iter().map(reaction).collect())
    }

    /// Refuses a head that a step would: one that is missing or is no sphere. Returns its radius.
    pub fn check_head(&self, head: Option<&Collider>) -> Result<f64, InvalidValue> {
        match head.and_then(Collider::primitive).map(|shape| shape.form()) {
            Some(Form::Sphere { radius }) => Ok(radius),
            other => Err(InvalidValue::new("head", "a sphere", other)),
        }
    }

    /// A ball that holds the hair while the head stays where it was last seen.
    pub fn reach(&self, dt: f64) -> Ball {
        let strand_length = self.length * self.style.segments as f64;
        Ball::new(
            self.head.0,
            self.head.2 + self.style.thickness + strand_length * (1.1 + GROWTH_RATE * dt),
        )
    }

    /// A ball that holds the hair while the head keeps to its flight.
    pub(crate) fn sweep(&self, head: &Collider, dt: f64) -> Ball {
        let (reach, path) = (self.reach(dt), head.flight.path);
        let travel = (path.velocity.length() + 0.5 * path.acceleration.length() * dt) * dt;
        Ball::new(path.position, reach.radius + reach.centre.distance(path.position) + travel)
    }

    /// Nothing gives way, so each batch takes all its substeps while it is in cache.
    fn step_alone(
        &mut self,
        plan: &Plan,
        colliders: &[ColliderState],
    ) -> Result<Vec<Pull>, SoftError> {
        let count = self.substeps_among(self.style.method, plan, colliders)?;
        let h = plan.dt / f64::from(count);
        self.prepare(plan, colliders);
        let mut pulls = vec![Pull::ZERO; colliders.len()];
        if self.style.method == Method::Implicit {
            let schedule = implicit::Schedule::new(plan, colliders, count);
            self.for_each_task(plan, h, repeat_with(|| ()), &mut pulls, |locks, shares| {
                implicit::run(&schedule, locks, shares);
            });
        } else {
            let substep = |index| plan.flown_substep(colliders, f64::from(index) * h, h);
            let substeps: Vec<_> = (0..count).map(substep).collect();
            self.for_each_task(plan, h, repeat_with(|| None), &mut pulls, |locks, shares| {
                batch::run(plan, &substeps, locks, shares);
            });
        }
        let end = colliders[plan.head].source.flight.at(plan.dt);
        self.head = (end.path.position, end.rotor.orientation, plan.head_radius);
        self.support = DVec3::ZERO;
        Ok(pulls)
    }
}

fn reaction(pull: &Pull) -> Reaction {
    let [impulse, angular_impulse] = pull.impulse;
    Reaction { impulse, angular_impulse, ..Reaction::default() }
}

/// Steps hair together with bodies that feel nothing but it and their flights.
fn share_substeps(strands: &mut Strands, colliders: &mut [ColliderState], dt: f64) {
    let count = (dt / strands.longest_substep()).round() as u32;
    let h = dt / f64::from(count);
    let mut gains = vec![[DVec3::ZERO; 2]; colliders.len()];
    for substep in 0..count {
        colliders.iter_mut().for_each(|collider| collider.begin(f64::from(substep) * h, h));
        let pulls = strands.advance(colliders, h);
        for ((collider, pull), gains) in colliders.iter_mut().zip(pulls).zip(&mut gains) {
            let mut burden = Burden::new(pull, &collider.recoil);
            collider.take(burden.share(pull.impulse), h);
            *gains = burden.gains;
        }
        strands.follow(&gains, h);
    }
}
