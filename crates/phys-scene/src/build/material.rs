//! `[material.NAME]` and `[pair.NAME]`.

use std::collections::{BTreeMap, HashMap};

use phys_core::check;
use phys_world::{Material, MaterialId, Materials};

use super::Named;
use crate::{
    error::{Fault, unknown},
    fields::Fields,
    keys,
};

const DEFAULT: &str = "default";
const DEFAULT_DENSITY: f64 = 1000.0;

#[derive(Clone, Copy)]
pub(super) struct Stuff {
    pub(super) id: MaterialId,
    pub(super) density: f64,
}

/// The scene's materials, by name.
pub(super) struct Palette<'a> {
    by_name: BTreeMap<&'a str, Stuff>,
    /// In order of id.
    names: Vec<String>,
}

impl<'a> Palette<'a> {
    pub(super) fn read(tables: &[Named<'a>], materials: &mut Materials) -> Result<Self, Fault> {
        let of_kind = |kind| tables.iter().filter(move |table| table.kind == kind);
        let mut default = (Material::default(), DEFAULT_DENSITY);
        if let Some(table) = of_kind("material").find(|table| table.name == DEFAULT) {
            default = read_material(&table.fields, default)?;
        }
        *materials = Materials::new(default.0);
        let mut palette = Self {
            by_name: BTreeMap::from([(
                DEFAULT,
                Stuff { id: MaterialId::default(), density: default.1 },
            )]),
            names: vec![DEFAULT.to_owned()],
        };
        for Named { name, fields, .. } in of_kind("material").filter(|table| table.name != DEFAULT)
        {
            let (material, density) = read_material(fields, default)?;
            palette.names.push((*name).to_owned());
            palette.by_name.insert(
                name,
                Stuff {
                    id: materials.add(material).map_err(|error| fields.blame(error))?,
                    density,
                },
            );
        }

        let mut paired = HashMap::new();
        for Named { name, fields, .. } in of_kind("pair") {
            fields.allow(keys::PAIR)?;
            let [a, b]: [&str; 2] = fields.require("materials")?;
            if let Some(earlier) = paired.insert((a.min(b), a.max(b)), name) {
                return Err(fields
                    .fault("materials", format!("[pair.{earlier}] has these materials already")));
            }
            let (a, b) = (
                palette.find(fields, "materials", a)?.id,
                palette.find(fields, "materials", b)?.id,
            );
            let pair = read_surface(fields, materials.pair(a, b).unwrap_or_default())?;
            materials.set_pair(a, b, pair).map_err(|error| fields.blame(error))?;
        }
        Ok(palette)
    }

    pub(super) fn names(&self) -> &[String] {
        &self.names
    }

    /// What a table's `material` key names.
    pub(super) fn of(&self, fields: &Fields) -> Result<Stuff, Fault> {
        self.find(fields, "material", fields.get("material")?.unwrap_or(DEFAULT))
    }

    fn find(&self, fields: &Fields, key: &str, name: &str) -> Result<Stuff, Fault> {
        self.by_name.get(name).copied().ok_or_else(|| {
            fields.fault(key, unknown("material", name, self.by_name.keys().copied()))
        })
    }
}

fn read_material(
    fields: &Fields,
    (surface, density): (Material, f64),
) -> Result<(Material, f64), Fault> {
    fields.allow(keys::MATERIAL)?;
    let density = check::positive("density", fields.get("density")?.unwrap_or(density))
        .map_err(|error| fields.blame(error))?;
    let (young, poisson) = (
        fields.get("young")?.unwrap_or(surface.young()),
        fields.get("poisson")?.unwrap_or(surface.poisson()),
    );
    let material = read_surface(fields, surface)?.with_elasticity(young, poisson);
    Ok((material.map_err(|error| fields.blame(error))?, density))
}

fn read_surface(fields: &Fields, default: Material) -> Result<Material, Fault> {
    let friction = fields.get("friction")?.unwrap_or(default.friction());
    let restitution = fields.get("restitution")?.unwrap_or(default.restitution());
    let rolling = fields.get("rolling_friction")?.unwrap_or(default.rolling_friction());
    Material::new(friction, restitution)
        .and_then(|material| material.with_rolling_friction(rolling))
        .map_err(|error| fields.blame(error))
}
