//! Convex decomposition: cuts a closed mesh with planes, and takes the hull of each part.
//!
//! Each shell is first cut [exactly](exact). Those that would need too many pieces are cut
//! [approximately](approximate).

mod approximate;
mod boundary;
mod chunk;
mod cut;
mod deviation;
mod exact;
mod fit;
mod merge;
mod reflex;
mod sightlines;
mod simplify;
mod target;

use phys_core::InvalidValue;

pub use self::fit::Fit;
use self::target::Target;
use super::{Compound, field::Field, mending::SUBJECT};
use crate::shape::{hull::Hull, outline::Outline, polyhedron::Moments};

/// The most chunks into which one shell is cut exactly.
const MOST_EXACT: usize = 512;

/// `field` and `moments` are those of `mesh`, which is mended.
pub(super) fn decompose(
    mesh: &Outline,
    field: &Field,
    moments: &Moments,
) -> Result<(Vec<Hull>, Fit), InvalidValue> {
    let target = Target::new(mesh, field, moments);
    let shells = boundary::chunks(mesh, target.flat);
    let most = MOST_EXACT.min(Compound::MAX_PARTS / 2 / shells.len().max(1));
    let (mut pieces, mut curved) = (Vec::new(), Vec::new());
    for shell in shells {
        match exact::pieces(&shell, &target, most) {
            Some(hulls) => pieces.extend(hulls),
            None => curved.push(shell),
        }
    }
    let (hulls, probes) = approximate::pieces(curved, &target);
    pieces.extend(hulls);
    if pieces.is_empty() {
        return Err(InvalidValue::new(SUBJECT, "closed about a volume", format_args!("flat")));
    }
    let fit = Fit::measure(&pieces, &probes, mesh, field, moments.volume);
    Ok((pieces, fit))
}
