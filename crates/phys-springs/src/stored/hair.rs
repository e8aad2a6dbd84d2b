//! A head of hair: its style, and the state of its points.

use glam::{DQuat, DVec3, Vec3};
use phys_core::{InvalidValue, check};
use serde::{Deserialize, Serialize};

use super::check_count;
use crate::{Curl, Hair, HairStyle};

/// Strands are stored up to a multiple of this, since a restyle brings the spare ones into use.
const STRANDS_IN_A_BATCH: usize = 8;

/// A [`Hair`].
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredHair {
    #[serde(with = "Style")]
    style: HairStyle,
    length: f64,
    head: (DVec3, DQuat, f64),
    is_fresh: bool,
    /// Positions and velocities, strand by strand.
    points: Vec<(DVec3, Vec3)>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "HairStyle")]
struct Style {
    strands: usize,
    segments: usize,
    segment_length: f64,
    mass: f64,
    drag: f64,
    iterations: u32,
    bending: f64,
    #[serde(with = "curl")]
    curl: Option<Curl>,
    thickness: f64,
    friction: f64,
    crown: DVec3,
    scalp: f64,
}

mod curl {
    use serde::{Deserializer, Serializer};

    use super::{Curl, Deserialize, Serialize};

    pub(super) fn serialize<S: Serializer>(curl: &Option<Curl>, to: S) -> Result<S::Ok, S::Error> {
        curl.map(|Curl { radius, pitch }| (radius, pitch)).serialize(to)
    }

    pub(super) fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Option<Curl>, D::Error> {
        Ok(Option::deserialize(from)?.map(|(radius, pitch)| Curl { radius, pitch }))
    }
}

impl StoredHair {
    /// Copies `hair`.
    pub fn of(hair: &Hair) -> Self {
        let Hair { style, length, head, is_fresh, .. } = *hair;
        let points = places(&style).map(|(strand, index)| hair.point(strand, index));
        let points = points.map(|(position, velocity)| (position, velocity.as_vec3())).collect();
        Self { style, length, head, is_fresh, points }
    }

    /// Makes it again.
    pub fn build(&self) -> Result<Hair, InvalidValue> {
        let Self { style, length, head, is_fresh, ref points } = *self;
        let batches = style.strands.div_ceil(STRANDS_IN_A_BATCH);
        check_count(
            &[batches, STRANDS_IN_A_BATCH, style.segments.saturating_add(1)],
            points.len()..=points.len(),
        )?;
        let mut hair = Hair::new(style, head.0, head.1, head.2)?;
        (hair.head, hair.is_fresh) = (head, is_fresh);
        hair.length = check::within("segment_length", length, check::RADIUS)?;
        for ((strand, index), &(position, velocity)) in places(&style).zip(points) {
            let velocity = check::bounded("velocity", velocity.as_dvec3())?;
            hair.set_point(strand, index, check::bounded("position", position)?, velocity);
        }
        Ok(hair)
    }
}

fn places(style: &HairStyle) -> impl Iterator<Item = (usize, usize)> {
    let strands = 0..style.strands.next_multiple_of(STRANDS_IN_A_BATCH);
    strands.flat_map(|strand| (0..=style.segments).map(move |index| (strand, index)))
}
