//! What hair does to a head that gives way.

use glam::{DMat3, DVec3};

use super::Hair;
use crate::{Collider, Reaction};

impl Hair {
    /// Spreads the `tug` of a step over head and hair as over one rigid body, and leaves the head's
    /// part in it. A head that took it all would answer a step late, and feed stiff hair's vibration.
    pub(super) fn share_tug(&mut self, head: &Collider, tug: &mut Reaction) {
        let Some(shape) = head.primitive() else { return };
        let (head_mass, point_mass, centre) =
            (1.0 / head.inverse_mass, self.style.point_mass(), self.head.0);
        let (head_inertia, mass) = (shape.gyration().x * head_mass, head_mass + self.style.mass);
        let (segments, strands) = (self.style.segments, self.style.strands);
        let free =
            || (0..strands).flat_map(|strand| (1..=segments).map(move |index| (strand, index)));

        let (mut offset, mut inertia) = (DVec3::ZERO, DMat3::IDENTITY * head_inertia);
        for lever in free().map(|(strand, index)| self.point(strand, index).0 - centre) {
            offset += lever * (point_mass / mass);
            inertia += unit_inertia(lever) * point_mass;
        }
        let twist = (inertia - unit_inertia(offset) * mass).inverse()
            * (tug.angular_impulse - offset.cross(tug.impulse));
        let kick = tug.impulse / mass - twist.cross(offset);
        for (strand, index) in free() {
            let (position, velocity) = self.point(strand, index);
            self.set_point(
                strand,
                index,
                position,
                velocity + kick + twist.cross(position - centre),
            );
        }
        (tug.impulse, tug.angular_impulse) = (kick * head_mass, twist * head_inertia);
    }
}

/// That of a unit mass at `lever`.
fn unit_inertia(lever: DVec3) -> DMat3 {
    DMat3::IDENTITY * lever.length_squared()
        - DMat3::from_cols(lever * lever.x, lever * lever.y, lever * lever.z)
}
