//! Where strands are rooted, and the shape that they start in.

use glam::{DQuat, DVec3};
use phys_core::laws::GRAVITY;
use phys_lanes::LANES;

use super::{Hair, Knot, Roots, frame::Frame, set_column};

/// How quickly limp hair starts out bending down from the scalp, per segment.
const DROOP: f64 = 1.5;

impl Hair {
    /// Makes room for the style's strands, and finds their roots.
    pub(super) fn plant(&mut self) {
        let (batches, segments) = (self.style.strands.div_ceil(LANES), self.style.segments);
        self.knots.resize(batches * (segments + 1), Knot::default());
        self.roots.resize(batches, Roots::default());
        self.frames.resize(self.style.curl.map_or(0, |_| batches * segments), Default::default());
        for strand in 0..batches * LANES {
            let (normal, roots) = (self.style.root(strand), &mut self.roots[strand / LANES]);
            set_column(&mut roots.normals, strand, normal);
            let frame = self.helix.first_frame(self.style.heading(normal), strand);
            Frame::from(frame).write(&mut roots.frames, strand % LANES);
        }
    }

    pub(super) fn root(&self, strand: usize) -> DVec3 {
        let (centre, orientation, radius) = self.head;
        centre + orientation * self.style.root(strand) * (radius + 0.5 * self.style.thickness)
    }

    /// The frame that the head holds a strand's first segment to.
    pub(super) fn root_frame(&self, strand: usize) -> Frame<f64> {
        let frame = Frame::read(&self.roots[strand / LANES].frames, strand % LANES);
        (Frame::from(self.head.1) * frame).normalised()
    }

    pub(super) fn grow(&mut self, strand: usize) {
        let style = self.style;
        let heading = style.heading(style.root(strand));
        let hangs = style.bending == 0.0 || style.parting > 0.0 && style.curl.is_none();
        let mut frame = self.head.1 * self.helix.first_frame(heading, strand);
        let (mut point, mut direction) = (self.root(strand), self.head.1 * heading);
        for index in 0..=style.segments {
            self.set_point(strand, index, point, DVec3::ZERO);
            // Stiff hair leaves the scalp as its root holds it.
            let droops = hangs && (index > 0 || style.bending == 0.0);
            let wanted = if droops { self.droop(point, direction) } else { frame * DVec3::Z };
            direction = self.clear_of_head(point, wanted);
            if direction != wanted {
                frame = DQuat::from_rotation_arc(wanted, direction) * frame;
            }
            point += direction * self.length;
            frame *= self.helix.joint;
        }
        self.derive_frames(strand);
    }

    /// The way that hanging hair goes on from `point`, which it reached along `direction`.
    fn droop(&self, point: DVec3, direction: DVec3) -> DVec3 {
        let (centre, orientation, radius) = self.head;
        let (least, offset) = (radius + 0.5 * self.style.thickness, point - centre);
        // On top of the head it is combed the way that the crown leans, and parted.
        let lean = (orientation * self.style.crown).with_y(0.0).normalize_or_zero();
        let parting = lean.cross(DVec3::Y) * offset.dot(lean.cross(DVec3::Y)).signum();
        let comb = (lean + parting)
            * (2.0 * offset.y / least).clamp(0.0, 1.0)
            * (-offset.dot(lean) / least + 0.5).clamp(0.0, 1.5);
        // A beam under its own weight turns down over the length `(EI / w)^⅓`.
        let weight = self.style.point_mass() * GRAVITY / self.length;
        let rate = DROOP.min(self.length * libm::cbrt(weight / self.style.bending));
        (direction + (DVec3::NEG_Y + comb) * rate).normalize_or(DVec3::X)
    }

    /// The nearest way to `direction` in which a segment from `point` ends outside the head.
    fn clear_of_head(&self, point: DVec3, direction: DVec3) -> DVec3 {
        let (least, offset) = (self.head.2 + 0.5 * self.style.thickness, point - self.head.0);
        let (outwards, distance) = offset.normalize_and_length();
        let rise = (least * least - distance * distance - self.length * self.length)
            / (2.0 * distance * self.length);
        if direction.dot(outwards) >= rise {
            return direction;
        }
        let across = direction
            .reject_from_normalized(outwards)
            .normalize_or(outwards.any_orthonormal_vector());
        outwards * rise + across * (1.0 - rise * rise).max(0.0).sqrt()
    }

    /// Gives a curled strand the frames that fit its points with no joint twisted.
    pub(super) fn derive_frames(&mut self, strand: usize) {
        if self.style.curl.is_none() {
            return;
        }
        let (mut rest, segments) = (self.root_frame(strand), self.style.segments);
        for segment in 0..segments {
            let frame = rest.along(self.tangent(strand, segment + 1).into());
            frame.write(&mut self.frames[strand / LANES * segments + segment], strand % LANES);
            rest = frame * self.helix.joint.into();
        }
    }

    /// Gives frames to curls that have only their points, and lets them [set](super::setting).
    #[cfg(feature = "stored")]
    pub(crate) fn start_setting(&mut self) {
        (0..self.roots.len() * LANES).for_each(|strand| self.derive_frames(strand));
        if self.style.curl.is_some() && !self.is_fresh {
            self.setting_time = super::setting::SETTING_TIME;
        }
    }

    /// Scales each strand about its root, to segments of `length`.
    pub(super) fn lengthen(&mut self, length: f64) {
        let growth = length / std::mem::replace(&mut self.length, length);
        for knots in self.knots.chunks_mut(self.style.segments + 1) {
            let root = knots[0].position;
            for knot in knots {
                let places = knot.position.as_flattened_mut().iter_mut();
                for (place, root) in places.zip(root.as_flattened()) {
                    *place = root + (*place - root) * growth;
                }
            }
        }
    }
}
