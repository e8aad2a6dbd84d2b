//! The force between two particles that overlap, for one lane or for eight.
//!
//! Along the normal there is a spring and a dashpot, which never pull. Sliding and rolling each have
//! a spring and a dashpot in series with a Coulomb slider (Cundall and Strack; Luding). All are worked
//! out per unit of reduced mass, which keeps dust and boulders within the range of `f32`.
//!
//! Swapping the two sides negates the force to the last bit, so each particle can sum its own.
//!
//! The law has three parts, so that [rows](super::rows) can wait for roots and divisions together.

use phys_lanes::{Real, Vector};

/// How hard overlapping particles push back.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum GrainLaw {
    /// Elastic spheres (Hertz and Mindlin): `F = 4/3 E* √R* δ^(3/2)`, and a tangential stiffness
    /// of `8 G* √(R* δ)`.
    #[default]
    Hertz,
    /// A linear spring: `F = k δ`, and a tangential stiffness of `2/7 k`.
    Hooke {
        /// `k`, in N/m.
        stiffness: f64,
    },
}

/// The most of a speed that the normal dashpot, and the other two, may take out in one substep.
const GREATEST_DAMPING: f32 = 0.5;
const GREATEST_SHEAR_DAMPING: f32 = 0.15;

/// What holds for every contact of a substep.
#[derive(Clone, Copy, Debug)]
pub(super) struct Terms {
    pub(super) is_hertz: bool,
    pub(super) resists_rolling: bool,
    /// How long the displacements grow for. It is zero for a look that changes nothing.
    pub(super) duration: f32,
    /// One over the substep.
    pub(super) rate: f32,
}

/// What two materials make of a contact.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pairing<R> {
    /// `2 E*`, or `k`.
    pub(super) modulus: R,
    /// The tangential stiffness over the normal one.
    pub(super) shear: R,
    /// Each dashpot's rate over the normal spring's frequency.
    pub(super) damping: R,
    pub(super) shear_damping: R,
    pub(super) friction: R,
    pub(super) rolling_friction: R,
}

/// A particle, and then what it touches.
#[derive(Clone, Copy, Debug)]
pub(super) struct Kinematics<R> {
    /// Towards the particle.
    pub(super) normal: Vector<R>,
    /// How fast the normal is changing, per second.
    pub(super) swing: Vector<R>,
    /// Zero if they are apart.
    pub(super) overlap: R,
    pub(super) reduced_radius: R,
    pub(super) reduced_mass: R,
    pub(super) inverse_mass_sum: R,
    /// The particle's, from the other's.
    pub(super) velocity: Vector<R>,
    pub(super) spins: [Vector<R>; 2],
    /// From each centre to the point of contact.
    pub(super) levers: [R; 2],
}

/// The normal spring at its present overlap.
#[derive(Clone, Copy, Debug)]
pub(super) struct NormalSpring<R> {
    /// The slope of its force, over the reduced mass.
    stiffness: R,
    frequency: R,
}

/// The forces of a contact, before the sliders have given way.
#[derive(Clone, Copy, Debug)]
pub(super) struct Trial<R> {
    pressing: R,
    sliding: Friction<R>,
    rolling: Friction<R>,
}

/// The force that a slider would need to stick, and the share of it that it can give.
#[derive(Clone, Copy, Debug)]
struct Friction<R> {
    sticking: Vector<R>,
    share: R,
}

/// The tangential displacement and the rolling displacement, in metres.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Displacement<R> {
    pub(super) slip: Vector<R>,
    pub(super) roll: Vector<R>,
}

/// What a contact does to the particle.
#[derive(Clone, Copy, Debug)]
pub(super) struct Push<R> {
    pub(super) force: Vector<R>,
    /// About its centre.
    pub(super) torque: Vector<R>,
}

impl Terms {
    /// The slope of the normal force.
    #[inline(always)]
    fn stiffness<R: Real>(&self, pairing: &Pairing<R>, motion: &Kinematics<R>) -> R {
        if self.is_hertz {
            pairing.modulus * (motion.reduced_radius * motion.overlap).root()
        } else {
            pairing.modulus
        }
    }

    #[inline(always)]
    pub(super) fn normal_spring<R: Real>(
        &self,
        pairing: &Pairing<R>,
        motion: &Kinematics<R>,
    ) -> NormalSpring<R> {
        let stiffness = self.stiffness(pairing, motion) * motion.inverse_mass_sum;
        NormalSpring { stiffness, frequency: stiffness.root() }
    }

