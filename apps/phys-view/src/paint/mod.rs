//! Draws a picture on the GPU: first its depth as the sun sees it, and then its colours.

mod batch;
mod lens;
mod models;
mod pipelines;

use std::sync::Arc;

use egui::Rect;
use kiss3d::{camera::Camera3d, context::Context, renderer::Renderer3d, resource::RenderContext};
use phys_render::Camera;

use self::{
    batch::{Batch, Output},
    lens::Lenses,
    models::Models,
    pipelines::{Brush, Layouts},
};
use crate::picture::{Picture, Vertex};

/// In linear light.
pub(crate) const BACKDROP: [f32; 3] = [0.42, 0.47, 0.55];

/// More spheres than this are drawn as points: flat, and with no shadows.
const MOST_BALLS: usize = 200_000;

/// The side of the sun's map of depths, in texels.
const SHADOW_SIZE: u32 = 2048;

pub(crate) struct Painter {
    gpu: Context,
    models: Models,
    batches: [Batch; Brush::LISTED.len()],
    /// Those that are on the GPU.
    meshes: Arc<Vec<Vertex>>,
    uniforms: [wgpu::Buffer; 2],
    for_sun: wgpu::BindGroup,
    for_eye: wgpu::BindGroup,
    shadows: wgpu::TextureView,
    stage: Rect,
}

impl Painter {
    /// Needs an open window, which takes `samples` in each pixel.
    pub(crate) fn new(samples: u32) -> Self {
        let gpu = Context::get();
        let layouts = Layouts::new(&gpu.device, samples);
        let uniforms = [(); 2].map(|()| {
            let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
            gpu.create_buffer_simple(Some("lenses"), size_of::<Lenses>() as u64, usage)
        });
        let shadows = depth_map(&gpu.device, SHADOW_SIZE);
        Self {
            models: Models::new(&layouts),
            batches: Brush::LISTED.map(|brush| Batch::new(brush, &layouts)),
            meshes: Arc::default(),
            // A pass may not read the map that it draws.
            for_sun: layouts.bind_view(&uniforms[0], &depth_map(&gpu.device, 1)),
            for_eye: layouts.bind_view(&uniforms[1], &shadows),
            uniforms,
            shadows,
            stage: Rect::NOTHING,
            gpu,
        }
    }

    pub(crate) fn load(&mut self, picture: &Picture) {
        let (gpu, spheres) = (&self.gpu, &picture.spheres.instances[..]);
        let (balls, points) =
            spheres.split_at(if spheres.len() > MOST_BALLS { 0 } else { spheres.len() });
        for batch in &mut self.batches {
            match batch.brush {
                Brush::Ball => batch.load(gpu, balls),
                Brush::Point => batch.load(gpu, points),
                Brush::Box => batch.load(gpu, &picture.boxes.instances),
                Brush::Capsule => batch.load(gpu, &picture.capsules.instances),
                Brush::Cylinder => batch.load(gpu, &picture.cylinders.instances),
                Brush::Polyhedron => {}
                Brush::Cut => batch.load(gpu, &picture.cuts),
                Brush::Section => batch.load(gpu, &picture.sections),
                Brush::Facet => batch.load(gpu, &picture.facets),
                Brush::Rope => batch.load(gpu, &picture.ropes),
                Brush::Hair => batch.load(gpu, &picture.hairs),
                Brush::Line => batch.load(gpu, &picture.lines),
                Brush::Wall => batch.load(gpu, &picture.walls),
                Brush::Mesh if Arc::ptr_eq(&self.meshes, &picture.meshes) => {}
                Brush::Mesh => batch.load(gpu, &picture.meshes),
            }
        }
        self.models.load(gpu, &picture.polyhedra);
        self.meshes = Arc::clone(&picture.meshes);
    }

    /// Readies a frame for the pixels of `stage`, and draws its shadows.
    pub(crate) fn aim(&mut self, camera: &Camera, picture: &Picture, stage: Rect) {
        self.stage = stage;
        for (buffer, lenses) in self.uniforms.iter().zip(Lenses::of(camera, picture, stage.size()))
        {
            self.gpu.write_buffer(buffer, 0, bytemuck::bytes_of(&lenses));
        }
        let mut encoder = self.gpu.create_command_encoder(Some("shadows"));
        let clear =
            wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store: wgpu::StoreOp::Store };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.shadows,
                depth_ops: Some(clear),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_bind_group(0, &self.for_sun, &[]);
        self.draw(&mut pass, Output::Shadow);
        drop(pass);
        self.gpu.submit([encoder.finish()]);
    }

    fn draw(&self, pass: &mut wgpu::RenderPass<'_>, output: Output) {
        self.models.draw(pass, output);
        self.batches.iter().for_each(|batch| batch.draw(pass, output));
    }
}

impl Renderer3d for Painter {
    fn render(
        &mut self,
        _: usize,
        _: &mut dyn Camera3d,
        pass: &mut wgpu::RenderPass<'_>,
        context: &RenderContext,
    ) {
        // The window may have shrunk since the panels were laid out.
        let corner = egui::pos2(context.viewport_width as f32, context.viewport_height as f32);
        let stage = self.stage.intersect(Rect::from_min_max(egui::Pos2::ZERO, corner));
        if stage.is_positive() {
            pass.set_viewport(stage.left(), stage.top(), stage.width(), stage.height(), 0.0, 1.0);
            pass.set_bind_group(0, &self.for_eye, &[]);
            self.draw(pass, Output::Colour);
        }
    }
}

fn depth_map(device: &wgpu::Device, side: u32) -> wgpu::TextureView {
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: Some("shadows"),
        size: wgpu::Extent3d { width: side, height: side, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: Context::depth_format(),
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    });
    texture.create_view(&wgpu::TextureViewDescriptor::default())
}
