//! The files that a scene is read from.

mod damage;
mod idle;
mod meshes;
mod saved_shapes;
mod scenes;
mod shapes;
mod tables;
