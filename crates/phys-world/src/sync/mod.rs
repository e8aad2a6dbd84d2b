//! Keeps the engine's own records in step with a hecs world: one comparing pass in, and one pass out.

mod ends;
mod mirror;
mod out;
mod rods;
mod row;
mod scan;
mod springs;
mod survey;
mod tables;
mod web;

pub(crate) use self::{
    mirror::{Facet, Mirror},
    out::write,
    rods::Rods,
    row::{Components, Row},
    scan::Pushes,
    springs::Springs,
    survey::Survey,
    tables::{Borrows, CHUNK, Member, Tables},
};
