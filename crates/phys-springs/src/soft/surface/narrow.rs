//! Measures the feature pairs that may have come near enough, in lanes.

use phys_lanes::{LANES, Real, Simd, Vector, dispatch, f32x8, prelude::*};

use super::{
    closest::{Closest, Sides},
    entries::Entry,
    impact::{GUARD, SIDELESS, impact},
    masks::bits,
    pair::{Pair, View, Wanted, Watch},
    search::Search,
    touch::{Key, Meeting, Touch},
    vertices::{gather_pairs, lanes_of},
};

/// Entries are measured this many batches at a time. So each stage runs on without waiting for the next.
const BATCHES: usize = 16;

/// An entry that needs measuring.
#[derive(Clone, Copy, Debug)]
struct Awake {
    pair: u32,
    /// In the pair's list.
    place: u32,
}

/// What a batch's kernel has found.
#[derive(Clone, Copy, Debug, Default)]
struct Measured {
    /// The two stay this far apart all the way.
    clearances: [f32; LANES],
    /// At the end. It is endless if other pairs cover it.
    distances: [f32; LANES],
    shares: [[f32; LANES]; 2],
    normals: [[f32; LANES]; 3],
}

/// The memory for looking at a run of pairs, and what it has found.
#[derive(Debug, Default)]
pub(super) struct NarrowPhase {
    search: Box<Search>,
    /// These two are for points against faces, and for edges against edges.
    awake: [Vec<Awake>; 2],
    pub(super) touches: [Vec<Touch>; 2],
    entries: Vec<Entry>,
    measured: Vec<Measured>,
}

impl NarrowPhase {
    pub(super) fn look(&mut self, watches: &mut [Watch], pairs: &mut [Pair], view: &View) {
        self.search.forget();
        self.awake.iter_mut().for_each(Vec::clear);
        dispatch!(phys_lanes::level(), simd => {
            for (index, (watch, pair)) in (0..).zip(watches.iter_mut().zip(&mut *pairs)) {
                if watch.follow(view) {
                    pair.search(watch, view, &mut self.search);
                }
                let spent = watch.spent(view.wanted);
                if spent > watch.due {
                    watch.due = self.wake(simd, index, pair, spent);
                }
            }
        });
        for sides in [Sides::PointFace, Sides::EdgeEdge] {
            self.measure_awake(sides, watches, pairs, view);
        }
    }

    /// Gives each entry that is awake its new room, and keeps those that touch.
    fn measure_awake(
        &mut self,
        sides: Sides,
        watches: &mut [Watch],
        pairs: &mut [Pair],
        view: &View,
    ) {
        let list = sides as usize;
        self.touches[list].clear();
        self.measured.resize(BATCHES, Measured::default());
        for awake in self.awake[list].chunks(BATCHES * LANES) {
            let entry =
                |own: &Awake| pairs[own.pair as usize].entries[list].list[own.place as usize];
            self.entries.clear();
            self.entries.extend(awake.iter().map(entry));
            match sides {
                Sides::PointFace => measure::<true>(&self.entries, view, &mut self.measured),
                Sides::EdgeEdge => measure::<false>(&self.entries, view, &mut self.measured),
            }
            for (place, (awake, entry)) in awake.iter().zip(&self.entries).enumerate() {
                let (measured, lane) = (&self.measured[place / LANES], place % LANES);
                let (watch, pair) =
                    (&mut watches[awake.pair as usize], &mut pairs[awake.pair as usize]);
                let room = measured.clearances[lane] - entry.thickness + watch.closed;
                pair.entries[list].rooms.as_flattened_mut()[awake.place as usize] = room;
                watch.due = watch.due.at_most(room);
                let reach = match view.wanted {
                    Wanted::Touches(_) => entry.thickness + watch.margin(view.wanted),
                    Wanted::Impacts => 0.0,
                };
                let is_suspect = measured.clearances[lane] <= GUARD as f32 * entry.thickness;
                if is_suspect | (measured.distances[lane] < reach) {
                    let meeting = Meeting {
                        key: Key { sides, patches: watch.patches, id: entry.id },
                        vertices: entry.vertices,
                        thickness: entry.thickness.into(),
                        terms: &pair.terms,
                        paths: view.vertices,
                        h: view.h,
                    };
                    let touch = if is_suspect {
                        examine(&meeting, reach.into())
                    } else {
                        meeting.touch(measured.closest(lane))
                    };
                    if let Some(touch) = touch {
                        self.touches[list].push(touch);
                    }
                }
            }
        }
    }

