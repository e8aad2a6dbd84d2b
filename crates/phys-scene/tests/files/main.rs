//! The files that a scene is read from.

mod damage;
mod meshes;
mod scenes;
mod tables;
