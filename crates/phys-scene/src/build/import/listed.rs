//! The shapes that rows name by their `shape_id`.

use std::{
    cell::RefCell,
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use phys_core::InvalidValue;
use phys_world::{Shape, glam::DVec3};

use crate::{error::quote, file::Reader, shape_file};

pub(crate) struct ListedShapes {
    path: PathBuf,
    by_id: HashMap<String, Listed>,
}

pub(super) struct Listed {
    pub(super) shape: Shape,
    pub(super) name: &'static str,
    pub(super) size: DVec3,
    /// The materials of its parts that the scene does not have.
    lacking: BTreeSet<String>,
    is_used: AtomicBool,
}

impl ListedShapes {
    /// `materials` are the names of the scene's, by index.
    pub(crate) fn read(
        path: &Path,
        reader: Reader,
        scale: f64,
        materials: &[String],
    ) -> Result<Self, String> {
        let mut records: Vec<_> = shape_file::read(path, reader)?.into_iter().collect();
        records.sort_by_key(|(_, record)| record.level());
        let mut by_id = HashMap::<String, Listed>::new();
        for (id, record) in records {
            let lacking = RefCell::new(BTreeSet::new());
            let shape_of = |other: &String| {
                let requirement = "the id of a simpler shape in the file";
                let missing = || InvalidValue::new("shape", requirement, other);
                let other = by_id.get(other).ok_or_else(missing)?;
                lacking.borrow_mut().extend(other.lacking.iter().cloned());
                Ok(other.shape.clone())
            };
            let material_of = |name: &String| {
                let index = materials.iter().position(|own| own == name);
                lacking.borrow_mut().extend(index.is_none().then(|| name.clone()));
                u16::try_from(index?).ok()
            };
            let shape = record
                .build(scale, shape_of, material_of)
                .map_err(|error| format!("in the shape {}: {error}", quote(&id)))?;
            let solid = shape.solid_shape().unwrap_or_default();
            let (name, size, lacking) = (solid.name(), solid.size(), lacking.into_inner());
            by_id.insert(id, Listed { shape, name, size, lacking, is_used: false.into() });
        }
        Ok(Self { path: path.to_owned(), by_id })
    }

    pub(super) fn find(&self, id: &str) -> Result<&Listed, String> {
        let listed = self.by_id.get(id).ok_or_else(|| {
            format!(
                "{:?} has no shape {}: use the file that the run wrote beside this table",
                self.path,
                quote(id)
            )
        })?;
        super::raise(&listed.is_used);
        Ok(listed)
    }

    /// Of the shapes that have been found.
    pub(super) fn lacking_materials(&self) -> BTreeSet<&str> {
        let used = self.by_id.values().filter(|listed| listed.is_used.load(Relaxed));
        used.flat_map(|listed| &listed.lacking).map(String::as_str).collect()
    }
}
