//! Dan Andersson's angular impact time coefficient.

use glam::DVec3;

/// The coefficient applies only to contacts further than this from the centre, in metres.
const LEAST_LEVER: f64 = 1.0;

/// Scales the spin that an off-centre impact gives, as if the contact lasted only part of a step.
///
/// The coefficient has units of 1/m², does not conserve angular momentum, and exceeds 1 for
/// slender bodies. All vectors are in the body's principal frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AngularTime {
    /// The standard impulse.
    #[default]
    Off,
    /// [`Self::full`].
    Full,
    /// [`Self::inverse_square`].
    InverseSquare,
}

impl AngularTime {
    /// `|Δw| / |Δwr|`, where `Δw = (r × J) / I` and `Δwrᵢ = Δwᵢ (|r|² − rᵢ²)`, for principal
    /// `moments` `I`, a `lever` `r` and an `impulse` `J`. It is 1 if the impulse gives no spin.
    pub fn full(moments: DVec3, lever: DVec3, impulse: DVec3) -> f64 {
        let direction = (lever.cross(impulse) / moments).normalize_or_zero();
        let at_rim = (direction * (lever.length_squared() - lever * lever)).length();
        if at_rim > 0.0 { 1.0 / at_rim } else { 1.0 }
    }

    /// The shortcut `1 / |r|²`. It is 1 at the centre.
    pub fn inverse_square(lever: DVec3) -> f64 {
        if lever == DVec3::ZERO { 1.0 } else { 1.0 / lever.length_squared() }
    }

    /// What an impact's angular impulse is multiplied by: 1 when off, or within 1 m of the centre.
    #[inline]
    pub fn coefficient(self, moments: DVec3, lever: DVec3, impulse: DVec3) -> f64 {
        match self {
            _ if lever.length_squared() <= LEAST_LEVER * LEAST_LEVER => 1.0,
            Self::Off => 1.0,
            Self::Full => Self::full(moments, lever, impulse),
            Self::InverseSquare => Self::inverse_square(lever),
        }
    }
}
