//! Eight manifolds that share no moving body.
//!
//! Everything is referred to the centre of a manifold's second body. As for spheres, an impulse is
//! stored times the sum of the inverse masses.

use glam::{Mat3A, Vec3, Vec3A, Vec3Swizzles};
use phys_core::Rotor;
use phys_lanes::LANES;

use super::reduce::NewManifold;
use crate::{
    bodies::Pair,
    pairs::{POINTS, ReducedManifold},
    solver::law::{EVEN_ON_DISC, EVEN_PRESSURE, Strength},
};

pub(super) type Row = [f32; LANES];

/// The gap of a point that is not in use.
pub(super) const FAR: f32 = 1e18;

/// One of the two bodies of a manifold. The default is something that does not give way.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Side {
    /// Its part of the sum of inverse masses.
    pub(super) share: f32,
    pub(super) radius: f32,
    /// The inverse inertia of a unit mass, as in [`Batch::inertia`].
    pub(super) inertia: [f32; 6],
}

impl Side {
    #[inline(always)]
    pub(super) fn new(share: f64, radius: f64, rotor: &Rotor) -> Self {
        let Mat3A { x_axis, y_axis, z_axis } = Mat3A::from_quat(rotor.orientation.as_quat());
        let (mut diagonal, mut products) = (Vec3A::ZERO, Vec3A::ZERO);
        for (axis, moment) in
            [x_axis, y_axis, z_axis].into_iter().zip((rotor.inverse_moments * share).to_array())
        {
            let weighted = axis * moment as f32;
            diagonal += weighted * axis;
            products += weighted * axis.yzx();
        }
        let inertia = [diagonal.x, diagonal.y, diagonal.z, products.x, products.y, products.z];
        Self { share: share as f32, radius: radius as f32, inertia }
    }
}

/// What a manifold lies between.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Setting {
    /// Slots within the cell's window. If the first side does not give way, both are the second's.
    pub(super) pair: Pair,
    pub(super) sides: [Side; 2],
    /// From the first centre to the second.
    pub(super) offset: Vec3,
    /// The velocity and spin of a first side that does not give way.
    pub(super) carrier: [Vec3; 2],
    /// The second side's shift and turn from the first's since the start of the collision step.
    pub(super) moved: [Vec3; 2],
    pub(super) coefficient: f32,
    /// The greatest torque against rolling, over the normal impulse.
    pub(super) rolling: f32,
    pub(super) thickness: f32,
    /// Whether its points are those of the rim of a cylinder that stands on its end.
    pub(super) is_disc: bool,
}

#[derive(Clone, Debug, Default)]
#[repr(align(32))]
pub(super) struct Batch {
    pub(super) slots: [[u32; LANES]; 2],
    pub(super) shares: [Row; 2],
    pub(super) radii: [Row; 2],
    /// The diagonal of each side's inverse inertia, then `xy`, `yz` and `zx`.
    pub(super) inertia: [[Row; 6]; 2],
    pub(super) offset: [Row; 3],
    pub(super) carrier: [[Row; 3]; 2],
    pub(super) normal: [Row; 3],
    pub(super) tangent: [Row; 3],
    pub(super) points: [[Row; 3]; POINTS],
    /// As they would be had the bodies not moved since the start of the collision step.
    pub(super) gaps: [Row; POINTS],
    pub(super) thickness: Row,
    pub(super) coefficient: Row,
    /// The lever of the twist, over the distance of the points from their centre.
    pub(super) evenness: Row,
    /// The speed that a unit impulse on one point gives another: a lower triangle, row by row.
    pub(super) coupling: [Row; POINTS * (POINTS + 1) / 2],
    /// One over each point's own coupling.
    pub(super) masses: [Row; POINTS],
    pub(super) speculative_biases: [Row; POINTS],
    pub(super) normal_impulse: [Row; POINTS],
    /// Along the tangent, across it, and the twist.
    pub(super) friction: [Row; 3],
    /// The torque that friction was last applied with, `roll` included.
    pub(super) moment: [Row; 3],
    /// One in each lane whose manifold has been replaced, until any heir has taken it over.
    pub(super) retiring: Row,
    pub(super) used: usize,
    /// Whether the first side of any lane does not give way.
    pub(super) is_anchored: bool,
    pub(super) strength: Strength<Row>,
    /// Whether any lane has resisted rolling. If not, the rest is zero.
    pub(super) rolls: bool,
    pub(super) rolling: Row,
    /// The torque against rolling.
    pub(super) roll: [Row; 3],
}

