#![doc = include_str!("../README.md")]

mod build;
mod builtin;
mod error;
mod fields;
mod file;
mod mesh;
mod scene;
mod source;

pub use builtin::BuiltIn;
pub use error::SceneError;
pub use phys_world;
pub use scene::{Group, Scene};
pub use source::Source;

/// The version of the scene format that this crate reads and writes.
pub const FORMAT: u32 = 1;
