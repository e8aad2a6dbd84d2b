// Cloth, jelly, walls, meshes and lines, from lists of vertices.

struct Vertex {
    position: vec3f,
    colour: u32,
    normal: vec3f,
}

@group(1) @binding(0) var<storage> vertices: array<Vertex>;

// How much a mesh hides when it is seen face on.
const MESH_COVER = 0.4;

struct Surface {
    @builtin(position) clip: vec4f,
    @location(0) point: vec3f,
    @location(1) normal: vec3f,
    @location(2) paint: vec3f,
}

@vertex
fn place_vertex(@builtin(vertex_index) index: u32) -> Surface {
    let corner = vertices[index];
    let clip = project(lenses.own, corner.position);
    return Surface(clip, corner.position, corner.normal, paint_of(corner.colour));
}

fn facing(surface: Surface, is_front: bool) -> vec3f {
    return unit(surface.normal) * select(-1.0, 1.0, is_front);
}

@fragment
fn paint_facet(surface: Surface, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    hide_if_sliced(surface.point);
    return vec4(shaded(surface.paint, surface.point, facing(surface, is_front), 0.04), 1.0);
}

@fragment
fn paint_mesh(surface: Surface, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    hide_if_sliced(surface.point);
    let normal = facing(surface, is_front);
    // What faces up is ground, which has little behind it to show.
    let cover = mix(MESH_COVER, 0.85, smoothstep(0.7, 0.95, dot(normal, lenses.up)));
    return vec4(shaded(surface.paint, surface.point, normal, 0.05), cover);
}

@fragment
fn paint_line(surface: Surface) -> @location(0) vec4f {
    hide_if_sliced(surface.point);
    return vec4(surface.paint, 1.0);
}

// Faint tiles show the perspective, and an endless floor fades into the backdrop.
@fragment
fn paint_wall(surface: Surface) -> @location(0) vec4f {
    let normal = unit(surface.normal);
    let across = perpendicular(normal);
    let tiles = vec2(dot(surface.point, across), dot(surface.point, cross(normal, across))) / lenses.tile;
    let blur = fwidth(tiles) + 1e-6;
    let waves = clamp((abs(fract(0.5 * tiles) - 0.5) * 4.0 - 1.0) / blur, vec2(-1.0), vec2(1.0));
    let paint = surface.paint * (0.96 + 0.04 * waves.x * waves.y);
    let far = distance(surface.point, lenses.own.eye) / lenses.own.distance;
    let haze = smoothstep(1.3, 4.0, far);
    return vec4(mix(shaded(paint, surface.point, normal, 0.0), lenses.backdrop, haze), 1.0);
}
