//! How each kind of thing is drawn.

use kiss3d::context::Context;
use wgpu::{BindingType, BufferBindingType, PrimitiveTopology};

use super::models::Corner;
use crate::picture::CYLINDER_SIDES;

const SHADERS: &str = concat!(
    include_str!("light.wgsl"),
    include_str!("bodies.wgsl"),
    include_str!("cuts.wgsl"),
    include_str!("surfaces.wgsl"),
    include_str!("strands.wgsl"),
);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Brush {
    Ball,
    Point,
    Box,
    Capsule,
    Cylinder,
    /// A hull or a solid. It alone has a vertex buffer, so it is drawn by `Models`.
    Polyhedron,
    /// The faces that a slice cuts in spheres, boxes and capsules.
    Cut,
    /// Those that it cuts in the other forms.
    Section,
    Facet,
    Rope,
    Hair,
    Line,
    /// Seen from in front only, so that a container hides nothing in it.
    Wall,
    /// It lets what is behind it show through, so it comes last.
    Mesh,
}

impl Brush {
    /// Those that need only a list of items, in the order that they are drawn.
    pub(super) const LISTED: [Self; 13] = [
        Self::Ball,
        Self::Point,
        Self::Box,
        Self::Capsule,
        Self::Cylinder,
        Self::Cut,
        Self::Section,
        Self::Facet,
        Self::Rope,
        Self::Hair,
        Self::Line,
        Self::Wall,
        Self::Mesh,
    ];

    /// How many its vertex shader makes of each item.
    pub(super) fn vertices(self) -> u32 {
        match self {
            Self::Ball | Self::Point | Self::Cut | Self::Section => 6,
            Self::Box => 6 * 6,
            Self::Capsule => 6 * 16 * 9,
            Self::Cylinder => 6 * CYLINDER_SIDES * 3,
            Self::Polyhedron => 0,
            Self::Rope | Self::Hair => 2,
            Self::Facet | Self::Line | Self::Wall | Self::Mesh => 1,
        }
    }

    /// The vertex shader and the fragment shader.
    fn shaders(self) -> [&'static str; 2] {
        match self {
            Self::Ball => ["place_ball", "paint_ball"],
            Self::Point => ["place_ball", "paint_point"],
            Self::Box => ["place_box", "paint_solid"],
            Self::Capsule => ["place_capsule", "paint_solid"],
            Self::Cylinder => ["place_cylinder", "paint_solid"],
            Self::Polyhedron => ["place_polyhedron", "paint_solid"],
            Self::Cut => ["place_cut", "paint_cut"],
            Self::Section => ["place_section", "paint_section"],
            Self::Facet => ["place_vertex", "paint_facet"],
            Self::Rope => ["place_knot", "paint_rope"],
            Self::Hair => ["place_knot", "paint_hair"],
            Self::Line => ["place_vertex", "paint_line"],
            Self::Wall => ["place_vertex", "paint_wall"],
            Self::Mesh => ["place_vertex", "paint_mesh"],
        }
    }

    /// The fragment shader for the sun's pass, if it casts a shadow.
    fn shadow_shader(self) -> Option<&'static str> {
        match self {
            Self::Point | Self::Line | Self::Wall | Self::Mesh => None,
            Self::Ball => Some("depth_of_ball"),
            Self::Cut => Some("depth_of_cut"),
            Self::Section => Some("depth_of_section"),
            _ => Some("depth_of_point"),
        }
    }

    fn primitive(self) -> wgpu::PrimitiveState {
        let topology = match self {
            Self::Rope | Self::Hair => PrimitiveTopology::TriangleStrip,
            Self::Line => PrimitiveTopology::LineList,
            _ => PrimitiveTopology::TriangleList,
        };
        let is_one_sided = matches!(
            self,
            Self::Box | Self::Capsule | Self::Cylinder | Self::Polyhedron | Self::Wall
        );
        let cull_mode = is_one_sided.then_some(wgpu::Face::Back);
        wgpu::PrimitiveState { topology, cull_mode, ..Default::default() }
    }
}

/// What all the pipelines share.
pub(super) struct Layouts {
    pub(super) items: wgpu::BindGroupLayout,
    view: wgpu::BindGroupLayout,
    pipeline: wgpu::PipelineLayout,
    module: wgpu::ShaderModule,
    device: wgpu::Device,
    samples: u32,
}

impl Layouts {
    pub(super) fn new(device: &wgpu::Device, samples: u32) -> Self {
        let buffer =
            |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let depths = BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: false },
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let view = group_layout(device, &[buffer(BufferBindingType::Uniform), depths]);
        let items = group_layout(device, &[buffer(BufferBindingType::Storage { read_only: true })]);
        let pipeline = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&view), Some(&items)],
            ..Default::default()
        });
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: Some("scene"),
            source: wgpu::ShaderSource::Wgsl(SHADERS.into()),
        });
        Self { items, view, pipeline, module, device: device.clone(), samples }
    }

    pub(super) fn bind_view(
        &self,
        lenses: &wgpu::Buffer,
        shadows: &wgpu::TextureView,
    ) -> wgpu::BindGroup {
        let shadows = wgpu::BindingResource::TextureView(shadows);
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("view"),
            layout: &self.view,
            entries: &[
                wgpu::BindGroupEntry { binding: 0, resource: lenses.as_entire_binding() },
                wgpu::BindGroupEntry { binding: 1, resource: shadows },
            ],
        })
    }

    /// The one for colours, and the one for shadows if the brush casts any.
    pub(super) fn pipelines(
        &self,
        brush: Brush,
    ) -> (wgpu::RenderPipeline, Option<wgpu::RenderPipeline>) {
        let target = [Some(wgpu::ColorTargetState {
            format: Context::render_format(),
            blend: (brush == Brush::Mesh).then_some(wgpu::BlendState::ALPHA_BLENDING),
            write_mask: wgpu::ColorWrites::COLOR,
        })];
        let fragment = |entry_point, targets| wgpu::FragmentState {
            module: &self.module,
            entry_point: Some(entry_point),
            compilation_options: Default::default(),
            targets,
        };
        let colour = self.build(brush, fragment(brush.shaders()[1], &target), self.samples);
        (colour, brush.shadow_shader().map(|depth| self.build(brush, fragment(depth, &[]), 1)))
    }

    fn build(
        &self,
        brush: Brush,
        fragment: wgpu::FragmentState<'_>,
        samples: u32,
    ) -> wgpu::RenderPipeline {
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(brush.shaders()[1]),
            layout: Some(&self.pipeline),
            vertex: wgpu::VertexState {
                module: &self.module,
                entry_point: Some(brush.shaders()[0]),
                compilation_options: Default::default(),
                buffers: if brush == Brush::Polyhedron { &[Some(Corner::LAYOUT)] } else { &[] },
            },
            primitive: brush.primitive(),
            depth_stencil: Some(wgpu::DepthStencilState {
                format: Context::depth_format(),
                depth_write_enabled: Some(brush != Brush::Mesh),
                depth_compare: Some(wgpu::CompareFunction::Less),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState {
                count: samples,
                // A ball's outline is no edge of a triangle, so its shader says what it covers.
                alpha_to_coverage_enabled: brush == Brush::Ball && samples > 1,
                ..Default::default()
            },
            fragment: Some(fragment),
            multiview_mask: None,
            cache: None,
        })
    }
}

fn group_layout(device: &wgpu::Device, types: &[BindingType]) -> wgpu::BindGroupLayout {
    let entry = |(binding, &ty)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::VERTEX_FRAGMENT,
        ty,
        count: None,
    };
    let entries: Vec<_> = (0..).zip(types).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    })
}
