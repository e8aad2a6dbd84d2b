//! `[rope.NAME]`, `[cloth.NAME]`, `[jelly.NAME]` and `[hair.NAME]`.

use phys_core::{InvalidValue, check};
use phys_world::{
    Attachment, Cloth, Deformable, Hair, Jelly, MAX_POINTS, MeshJelly, Rope, SpawnError,
    glam::DVec3, hecs::Entity,
};

use super::{Builder, body::read_filter, hair::read_hair};
use crate::{
    error::Fault,
    fields::{Fields, PerAxis},
    keys,
    mesh::Geometry,
};

pub(super) const SOFT_TABLES: &[&str] = &["rope", "cloth", "jelly", "hair"];

/// A point this close to a `pin_box`, as a share of its coordinates, is in it.
const PIN_SLACK: f64 = 1e-9;

/// How many points a table would make, as far as its keys tell. They are within the limit.
pub(super) fn size(kind: &str, fields: &Fields) -> Result<f64, Fault> {
    let (key, points) = match kind {
        "rope" => ("segments", f64::from(fields.get::<u32>("segments")?.unwrap_or_default()) + 1.0),
        "hair" => {
            let style = read_hair(fields)?;
            style.check().map_err(|error| fields.blame(error))?;
            ("strands", (style.strands * (style.segments + 1)) as f64)
        }
        _ => {
            let counts = fields.list::<u32>("points")?.unwrap_or_default();
            ("points", counts.into_iter().map(f64::from).product())
        }
    };
    if points > MAX_POINTS as f64 {
        return Err(fields
            .fault(key, format!("it would have {points} points, past the limit of {MAX_POINTS}")));
    }
    Ok(points)
}

impl Builder<'_> {
    pub(super) fn add_soft(&mut self, kind: &str, fields: &Fields) -> Result<Entity, Fault> {
        let blame = |error| match error {
            SpawnError::Invalid(invalid) => fields.blame(invalid),
            error => fields.fault_here(error),
        };
        let entity = if kind == "hair" {
            let (style, head) =
                (read_hair(fields)?, self.find_body(fields, "head", fields.require("head")?)?);
            let entity = self.physics.spawn_hair(&mut self.world, head, style).map_err(blame)?;
            if let Ok(hair) = self.world.query_one_mut::<&mut Hair>(entity) {
                hair.set_velocity(fields.get("velocity")?.unwrap_or_default())
                    .map_err(|error| fields.blame(error))?;
            }
            entity
        } else {
            let made = match kind {
                "rope" => read_rope(fields)?,
                "cloth" => self.read_cloth(fields)?,
                _ => self.read_jelly(fields)?,
            };
            let deformable = read_handling(fields, made.map_err(|error| fields.blame(error))?)?;
            self.physics.spawn_deformable(&mut self.world, deformable).map_err(blame)?
        };
        let surface = (self.palette.of(fields)?.id, read_filter(fields)?);
        self.world.insert(entity, surface).map_err(|error| fields.fault_here(error))?;
        if let Some(name) = fields.get("attach")? {
            if !["pin", "pin_box", "clamp"].into_iter().any(|key| fields.has(key)) {
                return Err(
                    fields.fault("attach", "only pins follow a body: give pin or pin_box too")
                );
            }
            let body = match self.meshes.get(name) {
                Some(&mesh) => mesh,
                None => self.find_body(fields, "attach", name)?,
            };
            self.world
                .insert_one(entity, Attachment(body))
                .map_err(|error| fields.fault_here(error))?;
        }
        Ok(entity)
    }

    fn read_cloth(&self, fields: &Fields) -> Result<Result<Deformable, InvalidValue>, Fault> {
        fields.allow(keys::CLOTH)?;
        check_shape_keys(fields, "cloth", &["u", "v", "points"], &["scale"])?;
        let (mut cloth, origin) =
            (Cloth::new(fields.require("mass")?), fields.get("origin")?.unwrap_or_default());
        fields.read("stiffness", &mut cloth.stiffness)?;
        fields.read("bending", &mut cloth.bending)?;
        fields.read("pressure", &mut cloth.pressure)?;
        cloth.shear = fields.get("shear")?;
        if !fields.has("file") {
            let points = fields.require::<[u32; 2]>("points")?.map(|count| count as usize);
            return Ok(cloth.grid(origin, fields.require("u")?, fields.require("v")?, points));
        }
        let Geometry { vertices, triangles } = self.read_placed_geometry(fields)?;
        Ok(cloth.mesh(&vertices, &triangles))
    }

    fn read_placed_geometry(&self, fields: &Fields) -> Result<Geometry, Fault> {
        let origin: DVec3 = fields.get("origin")?.unwrap_or_default();
        let mut geometry = self.read_scaled_geometry(fields)?;
        geometry.vertices.iter_mut().for_each(|vertex| *vertex += origin);
        Ok(geometry)
    }

    fn read_mesh_jelly(
        &mut self,
        fields: &Fields,
    ) -> Result<Result<Deformable, InvalidValue>, Fault> {
        let mut jelly = MeshJelly::new(self.palette.of(fields)?.density, fields.require("young")?);
        fields.read("poisson", &mut jelly.poisson)?;
        jelly.mass = fields.get("mass")?;
        jelly.cell = fields.get("cell")?;
        let Geometry { vertices, triangles } = self.read_placed_geometry(fields)?;
        let count =
            jelly.point_count(&vertices, &triangles).map_err(|error| fields.blame(error))?;
        let advice = |reason| fields.fault_here(format!("{reason}: give it a larger cell"));
        self.demand.add_points(count).map_err(advice)?;
        Ok(jelly.fill(&vertices, &triangles))
    }

    fn read_jelly(&mut self, fields: &Fields) -> Result<Result<Deformable, InvalidValue>, Fault> {
        fields.allow(keys::JELLY)?;
        check_shape_keys(fields, "jelly", &["size", "points"], &["scale", "cell"])?;
        if fields.has("file") {
            return self.read_mesh_jelly(fields);
        }
        let size = check::size(fields.require::<PerAxis>("size")?.0)
            .map_err(|error| fields.fault("size", error))?;
        let mass = fields
            .get("mass")?
            .unwrap_or(self.palette.of(fields)?.density * size.element_product());
        let points = fields.require::<[u32; 3]>("points")?.map(|count| count as usize);
        let mut jelly = Jelly::new(
            fields.get("origin")?.unwrap_or_default(),
            size,
            points,
            mass,
            fields.require("young")?,
        );
        fields.read("poisson", &mut jelly.poisson)?;
        Ok(jelly.build())
    }
}

