//! Measures the feature pairs that may have come near enough, in lanes.

use phys_lanes::{LANES, Real, Simd, Vector, dispatch, f32x8, prelude::*};

use super::{
    closest::{Closest, Sides},
    entries::Entry,
    impact::{GUARD, SIDELESS, impact},
    pair::{Pair, View, Wanted},
    search::bits,
    touch::{Key, Meeting, Touch},
    vertices::{gather_pairs, lanes_of},
};

/// An entry that needs measuring.
#[derive(Clone, Copy, Debug)]
struct Awake {
    vertices: [u32; 4],
    pair: u32,
    /// In the pair's list.
    place: u32,
}

/// The memory for looking at a run of pairs, and what it has found.
#[derive(Debug, Default)]
pub(super) struct NarrowPhase {
    boxed: Vec<Entry>,
    /// These two are for points against faces, and for edges against edges.
    awake: [Vec<Awake>; 2],
    pub(super) touches: [Vec<Touch>; 2],
}

impl NarrowPhase {
    pub(super) fn look(&mut self, pairs: &mut [Pair], view: &View) {
        self.awake.iter_mut().for_each(Vec::clear);
        self.touches.iter_mut().for_each(Vec::clear);
        dispatch!(phys_lanes::level(), simd => {
            for (index, pair) in (0..).zip(&mut *pairs) {
                if pair.follow(view, &mut self.boxed) {
                    self.wake(simd, index, pair, view.wanted);
                }
            }
        });
        dispatch!(phys_lanes::level(), simd => {
            for batch in self.awake[0].chunks(LANES) {
                measure(simd, Sides::PointFace, batch, pairs, view, &mut self.touches[0]);
            }
            for batch in self.awake[1].chunks(LANES) {
                measure(simd, Sides::EdgeEdge, batch, pairs, view, &mut self.touches[1]);
            }
        });
    }

    /// Picks out the entries of a pair that need measuring, and finds when the others are due.
    #[inline(always)]
    fn wake<S: Simd>(&mut self, simd: S, index: u32, pair: &mut Pair, wanted: Wanted) {
        let share = if wanted == Wanted::Impacts { GUARD as f32 } else { 1.0 };
        let (spent, never) = (pair.closed + pair.margin(wanted), f32x8::splat(simd, f32::INFINITY));
        let mut due = [never; 2];
        for (list, awake) in pair.entries.iter().zip(&mut self.awake) {
            for (number, block) in list.blocks.iter().enumerate() {
                let clearance = f32x8::simd_from(simd, block.clearances);
                let thickness = f32x8::simd_from(simd, block.thicknesses);
                let is_awake = clearance.simd_lt(thickness * share + spent);
                let asleep = is_awake.select(never, clearance);
                due = [
                    due[0].at_most(asleep - thickness),
                    due[1].at_most(asleep - thickness * GUARD as f32),
                ];
                for lane in bits(is_awake.to_bitmask() as u32) {
                    let (vertices, place) =
                        (block.entries[lane].vertices, (number * LANES + lane) as u32);
                    awake.push(Awake { vertices, pair: index, place });
                }
            }
        }
        pair.due = due.map(|lanes| {
            <[f32; LANES]>::from(lanes).into_iter().fold(f32::INFINITY, Real::at_most)
        });
    }
}

#[inline(always)]
fn measure<S: Simd>(
    simd: S,
    sides: Sides,
    batch: &[Awake],
    pairs: &mut [Pair],
    view: &View,
    found: &mut Vec<Touch>,
) {
    super::dbg::add(9, batch.len()); // DBG
    let lanes = lanes_of(batch, |awake| awake.vertices);
    let ends = gather_pairs(simd, &view.vertices.ends, &lanes);
    let starts = gather_pairs(simd, &view.vertices.starts, &lanes);
    let Closest { shares: [s, t], normal, distance } = sides.closest(&ends);
    // An axis that separates the two at the start and at the end does so all the way.
    let clearances: [f32; LANES] =
        sides.separation(&starts, normal).at_most(sides.separation(&ends, normal)).into();
    let distances: [f32; LANES] =
        sides.if_at_end([s, t], distance.constant(f32::INFINITY), distance).into();
    let (s, t, normals): ([f32; LANES], [f32; LANES], _) = (s.into(), t.into(), normal.rows());
    for (lane, awake) in batch.iter().enumerate() {
        let (pair, place) = (&mut pairs[awake.pair as usize], awake.place as usize);
        let reach = if view.wanted == Wanted::Impacts {
            f32::NEG_INFINITY
        } else {
            pair.margin(view.wanted)
        };
        let block = &mut pair.entries[sides as usize].blocks[place / LANES];
        let (clearance, thickness) =
            (clearances[lane] + pair.closed, block.thicknesses[place % LANES]);
        block.clearances[place % LANES] = clearance;
        pair.due[0] = pair.due[0].at_most(clearance - thickness);
        pair.due[1] = pair.due[1].at_most(clearance - GUARD as f32 * thickness);
        let is_suspect = clearances[lane] <= GUARD as f32 * thickness;
        if is_suspect | (distances[lane] < thickness + reach) {
            let key = Key { sides, patches: pair.patches, id: block.entries[place % LANES].id };
            let meeting = Meeting {
                key,
                vertices: awake.vertices,
                thickness: thickness.into(),
                terms: &pair.terms,
            };
            if is_suspect {
                found.extend(examine(&meeting, (thickness + reach).into(), view));
            } else {
                let normal = Vector([
                    normals[0][lane].into(),
                    normals[1][lane].into(),
                    normals[2][lane].into(),
                ]);
                let closest = Closest {
                    shares: [s[lane].into(), t[lane].into()],
                    normal,
                    distance: distances[lane].into(),
                };
                found.extend(meeting.touch(closest, view));
            }
        }
    }
}

/// Follows a pair along its way, in full precision. It touches if it meets, or ends within `reach`.
#[inline(never)]
fn examine(meeting: &Meeting, reach: f64, view: &View) -> Option<Touch> {
    super::dbg::add(10, 1); // DBG
    let (sides, thickness) = (meeting.key.sides, meeting.thickness);
    let starts = meeting.vertices.map(|vertex| view.vertices.start(vertex));
    let ends = meeting.vertices.map(|vertex| view.vertices.end(vertex));
    if let Some(closest) = impact(sides, starts, ends, thickness) {
        return Some(meeting.impact(closest, view));
    }
    let closest @ Closest { shares: [s, t], distance, .. } = sides.closest_of(ends);
    let is_near =
        (SIDELESS * thickness..reach).contains(&sides.if_at_end([s, t], f64::INFINITY, distance));
    meeting.touch(closest, view).filter(|_| is_near)
}
