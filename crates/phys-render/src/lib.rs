#![doc = include_str!("../README.md")]

mod bounds;
mod camera;
mod caption;
mod colouring;
mod face;
mod figure;
mod film;
mod framing;
mod hair;
mod image;
mod legend;
mod lens;
mod paint;
mod polyhedron;
mod raster;
mod series;
mod shade;
mod stage;
mod sun;

pub use camera::Camera;
pub use colouring::{Colouring, Extremes};
pub use film::Film;
pub use framing::Framing;
pub use image::{Image, render};
pub use legend::{Legend, Scale};
pub use paint::{Rgb, ramp};
pub use phys_scene;
pub use phys_world;
pub use polyhedron::{cross_section, polyhedron};
pub use series::{Series, Shot};
