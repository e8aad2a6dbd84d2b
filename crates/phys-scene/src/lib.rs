#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

mod build;
mod builtin;
mod checkpoint;
mod error;
mod export;
mod fields;
mod file;
mod keys;
mod memory;
mod mesh;
#[doc(hidden)]
pub mod probe;
mod ranks;
mod scene;
mod schema;
mod shape_file;
mod shapes;
mod source;
mod table;
mod view;

pub use builtin::BuiltIn;
pub use checkpoint::Checkpoint;
pub use error::{SceneError, printable};
#[doc(hidden)]
pub use export::FramesMark;
pub use export::{FrameFormat, Frames};
pub use fields::fraction;
pub use phys_world;
pub use scene::{Group, Scene};
pub use schema::schema;
pub use shapes::NamedShape;
pub use source::Source;
pub use view::{ColourBy, View};

/// The version of the scene format that this crate reads and writes.
pub const FORMAT: u32 = 1;