#[inline(always)]
pub(super) fn put(rows: &mut [Row; 3], lane: usize, vector: Vec3) {
    [rows[0][lane], rows[1][lane], rows[2][lane]] = vector.to_array();
}

#[inline(always)]
pub(super) fn get(rows: &[Row; 3], lane: usize) -> Vec3 {
    Vec3::new(rows[0][lane], rows[1][lane], rows[2][lane])
}

impl Batch {
    #[inline]
    pub(super) fn set(
        &mut self,
        lane: usize,
        setting: &Setting,
        NewManifold { manifold, gaps, count, .. }: &NewManifold,
    ) {
        self.seat(lane, setting.pair, setting.coefficient);
        self.recall(lane, manifold, 1.0);
        if setting.is_disc {
            self.evenness[lane] = EVEN_ON_DISC;
        }
        for (index, side) in setting.sides.iter().enumerate() {
            (self.shares[index][lane], self.radii[index][lane]) = (side.share, side.radius);
            self.inertia[index]
                .iter_mut()
                .zip(side.inertia)
                .for_each(|(row, entry)| row[lane] = entry);
            put(&mut self.carrier[index], lane, setting.carrier[index]);
        }
        put(&mut self.offset, lane, setting.offset);
        self.thickness[lane] = setting.thickness;
        self.is_anchored |= setting.sides[0].radius == 0.0;
        if setting.rolling > 0.0 || self.rolls {
            (self.rolls, self.rolling[lane]) = (true, setting.rolling);
            put(&mut self.roll, lane, manifold.roll);
        }
        let [shift, turn] = setting.moved;
        for (place, point) in manifold.points.into_iter().enumerate() {
            let opened = (shift + turn.cross(point)).dot(manifold.normal);
            self.gaps[place][lane] = if place < *count { gaps[place] - opened } else { FAR };
        }
    }

    /// Gives a lane to a pair whose manifold is yet to be placed.
    #[inline]
    pub(super) fn seat(&mut self, lane: usize, pair: Pair, coefficient: f32) {
        self.used = self.used.max(lane + 1);
        [self.slots[0][lane], self.slots[1][lane]] = pair;
        (self.coefficient[lane], self.evenness[lane]) = (coefficient, EVEN_PRESSURE);
    }

    /// Puts a manifold in a lane, with its impulses times `scale`.
    #[inline]
    pub(super) fn recall(&mut self, lane: usize, manifold: &ReducedManifold, scale: f32) {
        let tangent = manifold.normal.any_orthonormal_vector();
        put(&mut self.normal, lane, manifold.normal);
        put(&mut self.tangent, lane, tangent);
        for (place, point) in manifold.points.into_iter().enumerate() {
            put(&mut self.points[place], lane, point);
            self.normal_impulse[place][lane] = manifold.normal_impulse[place] * scale;
        }
        let sliding =
            [tangent, manifold.normal.cross(tangent)].map(|axis| manifold.friction.dot(axis));
        put(&mut self.friction, lane, Vec3::new(sliding[0], sliding[1], manifold.twist) * scale);
    }

    #[inline]
    pub(super) fn manifold(&self, lane: usize) -> ReducedManifold {
        let (normal, tangent, friction) =
            (get(&self.normal, lane), get(&self.tangent, lane), get(&self.friction, lane));
        ReducedManifold {
            normal,
            points: self.points.each_ref().map(|point| get(point, lane)),

            normal_impulse: self.normal_impulse.each_ref().map(|row| row[lane]),
            friction: tangent * friction.x + normal.cross(tangent) * friction.y,
            twist: friction.z,
            roll: if self.rolls { get(&self.roll, lane) } else { Vec3::ZERO },
        }
    }

    /// The whole impulse on the second body, and its torque about that body's centre.
    pub(super) fn wrench(&self, lane: usize) -> [Vec3; 2] {
        let manifold = self.manifold(lane);
        let (total, centre) = (manifold.total(), manifold.centre_of_pressure());
        let pressure = manifold.normal * total.normal;
        [pressure + total.friction, centre.cross(pressure) + get(&self.moment, lane)]
    }

    #[inline]
    pub(super) fn is_touching(&self, lane: usize) -> bool {
        self.normal_impulse.iter().fold(false, |loaded, row| loaded | (row[lane] > 0.0))
    }
}
