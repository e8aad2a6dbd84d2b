//! A span as the profile keeps it.

use std::fmt;

use smallvec::SmallVec;
use tracing::field::{Field, Visit};

#[derive(Clone, Debug)]
pub(super) enum Value {
    Count(u64),
    Number(f64),
    Text(Box<str>),
}

#[derive(Clone, Debug)]
pub(super) struct Span {
    pub(super) name: &'static str,
    pub(super) id: u64,
    /// The number of its thread, from 0 in order of their first spans.
    pub(super) thread: usize,
    /// In nanoseconds since the profile began.
    pub(super) start: u64,
    pub(super) end: u64,
    pub(super) fields: SmallVec<[(&'static str, Value); 2]>,
}

impl Span {
    pub(super) fn seconds(&self) -> f64 {
        1e-9 * self.end.saturating_sub(self.start) as f64
    }

    fn field(&self, name: &str) -> Option<&Value> {
        self.fields.iter().find(|field| field.0 == name).map(|field| &field.1)
    }

    pub(super) fn count(&self, name: &str) -> Option<u64> {
        if let Value::Count(count) = self.field(name)? { Some(*count) } else { None }
    }

    pub(super) fn number(&self, name: &str) -> Option<f64> {
        if let Value::Number(number) = self.field(name)? { Some(*number) } else { None }
    }

    pub(super) fn text(&self, name: &str) -> Option<&str> {
        if let Value::Text(text) = self.field(name)? { Some(text) } else { None }
    }
}

impl Visit for Span {
    fn record_u64(&mut self, field: &Field, value: u64) {
        self.fields.push((field.name(), Value::Count(value)));
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.fields.push((field.name(), Value::Number(value)));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.fields.push((field.name(), Value::Text(value.into())));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}
