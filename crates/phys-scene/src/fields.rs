//! Typed access to the keys of one table.

use std::{fmt::Display, path::Path};

use phys_core::InvalidValue;
use phys_world::glam::{DMat3, DVec3};
use toml::{Table, Value};

use crate::{
    error::{Fault, quote, unknown},
    keys::Key,
};

/// A type that a TOML value can be read as.
pub(crate) trait Field<'a>: Sized {
    /// What to write, for an error message.
    fn expected() -> String;
    fn read(value: &'a Value) -> Option<Self>;
}

macro_rules! field {
    ($type:ty, $expected:literal, $read:expr) => {
        impl<'a> Field<'a> for $type {
            fn expected() -> String {
                $expected.to_owned()
            }

            fn read(value: &'a Value) -> Option<Self> {
                $read(value)
            }
        }
    };
}

field!(bool, "true or false", Value::as_bool);
field!(&'a str, "text in quotes", Value::as_str);
field!(&'a Table, "a table", Value::as_table);
field!(f64, "a number", |value: &Value| value
    .as_float()
    .or(value.as_integer().map(|whole| whole as f64)));
field!(i64, "a whole number", whole);
field!(u32, "a whole number from 0 to the limit of 4294967295", |value| whole(value)?
    .try_into()
    .ok());
field!(DVec3, "three numbers, as [x, y, z]", |value| <[f64; 3]>::read(value).map(DVec3::from));
field!(PerAxis, "a number, or three as [x, y, z]", |value| f64::read(value)
    .map(DVec3::splat)
    .or(DVec3::read(value))
    .map(PerAxis));
field!(Seconds, "a number, or a fraction such as \"1/60\"", |value: &Value| f64::read(value)
    .or_else(|| fraction(value.as_str()?))
    .map(Seconds));
field!(Tensor, "three moments, as [a, b, c], or three rows of three numbers", |value| DVec3::read(
    value
)
.map(DMat3::from_diagonal)
.or(<[[f64; 3]; 3]>::read(value).map(|rows| DMat3::from_cols_array_2d(&rows)))
.map(Tensor));

/// A symmetric matrix, or only its diagonal.
pub(crate) struct Tensor(pub(crate) DMat3);

/// One number for all three axes, or one for each.
pub(crate) struct PerAxis(pub(crate) DVec3);

pub(crate) struct Seconds(pub(crate) f64);

fn whole(value: &Value) -> Option<i64> {
    value.as_integer().or(value
        .as_float()
        .filter(|&number| number == number as i64 as f64)
        .map(|number| number as i64))
}

/// Reads a number as a scene file may spell it in a string, such as `"0.5"` or `"1/60"`.
pub fn fraction(text: &str) -> Option<f64> {
    let (above, below) = text.split_once('/').unwrap_or((text, "1"));
    Some(above.trim().parse::<f64>().ok()? / below.trim().parse::<f64>().ok()?)
}

impl<'a, T: Field<'a>, const N: usize> Field<'a> for [T; N] {
    fn expected() -> String {
        format!("a list of {N}, each {}", T::expected())
    }

    fn read(value: &'a Value) -> Option<Self> {
        value.as_array()?.iter().map(T::read).collect::<Option<Vec<_>>>()?.try_into().ok()
    }
}

#[derive(Clone)]
pub(crate) struct Fields<'a> {
    path: Vec<String>,
    table: &'a Table,
}

impl<'a> Fields<'a> {
    pub(crate) fn root(table: &'a Table) -> Self {
        Self { path: Vec::new(), table }
    }

    /// The last key on the way to this table.
    pub(crate) fn name(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }

    /// Refuses any key that is in none of the lists.
    pub(crate) fn allow(&self, lists: &[&[Key]]) -> Result<(), Fault> {
        let known = lists.iter().flat_map(|list| list.iter().map(|key| key.name));
        match self.table.keys().find(|&key| !known.clone().any(|known| known == key)) {
            Some(key) => Err(self.fault_in_key(key, unknown("key", key, known))),
            None => Ok(()),
        }
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.table.contains_key(key)
    }

