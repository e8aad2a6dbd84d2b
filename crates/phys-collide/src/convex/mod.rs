//! The nearest points of any two convex shapes, from their support functions alone.

mod difference;
mod epa;
mod gjk;
mod simplex;
mod support;

use phys_core::tolerance;

use self::{difference::Difference, gjk::Outcome};
pub(crate) use self::{
    difference::{Effort, Nearest},
    epa::Polytope,
    support::{Convex, Core},
};

/// Both shapes should lie near the origin. `polytope` is only room to work in.
pub(crate) fn nearest(
    first: &Convex,
    second: &Convex,
    effort: Effort,
    polytope: &mut Polytope,
) -> Nearest {
    if let (Some(sphere), false) = (second.sphere(), first.is_triangle()) {
        let own = first.proximity(sphere.centre);
        let point = sphere.centre - own.normal * own.distance;
        return Nearest { point, normal: own.normal, gap: own.distance - sphere.radius };
    }
    if first.sphere().is_some() {
        return nearest(second, first, effort, polytope).reversed();
    }
    if let Some(found) = on_sides([first, second], effort) {
        return found;
    }
    let difference = Difference::new([first, second], effort);
    match gjk::search(&difference) {
        Outcome::Apart(found) => found,
        Outcome::Touching(simplex) => polytope.expand(&difference, simplex),
    }
}

/// The side of a cylinder is that of a capsule, whose nearest points take a few steps and not dozens.
/// `None` unless every cylinder is met on its side, or is far away.
fn on_sides(shapes: [&Convex; 2], effort: Effort) -> Option<Nearest> {
    let capsules = shapes.map(Convex::as_capsule);
    if capsules.iter().all(Option::is_none) {
        return None;
    }
    let stand_ins = [0, 1].map(|side| capsules[side].as_ref().unwrap_or(shapes[side]));
    let Outcome::Apart(found) = gjk::search(&Difference::new(stand_ins, effort)) else {
        return None;
    };
    if found.gap > effort.margin {
        return Some(found);
    }
    let [first, second] = shapes;
    let gap = first.gap_along(second, found.normal);
    let slack = effort.precision.sqrt() * gap.abs()
        + tolerance::SOLID_IMPACT_GAP * first.thickness().min(second.thickness());
    // The gap along any normal is a lower bound, and the distance of any point is an upper one.
    let is_proved = |side: usize, own: Nearest| {
        let point = shapes[side].on_side_near(own.point, own.normal, 2.0 * gap.abs());
        shapes[1 - side].proximity(point).distance <= gap + slack
    };
    let is_beside =
        |capsule: &Convex| capsule.axes.y_axis.dot(found.normal).powi(2) <= effort.precision;
    let holds = capsules.iter().flatten().all(is_beside)
        && (is_proved(0, found) || is_proved(1, found.reversed()));
    holds.then_some(Nearest { gap, ..found })
}
