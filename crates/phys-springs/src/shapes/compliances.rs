//! How far a cloth's elements give.

use phys_core::{InvalidValue, check, laws::GRAVITY};

use super::compliance;
use crate::Cloth;

/// The default shear stiffness, over the tension from hanging by one edge.
const DRAPING_SHEAR: f64 = 0.5;

/// One over each stiffness.
#[derive(Clone, Copy)]
pub(super) struct Compliances {
    pub(super) stretch: f64,
    pub(super) shear: f64,
    pub(super) bending: f64,
}

impl Cloth {
    pub(super) fn compliances(&self, area: f64, length: f64) -> Result<Compliances, InvalidValue> {
        let tension = check::within("mass", self.mass, check::MASS)? / area * GRAVITY * length;
        let shear = self.shear.unwrap_or((DRAPING_SHEAR * tension).min(self.stiffness));
        Ok(Compliances {
            stretch: compliance(self.stiffness)?,
            shear: 1.0 / check::non_negative("shear", shear)?.abs(),
            bending: 1.0 / check::non_negative("bending", self.bending)?.abs(),
        })
    }
}