    pub(crate) fn get<T: Field<'a>>(&self, key: &str) -> Result<Option<T>, Fault> {
        let read = |value| {
            T::read(value).ok_or_else(|| {
                self.fault(key, format!("expected {}, found {}", T::expected(), describe(value)))
            })
        };
        self.table.get(key).map(read).transpose()
    }

    /// Replaces `value` if the table has `key`.
    pub(crate) fn read<T: Field<'a>>(&self, key: &str, value: &mut T) -> Result<(), Fault> {
        self.get(key)?.into_iter().for_each(|found| *value = found);
        Ok(())
    }

    pub(crate) fn require<T: Field<'a>>(&self, key: &str) -> Result<T, Fault> {
        self.get(key)?
            .ok_or_else(|| self.fault_here(format!("{key} is missing: give {}", T::expected())))
    }

    pub(crate) fn list<T: Field<'a>>(&self, key: &str) -> Result<Option<Vec<T>>, Fault> {
        let Some(value) = self.table.get(key) else { return Ok(None) };
        let items = value.as_array().ok_or_else(|| {
            self.fault(key, format!("expected a list in [ ], found {}", describe(value)))
        })?;
        let wrong = |index: usize, item| {
            self.fault(
                key,
                format!(
                    "item {index}, counted from 0: expected {}, found {}",
                    T::expected(),
                    describe(item)
                ),
            )
        };
        items
            .iter()
            .enumerate()
            .map(|(index, item)| T::read(item).ok_or_else(|| wrong(index, item)))
            .collect::<Result<_, _>>()
            .map(Some)
    }

    /// The value of the option that `key` names.
    pub(crate) fn choice<T: Copy>(
        &self,
        key: &str,
        options: &[(&str, T)],
    ) -> Result<Option<T>, Fault> {
        let find = |name: &str| match options
            .iter()
            .find(|option| option.0.eq_ignore_ascii_case(name))
        {
            Some(option) => Ok(option.1),
            None => Err(self.fault(key, unknown(key, name, options.iter().map(|option| option.0)))),
        };
        self.get::<&str>(key)?.map(find).transpose()
    }

    pub(crate) fn child(&self, key: &str) -> Result<Option<Self>, Fault> {
        Ok(self.get::<&Table>(key)?.map(|table| Self { path: self.path_to(key), table }))
    }

    pub(crate) fn require_child(&self, key: &str) -> Result<Self, Fault> {
        Ok(Self { path: self.path_to(key), table: self.require(key)? })
    }

    /// Its keys and values. Tables with the same text say the same.
    pub(crate) fn text(&self) -> String {
        format!("{:?}", self.table)
    }

    /// The tables of a list. Their faults all point at the list.
    pub(crate) fn children(&self, key: &str) -> Result<Option<Vec<Self>>, Fault> {
        let child = |table| Self { path: self.path_to(key), table };
        Ok(self.list::<&Table>(key)?.map(|tables| tables.into_iter().map(child).collect()))
    }

    /// Puts a library's complaint at the key that it names, or else at this table.
    pub(crate) fn blame(&self, error: InvalidValue) -> Fault {
        let key = error.name();
        if self.has(key) { self.fault(key, error) } else { self.fault_here(error) }
    }

    pub(crate) fn fault(&self, key: &str, message: impl ToString) -> Fault {
        Fault { path: self.path_to(key), message: message.to_string(), in_key: false }
    }

    /// Restates the `fault` of a child in the list `key`, with its index and its own key.
    pub(crate) fn in_item(&self, key: &str, item: &str, index: usize, fault: Fault) -> Fault {
        let own =
            fault.path.get(self.path.len() + 1..).filter(|own| !own.is_empty() && !fault.in_key);
        let own = own.map(|own| own.join(".") + ": ").unwrap_or_default();
        self.fault(key, format!("{item} {index}, counted from 0: {own}{}", fault.message))
    }

    /// For the table's `file`, which is at `path`.
    pub(crate) fn unreadable(&self, path: &Path, reason: impl Display) -> Fault {
        self.fault("file", format!("cannot read {path:?}: {reason}"))
    }

    pub(crate) fn fault_in_key(&self, key: &str, message: impl ToString) -> Fault {
        Fault { in_key: true, ..self.fault(key, message) }
    }

    pub(crate) fn fault_here(&self, message: impl ToString) -> Fault {
        Fault { path: self.path.clone(), message: message.to_string(), in_key: false }
    }

    fn path_to(&self, key: &str) -> Vec<String> {
        self.path.iter().cloned().chain([key.to_owned()]).collect()
    }
}

fn describe(value: &Value) -> String {
    const SHOWN_ITEMS: usize = 4;
    match value {
        Value::String(text) => format!("the text {}", quote(text)),
        Value::Table(_) => "a table".to_owned(),
        Value::Array(items) if items.len() > SHOWN_ITEMS => format!("a list of {}", items.len()),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(describe).collect::<Vec<_>>().join(", "))
        }
        Value::Float(number) => format!("{number:?}"),
        _ => value.to_string(),
    }
}
