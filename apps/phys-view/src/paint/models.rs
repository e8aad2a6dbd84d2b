//! Hulls and solids. The triangles of a shape go to the GPU once, and its bodies are instances of them.

use std::{collections::BTreeMap, ops::Range};

use bytemuck::{Pod, Zeroable};
use kiss3d::context::Context;
use phys_render::polyhedron;
use phys_world::SolidShape;

use super::{
    batch::{Batch, LARGEST_PART, Output},
    pipelines::{Brush, Layouts},
};
use crate::picture::Polyhedra;

/// A corner of a triangle, from the shape's centre and along its axes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Corner {
    position: [f32; 3],
    normal: [f32; 3],
}

impl Corner {
    pub(super) const LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
        array_stride: size_of::<Self>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3],
    };
}

struct Model {
    /// While it is held, no other shape can have its address.
    _shape: SolidShape,
    /// There is one, unless the shape has about a million triangles or more.
    buffers: Vec<wgpu::Buffer>,
    /// In the list of all of them.
    instances: Range<u32>,
}

pub(super) struct Models {
    instances: Batch,
    by_address: BTreeMap<usize, Model>,
}

impl Models {
    pub(super) fn new(layouts: &Layouts) -> Self {
        Self { instances: Batch::new(Brush::Polyhedron, layouts), by_address: BTreeMap::new() }
    }

    /// Uploads the shapes that are new, and frees those that are gone.
    pub(super) fn load(&mut self, gpu: &Context, polyhedra: &BTreeMap<usize, Polyhedra>) {
        self.by_address.retain(|address, _| polyhedra.contains_key(address));
        let mut instances = Vec::new();
        for (&address, Polyhedra { shape, bodies }) in polyhedra {
            let model = self.by_address.entry(address).or_insert_with(|| Model::new(gpu, shape));
            let first = instances.len() as u32;
            instances.extend_from_slice(&bodies.instances);
            model.instances = first..instances.len() as u32;
        }
        self.instances.load(gpu, &instances);
    }

    pub(super) fn draw(&self, pass: &mut wgpu::RenderPass<'_>, output: Output) {
        self.instances.for_each_part(pass, output, |pass, bound| {
            for model in self.by_address.values() {
                let [first, end] = [model.instances.start, model.instances.end]
                    .map(|place| place.clamp(bound.start, bound.end) - bound.start);
                for buffer in &model.buffers {
                    pass.set_vertex_buffer(0, buffer.slice(..));
                    pass.draw(0..(buffer.size() / Corner::LAYOUT.array_stride) as u32, first..end);
                }
            }
        });
    }
}

impl Model {
    fn new(gpu: &Context, shape: &SolidShape) -> Self {
        let triangles = triangles(shape);
        let buffers = triangles.chunks(LARGEST_PART / size_of::<[Corner; 3]>()).map(|triangles| {
            let bytes: &[u8] = bytemuck::cast_slice(triangles);
            let usage = wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::COPY_DST;
            let buffer = gpu.create_buffer_simple(Some("model"), bytes.len() as u64, usage);
            gpu.write_buffer(&buffer, 0, bytes);
            buffer
        });
        Self { _shape: shape.clone(), buffers: buffers.collect(), instances: 0..0 }
    }
}

fn triangles(shape: &SolidShape) -> Vec<[Corner; 3]> {
    let Some(outline) = polyhedron(shape) else { return Vec::new() };
    let centre = shape.bounds().centre;
    let each = outline.triangles.iter().map(|triangle| {
        let [a, b, c] = triangle.map(|index| outline.vertices[index as usize] - centre);
        let normal = (b - a).cross(c - a).normalize_or_zero().as_vec3().to_array();
        [a, b, c].map(|corner| Corner { position: corner.as_vec3().to_array(), normal })
    });
    each.collect()
}
