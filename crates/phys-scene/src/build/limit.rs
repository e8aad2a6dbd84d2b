//! Refuses a scene that would not fit, before its bodies are made.

use std::ops::RangeInclusive;

use super::{Named, body::Balance, flow, lattice, obstacle, simulation::Simulation, soft};
use crate::{error::Fault, fields::Fields, memory::Memory};
use phys_comm::Communicator;

const MAX_BODIES: f64 = 200e6;
const LARGE_BYTES: f64 = 64e6;
const BYTES_PER_SPHERE: f64 = 900.0;
const BYTES_PER_SOLID: f64 = 4000.0;
const BYTES_PER_SPRING: f64 = 200.0;
const BYTES_PER_TRIANGLE: f64 = 300.0;
const BYTES_PER_POINT: f64 = 400.0;
const BYTES_PER_HAIR_POINT: f64 = 60.0;

/// A point takes this much more if its deformable meets itself, or is implicit. Jelly has more neighbours.
const BYTES_FOR_SELF_CONTACT: f64 = 700.0;
const BYTES_FOR_IMPLICIT: f64 = 600.0;
const BYTES_FOR_IMPLICIT_JELLY: f64 = 4000.0;

/// The contacts of a pile take about as much again as its bodies.
const IN_CONTACT: f64 = 2.0;

/// What the scene asks for so far.
pub(super) struct Demand {
    /// How many processes share it.
    ranks: f64,
    memory: Memory,
    bodies: f64,
    bytes: f64,
    /// Those that may come later: for bodies that sinks do not take, and for cloth that crumples.
    later: f64,
}

impl Demand {
    /// Of all that the scene's own text tells.
    pub(super) fn of(
        tables: &[Named],
        simulation: &Simulation,
        comm: &Communicator,
    ) -> Result<Self, Fault> {
        let memory = Memory::shared_by(comm.count_here() as f64);
        let mut demand =
            Self { ranks: comm.count() as f64, memory, bodies: 0.0, bytes: 0.0, later: 0.0 };
        // With a sink, only what one step brings is sure to be there at once.
        let has_sink = tables.iter().any(|table| table.kind == "sink");
        let filling = if has_sink { simulation.dt } else { simulation.duration };
        for Named { kind, fields, .. } in tables {
            if *kind == "body" {
                demand
                    .add_bodies(1.0, are_spheres(fields))
                    .map_err(|reason| fields.fault_here(reason))?;
            } else if *kind == "lattice" {
                let (count, springs) = lattice::size(fields)?;
                demand.bytes += springs * BYTES_PER_SPRING;
                demand
                    .add_bodies(count, are_spheres(fields))
                    .map_err(|reason| fields.fault("counts", reason))?;
            } else if *kind == "emitter" {
                let are_spheres = are_spheres(fields);
                let advice =
                    |reason| fields.fault_here(format!("{reason}: lower its rate or its count"));
                let (sure, all) =
                    (flow::size(fields, filling)?, flow::size(fields, simulation.duration)?);
                demand.add_bodies(sure, are_spheres).map_err(advice)?;
                demand.later += (all - sure).max(0.0) * bytes_per_body(are_spheres);
            } else if *kind == "mesh" {
                let count = obstacle::read_sheet(fields)?.map_or(0, |sheet| sheet.triangle_count());
                demand.add_triangles(count).map_err(|reason| fields.fault_here(reason))?;
            } else if soft::SOFT_TABLES.contains(kind) {
                let (points, each) = (soft::size(kind, fields)?, bytes_per_point(kind, fields)?);
                demand.later +=
                    if meets_itself(kind, fields)? { points * BYTES_FOR_SELF_CONTACT } else { 0.0 };
                demand.add_bytes(points * each).map_err(|reason| fields.fault_here(reason))?;
            }
        }
        Ok(demand)
    }

    /// Of all the ranks: as they are likely to be, and if everything stays and touches.
    pub(super) fn bytes(&self) -> RangeInclusive<f64> {
        self.bytes..=IN_CONTACT * (self.bytes + self.later)
    }

    /// Whether it takes long enough to make that a later table's mistake should be found first.
    pub(super) fn is_large(&self) -> bool {
        self.bytes > LARGE_BYTES
    }

    pub(super) fn add_bodies(&mut self, count: f64, are_spheres: bool) -> Result<(), String> {
        self.bodies += count;
        let limit = (MAX_BODIES * self.ranks).min(u32::MAX.into());
        if self.bodies > limit {
            return Err(format!(
                "the scene would have {} bodies, past the limit of {limit}",
                self.bodies
            ));
        }
        self.add_bytes(count * bytes_per_body(are_spheres))
    }

    /// Every rank has all of a mesh.
    pub(super) fn add_triangles(&mut self, count: usize) -> Result<(), String> {
        self.add_bytes(count as f64 * BYTES_PER_TRIANGLE * self.ranks)
    }

    /// Of a jelly from a mesh, whose file must be read first.
    pub(super) fn add_points(&mut self, count: usize) -> Result<(), String> {
        self.add_bytes(count as f64 * BYTES_PER_POINT)
    }

    fn add_bytes(&mut self, bytes: f64) -> Result<(), String> {
        self.bytes += bytes;
        self.memory.check("the scene", self.bytes / self.ranks)
    }
}

/// A sphere with an inertia of its own is stored as other solids are.
fn are_spheres(fields: &Fields) -> bool {
    let is_plain = !Balance::KEYS.iter().any(|key| fields.has(key));
    is_plain && (fields.has("sphere") || fields.has("sizes"))
}

fn bytes_per_body(is_sphere: bool) -> f64 {
    if is_sphere { BYTES_PER_SPHERE } else { BYTES_PER_SOLID }
}

fn bytes_per_point(kind: &str, fields: &Fields) -> Result<f64, Fault> {
    if kind == "hair" {
        return Ok(BYTES_PER_HAIR_POINT);
    }
    let is_implicit = fields.get::<&str>("solver")? == Some("implicit");
    let extras = [
        (meets_itself(kind, fields)?, BYTES_FOR_SELF_CONTACT),
        (is_implicit, if kind == "jelly" { BYTES_FOR_IMPLICIT_JELLY } else { BYTES_FOR_IMPLICIT }),
    ];
    Ok(BYTES_PER_POINT + extras.iter().filter(|extra| extra.0).map(|extra| extra.1).sum::<f64>())
}

fn meets_itself(kind: &str, fields: &Fields) -> Result<bool, Fault> {
    Ok(kind == "cloth" && fields.get("self_collision")?.unwrap_or(true))
}
