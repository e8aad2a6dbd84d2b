//! The contacts between a deformable's points and the colliders. A *region* is an even window.

use std::{collections::BTreeMap, ops::Range};

use glam::DVec3;
use phys_collide::{Aabb, Ball};
use phys_lanes::{Vector, dispatch, f64x4, prelude::*};

use super::{rigids::Rigids, terms_list::TermsList};
use crate::{
    Reaction,
    collider::{Candidate, ColliderState, Wall, collide},
    fabric::columns::Window,
    pattern::Pattern,
};

/// A list of near parts lasts until the points may have moved this many spacings, at most.
const LONGEST_MARGIN: f64 = 4.0;
const SHORTEST_MARGIN: f64 = 0.25;

/// Near a mesh the list grows as the square of its margin. It lasts until the two may have closed by this.
const MESH_MARGIN: f64 = 0.75;

/// A point may move this much further than its flight foretells, once its elements have pulled.
const SURPRISE: f64 = 1.5;

/// Colliders are picked out for this many points at a time, or for a group if there are more than a few.
const BLOCK: usize = 64;
const FEW: usize = 16;
const GROUP: usize = 4;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Plan {
    /// This substep and those after it.
    left: f64,
    h: f64,
    spacing: f64,
    /// The slots before it touch nothing.
    first_touching: usize,
}

#[derive(Debug, Default)]
pub(super) struct Region {
    /// Each primitive or plane that does not give way, as a collider and a part, with the first place in
    /// the window of a group of points near it.
    walls: Vec<([u32; 2], u32)>,
    /// The triangles and the parts of other solids near each place, if those do not give way.
    parts: Vec<Candidate>,
    /// The solids that give way, by slot.
    bodies: Vec<Candidate>,
    /// How much further the points can move before the lists need renewing, and for how many more substeps.
    room: f64,
    lasts: f64,
    /// Those of the colliders that do not give way.
    reactions: BTreeMap<usize, Reaction>,
    /// The colliders that may reach one block, each with that reach.
    close: Vec<(u32, f64)>,
}

#[derive(Debug, Default)]
pub(super) struct Regions {
    pub(super) list: Vec<Region>,
    pub(super) plan: Plan,
}

impl Regions {
    pub(super) fn reset(&mut self, pattern: &Pattern) {
        self.plan.first_touching = pattern.first_touching();
        self.list.resize_with(pattern.fabric.tiles.len().div_ceil(2), Region::default);
        self.list.iter_mut().for_each(|region| region.reactions.clear());
    }

    /// Has the next substep make the lists anew.
    pub(super) fn expire(&mut self) {
        self.list.iter_mut().for_each(|region| region.room = -1.0);
    }

    pub(super) fn plan(&mut self, left: u32, h: f64, spacing: f64) {
        self.plan = Plan { left: left.into(), h, spacing, ..self.plan };
    }

    pub(super) fn has_walls(&self) -> bool {
        self.list.iter().any(|region| !(region.walls.is_empty() && region.parts.is_empty()))
    }

    /// Each with its collider, which may come several times.
    pub(super) fn reactions(&self) -> impl Iterator<Item = (usize, &Reaction)> {
        self.list
            .iter()
            .flat_map(|region| &region.reactions)
            .map(|(&collider, own)| (collider, own))
    }
}

impl Region {
    /// The solids near each slot that give way.
    pub(super) fn bodies(&mut self) -> &mut [Candidate] {
        &mut self.bodies
    }

    /// Renews the lists if they need it. `travel` is the longest flight of this substep.
    #[inline]
    pub(super) fn find_candidates(
        &mut self,
        window: &Window,
        travel: f64,
        plan: Plan,
        rigids: &Rigids,
        terms: &TermsList,
    ) {
        (self.room, self.lasts) = (self.room - SURPRISE * travel, self.lasts - 1.0);
        if self.room >= 0.0 && self.lasts > 0.0 {
            return;
        }
        let Plan { left, h, spacing, first_touching } = plan;
        let (skipped, count) =
            (first_touching.saturating_sub(window.start), window.inverse_masses.len());
        self.walls.clear();
        self.parts.clear();
        self.bodies.clear();
        let (few, colliders, whole) =
            (&mut self.close, &rigids.colliders, bounds(window, 0..count));
        let room = |lasts: f64| {
            (SURPRISE * travel * lasts).min(LONGEST_MARGIN * spacing) + SHORTEST_MARGIN * spacing
        };
        let pick = |ball: Ball, lasts: f64, picked: &mut Vec<(u32, f64)>| {
            let margin = room(lasts) + SURPRISE * travel;
            picked.clear();
            rigids.for_each_near(
                &Ball::new(ball.centre, ball.radius + margin),
                terms,
                |index, terms| {
                    let collider = &colliders[index];
                    let reach =
                        terms.radius + margin + SURPRISE * collider.travel(&ball, lasts * h);
                    if collider.may_reach(&Ball::new(ball.centre, ball.radius + reach), 0.0) {
                        picked.push((index as u32, reach));
                    }
                },
            );
        };
        pick(whole, left, few);
        let meshes = few.iter().map(|own| &colliders[own.0 as usize]).filter(|own| own.is_mesh());
        let closings = meshes.map(|mesh| SURPRISE * (travel + mesh.travel(&whole, h)));
        self.lasts = (MESH_MARGIN * spacing / closings.fold(0.0, f64::max)).ceil().min(left);
        self.room = room(self.lasts);
        let size = if few.len() > FEW { GROUP } else { BLOCK };
        for first in (skipped..if few.is_empty() { 0 } else { count }).step_by(size) {
            let block = first..count.min(first + size);
            pick(bounds(window, block.clone()), self.lasts, few);
            few.retain(|&(index, reach)| {
                let collider = &colliders[index as usize];
                let is_solid_wall = !collider.is_dynamic() && collider.source.primitive().is_some();
                if let Some(terms) = terms.get(index as usize).filter(|_| is_solid_wall) {
                    let found = |first| self.walls.push(([index, 0], first as u32));
                    near_groups(
                        &Wall::new(collider, 0, terms),
                        window,
                        block.clone(),
                        reach,
                        found,
                    );
                }
                !is_solid_wall
            });
            for (place, &(index, reach)) in
                block.flat_map(|place| few.iter().map(move |collider| (place, collider)))
            {
                let (collider, radius) = (
                    &colliders[index as usize],
                    terms.get(index as usize).map_or(0.0, |terms| terms.radius),
                );
                collider.for_each_near(window.others.get(place), reach, |part, distance| {
                    let near = Candidate {
                        slot: place as u32,
                        collider: index,
                        part,
                        room: (distance - radius) as f32,
                    };
                    if collider.is_dynamic() {
                        self.bodies.push(Candidate { slot: (window.start + place) as u32, ..near });
                    } else if collider.is_planes() {
                        let group = ([index, part], (place - (place - skipped) % GROUP) as u32);
                        self.walls
                            .extend(Some(group).filter(|_| self.walls.last() != Some(&group)));
                    } else {
                        self.parts.push(near);
                    }
                });
            }
        }
        self.walls.sort_unstable();
        self.walls.dedup();
    }

