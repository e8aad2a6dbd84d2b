//! The files that a scene is read from.

mod damage;
mod idle;
mod meshes;
mod scenes;
mod tables;
