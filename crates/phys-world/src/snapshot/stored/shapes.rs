//! The records of solid shapes. What bodies or parts share is stored once.
//!
//! Checkpoints hold these by position, and the `shapes.json` of a table by name. So neither the
//! order nor the names of their fields may change.

use std::collections::HashMap;

use glam::{DMat3, DQuat, DVec3};
use phys_collide::{Fit, Outline};
use phys_core::{InvalidValue, MassProperties};
use serde::{Deserialize, Serialize};

use super::keys::listed;
use crate::{Compound, Form, Hull, Part, Primitive, Shape, ShapeError, SolidShape};

/// One shape. It refers to other shapes, and to materials, by keys of type `K`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct StoredSolid<K>(Record<K>);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Record<K> {
    Sphere(f64),
    Box(DVec3),
    Capsule { radius: f64, length: f64 },
    Cylinder { radius: f64, length: f64 },
    Hull(Vec<DVec3>),
    Parts(Vec<StoredPart<K>>),
    Solid(StoredMesh),
    Weighted { shape: K, mass: f64, centre_of_mass: DVec3, inertia: [[f64; 3]; 3] },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredPart<K> {
    shape: K,
    position: DVec3,
    orientation: DQuat,
    relative_density: f64,
    material: Option<K>,
}

/// A closed mesh with the pieces that it was cut into.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredMesh {
    vertices: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
    /// The corners of each.
    pieces: Vec<Vec<DVec3>>,
    deviation: f64,
    excess_volume: f64,
}

/// What tells shapes apart without comparing their corners. Numbers are held as their bits.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Primitive(&'static str, [u64; 3]),
    Shared(usize),
    Weighted(usize, Vec<u64>),
}

/// The distinct shapes of some bodies. Those must outlive it, since it knows them by their addresses.
#[derive(Default)]
pub struct Catalogue {
    records: Vec<StoredSolid<usize>>,
    places: HashMap<Identity, usize>,
}

impl Catalogue {
    /// Each comes after those that it refers to. Its keys are their places, and the indices of materials.
    pub fn records(&self) -> &[StoredSolid<usize>] {
        &self.records
    }

    /// The place of `solid` with the mass properties that it was `given`. It is added the first time.
    pub fn place(&mut self, solid: &SolidShape, given: Option<MassProperties>) -> usize {
        let shape = self.place_of_geometry(solid);
        let Some(given) = given else { return shape };
        let (mass, centre_of_mass) = (given.mass(), given.centre());
        let inertia = given.inertia().to_cols_array_2d();
        let numbers = [&[mass], &centre_of_mass.to_array()[..], inertia.as_flattened()];
        let bits = numbers.into_iter().flatten().map(|number| number.to_bits());
        self.share(Identity::Weighted(shape, bits.collect()), |_| Record::Weighted {
            shape,
            mass,
            centre_of_mass,
            inertia,
        })
    }

    fn place_of_geometry(&mut self, solid: &SolidShape) -> usize {
        let identity = match solid.primitive().map(Primitive::form) {
            Some(Form::Capsule { radius, length }) => {
                Identity::Primitive(solid.name(), [radius, length, 0.0].map(f64::to_bits))
            }
            Some(_) => Identity::Primitive(solid.name(), solid.size().to_array().map(f64::to_bits)),
            None => Identity::Shared(solid.address().unwrap_or_default()),
        };
        self.share(identity, |catalogue| match solid {
            SolidShape::Primitive(shape) => match shape.form() {
                Form::Sphere { radius } => Record::Sphere(radius),
                Form::Capsule { radius, length } => Record::Capsule { radius, length },
                Form::Cylinder { radius, length } => Record::Cylinder { radius, length },
                _ => Record::Box(shape.size()),
            },
            SolidShape::Hull(hull) => Record::Hull(hull.vertices().to_vec()),
            SolidShape::Compound(compound) => StoredMesh::of(compound).map_or_else(
                || {
                    Record::Parts(
                        compound.parts().iter().map(|part| catalogue.part(part)).collect(),
                    )
                },
                Record::Solid,
            ),
        })
    }

    fn part(&mut self, part: &Part) -> StoredPart<usize> {
        let &Part { position, orientation, relative_density, material, .. } = part;
        let shape = self.place_of_geometry(&part.shape);
        let material = material.map(usize::from);
        StoredPart { shape, position, orientation, relative_density, material }
    }

    fn share(
        &mut self,
        identity: Identity,
        make: impl FnOnce(&mut Self) -> Record<usize>,
    ) -> usize {
        if let Some(&place) = self.places.get(&identity) {
            return place;
        }
        let record = make(self);
        self.places.insert(identity, self.records.len());
        self.records.push(StoredSolid(record));
        self.records.len() - 1
    }

    pub(super) fn into_records(self) -> Vec<StoredSolid<usize>> {
        self.records
    }
}

