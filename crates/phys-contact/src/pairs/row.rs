//! The rows of pairs that touch, with their impulses.
//!
//! An impulse is stored as the change in relative velocity that it causes, which is the impulse
//! times the sum of inverse masses. That keeps grains and planets within the range of `f32`.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::{
    bodies::{Bodies, Pair},
    material::Materials,
};

/// Stands for a collider that no body owns, as the first of a pair.
pub(crate) const WORLD: u32 = u32::MAX;

/// The most points of a reduced manifold.
pub(crate) const POINTS: usize = 4;

/// The least cosine between an old normal and the new one that takes over its impulse, as when a
/// body slides from one triangle to the next.
pub(crate) const SAME_WAY: f32 = 0.9;

/// It names its bodies by their slots, and follows them when the store is sorted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Row<S> {
    pub(crate) pair: Pair,
    pub(crate) state: S,
}

/// What a contact gives its second body in each substep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Impulse {
    pub(crate) normal: f32,
    pub(crate) friction: Vec3,
}

/// A sphere on one plane or triangle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct WallState {
    /// The obstacle's id, and its part.
    pub(crate) sub_shape: [u32; 2],
    pub(crate) bounces: bool,
    /// Towards the sphere.
    pub(crate) normal: Vec3,
    pub(crate) impulse: Impulse,
    /// The impulse against rolling.
    pub(crate) rolling: Vec3,
}

/// Where a body bears on something flat, and its impulses there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ReducedManifold {
    /// Towards the body.
    pub(crate) normal: Vec3,
    /// From the body's centre of mass.
    pub(crate) points: [Vec3; POINTS],
    pub(crate) normal_impulse: [f32; POINTS],
    pub(crate) friction: Vec3,
    /// The torque about the normal, over the manifold's radius.
    pub(crate) twist: f32,
    /// The torque against rolling.
    pub(crate) roll: Vec3,
}

impl ReducedManifold {
    /// That of a sphere.
    pub(crate) fn at_point(normal: Vec3, point: Vec3, impulse: Impulse, roll: Vec3) -> Self {
        let mut own = Self { normal, friction: impulse.friction, roll, ..Self::default() };
        own.points[0] = point;
        own.normal_impulse[0] = impulse.normal;
        own
    }

    pub(crate) fn total(&self) -> Impulse {
        Impulse { normal: self.normal_impulse.iter().sum(), friction: self.friction }
    }

    /// From the body's centre of mass.
    pub(crate) fn centre_of_pressure(&self) -> Vec3 {
        let moments =
            self.points.iter().zip(self.normal_impulse).map(|(&point, impulse)| point * impulse);
        moments.sum::<Vec3>() / self.total().normal
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ManifoldState {
    /// As for a wall, if the first of the pair is the [`WORLD`].
    pub(crate) sub_shape: [u32; 2],
    pub(crate) bounces: bool,
    pub(crate) manifold: ReducedManifold,
}

/// The pairs that bore an impulse in the last substep. Each list is in order of pair.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Touching {
    /// Two spheres, the lower slot first.
    pub(crate) spheres: Vec<Row<Impulse>>,
    /// The impulse against rolling, for those of them that have one.
    pub(crate) rolling: Vec<Row<Vec3>>,
    pub(crate) walls: Vec<Row<WallState>>,
    /// A pair with a solid may have several.
    pub(crate) manifolds: Vec<Row<ManifoldState>>,
}

impl Touching {
    pub(crate) fn len(&self) -> usize {
        self.spheres.len() + self.walls.len() + self.manifolds.len()
    }

    /// The pair of each row.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = Pair> {
        let spheres =
            self.spheres.iter().map(|row| row.pair).chain(self.rolling.iter().map(|row| row.pair));
        spheres
            .chain(self.walls.iter().map(|row| row.pair))
            .chain(self.manifolds.iter().map(|row| row.pair))
    }

