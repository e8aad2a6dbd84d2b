//! A rope, a cloth or a jelly: point masses and the elements between them.

use std::{collections::BTreeMap, sync::Arc};

use glam::DVec3;
use phys_core::{InvalidValue, check};

use crate::{
    Effort, Handling, Totals,
    embedding::Edits,
    fabric::{Inspector, laws::Law, strain_at},
    pattern::Pattern,
    tethers::Tethers,
};

/// A rope, a cloth or a jelly. Make one with [`Rope`](crate::Rope), [`Cloth`](crate::Cloth),
/// [`Jelly`](crate::Jelly) or [`MeshJelly`](crate::MeshJelly), and step it with a [`SoftSolver`](crate::SoftSolver).
#[derive(Clone, Debug)]
pub struct Deformable {
    /// Its solver, damping and contact.
    pub handling: Handling,
    pub(crate) pattern: Arc<Pattern>,
    /// These three are by slot.
    pub(crate) positions: Vec<DVec3>,
    pub(crate) velocities: Vec<DVec3>,
    /// Zero where it is pinned.
    pub(crate) inverse_masses: Vec<f64>,
    /// Which slots the explicit solver's last substep left in contact. Empty for the others.
    pub(crate) touched: Vec<bool>,
    /// Whether a point may be inside a solid, or a jelly inside out, from having been put there.
    pub(crate) may_be_sunk: bool,
    /// How many times as stiff a load had made it by the end of the last step, if it cannot stretch.
    pub(crate) firmness: f64,
    /// Where each pin is in the frame of the collider that carries it. Empty until one does.
    pub(crate) attachments: Vec<DVec3>,
    /// The pinned slots that the next step moves, and where to.
    pub(crate) leads: BTreeMap<usize, DVec3>,
    /// `None` once the pins have changed.
    pub(crate) tethers: Option<Arc<Tethers>>,
    pub(crate) edits: Edits,
    pub(crate) effort: Effort,
}

impl Deformable {
    pub(crate) fn new(pattern: Pattern, thickness: f64) -> Self {
        let (method, convergence, damping_time) = Default::default();
        let inverse = |&mass: &f64| if mass > 0.0 { 1.0 / mass } else { 0.0 };
        Self {
            handling: Handling {
                method,
                convergence,
                damping_time,
                thickness,
                friction: 0.5,
                self_collision: true,
            },
            positions: pattern.rest.clone(),
            velocities: vec![DVec3::ZERO; pattern.rest.len()],
            inverse_masses: pattern.masses.iter().map(inverse).collect(),
            pattern: Arc::new(pattern),
            touched: Vec::new(),
            may_be_sunk: true,
            firmness: 1.0,
            attachments: Vec::new(),
            leads: BTreeMap::new(),
            tethers: None,
            edits: Edits::default(),
            effort: Effort::default(),
        }
    }

    /// Where each point is, in order of index.
    pub fn positions(&self) -> impl ExactSizeIterator<Item = DVec3> {
        self.pattern.slots.iter().map(|&slot| self.positions[slot as usize])
    }

    /// The velocity of each point, in order of index.
    pub fn velocities(&self) -> impl ExactSizeIterator<Item = DVec3> {
        self.pattern.slots.iter().map(|&slot| self.velocities[slot as usize])
    }

