//! How many substeps a deformable needs on its own.

use phys_core::{Integrator, Reason};

use super::member::Member;
use crate::{
    Deformable, Environment, Method, SoftError,
    environment::DRAG_COEFFICIENT,
    pattern::{Kind, Pattern, RIGID_STRAIN},
};

/// By default the stiffest element alone would turn through the root of this, in radians per substep.
const STIFFEST_SQUARED: f64 = 0.3;

/// Cloth is allowed more than [`RIGID_STRAIN`]. It costs more, and its pins have tethers.
const CLOTH_STRAIN: f64 = 0.033;

/// Cloth with no pins hangs by at most this share of its length. With more, it would slide off.
const LOOSE_SHARE: f64 = 0.8;

/// Wind raises the substeps by at most this factor.
const MOST_HASTE: f64 = 12.0;

/// The share of a square wind's pressure that is allowed for. Loose cloth turns away from it.
const EXPOSURE: f64 = 0.5;

/// The radians that the bound on the fastest mode turns through in a substep: at most, and by default.
const STABLE_ANGLE: f64 = 2.0;
const DEFAULT_ANGLE: f64 = 1.2;

/// A gas is this many times as stiff at half its volume, to which a step may take it.
const GAS_MARGIN: f64 = 4.0;

/// The default for integrators in which every undamped mode grows.
const WARY_ANGLE: f64 = 0.15;

/// An implicit substep costs more than this many of relaxation.
pub(super) const IMPLICIT_COST: f64 = 16.0;

/// It `is_borne` if its pins follow a body that gives way.
pub(super) fn substeps(
    index: usize,
    body: &Deformable,
    environment: &Environment,
    is_borne: bool,
    dt: f64,
) -> Result<u32, SoftError> {
    body.handling.check()?;
    match body.handling.method {
        Method::Relaxation => environment.substeps(index, dt, relaxed_substep(body, environment)),
        Method::Explicit => count_explicit(index, body, environment, is_borne, dt),
        Method::Implicit => match body.gas_rate() {
            0.0 => Ok(environment.substeps.unwrap_or(1)),
            rate => environment.substeps(index, dt, 1.0 / rate.sqrt()),
        },
    }
}

/// What limits those substeps, in `method`.
pub(super) fn reason(body: &Deformable, method: Method, environment: &Environment) -> Reason {
    match method {
        Method::Explicit => Reason::Explicit,
        Method::Implicit if body.gas_rate() == 0.0 => Reason::None,
        Method::Implicit => Reason::Gas,
        Method::Relaxation => match relaxed_substep(body, environment) {
            f64::INFINITY => Reason::None,
            longest if longest == firm_substep(body, environment) => Reason::Length,
            _ if body.gas_rate() > body.pattern.stiffest => Reason::Gas,
            _ => Reason::Stiffness,
        },
    }
}

/// The longest substep in which relaxation follows every element, and holds what cannot stretch.
fn relaxed_substep(body: &Deformable, environment: &Environment) -> f64 {
    let resolved = (STIFFEST_SQUARED / body.pattern.stiffest.max(body.gas_rate())).sqrt();
    resolved.min(firm_substep(body, environment))
}

/// Implicit members relax instead, if the rest of their island keeps its substeps nearly short enough.
/// A contact with the rest would come after their solve, and strain them. Cloth that cannot stretch,
/// and jelly with ties, keep the solver on which their stiffness depends.
pub(super) fn spare_implicit(members: &mut [Member]) {
    let others = members.iter().filter(|member| !member.is_implicit());
    let shared = others.map(|member| member.longest).fold(f64::INFINITY, f64::min);
    for member in members.iter_mut().filter(|member| member.is_implicit()) {
        let (body, is_free) = (member.body, member.environment.substeps.is_none());
        let Pattern { kind, is_inextensible, embedding, .. } = &*body.pattern;
        let may_relax = !(*is_inextensible && *kind == Kind::Cloth) && embedding.is_none();
        let longest = relaxed_substep(body, member.environment);
        if is_free && may_relax && shared < IMPLICIT_COST * longest {
            (member.method, member.longest) = (Method::Relaxation, longest.min(member.longest));
        }
    }
}

/// The strain that its own weight gives at the top, in what cannot stretch.
pub(super) fn own_strain(&Member { body, environment, method, longest: h, .. }: &Member) -> f64 {
    let pattern = &*body.pattern;
    match method {
        Method::Relaxation => sweep_strain(pattern) * (h / firm_substep(body, environment)).powi(2),
        method => RIGID_STRAIN * pattern.least_compliance(method) / pattern.rigid_compliance,
    }
}

fn sweep_strain(pattern: &Pattern) -> f64 {
    if pattern.kind == Kind::Cloth { CLOTH_STRAIN } else { RIGID_STRAIN }
}

/// The longest substep in which one sweep holds what cannot stretch, under its weight and the wind.
fn firm_substep(body: &Deformable, environment: &Environment) -> f64 {
    let pattern = &*body.pattern;
    if !pattern.is_inextensible {
        return f64::INFINITY;
    }
    let pressure =
        0.5 * DRAG_COEFFICIENT * environment.air_density * environment.wind.length_squared();
    let added = EXPOSURE * pressure * pattern.area / environment.load();
    let has_pins = body.inverse_masses.contains(&0.0);
    // Without pins it would be carried along, not stretched.
    let is_loaded = added > 0.0 && has_pins;
    // Folds that lie on each other need the substeps to come to rest.
    let is_loose = pattern.kind == Kind::Cloth && !has_pins && !body.handling.self_collision;
    let hanging = pattern.length * if is_loose { LOOSE_SHARE } else { 1.0 };
    let haste = if is_loaded { (1.0 + added / pattern.mass).sqrt().min(MOST_HASTE) } else { 1.0 };
    // A sweep yields as if each spring had the compliance h²/m. The top one bears all the weight.
    let firm = pattern.spacing * (sweep_strain(pattern) / (environment.load() * hanging)).sqrt();
    firm / haste
}

fn count_explicit(
    index: usize,
    body: &Deformable,
    environment: &Environment,
    is_borne: bool,
    dt: f64,
) -> Result<u32, SoftError> {
    // A clamp that a body bears has light points of its own.
    let fastest =
        body.pattern.fastest * if is_borne && body.pattern.is_clamped() { 4.0 } else { 1.0 };
    let fastest = fastest + GAS_MARGIN * body.gas_rate();
    let decay = 0.5 * (body.handling.damping_time * fastest + environment.drag);
    let rate = decay + (decay * decay + fastest).sqrt();
    let is_steady = [Integrator::Verlet, Integrator::SymplecticEuler, Integrator::Rk4]
        .contains(&environment.integrator);
    let longest = if is_steady { DEFAULT_ANGLE } else { WARY_ANGLE } / rate;
    let count = environment.substeps(index, dt, longest)?;
    if rate * dt > STABLE_ANGLE * f64::from(count) {
        Err(SoftError::too_stiff(index, count, longest))
    } else {
        Ok(count)
    }
}
