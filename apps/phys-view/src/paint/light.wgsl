// Projection, sunlight and shadows, for all the other shaders.

struct Lens {
    eye: vec3f,
    // The side of a pixel at a depth of one.
    pixel: f32,
    right: vec3f,
    // The depth buffer holds depth_scale + depth_shift / depth.
    depth_scale: f32,
    up: vec3f,
    depth_shift: f32,
    forward: vec3f,
    // To the target.
    distance: f32,
    zoom: vec2f,
}

struct Lenses {
    own: Lens,
    sun: Lens,
    backdrop: vec3f,
    tile: f32,
    // Its normal, and how far along that it lies. With no slice, the normal is zero.
    slice: vec4f,
    up: vec3f,
}

@group(0) @binding(0) var<uniform> lenses: Lenses;
@group(0) @binding(1) var shadows: texture_2d<f32>;

const TAU = 6.2831853;

fn project(lens: Lens, point: vec3f) -> vec4f {
    let offset = point - lens.eye;
    let depth = dot(offset, lens.forward);
    let across = vec2(dot(offset, lens.right), dot(offset, lens.up));
    return vec4(across * lens.zoom, depth * lens.depth_scale + lens.depth_shift, depth);
}

fn pixel_at(lens: Lens, point: vec3f) -> f32 {
    return lens.pixel * abs(dot(point - lens.eye, lens.forward));
}

fn unit(vector: vec3f) -> vec3f {
    return vector * inverseSqrt(max(dot(vector, vector), 1e-36));
}

fn to_eye(point: vec3f) -> vec3f {
    return unit(lenses.own.eye - point);
}

// The low three bytes are sRGB. The high one is the number of a pattern.
fn paint_of(colour: u32) -> vec3f {
    return pow(unpack4x8unorm(colour).rgb, vec3(2.2));
}

// The share of sunlight at a point. It fades by 1/e for each `reach` behind what the sun sees.
fn sunlight(point: vec3f, reach: f32) -> f32 {
    let sun = lenses.sun;
    let clip = project(sun, point);
    let place = clip.xy / clip.w;
    let edge = max(abs(place.x), abs(place.y));
    if edge > 0.99 || clip.z < 0.0 || clip.z > clip.w {
        return 1.0;
    }
    let texel = (vec2(0.5, -0.5) * place + 0.5) * vec2f(textureDimensions(shadows));
    let off = fract(texel) - 0.5;
    // A quadratic B-spline, which leaves no steps at the edge of a shadow.
    var weights = array(0.5 * (0.5 - off) * (0.5 - off), 0.75 - off * off, 0.5 * (0.5 + off) * (0.5 + off));
    var light = 0.0;
    for (var y = 0; y < 3; y++) {
        for (var x = 0; x < 3; x++) {
            let stored = textureLoad(shadows, vec2i(texel) + vec2(x - 1, y - 1), 0).r;
            let behind = clip.w - sun.depth_shift / (stored - sun.depth_scale);
            light += weights[x].x * weights[y].y * exp(-max(behind, 0.0) / reach);
        }
    }
    return mix(light, 1.0, smoothstep(0.9, 0.99, edge));
}

fn lit(paint: vec3f, point: vec3f, normal: vec3f, gloss: f32, light: f32) -> vec3f {
    let to_sun = -lenses.sun.forward;
    let sky = 0.24 + 0.08 * dot(normal, lenses.up) + 0.14 * max(dot(normal, to_eye(point)), 0.0);
    let shine = gloss * pow(max(dot(normal, unit(to_sun + to_eye(point))), 0.0), 60.0);
    return paint * (sky + 0.75 * light * max(dot(normal, to_sun), 0.0)) + shine * light;
}

fn shaded(paint: vec3f, point: vec3f, normal: vec3f, gloss: f32) -> vec3f {
    // Lifted off its surface, a point is not in the shadow of the texels beside it.
    let texel = pixel_at(lenses.sun, point);
    return lit(paint, point, normal, gloss, sunlight(point + normal * 2.5 * texel, texel));
}

// The corners of two triangles, anticlockwise, that fill the square from 0 to 1.
fn square_corner(index: u32) -> vec2u {
    return (vec2(0x16u, 0x34u) >> vec2(index % 6u)) & vec2(1u);
}

fn perpendicular(normal: vec3f) -> vec3f {
    return unit(cross(normal, select(vec3(0.0, 1.0, 0.0), vec3(1.0, 0.0, 0.0), abs(normal.y) > 0.9)));
}

// How far a point is on the hidden side of the slice.
fn past_slice(point: vec3f) -> f32 {
    return dot(lenses.slice, vec4(point, -1.0));
}

fn hide_if_sliced(point: vec3f) {
    if past_slice(point) > 0.0 {
        discard;
    }
}

@fragment
fn depth_of_point(@location(0) point: vec3f) {
    hide_if_sliced(point);
}
