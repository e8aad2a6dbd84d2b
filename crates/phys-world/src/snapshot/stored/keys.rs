//! How records refer to entities and to items of lists.

use hecs::Entity;
use phys_core::InvalidValue;
use serde::{Deserialize, Serialize};

/// Tells entities apart within one file, and means nothing else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Key(u64);

impl Key {
    /// Stands for any entity that is not in the file.
    const NONE: Self = Self(u64::MAX);
}

impl From<Key> for Entity {
    /// A handle of no world, which is distinct for each key.
    fn from(key: Key) -> Self {
        const FIRST_GENERATION: u64 = 1 << 32;
        key.0.checked_add(FIRST_GENERATION).and_then(Self::from_bits).unwrap_or(Self::DANGLING)
    }
}

/// Numbers entities in the order of their records, so that a file does not depend on their handles.
#[derive(Default)]
pub(super) struct Keys {
    by_entity_id: Vec<Option<(Entity, u32)>>,
}

impl Keys {
    /// An entity that comes twice keeps its first key.
    pub(super) fn new(entities: impl Iterator<Item = Entity>) -> Self {
        let mut by_entity_id = Vec::new();
        for (entity, number) in entities.zip(0..=u32::MAX) {
            let id = entity.id() as usize;
            by_entity_id.resize(by_entity_id.len().max(id + 1), None);
            by_entity_id[id].get_or_insert((entity, number));
        }
        Self { by_entity_id }
    }

    pub(super) fn of(&self, entity: Entity) -> Key {
        match self.by_entity_id.get(entity.id() as usize) {
            Some(&Some((known, number))) if known == entity => Key(number.into()),
            _ => Key::NONE,
        }
    }

    /// The record of each component in `column`, in order of key.
    pub(super) fn column<'a, T, R>(
        &self,
        column: &'a [(Entity, T)],
        record: impl Fn(&'a T) -> R,
    ) -> Vec<(Key, R)> {
        let row = |(entity, component): &'a (Entity, T)| (self.of(*entity), record(component));
        let mut rows: Vec<_> = column.iter().map(row).collect();
        rows.sort_by_key(|(key, _)| *key);
        rows
    }
}

/// The inverse of [`Keys::column`].
pub(super) fn components<R, T>(
    rows: Vec<(Key, R)>,
    build: impl Fn(R) -> Result<T, InvalidValue>,
) -> Result<Vec<(Entity, T)>, InvalidValue> {
    rows.into_iter().map(|(key, record)| Ok((key.into(), build(record)?))).collect()
}

/// The item of a list that a record refers to.
pub(super) fn listed<T: Clone>(
    name: &'static str,
    list: &[T],
    place: usize,
) -> Result<T, InvalidValue> {
    list.get(place)
        .cloned()
        .ok_or_else(|| InvalidValue::new(name, format!("below {}", list.len()), place))
}
