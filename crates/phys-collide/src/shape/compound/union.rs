//! The mass of parts that may overlap.
//!
//! Each part counts but for what earlier ones hide of it, which is integrated along exact chords.

use phys_core::InvalidValue;
use phys_tasks::prelude::*;

use super::{
    chord::{self, Chord},
    part::Part,
    rays::Rays,
    symmetry::with_symmetry_of,
};
use crate::{
    aabb::Aabb,
    bvh::{Bvh, Item},
    shape::{
        polyhedron::{Moments, principal_axes},
        solid::{PlacedSolid, SolidShape},
    },
};

/// The fewest and the most rays through one part.
const RAYS: [f64; 2] = [128.0, 8192.0];

/// Parts get fewer rays once there would be more chords than this in all, and in each. The errors
/// of so many parts average out.
const CHORDS_IN_ALL: f64 = 2e7;
const CHORDS_IN_EACH: f64 = 4e4;

/// Parts only touch if they share less than this share of one.
const TOUCHING: f64 = 1e-9;

/// Of the union, with each part's relative density.
pub(super) fn moments(parts: &[Part]) -> Result<Moments, InvalidValue> {
    let placed: Vec<_> = parts.iter().map(Part::placed).collect();
    let wholes = parts.iter().map(whole).collect::<Result<Vec<_>, _>>()?;
    let total = |shares: &[Moments]| {
        let mut sum = Moments::about(wholes[0].origin);
        for (share, part) in shares.iter().zip(parts) {
            sum.add_scaled(share, part.relative_density);
        }
        sum
    };
    let (sum, earlier) = (total(&wholes), earlier_neighbours(&placed));
    let pairs = earlier.iter().map(Vec::len).sum::<usize>() as f64;
    let share = |index: usize| {
        let (whole, others) = (&wholes[index], &earlier[index]);
        if others.is_empty() {
            return *whole;
        }
        let weight = whole.volume * parts[index].relative_density / sum.volume;
        let affordable = (CHORDS_IN_ALL / pairs).max(CHORDS_IN_EACH / others.len() as f64);
        let count = affordable.max(RAYS[1] * weight.sqrt()).clamp(RAYS[0], RAYS[1]);
        exposed(&placed, index, others, whole, count as u32)
    };
    let shares: Vec<_> = (0..parts.len()).into_par_iter().map(share).collect();
    Ok(if shares == wholes { sum } else { with_symmetry_of(&sum, &total(&shares)) })
}

/// At a density of one.
fn whole(part: &Part) -> Result<Moments, InvalidValue> {
    let (own, placed) = (part.shape.mass_properties(1.0)?, part.placed());
    let mut moments = Moments::about(placed.world(own.centre()));
    moments.add(own.mass(), moments.origin, own.world_inertia(part.orientation.normalize()));
    Ok(moments)
}

/// For each part, the earlier ones that it may overlap.
fn earlier_neighbours(parts: &[PlacedSolid]) -> Vec<Vec<u32>> {
    let shrunk = |part: &PlacedSolid| part.aabb().grown(-TOUCHING * part.shape.inner_radius());
    let boxes: Vec<_> = parts.iter().map(shrunk).collect();
    let item = |(index, aabb): (usize, &Aabb)| Item { centre: aabb.centre(), index };
    let mut leaves: Vec<_> = boxes.iter().enumerate().map(item).collect();
    let mut bvh = Bvh::default();
    bvh.rebuild(&mut leaves, |index| boxes[index]);
    let neighbours = |(index, own): (usize, &Aabb)| {
        let mut found = Vec::new();
        bvh.search(
            |aabb| aabb.overlaps(own),
            |leaf| {
                let other = leaves[leaf].index;
                found.extend((other < index && boxes[other].overlaps(own)).then_some(other as u32));
            },
        );
        found
    };
    boxes.iter().enumerate().map(neighbours).collect()
}

/// What `others` leave of the part of this `index`.
fn exposed(
    parts: &[PlacedSolid],
    index: usize,
    others: &[u32],
    whole: &Moments,
    count: u32,
) -> Moments {
    let part = &parts[index];
    let rays = match part.shape {
        SolidShape::Hull(hull) => {
            let corners: Vec<_> = hull.vertices().iter().map(|&local| part.world(local)).collect();
            Rays::through(&corners, principal_axes(whole.spread()), count)
        }
        shape => Rays::new(part.position, part.axes, shape.size(), count),
    };
    let [mut hidden, mut bare] = [Moments::about(whole.origin); 2];
    let (weight, mut covers) = (rays.weight(), Vec::<Chord>::new());
    for line in rays.lines(index) {
        let Some(own) = chord::through(part, &line) else { continue };
        let add = |sum: &mut Moments, from: f64, to: f64| {
            if from < to {
                sum.add_rod(weight * (to - from), [line.at(from), line.at(to)]);
            }
        };
        let cover =
            |&other: &u32| chord::common(own, chord::through(&parts[other as usize], &line)?);
        covers.clear();
        for next in others.iter().filter_map(cover) {
            match covers.last_mut() {
                Some(last) if chord::common(*last, next).is_some() => {
                    *last = [last[0].min(next[0]), last[1].max(next[1])];
                }
                _ => covers.push(next),
            }
            if covers.last() == Some(&own) {
                break;
            }
        }
        covers.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let mut reached = own[0];
        for &[enter, leave] in &covers {
            add(&mut bare, reached, enter);
            add(&mut hidden, reached.max(enter), leave);
            reached = reached.max(leave);
        }
        add(&mut bare, reached, own[1]);
    }
    // The smaller of the two has the smaller error, and a buried part leaves none at all.
    if bare.volume < hidden.volume {
        return bare;
    }
    let mut rest = *whole;
    if hidden.volume > TOUCHING * whole.volume {
        rest.add_scaled(&hidden, -1.0);
    }
    rest
}
