//! The hulls and compounds of a scene, and the tables that they belong to.

use std::collections::HashMap;

use phys_world::{BodyId, Compound, EmitterId, Shape, SolidShape};

use crate::Scene;

/// A hull or a compound, and a table that uses it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NamedShape {
    /// The table's name. A further shape of the same table has `NAME[INDEX]`, for its first body.
    pub name: String,
    /// The shape.
    pub shape: SolidShape,
}

impl Scene {
    /// Each hull, body of parts and solid, once for each table that has it: those of the
    /// [groups](Self::groups) in order of id, and then those of the emitters.
    pub fn shapes(&self) -> Vec<NamedShape> {
        let mut firsts = HashMap::new();
        let mut note = |table: usize, id: u64, shape: &Shape| {
            let Some(solid) = shape.solid_shape() else { return };
            let Some(address) = solid.address() else { return };
            let first = firsts.entry((table, address)).or_insert_with(|| (id, solid.into_owned()));
            first.0 = first.0.min(id);
        };
        for (&id, shape) in &mut self.world.query::<(&BodyId, &Shape)>().without::<&EmitterId>() {
            if shape.sphere_radius().is_none() && self.group_of(id).is_some() {
                note(self.name_index(id, None), id.get(), shape);
            }
        }
        for (emitter, shape) in self.physics.emitter_shapes() {
            note(self.groups.len() + emitter.get() as usize, 0, shape);
        }

        let mut firsts: Vec<_> = firsts.into_iter().collect();
        firsts.sort_unstable_by_key(|&((table, _), (id, _))| (table, id));
        let mut previous = None;
        let named = firsts.into_iter().filter_map(|((table, _), (id, shape))| {
            let (name, is_further) = (self.name_at(table)?, previous.replace(table) == Some(table));
            let name = match self.groups.get(table).filter(|_| is_further) {
                Some(group) => format!("{name}[{}]", id.saturating_sub(group.ids.start)),
                None => name.to_owned(),
            };
            Some(NamedShape { name, shape })
        });
        named.collect()
    }
}

impl NamedShape {
    /// Its parts, or the pieces of a solid.
    pub fn compound(&self) -> Option<&Compound> {
        if let SolidShape::Compound(compound) = &self.shape { Some(compound) } else { None }
    }
}
