//! Kinematic bodies and obstacles whose velocities change within a step.

use glam::DVec3;
use phys_core::{InvalidValue, check, rotate};

use crate::{Bodies, Collider, SolverError, Step, groups::substeps_for, share::Share};

/// A velocity and an angular velocity.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Twist {
    /// Of the body's centre, or the obstacle's origin.
    pub velocity: DVec3,
    /// About that point, along the world's axes.
    pub spin: DVec3,
}

/// Bounds on how far something gets from its starting pose.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Excursion {
    pub(crate) slide: f64,
    /// In radians.
    pub(crate) turn: f64,
}

impl Excursion {
    pub(crate) fn steady(velocity: DVec3, spin: DVec3, dt: f64) -> Self {
        Self { slide: velocity.length() * dt, turn: spin.length() * dt }
    }
}

/// Cuts a step into *segments*, and gives some kinematic bodies and obstacles a [`Twist`] in each.
///
/// The velocities that they have of their own should be the means, which bodies far from them see.
/// The default has one segment, and drives nothing.
#[derive(Clone, Debug, Default)]
pub struct Course {
    /// When each segment ends. Empty if there is only one.
    ends: Vec<f64>,
    driven: Vec<(Collider, Vec<Twist>)>,
}

impl Course {
    /// Takes the ascending times at which the segments end, from the start of the step. The last is
    /// its duration. Each of `driven` needs a twist for every segment.
    pub fn new(ends: Vec<f64>, driven: Vec<(Collider, Vec<Twist>)>) -> Result<Self, InvalidValue> {
        let course = Self { ends, driven };
        for (_, duration) in course.segments() {
            check::positive("a segment's duration", duration)?;
        }
        for (_, twists) in &course.driven {
            if twists.len() != course.ends.len() {
                return Err(InvalidValue::new("twists", "one for each segment", twists.len()));
            }
            for twist in twists {
                check::bounded("velocity", twist.velocity)?;
                check::bounded("angular_velocity", twist.spin)?;
            }
        }
        Ok(course)
    }

    /// Whether every velocity holds for the whole step.
    pub fn is_steady(&self) -> bool {
        self.ends.is_empty()
    }

    /// Each thing that it drives, with each of its twists.
    pub fn twists(&self) -> impl Iterator<Item = (Collider, Twist)> {
        self.driven.iter().flat_map(|(what, twists)| twists.iter().map(|&twist| (*what, twist)))
    }

    /// How many substeps the segments have together, if none is longer than one of `equal` ones.
    pub fn substeps(&self, equal: u32) -> u32 {
        let Some(&dt) = self.ends.last() else { return equal };
        let each =
            self.segments().map(|(_, duration)| substeps_for(duration, dt / f64::from(equal)));
        each.fold(0, u32::saturating_add)
    }

    /// The start and the duration of each.
    fn segments(&self) -> impl Iterator<Item = (f64, f64)> {
        let starts = std::iter::once(&0.0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| (start, end - start))
    }

    pub(crate) fn excursions(&self) -> impl Iterator<Item = (Collider, Excursion)> {
        self.driven.iter().map(|(what, twists)| {
            let (mut shift, mut most) = (DVec3::ZERO, Excursion::default());
            for (twist, (_, duration)) in twists.iter().zip(self.segments()) {
                shift += twist.velocity * duration;
                most.slide = most.slide.max(shift.length());
                most.turn += twist.spin.length() * duration;
            }
            (*what, most)
        })
    }

    /// The slot of each body of `store` that it drives.
    pub(crate) fn driven_bodies(&self, store: &Bodies) -> impl Iterator<Item = (u32, Excursion)> {
        self.excursions().filter_map(|(what, excursion)| Some((slot_of(what, store)?, excursion)))
    }

    /// Calls `advance` with each segment as a step of its own, and with the time at which that starts.
    /// The [outcomes](Bodies::outcome) are then those of the whole `step`.
    pub fn follow(
        &self,
        bodies: &mut Bodies,
        step: &Step,
        advance: &mut dyn FnMut(&mut Bodies, &Step, f64) -> Result<(), SolverError>,
    ) -> Result<(), SolverError> {
        let Some(&dt) = self.ends.last() else { return advance(bodies, step, 0.0) };
        if dt != step.dt {
            return Err(
                InvalidValue::new("the end of the last segment", "that of the step", dt).into()
            );
        }
        let (mut scenery, mut turns, mut means) = (step.scenery.clone(), Vec::new(), Vec::new());
        let advanced = self.segments().enumerate().try_for_each(|(number, (start, duration))| {
            for &(what, ref twists) in &self.driven {
                let Twist { velocity, spin } = twists[number];
                if let Some(slot) = slot_of(what, bodies) {
                    let before = bodies.replace_velocities(slot, [velocity, spin]);
                    means.extend((number == 0).then_some((what, before)));
                } else if let Collider::Obstacle(index) = what
                    && let Some(obstacle) = scenery.obstacles.get_mut(index)
                {
                    (obstacle.velocity, obstacle.spin) = (velocity, spin);
                }
            }
            let segment = Step {
                dt: duration,
                substeps: substeps_for(duration, dt / f64::from(step.substeps)),
                scenery: &scenery,
                forces: &Share::after(step.forces, start),
                ..*step
            };
            advance(bodies, &segment, start)?;
            bodies.add_turns(duration, &mut turns);
            for obstacle in scenery.obstacles.iter_mut() {
                obstacle.position += obstacle.velocity * duration;
                if obstacle.spin != DVec3::ZERO {
                    obstacle.orientation = rotate(obstacle.orientation, obstacle.spin, duration);
                }
            }
            Ok(())
        });
        for (what, mean) in means {
            slot_of(what, bodies)
                .into_iter()
                .for_each(|slot| _ = bodies.replace_velocities(slot, mean));
        }
        advanced.map(|()| bodies.set_turns(dt, &turns))
    }
}

/// `None` unless it is a body of `store` that does not give way.
fn slot_of(what: Collider, store: &Bodies) -> Option<u32> {
    let Collider::Body(handle) = what else { return None };
    store.slot(handle.try_into().ok()?).filter(|&slot| !store.is_dynamic(slot))
}
