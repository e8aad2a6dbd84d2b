//! A head of hair: its style, and the state of its points.

use glam::{DQuat, DVec3, Vec3};
use phys_core::{InvalidValue, check};
use serde::{Deserialize, Serialize};

use super::{check_count, code, decode, deformable::METHODS};
use crate::{Curl, Hair, HairStyle, Method};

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
    // These are in `StoredHairExtras`.
    #[serde(skip)]
    method: Method,
    #[serde(skip)]
    parting: f64,
}

/// What a [`StoredHair`] has no room for.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StoredHairExtras {
    method: u8,
    parting: f64,
    support: DVec3,
    setting_time: f64,
    /// Of curled hair, batch by batch and segment by segment.
    frames: Vec<[[f32; STRANDS_IN_A_BATCH]; 4]>,
}

impl StoredHairExtras {
    /// Copies them from `hair`, unless they are the defaults.
    pub fn of(hair: &Hair) -> Option<Self> {
        let extras = Self {
            method: code(METHODS, hair.style.method),
            parting: hair.style.parting,
            support: hair.support,
            setting_time: hair.setting_time,
            frames: hair.frames.clone(),
        };
        (extras != Self::default()).then_some(extras)
    }

    fn restore(&self, hair: &mut Hair) -> Result<(), InvalidValue> {
        if self.frames.len() != hair.frames.len() {
            let (wanted, found) = (hair.frames.len().to_string(), self.frames.len());
            return Err(InvalidValue::new("the number of a curl's frames", wanted, found));
        }
        for rows in &self.frames {
            for lane in 0..STRANDS_IN_A_BATCH {
                let square: f32 = rows.iter().map(|row| row[lane] * row[lane]).sum();
                check::within("the squared length of a curl's frame", square.into(), 0.99..=1.01)?;
            }
        }
        hair.frames.clone_from(&self.frames);
        hair.support = check::bounded("the head's support", self.support)?;
        hair.setting_time = check::within("a curl's time to set", self.setting_time, 0.0..=1.0)?;
        Ok(())
    }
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

    /// Makes it again. Without `extras`, curls get the frames that fit their points.
    pub fn build(&self, extras: Option<&StoredHairExtras>) -> Result<Hair, InvalidValue> {
        let Self { mut style, length, head, is_fresh, ref points } = *self;
        let batches = style.strands.div_ceil(STRANDS_IN_A_BATCH);
        check_count(
            &[batches, STRANDS_IN_A_BATCH, style.segments.saturating_add(1)],
            points.len()..=points.len(),
        )?;
        if let Some(extras) = extras {
            style.method = decode("solver", METHODS, extras.method)?;
            style.parting = extras.parting;
        }
        let mut hair = Hair::new(style, head.0, head.1, head.2)?;
        (hair.head, hair.is_fresh) = (head, is_fresh);
        hair.length = check::within("segment_length", length, check::RADIUS)?;
        for ((strand, index), &(position, velocity)) in places(&style).zip(points) {
            let velocity = check::bounded("velocity", velocity.as_dvec3())?;
            hair.set_point(strand, index, check::bounded("position", position)?, velocity);
        }
        match extras {
            Some(extras) => extras.restore(&mut hair)?,
            None => hair.start_setting(),
        }
        Ok(hair)
    }
}

fn places(style: &HairStyle) -> impl Iterator<Item = (usize, usize)> {
    let strands = 0..style.strands.next_multiple_of(STRANDS_IN_A_BATCH);
    strands.flat_map(|strand| (0..=style.segments).map(move |index| (strand, index)))
}
