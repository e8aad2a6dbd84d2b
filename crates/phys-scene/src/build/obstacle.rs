//! `[plane.NAME]`, `[container.NAME]` and `[mesh.NAME]`.

use phys_core::check;
use phys_world::{Mesh, MeshError, Motion, PointCache, Shape, glam::DVec3, hecs::Entity};

use super::{Builder, flow, motion};
use crate::{
    error::Fault,
    fields::{Fields, PerAxis},
    keys,
    mesh::{self, Geometry, Sheet},
};

/// The keys that each give a whole mesh.
const MESH_SOURCES: &[&str] = &["file", "vertices", "revolve", "waves"];

impl Builder<'_> {
    pub(super) fn add_plane(&mut self, fields: &Fields) -> Result<Entity, Fault> {
        fields.allow(keys::PLANE)?;
        let shape =
            Shape::plane(fields.get("point")?.unwrap_or_default(), fields.require("normal")?);
        self.add_obstacle(fields, shape.map_err(|error| fields.blame(error))?)
    }

    pub(super) fn add_container(&mut self, fields: &Fields) -> Result<Entity, Fault> {
        fields.allow(keys::CONTAINER)?;
        let shape = Shape::container(
            fields.require("min")?,
            fields.require("max")?,
            fields.get("open_top")?.unwrap_or(false),
        );
        self.add_obstacle(fields, shape.map_err(|error| fields.blame(error))?)
    }

    pub(super) fn add_mesh(&mut self, fields: &Fields) -> Result<Entity, Fault> {
        fields.allow(keys::MESH)?;
        let source = mesh_source(fields, "file, vertices with triangles, revolve or waves")?;
        let Geometry { vertices, triangles } = self.read_scaled_geometry(fields)?;
        // The others were counted before anything was made.
        if source == "file" {
            self.demand
                .add_triangles(triangles.len())
                .map_err(|reason| fields.fault(source, reason))?;
        }
        let mesh = Mesh::new(&vertices, &triangles).map_err(|error| {
            match (&error, fields.get::<&str>("file")) {
                (_, Ok(Some(file))) => fields.fault(source, format!("{file:?}: {error}")),
                (MeshError::NoSuchVertex { .. }, _) => fields.fault("triangles", error),
                _ => fields.fault(source, error),
            }
        })?;
        let Some(cache) = self.read_cache(fields, Geometry { vertices, triangles })? else {
            return self.add_obstacle(fields, Shape::mesh(mesh));
        };
        let entity = self.add_obstacle(fields, Shape::cached(&cache, 0.0))?;
        self.world.insert_one(entity, cache).map_err(|error| fields.fault_here(error))?;
        Ok(entity)
    }

    fn read_cache(&self, parent: &Fields, geometry: Geometry) -> Result<Option<PointCache>, Fault> {
        let Some(fields) = parent.child("cache")? else { return Ok(None) };
        fields.allow(keys::CACHE)?;
        let fps = check::positive("fps", fields.require("fps")?);
        let fps = fps.map_err(|error| fields.blame(error))?;
        let path = self.folder.join(fields.require::<&str>("file")?);
        let count = geometry.vertices.len();
        let points = mesh::pc2::read(&path, self.reader, count)
            .map_err(|reason| fields.unreadable(&path, reason))?;
        PointCache::new(points, count, geometry.triangles, fps, read_scale(parent)?)
            .map(Some)
            .map_err(|error| fields.unreadable(&path, error))
    }

    pub(super) fn read_scaled_geometry(&self, fields: &Fields) -> Result<Geometry, Fault> {
        let scale = read_scale(fields)?;
        let mut geometry = self.read_geometry(fields)?;
        geometry.vertices.iter_mut().for_each(|vertex| *vertex *= scale);
        Ok(geometry)
    }

    fn read_geometry(&self, fields: &Fields) -> Result<Geometry, Fault> {
        if let Some(file) = fields.get::<&str>("file")? {
            let path = self.folder.join(file);
            return mesh::read(&path, self.reader)
                .map_err(|reason| fields.unreadable(&path, reason));
        }
        if let Some(sheet) = read_sheet(fields)? {
            return Ok(sheet.geometry());
        }
        Ok(Geometry {
            vertices: fields.list("vertices")?.unwrap_or_default(),
            triangles: fields.list("triangles")?.unwrap_or_default(),
        })
    }

    fn add_obstacle(&mut self, fields: &Fields, shape: Shape) -> Result<Entity, Fault> {
        let body = motion::read(fields, self.read_placement(fields, shape)?, Motion::Fixed)?;
        let entity = self.spawn(fields, body, motion::read_keyframes(fields)?)?;
        if let Some(active) = flow::read_active(fields)? {
            self.world.insert_one(entity, active).map_err(|error| fields.fault_here(error))?;
        }
        Ok(entity)
    }
}

/// The one key that gives the table's mesh. `choices` lists those that it may have.
pub(super) fn mesh_source(fields: &Fields, choices: &str) -> Result<&'static str, Fault> {
    let mut sources = MESH_SOURCES.iter().filter(|key| fields.has(key));
    match (sources.next(), sources.next(), fields.has("vertices") == fields.has("triangles")) {
        (Some(source), None, true) => Ok(source),
        _ => Err(fields.fault_here(format!("give just one of {choices}"))),
    }
}

pub(super) fn read_scale(fields: &Fields) -> Result<DVec3, Fault> {
    let scale = fields.get("scale")?.map_or(DVec3::ONE, |PerAxis(scale)| scale);
    check::bounded("scale", scale)
        .and(check::positive("scale", scale.min_element()))
        .map_err(|error| fields.blame(error))?;
    Ok(scale)
}

pub(super) fn read_sheet(fields: &Fields) -> Result<Option<Sheet>, Fault> {
    if let Some(revolve) = fields.child("revolve")? {
        revolve.allow(keys::REVOLVE)?;
        let profile = revolve.list("profile")?.unwrap_or_default();
        let sheet = Sheet::revolve(profile, revolve.require("segments")?);
        return sheet.map(Some).map_err(|error| revolve.blame(error));
    }
    let Some(waves) = fields.child("waves")? else { return Ok(None) };
    waves.allow(keys::WAVES)?;
    let sheet = Sheet::waves(
        waves.require("size")?,
        waves.require("cell")?,
        waves.require("amplitude")?,
        waves.require("wavelength")?,
    );
    sheet.map(Some).map_err(|error| waves.blame(error))
}