    /// Visits the pair of each contact, and tells whether that has restitution.
    #[inline]
    pub(crate) fn for_each_edge(
        &self,
        store: &Bodies,
        materials: &Materials,
        mut visit: impl FnMut(Pair, bool),
    ) {
        let any_bounce = materials.any_bounce();
        for &Row { pair, .. } in &self.spheres {
            visit(pair, any_bounce && store.material(materials, pair).bounces());
        }
        self.walls.iter().for_each(|row| visit(row.pair, row.state.bounces));
        self.manifolds.iter().for_each(|row| visit(row.pair, row.state.bounces));
    }

    /// Keeps the memory.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.spheres.clone_from(&other.spheres);
        self.rolling.clone_from(&other.rolling);
        self.walls.clone_from(&other.walls);
        self.manifolds.clone_from(&other.manifolds);
    }

    pub(crate) fn append(&mut self, other: &Self) {
        self.spheres.extend(&other.spheres);
        self.rolling.extend(&other.rolling);
        self.walls.extend(&other.walls);
        self.manifolds.extend(&other.manifolds);
    }

    /// Adds the rows of `other` whose pairs are wanted.
    pub(crate) fn append_some(&mut self, other: &Self, is_wanted: impl Fn(Pair) -> bool) {
        self.spheres.extend(other.spheres.iter().filter(|row| is_wanted(row.pair)));
        self.rolling.extend(other.rolling.iter().filter(|row| is_wanted(row.pair)));
        self.walls.extend(other.walls.iter().filter(|row| is_wanted(row.pair)));
        self.manifolds.extend(other.manifolds.iter().filter(|row| is_wanted(row.pair)));
    }

    /// Makes the impulses those of the same forces in a substep that is `factor` times as long.
    pub(crate) fn scale(&mut self, factor: f32) {
        let scale = |impulse: &mut Impulse| {
            impulse.normal *= factor;
            impulse.friction *= factor;
        };
        self.spheres.iter_mut().for_each(|row| scale(&mut row.state));
        self.rolling.iter_mut().for_each(|row| row.state *= factor);
        for Row { state, .. } in &mut self.walls {
            scale(&mut state.impulse);
            state.rolling *= factor;
        }
        for manifold in self.manifolds.iter_mut().map(|row| &mut row.state.manifold) {
            manifold.normal_impulse.iter_mut().for_each(|impulse| *impulse *= factor);
            manifold.friction *= factor;
            manifold.twist *= factor;
            manifold.roll *= factor;
        }
    }

    /// The rows of one pair keep their order.
    pub(crate) fn sort(&mut self) {
        self.spheres.sort_by_key(|row| row.pair);
        self.rolling.sort_by_key(|row| row.pair);
        self.walls.sort_by_key(|row| row.pair);
        self.manifolds.sort_by_key(|row| row.pair);
    }

    /// Gives each body its new slot, and drops the rows of those that have none. It must then be sorted.
    pub(crate) fn renumber(&mut self, new_slot: impl Fn(u32) -> Option<u32>) {
        let renumber = |pair: &mut Pair| {
            let first = if pair[0] == WORLD { Some(WORLD) } else { new_slot(pair[0]) };
            first.zip(new_slot(pair[1])).map(|new| *pair = new.into()).is_some()
        };
        // What acts on the second body changes its sign if that becomes the first.
        let put_in_order = |pair: &mut Pair, on_second: &mut Vec3| {
            let is_kept = renumber(pair);
            if pair[0] > pair[1] {
                pair.reverse();
                *on_second = -*on_second;
            }
            is_kept
        };
        self.spheres.retain_mut(|row| put_in_order(&mut row.pair, &mut row.state.friction));
        self.rolling.retain_mut(|row| put_in_order(&mut row.pair, &mut row.state));
        self.walls.retain_mut(|row| renumber(&mut row.pair));
        self.manifolds.retain_mut(|row| renumber(&mut row.pair));
    }
}

/// It sorts as the pair does, in one comparison.
#[inline(always)]
pub(crate) fn key([a, b]: Pair) -> u64 {
    u64::from(a) << u32::BITS | u64::from(b)
}

/// Those of one pair.
#[inline]
pub(crate) fn rows_of<S>(rows: &[Row<S>], pair: Pair) -> &[Row<S>] {
    let from_first = &rows[rows.partition_point(|row| key(row.pair) < key(pair))..];
    &from_first[..from_first.iter().take_while(|row| row.pair == pair).count()]
}
