//! Cuts a step at the keyframes within it, where a straight path would miss them.

use std::f64::consts::FRAC_PI_2;

use glam::{DQuat, DVec3};
use hecs::{Entity, World};
use phys_contact::{Collider, Course, Twist};
use phys_core::{InvalidValue, rotate};

use crate::{BodyId, Keyframes, Orientation, Position, keyframes::turn_between, sync::Mirror};

/// A path may miss a keyframe by this share of its length in the step, and likewise for turning.
const TOLERANCE: f64 = 0.005;

/// Smaller misses are rounding: a share of the coordinates, or radians.
const NOISE: f64 = 1e-12;

/// The most segments of a step. With denser keyframes, those that matter most are kept.
const MAX_SEGMENTS: usize = 64;

/// The least share of the step that a segment has.
const SHORTEST: f64 = 1.0 / 256.0;

type Pose = (DVec3, DQuat);

/// A body's keyframes within one step. Times count from its start.
struct Route<'a> {
    keyframes: &'a Keyframes,
    start: f64,
    /// Where it may have to be cut, and the pose there.
    corners: Vec<(f64, Pose)>,
    /// The misses that matter, in metres and in radians.
    tolerances: [f64; 2],
}

impl<'a> Route<'a> {
    /// `None` if it has no corner in the step.
    fn new(keyframes: &'a Keyframes, start: f64, dt: f64) -> Option<Self> {
        let frames = &keyframes.frames[..];
        let first = frames.partition_point(|frame| frame.time <= start);
        let within = frames[first..].iter().take_while(|frame| frame.time < start + dt);
        let mut times: Vec<_> = within.map(|frame| frame.time - start).collect();

        // Two poses tell nothing of the whole turns between them.
        let spans = frames[first.saturating_sub(1)..].windows(2).take(times.len() + 1);
        let spins =
            spans.filter(|pair| pair[0].time < start + dt && pair[1].time > start).map(|pair| {
                pair[0].rotation.distance(pair[1].rotation) / (pair[1].time - pair[0].time)
            });
        let quarters = (spins.fold(0.0, f64::max) * dt / FRAC_PI_2).ceil().min(MAX_SEGMENTS as f64);
        times.extend((1..quarters as u32).map(|quarter| dt * f64::from(quarter) / quarters));
        if times.is_empty() {
            return None;
        }
        times.extend([0.0, dt]);
        times.sort_unstable_by(f64::total_cmp);

        let corners: Vec<_> =
            times.into_iter().map(|time| (time, keyframes.pose(start + time))).collect();
        let legs = corners.windows(2).map(|pair| apart(pair[0].1, pair[1].1));
        let [length, turn] = legs.fold([0.0; 2], |sum, leg| [sum[0] + leg[0], sum[1] + leg[1]]);
        let scale = corners[0].1.0.abs().max_element();
        let tolerances = [TOLERANCE * length + NOISE * scale, TOLERANCE * turn + NOISE];
        Some(Self { keyframes, start, corners, tolerances })
    }

    /// The time of the corner that a path which is straight between `cuts` misses most, and by how
    /// many tolerances. `None` if it misses none.
    fn worst(&self, cuts: &[f64]) -> Option<(f64, f64)> {
        let shortest = SHORTEST * cuts.last()?;
        let misses = cuts.windows(2).flat_map(|ends| {
            let [from, to] = [ends[0], ends[1]].map(|time| self.keyframes.pose(self.start + time));
            let Twist { velocity, spin } = twist(from, to, ends[1] - ends[0]);
            let first = self.corners.partition_point(|corner| corner.0 < ends[0] + shortest);
            let inside =
                self.corners[first..].iter().take_while(move |own| own.0 <= ends[1] - shortest);
            inside.map(move |&(time, pose)| {
                let since = time - ends[0];
                let miss = apart((from.0 + velocity * since, rotate(from.1, spin, since)), pose);
                (time, (miss[0] / self.tolerances[0]).max(miss[1] / self.tolerances[1]))
            })
        });
        misses.filter(|miss| miss.1 > 1.0).max_by(|a, b| a.1.total_cmp(&b.1))
    }
}

/// A distance and an angle.
fn apart(a: Pose, b: Pose) -> [f64; 2] {
    [a.0.distance(b.0), turn_between(a.1, b.1).length()]
}

fn twist(from: Pose, to: Pose, duration: f64) -> Twist {
    Twist { velocity: (to.0 - from.0) / duration, spin: turn_between(from.1, to.1) / duration }
}

/// The course of the bodies with keyframes through a step of `dt` from `start`. It cuts at the
/// worst miss until there is none, as Douglas and Peucker simplify a line.
pub(super) fn course(
    world: &World,
    mirror: &Mirror,
    start: f64,
    dt: f64,
) -> Result<Course, InvalidValue> {
    let mut query = world.query::<(Entity, &BodyId, &Keyframes, &Position, &Orientation)>();
    let routes = query.iter().filter_map(|(entity, id, keyframes, position, orientation)| {
        let route =
            Route::new(keyframes, start, dt).filter(|own| own.worst(&[0.0, dt]).is_some())?;
        let obstacle = mirror.obstacle_ids.binary_search(&id.0);
        let what = obstacle.map_or(Collider::Body(entity.id() as usize), Collider::Obstacle);
        Some((*id, what, (position.0, orientation.0), route))
    });
    let mut routes: Vec<_> = routes.collect();
    if routes.is_empty() {
        return Ok(Course::default());
    }
    routes.sort_unstable_by_key(|route| route.0);

    let mut cuts = vec![0.0, dt];
    while cuts.len() <= MAX_SEGMENTS {
        let misses = routes.iter().filter_map(|(.., route)| route.worst(&cuts));
        let Some((time, _)) = misses.max_by(|a, b| a.1.total_cmp(&b.1)) else { break };
        cuts.insert(cuts.partition_point(|&cut| cut < time), time);
    }
    let driven = routes.into_iter().map(|(_, what, mut pose, route)| {
        let twists = cuts.windows(2).map(|ends| {
            let goal = route.keyframes.pose(start + ends[1]);
            twist(std::mem::replace(&mut pose, goal), goal, ends[1] - ends[0])
        });
        (what, twists.collect())
    });
    Course::new(cuts[1..].to_vec(), driven.collect())
}