    /// Picks out the entries of a pair whose room is `spent`, and returns the least room of the others.
    #[inline(always)]
    fn wake<S: Simd>(&mut self, simd: S, index: u32, pair: &Pair, spent: f32) -> f32 {
        let never = f32x8::splat(simd, f32::INFINITY);
        let mut due = never;
        for (entries, awake) in pair.entries.iter().zip(&mut self.awake) {
            for (first, blocks) in (0..).step_by(64).zip(entries.rooms.chunks(64 / LANES)) {
                let mut word = 0;
                for (block, &rooms) in blocks.iter().enumerate() {
                    let rooms = f32x8::simd_from(simd, rooms);
                    let is_awake = rooms.simd_lt(spent);
                    due = due.at_most(is_awake.select(never, rooms));
                    word |= is_awake.to_bitmask() << (block * LANES);
                }
                for bit in bits(word) {
                    awake.push(Awake { pair: index, place: first + bit as u32 });
                }
            }
        }
        let [a, b, c, d, e, f, g, h] = due.into();
        (a.at_most(b).at_most(c.at_most(d))).at_most(e.at_most(f).at_most(g.at_most(h)))
    }
}

impl Measured {
    #[inline(always)]
    fn closest(&self, lane: usize) -> Closest<f64> {
        Closest {
            shares: self.shares.each_ref().map(|own| own[lane].into()),
            normal: Vector(self.normals.each_ref().map(|own| own[lane].into())),
            distance: self.distances[lane].into(),
        }
    }
}

fn measure<const HAS_POINT: bool>(entries: &[Entry], view: &View, measured: &mut [Measured]) {
    let sides = if HAS_POINT { Sides::PointFace } else { Sides::EdgeEdge };
    dispatch!(phys_lanes::level(), simd => {
        for (batch, measured) in entries.chunks(LANES).zip(&mut *measured) {
            let lanes = lanes_of(batch, |entry| entry.vertices);
            let ends = gather_pairs(simd, &view.vertices.ends, &lanes);
            let Closest { shares, normal, distance } = sides.closest(&ends);
            // An axis that separates the two at the start and at the end does so all the way.
            let at_start = sides.separation(&gather_pairs(simd, &view.vertices.starts, &lanes), normal);
            *measured = Measured {
                clearances: at_start.at_most(sides.separation(&ends, normal)).into(),
                distances: sides.if_at_end(shares, distance.constant(f32::INFINITY), distance).into(),
                shares: [shares[0].into(), shares[1].into()],
                normals: normal.rows(),
            };
        }
    });
}

/// Follows a pair along its way, in full precision. It touches if it meets, or ends within `reach`.
#[inline(never)]
fn examine(meeting: &Meeting, reach: f64) -> Option<Touch> {
    let (sides, thickness) = (meeting.key.sides, meeting.thickness);
    let starts = meeting.vertices.map(|vertex| meeting.paths.start(vertex));
    let ends = meeting.vertices.map(|vertex| meeting.paths.end(vertex));
    if let Some(closest) = impact(sides, starts, ends, thickness) {
        return meeting.impact(closest);
    }
    let closest @ Closest { shares: [s, t], distance, .. } = sides.closest_of(ends);
    let is_near =
        (SIDELESS * thickness..reach).contains(&sides.if_at_end([s, t], f64::INFINITY, distance));
    meeting.touch(closest).filter(|_| is_near)
}