    /// Draws the springs of `strain` further, and fills in `trial`.
    #[inline(always)]
    pub(super) fn try_sticking<R: Real>(
        &self,
        pairing: &Pairing<R>,
        motion: &Kinematics<R>,
        &NormalSpring { stiffness, frequency }: &NormalSpring<R>,
        strain: &mut Displacement<R>,
        trial: &mut Trial<R>,
    ) {
        let Kinematics { normal, swing, overlap, velocity, spins, levers, .. } = *motion;
        let (zero, rate, parting) =
            (overlap.constant(0.0), overlap.constant(self.rate), velocity.fused_dot(normal));

        // A contact that began within this substep has been damped only since then.
        let closing = (-parting).at_most(overlap * rate);
        let damping = (pairing.damping * frequency).at_most(rate * zero.constant(GREATEST_DAMPING));
        let spring =
            stiffness * overlap * zero.constant(if self.is_hertz { 2.0 / 3.0 } else { 1.0 });
        trial.pressing = damping.fused(closing, spring).at_least(zero);

        let slider = Slider {
            normal,
            duration: zero.constant(self.duration),
            stiffness: stiffness * pairing.shear,
            damping: (pairing.shear_damping * frequency)
                .at_most(rate * zero.constant(GREATEST_SHEAR_DAMPING)),
        };
        // The velocities are half a substep older than the normal. Taken with that normal, a twist
        // would pass for slip, which can hold a fine particle in orbit between two coarse ones. So slip
        // takes the normal of their time, as LAMMPS's `synchronized_verlet` does.
        let earlier_normal = swing.fused(zero.constant(-0.5 * self.duration), normal);
        let sliding = normal.fused(-parting, velocity)
            - (spins[0] * levers[0] + spins[1] * levers[1]).fused_cross(earlier_normal);
        trial.sliding = slider.hold(sliding, pairing.friction * trial.pressing, &mut strain.slip);
        if self.resists_rolling {
            let rolling = (spins[0] - spins[1]).across(normal) * motion.reduced_radius;
            trial.rolling =
                slider.hold(rolling, pairing.rolling_friction * trial.pressing, &mut strain.roll);
        }
    }

    /// Lets the sliders give way. One with no load forgets its spring, so a contact that opens
    /// leaves nothing behind.
    #[inline(always)]
    pub(super) fn give_way<R: Real>(
        &self,
        motion: &Kinematics<R>,
        trial: &Trial<R>,
        strain: &mut Displacement<R>,
    ) -> Push<R> {
        let Kinematics { normal, reduced_mass: mass, .. } = *motion;
        let friction = trial.sliding.sticking * -(trial.sliding.share * mass);
        let mut torque = friction.fused_cross(normal) * motion.levers[0];
        strain.slip = strain.slip * trial.sliding.share;
        if self.resists_rolling {
            torque = torque
                - trial.rolling.sticking * (trial.rolling.share * mass * motion.reduced_radius);
            strain.roll = strain.roll * trial.rolling.share;
        }
        Push { force: normal.fused(trial.pressing * mass, friction), torque }
    }

    /// The whole law.
    #[inline(always)]
    pub(super) fn push<R: Real>(
        &self,
        pairing: &Pairing<R>,
        motion: &Kinematics<R>,
        strain: &mut Displacement<R>,
    ) -> Push<R> {
        let mut trial = Trial::filled(motion.overlap);
        self.try_sticking(
            pairing,
            motion,
            &self.normal_spring(pairing, motion),
            strain,
            &mut trial,
        );
        self.give_way(motion, &trial, strain)
    }

    /// What the springs hold, in joules.
    #[inline(always)]
    pub(super) fn energy<R: Real>(
        &self,
        pairing: &Pairing<R>,
        motion: &Kinematics<R>,
        Displacement { slip, roll }: &Displacement<R>,
    ) -> R {
        let (overlap, drawn) = (motion.overlap, slip.dot(*slip) + roll.dot(*roll));
        let normal =
            overlap * overlap * overlap.constant(if self.is_hertz { 4.0 / 15.0 } else { 0.5 });
        self.stiffness(pairing, motion) * (normal + pairing.shear * drawn * overlap.constant(0.5))
    }
}

/// A spring and a dashpot in the tangent plane, which slip together.
struct Slider<R> {
    normal: Vector<R>,
    duration: R,
    stiffness: R,
    damping: R,
}

impl<R: Real> Slider<R> {
    #[inline(always)]
    fn hold(&self, speed: Vector<R>, limit: R, drawn: &mut Vector<R>) -> Friction<R> {
        *drawn =
            self.normal.fused(-drawn.fused_dot(self.normal), speed.fused(self.duration, *drawn));
        let sticking = drawn.fused(self.stiffness, speed * self.damping);
        let enough = limit.at_least(limit.constant(f32::MIN_POSITIVE));
        Friction { sticking, share: limit / sticking.fused_dot(sticking).root().at_least(enough) }
    }
}

impl<R: Real> Trial<R> {
    #[inline(always)]
    pub(super) fn filled(any: R) -> Self {
        let hold = Friction { sticking: Vector([any; 3]), share: any };
        Self { pressing: any, sliding: hold, rolling: hold }
    }
}
