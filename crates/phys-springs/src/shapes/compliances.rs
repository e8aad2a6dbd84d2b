//! How far a cloth's elements give.

use phys_core::{InvalidValue, check, laws::GRAVITY};

use super::compliance;
use crate::Cloth;

/// The default shear stiffness, over the tension from hanging by one edge.
const DRAPING_SHEAR: f64 = 0.5;

/// Closed cloth that "cannot stretch" would do so by this share under the tension of its gas and its
/// weight. Rigid threads would not do: they lock a closed surface, which then flutters.
const INFLATED_STRAIN: f64 = 0.006;

/// One over each stiffness.
#[derive(Clone, Copy)]
pub(super) struct Compliances {
    pub(super) stretch: f64,
    pub(super) shear: f64,
    pub(super) bending: f64,
}

impl Cloth {
    /// `volume` is what its gas fills.
    pub(super) fn compliances(
        &self,
        area: f64,
        length: f64,
        volume: f64,
    ) -> Result<Compliances, InvalidValue> {
        let tension = check::within("mass", self.mass, check::MASS)? / area * GRAVITY * length;
        let shear = self.shear.unwrap_or((DRAPING_SHEAR * tension).min(self.stiffness));
        let mut stretch = compliance(self.stiffness)?;
        if stretch == 0.0 && self.pressure > 0.0 {
            // By Laplace's law. This is a tube's tension, and a third more than a ball's.
            stretch = INFLATED_STRAIN / (tension + 2.0 * self.pressure * volume / area);
        }
        Ok(Compliances {
            stretch,
            shear: 1.0 / check::non_negative("shear", shear)?.abs(),
            bending: 1.0 / check::non_negative("bending", self.bending)?.abs(),
        })
    }
}
