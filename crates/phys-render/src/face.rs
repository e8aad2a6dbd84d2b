//! The face that is painted on a head of hair. It looks along z.

use glam::DVec3;

const SKIN: DVec3 = DVec3::new(0.8, 0.55, 0.4);
const LIPS: DVec3 = DVec3::new(0.35, 0.08, 0.07);
const WHITE: DVec3 = DVec3::splat(0.85);
const PUPIL: DVec3 = DVec3::new(0.02, 0.03, 0.05);

/// The middle of the eye that is on the side of positive x.
const EYE: DVec3 = DVec3::new(0.36, 0.1, 0.93);

/// The colour at the unit vector `own`, in the head's frame.
pub(crate) fn paint(own: DVec3) -> DVec3 {
    let is_smile = (own.distance(DVec3::Z) - 0.48).abs() < 0.018 && own.y < -0.38;
    match own.with_x(own.x.abs()).distance(EYE) {
        ..0.065 => PUPIL,
        ..0.115 => WHITE,
        _ if is_smile => LIPS,
        _ => SKIN,
    }
}
