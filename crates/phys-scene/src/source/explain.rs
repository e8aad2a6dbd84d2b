//! The way from a mistake back to the text or the override that made it.

use std::ops::Range;

use toml::de::DeTable;

use super::{Override, Source};
use crate::{
    SceneError,
    error::{Fault, advising, quote},
};

impl Source {
    pub(super) fn explain(&self, fault: &Fault) -> SceneError {
        let table = &fault.path[..fault.path.len().saturating_sub(usize::from(fault.in_key))];
        let place =
            table.iter().map(|key| key.escape_debug().to_string()).collect::<Vec<_>>().join(".");
        let reason = advising(&fault.message, "");
        let message = if place.is_empty() { reason } else { format!("{place}: {reason}") };

        let (span, depth) = self.span(fault);
        let is_cause = |set: &&Override| {
            fault.path.starts_with(&set.path)
                || (depth < fault.path.len() && set.path.starts_with(&fault.path))
        };
        match self.overrides.iter().rfind(is_cause) {
            Some(set) => SceneError::new(format!(
                "{message}\n --> {}, with --set {}",
                self.origin,
                quote(&set.text)
            )),
            None if depth == 0 => SceneError::new(format!("{message}\n --> {}", self.origin)),
            None => SceneError::at(&message, &self.origin, &self.text, span),
        }
    }

    /// The place in the text of as much of the fault's path as it has, and how many keys that is.
    fn span(&self, fault: &Fault) -> (Range<usize>, usize) {
        let Ok(root) = DeTable::parse(&self.text) else { return (0..0, 0) };
        let (mut table, mut span, mut depth) = (Some(root.get_ref()), 0..0, 0);
        for name in &fault.path {
            let Some((key, value)) = table.and_then(|table| table.get_key_value(name.as_str()))
            else {
                break;
            };
            (table, depth) = (value.get_ref().as_table(), depth + 1);
            span = if fault.in_key || table.is_some() { key.span() } else { value.span() };
        }
        (span, depth)
    }
}