    pub(super) fn meet_walls(
        &mut self,
        window: &mut Window,
        colliders: &[ColliderState],
        terms: &TermsList,
        h: f64,
    ) {
        for groups in self.walls.chunk_by(|a, b| a.0 == b.0) {
            let ([collider, part], _) = groups[0];
            let Some(terms) = terms.get(collider as usize) else { continue };
            let [push, moment] =
                meet_groups(&Wall::new(&colliders[collider as usize], part, terms), groups, window);
            self.reactions.entry(collider as usize).or_default().add(&Reaction {
                impulse: push / -h,
                angular_impulse: moment / -h,
                ..Reaction::default()
            });
        }
        for index in 0..self.parts.len() {
            let (place, collider) =
                (self.parts[index].slot as usize, self.parts[index].collider as usize);
            let Some(terms) = terms.get(collider).filter(|_| window.inverse_masses[place] > 0.0)
            else {
                continue;
            };
            let start = window.others.get(place);
            if let Some(correction) = collide(
                &mut self.parts,
                index,
                &colliders[collider],
                [start, window.positions.get(place)],
                terms,
            ) {
                window.positions.add(place, correction.push + correction.lift);
                window.others.add(place, correction.lift);
                let impulse = correction.push * (-1.0 / (window.inverse_masses[place] * h));
                self.reactions
                    .entry(collider)
                    .or_default()
                    .strike(impulse, start - colliders[collider].position);
            }
        }
    }
}

/// Calls `found` with the first place of each group that may be within `reach` of a wall.
fn near_groups(
    wall: &Wall,
    window: &Window,
    places: Range<usize>,
    reach: f64,
    mut found: impl FnMut(usize),
) {
    dispatch!(phys_lanes::level(), simd => {
        for first in places.clone().step_by(GROUP) {
            let is_cut = first + GROUP > places.end;
            if is_cut || wall.look(window, first, f64x4::splat(simd, 0.0)).1.simd_le(reach).any_true() {
                found(first);
            }
        }
    });
}

fn meet_groups(wall: &Wall, groups: &[([u32; 2], u32)], window: &mut Window) -> [DVec3; 2] {
    // Each half of the work is one long wait, so several groups take each half together.
    const TOGETHER: usize = 16;
    dispatch!(phys_lanes::level(), simd => {
        let (mut window, lanes) = (window.evened(), f64x4::splat(simd, 0.0));
        let (mut wide, mut single) = ([Vector([lanes; 3]); 2], [Vector([0.0; 3]); 2]);
        let (count, mut looks) = (window.inverse_masses.len(), [(wide[0], lanes); TOGETHER]);
        let (whole, cut) = groups.split_at(groups.partition_point(|group| group.1 as usize + GROUP <= count));
        for groups in whole.chunks(TOGETHER) {
            for (look, group) in looks.iter_mut().zip(groups) {
                *look = wall.look(&window, group.1 as usize, lanes);
            }
            for (&look, group) in looks.iter().zip(groups) {
                wall.meet(&mut window, group.1 as usize, look, &mut wide);
            }
        }
        for place in cut.iter().flat_map(|group| group.1 as usize..count) {
            let look = wall.look(&window, place, 0.0);
            wall.meet(&mut window, place, look, &mut single);
        }
        [0, 1].map(|part| DVec3::from(single[part]) + DVec3::from(wide[part].0.map(|lanes| <[f64; GROUP]>::from(lanes).iter().sum())))
    })
}

fn bounds(window: &Window, places: Range<usize>) -> Ball {
    let range = |column: &[f64]| {
        let ends = |(min, max): (f64, f64), &x: &f64| {
            (if x < min { x } else { min }, if x > max { x } else { max })
        };
        column[places.clone()].iter().fold((f64::INFINITY, f64::NEG_INFINITY), ends)
    };
    let [x, y, z] = window.others.0.each_ref().map(|column| range(column));
    let (min, max) = (DVec3::new(x.0, y.0, z.0), DVec3::new(x.1, y.1, z.1));
    Aabb { min, max }.ball(0.0)
}
