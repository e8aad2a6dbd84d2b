//! All the things of one kind, in buffers that their shader reads by index.

use std::ops::Range;

use bytemuck::Pod;
use kiss3d::context::Context;

use super::pipelines::{Brush, Layouts};

/// In bytes. Every GPU can bind this much at once, and longer lists are cut into parts.
pub(super) const LARGEST_PART: usize = 64 << 20;

/// A part holds a multiple of this many items, so that no line or triangle is cut.
const WHOLE: usize = 6;

/// What a pass draws.
#[derive(Clone, Copy)]
pub(super) enum Output {
    Colour,
    Shadow,
}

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

    pub(super) fn draw(&self, pass: &mut wgpu::RenderPass<'_>, output: Output) {
        self.for_each_part(pass, output, |pass, items| {
            pass.draw(0..items.len() as u32 * self.brush.vertices(), 0..1);
        });
    }

    /// Binds each part in turn, and calls `draw` with the places in the whole list of the items in it.
    pub(super) fn for_each_part(
        &self,
        pass: &mut wgpu::RenderPass<'_>,
        output: Output,
        mut draw: impl FnMut(&mut wgpu::RenderPass<'_>, Range<u32>),
    ) {
        let pipeline = match (output, &self.shadow) {
            (Output::Colour, _) => &self.colour,
            (Output::Shadow, Some(shadow)) => shadow,
            (Output::Shadow, None) => return,
        };
        let mut first = 0;
        for part in &self.parts {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(1, &part.binding, &[]);
            draw(pass, first..first + part.items);
            first += part.items;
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
