//! The mass within a closed mesh whose shells may run through each other.

use phys_core::{InvalidValue, check};

use super::{field::Field, mending::SUBJECT, rays::Rays};
use crate::shape::{
    outline::Outline,
    polyhedron::{Moments, principal_axes},
};

/// The rays that look for an overlap, and those that measure one.
const SEARCH_RAYS: u32 = 1 << 13;
const MEASURE_RAYS: u32 = 1 << 16;

/// Shells only touch if they share less than this share of the volume. It covers rounding to `f32`.
const TOUCHING: f64 = 1e-6;

/// Exact, less an integral over whatever the mesh encloses more than once.
pub(super) fn moments(mesh: &Outline, field: &Field) -> Result<Moments, InvalidValue> {
    let mut moments = Moments::within(mesh);
    if moments.volume <= 0.0 {
        return Err(InvalidValue::new(SUBJECT, "closed about a volume", format_args!("flat")));
    }
    let axes = principal_axes(moments.spread());
    let surplus = |count| surplus(field, &Rays::through(&mesh.vertices, axes, count), &moments);
    if surplus(SEARCH_RAYS).volume.abs() > TOUCHING * moments.volume {
        let surplus = surplus(MEASURE_RAYS);
        moments.add_scaled(&surplus, -1.0);
    }
    check::positive("the volume of a solid's mesh", moments.volume)?;
    moments.mass_properties(moments.volume.recip())?;
    Ok(moments)
}

/// The integrals weigh each point by its winding number. This is the part of that beyond 0 and 1.
fn surplus(field: &Field, rays: &Rays, whole: &Moments) -> Moments {
    let (mut sum, mut crossings) = (Moments::about(whole.origin), Vec::new());
    for line in rays.lines(0) {
        crossings.clear();
        field.for_each_crossing(&line, f64::NEG_INFINITY, |t, step| crossings.push((t, step)));
        // The line has grazed an edge.
        if crossings.iter().map(|crossing| crossing.1).sum::<i32>() != 0 {
            continue;
        }
        crossings.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut winding = 0;
        for (&(from, step), &(to, _)) in crossings.iter().zip(crossings.iter().skip(1)) {
            winding += step;
            let extra = winding - winding.clamp(0, 1);
            if extra != 0 {
                let mass = f64::from(extra) * rays.weight() * (to - from);
                sum.add_rod(mass, [line.at(from), line.at(to)]);
            }
        }
    }
    sum
}
