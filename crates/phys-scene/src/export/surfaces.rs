//! The triangles of every body that is no sphere, as one grid. VTK's files have no instances.

use std::{collections::HashMap, io};

use phys_disk::Output;
use phys_world::phys_collide::Outline;

use super::{
    figure::Kind,
    frame::Body,
    vtu::{Cell, Grid},
};

/// Of a circle. Each body has its own copy, so they are few.
const SIDES: u32 = 16;

/// A body, and where its vertices and its triangles start in the grid.
struct Instance<'a> {
    body: &'a Body,
    outline: usize,
    first_vertex: usize,
    first_triangle: usize,
}

pub(super) fn write(output: &mut Output, bodies: &[Body]) -> io::Result<()> {
    let (mut outlines, mut places) = (Vec::<Outline>::new(), HashMap::new());
    let (mut instances, mut vertices, mut triangles) = (Vec::new(), 0, 0);
    for body in bodies.iter().filter(|body| body.figure.kind() != Kind::Sphere) {
        let figure = &body.figure;
        let size = figure.size().to_array().map(f64::to_bits);
        let key = (figure.kind() as u8, figure.solid.address(), size);
        let outline = *places.entry(key).or_insert_with(|| {
            outlines.push(figure.solid.outline(SIDES));
            outlines.len() - 1
        });
        instances.push(Instance {
            body,
            outline,
            first_vertex: vertices,
            first_triangle: triangles,
        });
        vertices += outlines[outline].vertices.len();
        triangles += outlines[outline].triangles.len();
    }

    let owner =
        |vertex| &instances[instances.partition_point(|own| own.first_vertex <= vertex) - 1];
    let position = |vertex| {
        let own = owner(vertex);
        own.body.place(outlines[own.outline].vertices[vertex - own.first_vertex]).to_array()
    };
    let corner = |corner: usize| {
        let own = &instances[instances.partition_point(|own| own.first_triangle <= corner / 3) - 1];
        let corners = outlines[own.outline].triangles.as_flattened();
        own.first_vertex + corners[corner - 3 * own.first_triangle] as usize
    };
    Grid::new(output, (vertices, position), (Cell::Triangle, triangles, 3), corner)?
        .with("id", |vertex| [owner(vertex).body.id])?
        .with("group", |vertex| [owner(vertex).body.group])?
        .with("speed", |vertex| [owner(vertex).body.velocity.length()])?
        .finish()
        .map(drop)
}