/// Refuses the keys of a grid beside a `file`, and those of a file without one.
fn check_shape_keys(
    fields: &Fields,
    kind: &str,
    of_grid: &[&str],
    of_file: &[&str],
) -> Result<(), Fault> {
    let has_file = fields.has("file");
    let misfits = if has_file { of_grid } else { of_file };
    let Some(key) = misfits.iter().find(|key| fields.has(key)) else { return Ok(()) };
    let reason = if has_file {
        format!("the file gives the {kind}'s shape: keep one of the two")
    } else {
        format!("only {kind} from a file has a {key}")
    };
    Err(fields.fault_in_key(key, format!("{key}: {reason}")))
}

fn read_rope(fields: &Fields) -> Result<Result<Deformable, InvalidValue>, Fault> {
    fields.allow(keys::ROPE)?;
    let segments = fields.require::<u32>("segments")? as usize;
    let mut rope = Rope::new(
        fields.require("from")?,
        fields.require("to")?,
        segments,
        fields.require("mass")?,
    );
    fields.read("length", &mut rope.length)?;
    fields.read("stiffness", &mut rope.stiffness)?;
    fields.read("bending", &mut rope.bending)?;
    fields.read("clamp", &mut rope.clamp)?;
    Ok(rope.build())
}

fn read_handling(fields: &Fields, mut deformable: Deformable) -> Result<Deformable, Fault> {
    let (handling, blame) = (&mut deformable.handling, |error| fields.blame(error));
    handling.method = fields.choice("solver", keys::SOLVERS)?.unwrap_or_default();
    handling.convergence.preconditioner =
        fields.choice("preconditioner", keys::PRECONDITIONERS)?.unwrap_or_default();
    fields.read("tolerance", &mut handling.convergence.tolerance)?;
    fields.read("damping_time", &mut handling.damping_time)?;
    fields.read("thickness", &mut handling.thickness)?;
    fields.read("self_collision", &mut handling.self_collision)?;

    let mut pins: Vec<_> =
        fields.list::<u32>("pin")?.into_iter().flatten().map(|pin| pin as usize).collect();
    if let Some(region) = fields.child("pin_box")? {
        region.allow(keys::PIN_BOX)?;
        let (min, max, known): (DVec3, DVec3, _) =
            (region.require("min")?, region.require("max")?, pins.len());
        let holds = |point: DVec3| {
            point.distance(point.max(min).min(max)) <= PIN_SLACK * point.length().max(1.0)
                && min.cmple(max).all()
        };
        pins.extend(
            deformable
                .positions()
                .enumerate()
                .filter(|&(_, point)| holds(point))
                .map(|(index, _)| index),
        );
        if pins.len() == known {
            return Err(fields.fault("pin_box", "pin_box holds none of the points"));
        }
    }
    if let Some(velocity) = fields.get("velocity")? {
        let count = deformable.positions().len();
        (0..count).try_for_each(|point| deformable.set_velocity(point, velocity)).map_err(blame)?;
    }
    pins.into_iter().try_for_each(|pin| deformable.set_pinned(pin, true)).map_err(blame)?;
    Ok(deformable)
}
