//! A body's shape as files tell it, and the ids of the shapes that a row of numbers cannot hold.

use std::{collections::HashMap, sync::Arc};

use phys_world::{Form, Primitive, Shape, SolidShape, glam::DVec3, stored::Catalogue};

use crate::shape_file::Records;

/// Its number is that of the array `shape` in VTK frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Sphere,
    Cuboid,
    Capsule,
    Cylinder,
    Hull,
    Parts,
    Solid,
}

pub(super) struct Figure {
    pub(super) solid: SolidShape,
    /// For a hull, a compound, or any shape that was given its mass properties.
    listing: Option<Arc<Listing>>,
}

/// What is worked out once for all the bodies that share a shape.
struct Listing {
    id: String,
    /// That of the shape without its given mass properties.
    geometry_id: String,
    size: DVec3,
    centre_of_mass: DVec3,
}

impl Figure {
    pub(super) fn form(&self) -> Option<Form> {
        self.solid.primitive().map(Primitive::form)
    }

    pub(super) fn kind(&self) -> Kind {
        match (&self.solid, self.form()) {
            (SolidShape::Hull(_), _) => Kind::Hull,
            (SolidShape::Compound(compound), _) if compound.mesh().is_some() => Kind::Solid,
            (SolidShape::Compound(_), _) => Kind::Parts,
            (_, Some(Form::Sphere { .. })) => Kind::Sphere,
            (_, Some(Form::Capsule { .. })) => Kind::Capsule,
            (_, Some(Form::Cylinder { .. })) => Kind::Cylinder,
            _ => Kind::Cuboid,
        }
    }

    /// That of a round shape, or else of a sphere about the origin that holds it.
    pub(super) fn radius(&self) -> f64 {
        match self.form() {
            Some(
                Form::Sphere { radius }
                | Form::Capsule { radius, .. }
                | Form::Cylinder { radius, .. },
            ) => radius,
            _ => self.solid.outer_radius(),
        }
    }

    pub(super) fn size(&self) -> DVec3 {
        let of_primitive = || self.solid.primitive().map_or(DVec3::ZERO, Primitive::size);
        self.listing.as_ref().map_or_else(of_primitive, |listing| listing.size)
    }

    /// In its own frame.
    pub(super) fn centre_of_mass(&self) -> Option<DVec3> {
        self.listing.as_ref().map(|listing| listing.centre_of_mass)
    }

    pub(super) fn id(&self) -> Option<&str> {
        self.listing.as_ref().map(|listing| listing.id.as_str())
    }

    /// The id of a hull or a compound, whatever its mass properties.
    pub(super) fn geometry_id(&self) -> Option<&str> {
        self.solid.address().and(self.listing.as_ref()).map(|listing| listing.geometry_id.as_str())
    }
}

/// Makes figures, and gathers the records of their shapes.
pub(super) struct Figures<'a> {
    material_names: &'a [String],
    catalogue: Catalogue,
    /// By place in the catalogue.
    ids: Vec<String>,
    listings: HashMap<usize, Arc<Listing>>,
    pub(super) records: Records,
}

impl<'a> Figures<'a> {
    pub(super) fn new(material_names: &'a [String]) -> Self {
        let (catalogue, ids, listings, records) = Default::default();
        Self { material_names, catalogue, ids, listings, records }
    }

    /// `None` for a wall.
    pub(super) fn of(&mut self, shape: &Shape) -> Option<Figure> {
        let (solid, given) = (shape.solid_shape()?.into_owned(), shape.given_mass_properties());
        if solid.address().is_none() && given.is_none() {
            return Some(Figure { solid, listing: None });
        }
        let place = self.catalogue.place(&solid, given);
        self.name_new_records();
        let listing = self.listings.entry(place).or_insert_with(|| {
            Arc::new(Listing {
                id: self.ids[place].clone(),
                geometry_id: self.ids[self.catalogue.place(&solid, None)].clone(),
                size: solid.primitive().map_or_else(|| solid.size(), Primitive::size),
                centre_of_mass: shape.centre_of_mass(),
            })
        });
        Some(Figure { solid, listing: Some(Arc::clone(listing)) })
    }

    /// An id follows from the shape alone, so a table that is beside another run's shapes never
    /// gets the wrong ones.
    fn name_new_records(&mut self) {
        while let Some(record) = self.catalogue.records().get(self.ids.len()) {
            let record = record.clone().rekeyed(
                |place| self.ids[place].clone(),
                |index| self.material_names.get(index).cloned(),
            );
            let bytes = postcard::to_stdvec(&record).unwrap_or_default();
            let id = format!("{}_{:016x}", record.kind(), fnv_1a(&bytes));
            self.ids.push(id.clone());
            self.records.insert(id, record);
        }
    }
}

/// A hash that is the same in every release.
fn fnv_1a(bytes: &[u8]) -> u64 {
    const OFFSET: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x0100_0000_01b3;
    bytes.iter().fold(OFFSET, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(PRIME))
}
