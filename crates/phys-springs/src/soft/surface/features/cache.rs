//! Keeps the features of solids from step to step, once for all the bodies that share a shape.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, PoisonError},
};

use phys_collide::{Form, SolidShape};

use super::{RigidFeatures, solid::Detail};

/// A shape's address, or else its kind and measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Shared(Option<usize>),
    Primitive(&'static str, [u64; 3]),
}

impl Key {
    fn of(shape: &SolidShape) -> Self {
        let Some(primitive) = shape.primitive() else { return Self::Shared(shape.address()) };
        let measures = match primitive.form() {
            Form::Capsule { radius, length } => [radius, length, 0.0],
            _ => primitive.size().to_array(),
        };
        Self::Primitive(shape.name(), measures.map(f64::to_bits))
    }
}

#[derive(Debug)]
struct Entry {
    /// It keeps the address from being given to another shape.
    _shape: SolidShape,
    features: Arc<[Arc<RigidFeatures>]>,
    is_used: bool,
}

/// Islands share it. What it holds depends only on the key, so their order does not matter.
#[derive(Debug, Default)]
pub(in crate::soft) struct FeatureCache(Mutex<BTreeMap<(Key, Detail), Entry>>);

impl FeatureCache {
    pub(super) fn get(&self, shape: &SolidShape, detail: Detail) -> Arc<[Arc<RigidFeatures>]> {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = entries.entry((Key::of(shape), detail)).or_insert_with(|| Entry {
            _shape: shape.clone(),
            features: super::solid::features(shape, detail).into_iter().map(Arc::new).collect(),
            is_used: false,
        });
        entry.is_used = true;
        Arc::clone(&entry.features)
    }

    /// Drops what has not been asked for since the last call.
    pub(in crate::soft) fn prune(&mut self) {
        let entries = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        entries.retain(|_, entry| std::mem::take(&mut entry.is_used));
    }
}
