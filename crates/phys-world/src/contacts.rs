//! The forces in resting contacts.

use glam::DVec3;
use hecs::World;
use phys_contact::{Bearing, Collider, GrainContact};
use phys_core::laws::COINCIDENT_NORMAL;

use crate::{
    BodyId, Motion, Physics, StepError,
    motion::{Ballistic, Sources},
    storage::{Borrows, Row, Tables},
};

/// A resting contact that bore a load at the end of the last step. A flat face counts as one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contact {
    /// The body that the force is on.
    pub body: BodyId,
    /// The body that pushes it, or `None` for a plane, a container or a mesh.
    pub other: Option<BodyId>,
    /// The centre of pressure.
    pub point: DVec3,
    /// The unit normal, towards `body`.
    pub normal: DVec3,
    /// In newtons, with friction.
    pub force: DVec3,
}

impl Physics {
    /// The resting contacts of bodies with each other, and with planes and meshes.
    pub fn contacts(&mut self, world: &World) -> Result<Vec<Contact>, StepError> {
        let borrows = Borrows::of(world)?;
        let tables = Tables(&borrows.tables());
        if self.settings.grain_law().is_some() {
            return self.grain_contacts(world, &tables);
        }
        self.update_roster(world, &tables)?;
        let find = |index: usize| {
            let id = self.solved.bodies[index].id;
            let is_in_place = self.roster.bodies.get(index).is_some_and(|member| member.id == id);
            let index = if is_in_place { index } else { self.roster.index_of(id)? };
            Some((id, tables.row(&self.roster.bodies[index])))
        };
        let mobility = |row: Row| if row.motion == Motion::Dynamic { 1.0 / row.mass } else { 0.0 };
        let describe = |bearing: Bearing| {
            let (body, row) = find(bearing.body)?;
            let (other, far) =
                if let Some(other) = bearing.other { Some(find(other)?) } else { None }.unzip();
            let normal = bearing
                .normal
                .or(far.map(|far| self.settings.periodic.nearest(row.position - far.position)))?
                .normalize_or(COINCIDENT_NORMAL);
            let point = row.position + bearing.lever.unwrap_or(normal * -row.thickness());
            let force = (normal * bearing.normal_impulse + bearing.friction)
                / (mobility(row) + far.map_or(0.0, mobility));
            force.is_finite().then_some(Contact { body, other, point, normal, force })
        };
        let past = if self.uses_solver() {
            self.solver.recollect(self.settings.periodic)
        } else {
            Default::default()
        };
        Ok(past.bearings(self.solved.bodies.len()).filter_map(describe).collect())
    }

    fn grain_contacts(
        &mut self,
        world: &World,
        tables: &Tables,
    ) -> Result<Vec<Contact>, StepError> {
        self.load(world, tables)?;
        let sources = Sources {
            world,
            roster: &self.roster,
            tables,
            settings: self.settings,
            time: self.time(),
        };
        let contacts = self.grains.contacts(&Ballistic(&sources), &self.scenery);
        let describe = |GrainContact { body, other, other_id, lever, normal, force, .. }| {
            let member = &self.roster.bodies[body];
            let solid = if let Collider::Body(other) = other {
                self.roster.bodies.get(other).map(|solid| solid.id)
            } else {
                None
            };
            Contact {
                body: member.id,
                other: other_id.map(BodyId).or(solid),
                point: tables.row(member).position + lever,
                normal,
                force,
            }
        };
        Ok(self.agree(contacts.map_err(StepError::Contact))?.into_iter().map(describe).collect())
    }
}
