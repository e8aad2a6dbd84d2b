//! All the things of one kind, in buffers that their shader reads by index.

use bytemuck::Pod;
use kiss3d::context::Context;

use super::pipelines::{Brush, Layouts};

/// In bytes. Every GPU can bind this much at once, and longer lists are cut into parts.
const LARGEST_PART: usize = 64 << 20;

/// A part holds a multiple of this many items, so that no line or triangle is cut.
const WHOLE: usize = 6;

pub(super) struct Batch {
    pub(super) brush: Brush,
    colour: wgpu::RenderPipeline,
    shadow: Option<wgpu::RenderPipeline>,
    layout: wgpu::BindGroupLayout,
    parts: Vec<Part>,
}

struct Part {
    buffer: wgpu::Buffer,
    binding: wgpu::BindGroup,
    items: u32,
}

impl Batch {
    pub(super) fn new(brush: Brush, layouts: &Layouts) -> Self {
        let (colour, shadow) = layouts.pipelines(brush);
        Self { brush, colour, shadow, layout: layouts.items.clone(), parts: Vec::new() }
    }

    pub(super) fn load<T: Pod>(&mut self, gpu: &Context, items: &[T]) {
        let mut old = std::mem::take(&mut self.parts).into_iter();
        for items in items.chunks(LARGEST_PART / size_of::<T>() / WHOLE * WHOLE) {
            let bytes: &[u8] = bytemuck::cast_slice(items);
            let roomy = old.next().filter(|part| part.buffer.size() >= bytes.len() as u64);
            let part = roomy.unwrap_or_else(|| self.new_part(gpu, bytes.len().next_power_of_two()));
            gpu.write_buffer(&part.buffer, 0, bytes);
            self.parts.push(Part { items: items.len() as u32, ..part });
        }
    }

    pub(super) fn draw(&self, pass: &mut wgpu::RenderPass<'_>) {
        self.draw_with(&self.colour, pass);
    }

    pub(super) fn draw_shadow(&self, pass: &mut wgpu::RenderPass<'_>) {
        if let Some(shadow) = &self.shadow {
            self.draw_with(shadow, pass);
        }
    }

    fn draw_with(&self, pipeline: &wgpu::RenderPipeline, pass: &mut wgpu::RenderPass<'_>) {
        for part in &self.parts {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(1, &part.binding, &[]);
            pass.draw(0..part.items * self.brush.vertices(), 0..1);
        }
    }

    fn new_part(&self, gpu: &Context, bytes: usize) -> Part {
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST;
        let buffer = gpu.create_buffer_simple(Some("items"), bytes as u64, usage);
        let binding = gpu.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("items"),
            layout: &self.layout,
            entries: &[wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }],
        });
        Part { buffer, binding, items: 0 }
    }
}
