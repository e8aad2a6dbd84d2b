//! What a head of hair is like, and the shape that it rests in.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DMat3, DQuat, DVec3};
use libm::{atan2, cos, hypot, sin, sincos};
use phys_core::{InvalidValue, check};

use crate::{
    Method,
    shapes::{check_counts, root},
};

const MAX_SEGMENTS: f64 = 4096.0;
const MAX_ITERATIONS: f64 = 1000.0;

/// The steps of the R2 sequence (Martin Roberts, 2018), every start of which is spread evenly.
const SPREAD: [f64; 2] = [0.754_877_666_246_692_7, 0.569_840_290_998_053_2];

/// Parted hair is combed back and down by this much, for each unit sideways.
const SWEEP: f64 = 0.6;

/// How far behind the crown a parting has faded out, in radii of the head.
const PARTING_END: f64 = 0.3;

/// A helix for the strands to rest in.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Curl {
    /// From the axis, in metres.
    pub radius: f64,
    /// The rise of one turn.
    pub pitch: f64,
}

impl Curl {
    /// A helix of `radius` that rises by `pitch` in each turn.
    pub fn new(radius: f64, pitch: f64) -> Self {
        Self { radius, pitch }
    }
}

/// The dimensions of a head of hair. A point's index is `strand * (segments + 1) + i`, root first.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HairStyle {
    /// How many strands there are.
    pub strands: usize,
    /// How many segments each has.
    pub segments: usize,
    /// The rest length of one.
    pub segment_length: f64,
    /// The total, in kilograms.
    pub mass: f64,
    /// In 1/s: each substep keeps `exp(-drag * h)` of the velocity. The default is 2.
    pub drag: f64,
    /// The solver: relaxation, which is the default, or implicit.
    pub method: Method,
    /// How often a substep relaxes the lengths before it solves for them. The default is once.
    pub iterations: u32,
    /// Young's modulus times the second moment of area, in N·m². The default is zero: limp.
    pub bending: f64,
    /// The rest shape. The default is straight out of the scalp.
    pub curl: Option<Curl>,
    /// The width of a strand, for contact and for the air. The default is 0.5 mm.
    pub thickness: f64,
    /// A pair takes the geometric mean.
    pub friction: f64,
    /// The middle of the scalp, in the head's frame. The default leans from y towards -z.
    pub crown: DVec3,
    /// The angle from there to the hairline, in radians. The default is 70 degrees.
    pub scalp: f64,
    /// How far strands lean away from a parting as they leave the scalp, in radians up to a right
    /// angle. The parting runs from the hairline over the top of the head, +y, to the crown.
    /// The default is zero: none.
    pub parting: f64,
}

/// A rest shape about the z axis. Neither rotation turns a straight strand.
#[derive(Clone, Copy, Debug)]
pub(super) struct Helix {
    /// The frame of the first segment.
    first: DQuat,
    /// From each frame to the next, in the axes of the former.
    pub(super) joint: DQuat,
}

impl HairStyle {
    /// Limp, straight hair.
    pub fn new(strands: usize, segments: usize, segment_length: f64, mass: f64) -> Self {
        Self {
            strands,
            segments,
            segment_length,
            mass,
            drag: 2.0,
            method: Method::Relaxation,
            iterations: 1,
            bending: 0.0,
            curl: None,
            thickness: 5e-4,
            friction: 0.5,
            crown: DVec3::new(0.0, 0.94, -0.34),
            scalp: 70.0 / 180.0 * PI,
            parting: 0.0,
        }
    }

    /// Refuses a style that [`Hair::new`](crate::Hair::new) would, and grows nothing.
    pub fn check(&self) -> Result<(), InvalidValue> {
        self.helix().map(drop)
    }

