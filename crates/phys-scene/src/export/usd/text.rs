//! Prims and their attributes, as USD text.

use std::io::{self, Write};

use phys_disk::number;
use phys_world::glam::{DQuat, DVec3};

use crate::export::rows;

pub(super) enum Value {
    Text(String),
    Vectors(Vec<DVec3>),
    Rotations(Vec<DQuat>),
    Numbers(Vec<f64>),
    Counts(Vec<u32>),
}

pub(super) struct Attribute {
    /// Its type and its name.
    pub(super) declaration: &'static str,
    pub(super) value: Value,
    pub(super) changes: bool,
}

pub(super) struct Prim {
    pub(super) kind: &'static str,
    pub(super) name: String,
    pub(super) attributes: Vec<Attribute>,
    pub(super) children: Vec<Prim>,
    /// Further text of its body, for the root layer.
    pub(super) statements: String,
}

/// Which layer is being written.
#[derive(Clone, Copy)]
pub(super) enum Layer<'a> {
    /// The prims and their kinds, with the metadata of the outermost.
    Root(&'a str),
    /// The values that never change.
    Still,
    /// Which attributes do.
    Manifest,
    /// Their values in one frame.
    Clip(u64),
}

impl Prim {
    pub(super) fn new(kind: &'static str, name: &str) -> Self {
        Self {
            kind,
            name: name.to_owned(),
            attributes: Vec::new(),
            children: Vec::new(),
            statements: String::new(),
        }
    }

    pub(super) fn with(mut self, declaration: &'static str, value: Value, changes: bool) -> Self {
        self.attributes.push(Attribute { declaration, value, changes });
        self
    }

    pub(super) fn write(&self, output: &mut impl Write, layer: Layer) -> io::Result<()> {
        match layer {
            Layer::Root(metadata) => write!(
                output,
                "def {} \"{}\"{metadata}\n{{\n{}",
                self.kind, self.name, self.statements
            )?,
            _ => writeln!(output, "over \"{}\"\n{{", self.name)?,
        }
        for Attribute { declaration, value, changes } in &self.attributes {
            let (start, end) = match (layer, changes) {
                (Layer::Still, false) => (" = ".to_owned(), ""),
                (Layer::Clip(time), true) => (format!(".timeSamples = {{ {time}: "), " }"),
                (Layer::Manifest | Layer::Root(_), true) => {
                    writeln!(output, "    {declaration}")?;
                    continue;
                }
                _ => continue,
            };
            write!(output, "    {declaration}{start}")?;
            value.write(output)?;
            writeln!(output, "{end}")?;
        }
        let layer = if let Layer::Root(_) = layer { Layer::Root("") } else { layer };
        self.children.iter().try_for_each(|child| child.write(output, layer))?;
        writeln!(output, "}}")
    }
}

impl Value {
    fn write(&self, output: &mut impl Write) -> io::Result<()> {
        match self {
            Self::Text(text) => output.write_all(text.as_bytes()),
            Self::Counts(counts) => list(output, counts, |text, count| write!(text, "{count}")),
            Self::Numbers(numbers) => {
                list(output, numbers, |text, &each| number(text, "", each as f32))
            }
            Self::Vectors(vectors) => {
                list(output, vectors, |text, vector| tuple(text, vector.to_array()))
            }
            Self::Rotations(rotations) => {
                list(output, rotations, |text, turn| tuple(text, [turn.w, turn.x, turn.y, turn.z]))
            }
        }
    }
}

fn tuple<const N: usize>(text: &mut Vec<u8>, parts: [f64; N]) -> io::Result<()> {
    for (index, part) in parts.into_iter().enumerate() {
        number(text, if index == 0 { "(" } else { ", " }, part as f32)?;
    }
    write!(text, ")")
}

fn list<T: Sync>(
    output: &mut impl Write,
    items: &[T],
    item: impl Fn(&mut Vec<u8>, &T) -> io::Result<()> + Sync,
) -> io::Result<()> {
    write!(output, "[")?;
    rows::write_all(output, items.len(), |text, index| {
        text.extend(if index == 0 { &b""[..] } else { b", " });
        item(text, &items[index])
    })?;
    write!(output, "]")
}
