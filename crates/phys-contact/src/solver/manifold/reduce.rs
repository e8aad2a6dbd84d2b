//! Sums up a manifold as reduced manifolds, of at most four points that share a normal.

use glam::{DVec3, Vec3};
use phys_collide::{Contact, Form, Primitive, SolidShape};

use crate::pairs::{POINTS, ReducedManifold, SAME_WAY};

/// The least cosine between the normals of one manifold.
const SAME_NORMAL: f64 = 0.9997;

/// The first corner is the deepest, as measured from a plane with this slope. Without it, rounding
/// would choose other corners of a flat contact in each step.
pub(super) const FAVOURED_SLOPE: DVec3 = DVec3::new(0.0031, 0.0043, 0.0053);

/// The sine of the least slope whose direction is favoured in place of that.
const LEAST_LEAN: f64 = 0.01;

/// A point that adds less than this share of the body's size to a manifold is left out.
pub(super) const LEAST_SPREAD: f64 = 1e-4;

/// A manifold that has just been found.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct NewManifold {
    pub(super) manifold: ReducedManifold,
    /// How many of its points are in use.
    pub(super) count: usize,
    pub(super) gaps: [f32; POINTS],
    /// The piece and the parts of its deepest point.
    pub(super) piece: usize,
    pub(super) parts: [u32; 2],
}

impl NewManifold {
    /// With the normal of the `deepest`, and the points of up to four `contacts` from the body's `centre`.
    #[inline(always)]
    pub(super) fn of(deepest: &Contact, contacts: &[Contact], centre: DVec3) -> Self {
        let mut own = Self {
            piece: deepest.piece,
            parts: deepest.parts,
            count: contacts.len(),
            ..Self::default()
        };
        own.manifold.normal = deepest.normal.as_vec3();
        for (place, contact) in contacts.iter().enumerate() {
            own.manifold.points[place] =
                (contact.point - centre + contact.normal * contact.gap).as_vec3();
            own.gaps[place] = contact.gap as f32;
        }
        own
    }

    /// Whether its points go round the rim of `shape`, which is then a cylinder on its end.
    #[inline]
    pub(super) fn is_rim_of(&self, shape: &SolidShape) -> bool {
        const ROUND: f32 = 0.1;
        let Some(Form::Cylinder { radius, .. }) = shape.primitive().map(Primitive::form) else {
            return false;
        };
        let (points, radius) = (self.manifold.points, radius as f32);
        let centre = points.iter().sum::<Vec3>() / POINTS as f32;
        self.count == POINTS
            && points.iter().all(|own| (own.distance(centre) - radius).abs() < ROUND * radius)
    }
}

/// What the points of a body are measured by.
pub(super) struct Scale {
    pub(super) centre: DVec3,
    pub(super) radius: f64,
    /// Points within this of the deepest bear the body, and are kept before any that merely may.
    pub(super) level: f64,
    /// Where its load pushes it. A round foot keeps the point that it would tip over.
    pub(super) lean: DVec3,
}

/// Adds one for each group of `contacts` that face one way and have one `owner`. It uses
/// them up.
pub(super) fn reduce<Owner: PartialEq>(
    contacts: &mut Vec<Contact>,
    body: &Scale,
    owner: impl Fn(&Contact) -> Owner,
    new_manifolds: &mut Vec<NewManifold>,
) {
    let mut rest = &mut contacts[..];
    while let Some(&deepest) = rest.iter().min_by(|a, b| a.gap.total_cmp(&b.gap)) {
        let mut count = 0;
        for index in 0..rest.len() {
            let normal = rest[index].normal;
            let is_apart = normal.dot(deepest.normal) < SAME_NORMAL && normal != deepest.normal;
            if !is_apart && owner(&rest[index]) == owner(&deepest) {
                rest.swap(index, count);
                count += 1;
            }
        }
        let group;
        (group, rest) = rest.split_at_mut(count);
        // Two parts that meet at a seam give the same point twice.
        let is_of_one_part = group.iter().all(|own| own.parts == deepest.parts);
        let kept =
            if count <= POINTS && is_of_one_part { count } else { widest(group, &deepest, body) };
        new_manifolds.push(NewManifold::of(&deepest, &group[..kept], body.centre));
    }
    contacts.clear();
}

/// Moves the corners of a large quadrilateral to the front, and returns how many they are.
fn widest(group: &mut [Contact], deepest: &Contact, body: &Scale) -> usize {
    let promote =
        |group: &mut [Contact], place: usize, least: f64, merit: &dyn Fn(&Contact) -> f64| {
            let bears = |index: usize| group[index].gap - deepest.gap <= body.level;
            let merits =
                (place..group.len()).map(|index| ((bears(index), merit(&group[index])), index));
            let worthy = merits.filter(|own| own.0.1 > least);
            worthy.reduce(|best, next| if next.0 > best.0 { next } else { best }).map_or(
                place,
                |(_, index)| {
                    group.swap(place, index);
                    place + 1
                },
            )
        };
    let (normal, centre, least) = (deepest.normal, body.centre, LEAST_SPREAD * body.radius);
    let downhill = body.lean.normalize_or_zero().reject_from_normalized(normal);
    let favoured = if downhill.length() > LEAST_LEAN {
        downhill.normalize() * FAVOURED_SLOPE.length()
    } else {
        FAVOURED_SLOPE
    };
    promote(group, 0, f64::NEG_INFINITY, &|contact| {
        (contact.point - centre).dot(favoured) - contact.gap
    });
    let first = group[0].point;
    if promote(group, 1, least * least, &|contact| contact.point.distance_squared(first)) == 1 {
        return 1;
    }
    let left = normal.cross(group[1].point - first).normalize_or_zero();
    let kept = promote(group, 2, least, &|contact| (contact.point - first).dot(left));
    let kept_both = promote(group, kept, least, &|contact| (first - contact.point).dot(left));
    if kept_both != 3 {
        return kept_both;
    }
    // The first two lie along one edge, so the fourth is across another side of the triangle.
    let [a, b, c] = [0, 1, 2].map(|place| group[place].point);
    let up = normal * (b - a).cross(c - a).dot(normal).signum();
    let outwards = [c - b, a - c].map(|side| side.cross(up).normalize_or_zero());
    promote(group, 3, least, &|contact| {
        (contact.point - c).dot(outwards[0]).max((contact.point - c).dot(outwards[1]))
    })
}

impl ReducedManifold {
    /// Moves each point's impulse, times `scale`, to the nearest point of the `heirs` that face its way.
    pub(super) fn pass_on(&self, heirs: &mut [NewManifold], scale: f32) {
        let per_total = 1.0 / self.total().normal;
        for (point, normal_impulse) in self
            .points
            .into_iter()
            .zip(self.normal_impulse)
            .filter(|&(_, normal_impulse)| normal_impulse > 0.0)
        {
            let mut nearest = (f32::INFINITY, 0, 0);
            for (index, NewManifold { manifold, count, .. }) in heirs.iter().enumerate() {
                for (place, other) in manifold.points[..*count].iter().enumerate() {
                    let distance = other.distance_squared(point);
                    if (distance < nearest.0) & (manifold.normal.dot(self.normal) > SAME_WAY) {
                        nearest = (distance, index, place);
                    }
                }
            }
            if nearest.0.is_finite() {
                let (heir, share) =
                    (&mut heirs[nearest.1].manifold, scale * normal_impulse * per_total);
                heir.normal_impulse[nearest.2] += normal_impulse * scale;
                heir.friction += self.friction * share;
                heir.twist += self.twist * share;
                heir.roll += self.roll * share;
            }
        }
    }
}