    /// Checks the style, and returns its rest shape.
    pub(super) fn helix(&self) -> Result<Helix, InvalidValue> {
        check::within("segments", self.segments as f64, 1.0..=MAX_SEGMENTS)?;
        check_counts("strands", &[self.strands], 1)?;
        check_counts("strands", &[self.strands, self.segments + 1], 1)?;
        let length = check::within("segment_length", self.segment_length, check::RADIUS)?;
        check::within("mass", self.mass, check::MASS)?;
        check::non_negative("drag", self.drag)?;
        check::within("iterations", self.iterations.into(), 1.0..=MAX_ITERATIONS)?;
        check::non_negative("bending", self.bending)?;
        check::within("thickness", self.thickness, check::RADIUS)?;
        check::non_negative("friction", self.friction)?;
        check::direction("crown", self.crown)?;
        check::within("scalp", self.scalp, 0.0..=PI)?;
        check::within("parting", self.parting, 0.0..=FRAC_PI_2)?;
        if self.method == Method::Explicit {
            return Err(InvalidValue::new("solver", "relaxation or implicit for hair", "explicit"));
        }

        let Some(Curl { radius, pitch }) = self.curl else {
            return Ok(Helix { first: DQuat::IDENTITY, joint: DQuat::IDENTITY });
        };
        if self.bending == 0.0 {
            return Err(InvalidValue::new("bending", "above 0 for a curl to hold", self.bending));
        }
        let (radius, slope) = (
            check::within("curl", radius, check::RADIUS)? / length,
            check::within("curl", pitch, check::RADIUS)? / (TAU * length),
        );
        let chord = |angle: f64| hypot(2.0 * radius * sin(0.5 * angle), slope * angle);
        if chord(PI) < 1.0 {
            return Err(InvalidValue::new(
                "curl",
                "wide enough for two segments in a turn",
                [radius * length, pitch],
            ));
        }
        let angle = root([0.0, PI], |angle| chord(angle) - 1.0);
        let first = about(DVec3::Y, atan2(2.0 * radius * sin(0.5 * angle), slope * angle));
        Ok(Helix { first, joint: first.conjugate() * about(DVec3::Z, angle) * first })
    }

    /// The unit vector to a strand's root, in the head's frame. It does not depend on the count.
    pub(super) fn root(&self, strand: usize) -> DVec3 {
        let [area, around] = SPREAD.map(|step| (0.5 + step * strand as f64).fract());
        let (height, (sine, cosine)) = (1.0 - area * (1.0 - cos(self.scalp)), sincos(TAU * around));
        let radius = (1.0 - height * height).sqrt();
        DQuat::from_rotation_arc(DVec3::Y, self.crown.normalize())
            * DVec3::new(radius * cosine, height, radius * sine)
    }

    /// The way that a strand grows from the root at `normal`, in the head's frame.
    pub(super) fn heading(&self, normal: DVec3) -> DVec3 {
        if self.parting == 0.0 {
            return normal;
        }
        let back = self.crown.with_y(0.0).normalize_or(DVec3::NEG_Z);
        let side = back.cross(DVec3::Y);
        // The parting ends a little behind the crown, so that hair covers the back of the head.
        let ahead = normal.dot(side.cross(self.crown.normalize()).normalize_or_zero());
        let parted = (1.0 + ahead / PARTING_END).clamp(0.0, 1.0) * normal.dot(side).signum();
        let comb = side * parted + (back - DVec3::Y) * SWEEP;
        let (sine, cosine) = sincos(self.parting);
        let lean = comb.reject_from_normalized(normal).normalize_or_zero();
        (normal * cosine + lean * sine).normalize_or(normal)
    }

    pub(super) fn point_mass(&self) -> f64 {
        self.mass / (self.strands * self.segments) as f64
    }
}

impl Helix {
    /// The frame of the first segment of a strand that grows along `heading`.
    pub(super) fn first_frame(&self, heading: DVec3, strand: usize) -> DQuat {
        let (across, along) = heading.any_orthonormal_pair();
        // Each strand starts at a phase of its own.
        let phase = about(DVec3::Z, strand as f64);
        DQuat::from_mat3(&DMat3::from_cols(across, along, heading)) * phase * self.first
    }
}

/// A rotation with the same bits on every platform.
fn about(axis: DVec3, angle: f64) -> DQuat {
    let (sine, cosine) = sincos(0.5 * angle);
    DQuat::from_vec4((axis * sine).extend(cosine))
}