    /// Its surface, as indices of points. A rope has none: it runs through its points in order.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.pattern.triangles
    }

    /// Whether it is cloth, on which the air presses.
    pub fn is_cloth(&self) -> bool {
        self.pattern.kind == crate::pattern::Kind::Cloth
    }

    /// Moves a point. A pinned one then stays there.
    pub fn set_position(&mut self, point: usize, position: DVec3) -> Result<(), InvalidValue> {
        let slot = self.slot("point", point)?;
        let before =
            std::mem::replace(&mut self.positions[slot], check::bounded("position", position)?);
        self.follow_position(slot, before);
        self.may_be_sunk = true;
        self.attachments.clear();
        Ok(())
    }

    /// Sets a point's velocity. A pinned one ignores it.
    pub fn set_velocity(&mut self, point: usize, velocity: DVec3) -> Result<(), InvalidValue> {
        let slot = self.slot("point", point)?;
        self.velocities[slot] = check::bounded("velocity", velocity)?;
        self.follow_velocity(slot);
        Ok(())
    }

    /// Holds a point where it is, or lets it go.
    pub fn set_pinned(&mut self, point: usize, is_pinned: bool) -> Result<(), InvalidValue> {
        let slot = self.slot("pin", point)?;
        let mass = self.pattern.masses[slot];
        self.inverse_masses[slot] = if is_pinned || mass == 0.0 { 0.0 } else { 1.0 / mass };
        self.tethers = None;
        self.attachments.clear();
        self.leads.remove(&slot);
        self.follow_pin(slot);
        Ok(())
    }

    /// Whether `point` is the index of a pinned point.
    pub fn is_pinned(&self, point: usize) -> bool {
        self.slot("point", point).is_ok_and(|slot| self.inverse_masses[slot] == 0.0)
    }

    /// Has the next step take a pinned point steadily to `target`, where it then stays.
    ///
    /// [`Self::set_position`] would jerk its neighbours after it in a single substep. A snapshot
    /// does not hold a move that has yet to be made.
    pub fn lead_pin(&mut self, point: usize, target: DVec3) -> Result<(), InvalidValue> {
        let slot = self.slot("pin", point)?;
        if !self.is_pinned(point) {
            return Err(InvalidValue::new("pin", "a pinned point", point));
        }
        self.leads.insert(slot, check::bounded("target", target)?);
        self.follow_lead(slot);
        Ok(())
    }

    /// What the implicit solver spent on its last step, or nothing with another solver. Those near
    /// enough to touch are solved together, and share their figures.
    pub fn effort(&self) -> Effort {
        self.effort
    }

    /// Its energy and momentum.
    pub fn totals(&self) -> Totals {
        let mut energy = Energy { body: self, sum: self.gas_energy() + self.tie_energy() };
        self.pattern.fabric.inspect(&mut energy);
        let mut totals = Totals { elastic_energy: energy.sum, ..Totals::default() };
        for slot in (0..self.positions.len()).filter(|&slot| self.inverse_masses[slot] > 0.0) {
            totals.add_point(
                self.pattern.masses[slot],
                self.positions[slot],
                self.velocities[slot],
            );
        }
        totals
    }

    /// [`Self::totals`] with the pins, which have a mass when a dynamic body carries them.
    pub fn borne_totals(&self) -> Totals {
        let mut totals = self.totals();
        for slot in (0..self.positions.len()).filter(|&slot| self.inverse_masses[slot] == 0.0) {
            totals.add_point(
                self.pattern.borne_mass(slot),
                self.positions[slot],
                self.velocities[slot],
            );
        }
        totals
    }

    fn slot(&self, name: &'static str, point: usize) -> Result<usize, InvalidValue> {
        let slots = &self.pattern.slots;
        let missing =
            || InvalidValue::new(name, format!("an index from 0 to {}", slots.len() - 1), point);
        slots.get(point).map(|&slot| slot as usize).ok_or_else(missing)
    }

    pub(crate) fn rigid_compliance(&self) -> f64 {
        self.pattern.least_compliance(self.handling.method)
    }
}

struct Energy<'a> {
    body: &'a Deformable,
    sum: f64,
}

impl Inspector for Energy<'_> {
    fn inspect<const N: usize>(&mut self, law: &impl Law<N>, slots: [usize; N]) {
        // What cannot stretch is a spring only to the explicit solver. The others damp its strain away.
        let is_spring =
            law.compliance() == 0.0 && self.body.handling.method == crate::Method::Explicit;
        let compliance = if is_spring { self.body.rigid_compliance() } else { law.compliance() };
        if compliance > 0.0 {
            let strain = strain_at(law, slots, &self.body.positions).value;
            self.sum += 0.5 * strain * strain / compliance;
        }
    }
}
