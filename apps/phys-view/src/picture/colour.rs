//! What colour things are.

use phys_render::Rgb;
use phys_world::{BodyId, Motion, hecs::World};

/// Red, green and blue in sRGB, and the number of a pattern in `light.wgsl`.
pub(super) type Colour = [u8; 4];

const PLAIN: u8 = 0;
/// Dark and light patches, which show how a body lies.
const PATCHED: u8 = 1;
const FACE: u8 = 2;

pub(super) const WALL: Colour = [205, 207, 211, PLAIN];
pub(super) const MESH: Colour = [160, 180, 155, PLAIN];
pub(super) const LINK: Colour = [70, 70, 76, PLAIN];
pub(super) const LEASH: Colour = [255, 90, 0, PLAIN];
pub(super) const SKIN: Colour = [228, 184, 156, FACE];
pub(super) const HEMP: Colour = [186, 148, 97, PLAIN];
pub(super) const CHESTNUT: Colour = [123, 76, 45, PLAIN];
pub(super) const DRIVEN: Colour = [150, 150, 154, PATCHED];

/// Cloth and jelly take these in turn.
pub(super) const DYES: [Colour; 4] =
    [[215, 68, 74, PLAIN], [88, 184, 96, PLAIN], [248, 194, 56, PLAIN], [70, 135, 215, PLAIN]];

const STOPS: [[f32; 3]; 4] =
    [[40.0, 96.0, 194.0], [40.0, 186.0, 186.0], [248.0, 205.0, 70.0], [230.0, 88.0, 64.0]];

/// A colour that shows a quantity has no pattern.
pub(super) fn plain([red, green, blue]: Rgb) -> Colour {
    [red, green, blue, PLAIN]
}

/// Runs through the colours from the first dynamic body to the last, which shows how they mix.
/// Bodies that come later run back again, so that no body's colour ever changes.
pub(super) struct Ramp {
    first: u64,
    span: f32,
}

impl Ramp {
    /// For a scene that starts with no bodies.
    const DEFAULT_SPAN: f32 = 2000.0;

    pub(super) fn over(world: &World) -> Self {
        let mut bodies = world.query::<(&BodyId, &Motion)>();
        let dynamic = bodies.iter().filter(|body| *body.1 == Motion::Dynamic);
        let (first, last) = dynamic.fold((u64::MAX, 0), |(first, last), (id, _)| {
            (id.get().min(first), id.get().max(last))
        });
        match last.checked_sub(first) {
            Some(span) => Self { first, span: span.max(1) as f32 },
            None => Self { first: 0, span: Self::DEFAULT_SPAN },
        }
    }

    pub(super) fn colour(&self, id: BodyId) -> Colour {
        let laps = id.get().abs_diff(self.first) as f32 / self.span;
        let along = (1.0 - (laps % 2.0 - 1.0).abs()) * (STOPS.len() - 1) as f32;
        let stop = (along as usize).min(STOPS.len() - 2);
        let (from, to, share) = (STOPS[stop], STOPS[stop + 1], along - stop as f32);
        let channel = |index: usize| (from[index] + (to[index] - from[index]) * share) as u8;
        [channel(0), channel(1), channel(2), PATCHED]
    }
}
