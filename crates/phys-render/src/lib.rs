#![doc = include_str!("../README.md")]

mod camera;
mod face;
mod film;
mod framing;
mod hair;
mod image;
mod raster;
mod shade;
mod stage;

pub use camera::Camera;
pub use film::Film;
pub use framing::Framing;
pub use image::{Image, render};
pub use phys_world;