/// The shapes of a catalogue's records, in their places.
pub(super) fn build(records: &[StoredSolid<usize>]) -> Result<Vec<Shape>, InvalidValue> {
    let mut shapes = Vec::new();
    for record in records {
        let shape = record.build(
            1.0,
            |&place| Ok(listed("shape", &shapes, place)?),
            // No table of materials is this long, so the body's own check refuses it.
            |&index| Some(u16::try_from(index).unwrap_or(u16::MAX)),
        );
        let unsound = |error: ShapeError| InvalidValue::new("a shape", "sound", error.to_string());
        shapes.push(shape.map_err(unsound)?);
    }
    Ok(shapes)
}

impl<K> StoredSolid<K> {
    /// The word that it is stored under.
    pub fn kind(&self) -> &'static str {
        match self.0 {
            Record::Sphere(_) => "sphere",
            Record::Box(_) => "box",
            Record::Capsule { .. } => "capsule",
            Record::Cylinder { .. } => "cylinder",
            Record::Hull(_) => "hull",
            Record::Parts(_) => "parts",
            Record::Solid(_) => "solid",
            Record::Weighted { .. } => "weighted",
        }
    }

    /// It refers only to records of a lower level.
    pub fn level(&self) -> u8 {
        match self.0 {
            Record::Weighted { .. } => 2,
            Record::Parts(_) => 1,
            _ => 0,
        }
    }

    /// The same record with other keys for its shapes and its materials.
    pub fn rekeyed<L>(
        self,
        shape_key: impl Fn(K) -> L,
        material_key: impl Fn(K) -> Option<L>,
    ) -> StoredSolid<L> {
        let part = |part: StoredPart<K>| StoredPart {
            shape: shape_key(part.shape),
            position: part.position,
            orientation: part.orientation,
            relative_density: part.relative_density,
            material: part.material.and_then(&material_key),
        };
        StoredSolid(match self.0 {
            Record::Sphere(radius) => Record::Sphere(radius),
            Record::Box(size) => Record::Box(size),
            Record::Capsule { radius, length } => Record::Capsule { radius, length },
            Record::Cylinder { radius, length } => Record::Cylinder { radius, length },
            Record::Hull(points) => Record::Hull(points),
            Record::Parts(parts) => Record::Parts(parts.into_iter().map(part).collect()),
            Record::Solid(mesh) => Record::Solid(mesh),
            Record::Weighted { shape, mass, centre_of_mass, inertia } => {
                Record::Weighted { shape: shape_key(shape), mass, centre_of_mass, inertia }
            }
        })
    }

    /// Its shape, with every length times `scale`. The shapes that it refers to are scaled already.
    pub fn build(
        &self,
        scale: f64,
        shape_of: impl Fn(&K) -> Result<Shape, ShapeError>,
        mut material_of: impl FnMut(&K) -> Option<u16>,
    ) -> Result<Shape, ShapeError> {
        let part = |stored: &StoredPart<K>| {
            let solid = shape_of(&stored.shape)?.solid_shape().unwrap_or_default().into_owned();
            let mut part = Part::new(solid).at(stored.position * scale, stored.orientation);
            part.relative_density = stored.relative_density;
            part.material = stored.material.as_ref().and_then(&mut material_of);
            Ok(part)
        };
        Ok(match self.0 {
            Record::Sphere(radius) => Shape::sphere(radius * scale)?,
            Record::Box(size) => Shape::cuboid(size * scale)?,
            Record::Capsule { radius, length } => Shape::capsule(radius * scale, length * scale)?,
            Record::Cylinder { radius, length } => Shape::cylinder(radius * scale, length * scale)?,
            Record::Hull(ref points) => Shape::hull(&scaled(points, scale))?,
            Record::Parts(ref parts) => {
                Shape::parts(parts.iter().map(part).collect::<Result<Vec<_>, ShapeError>>()?)?
            }
            Record::Solid(ref mesh) => Shape::of(mesh.build(scale)?)?,
            Record::Weighted { ref shape, mass, centre_of_mass, ref inertia } => {
                let inertia = DMat3::from_cols_array_2d(inertia) * (scale * scale);
                let given = MassProperties::new(mass, centre_of_mass * scale, inertia)?;
                shape_of(shape)?.with_mass_properties(given)?
            }
        })
    }
}

impl StoredMesh {
    fn of(compound: &Compound) -> Option<Self> {
        let Outline { vertices, triangles } = compound.mesh()?.clone();
        let Fit { deviation, excess_volume } = compound.fit()?;
        let pieces = compound.parts().iter().filter_map(|piece| match &piece.shape {
            SolidShape::Hull(hull) => Some(hull.vertices().to_vec()),
            _ => None,
        });
        Some(Self { vertices, triangles, pieces: pieces.collect(), deviation, excess_volume })
    }

    fn build(&self, scale: f64) -> Result<Compound, ShapeError> {
        let mesh =
            Outline { vertices: scaled(&self.vertices, scale), triangles: self.triangles.clone() };
        let pieces = self.pieces.iter().map(|corners| Hull::new(&scaled(corners, scale)));
        let fit = Fit { deviation: self.deviation * scale, excess_volume: self.excess_volume };
        Compound::of_pieces(mesh, pieces.collect::<Result<Vec<_>, _>>()?, fit)
    }
}

fn scaled(points: &[DVec3], scale: f64) -> Vec<DVec3> {
    points.iter().map(|&point| point * scale).collect()
}
