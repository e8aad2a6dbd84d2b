// Ropes and hair, as ribbons that turn to face the eye.

struct Knot {
    x: f32,
    y: f32,
    z: f32,
    radius: f32,
    tone: f32,
    colour: u32,
}

@group(1) @binding(0) var<storage> knots: array<Knot>;

// In pixels. A thinner ribbon would fall between the samples, and flicker.
const LEAST_RADIUS = 0.35;

// In radii of a hair: how deep into a head of hair the sunlight gets.
const GLOW_DEPTH = 70.0;

// In radii too. Hairs do not meet each other, so all lie at one depth on the scalp. Each is drawn
// up to this much nearer, or they would cut through each other in specks.
const LAYERS = 16.0;

struct Ribbon {
    @builtin(position) clip: vec4f,
    @location(0) point: vec3f,
    @location(1) tangent: vec3f,
    // From the middle of the ribbon, in half widths.
    @location(2) across: vec3f,
    @location(3) @interpolate(flat) radius: f32,
    @location(4) @interpolate(flat) tone: f32,
    @location(5) paint: vec3f,
}

fn knot_point(index: u32) -> vec3f {
    let knot = knots[min(index, arrayLength(&knots) - 1u)];
    return vec3(knot.x, knot.y, knot.z);
}

@vertex
fn place_knot(@builtin(vertex_index) vertex: u32) -> Ribbon {
    let index = vertex / 2u;
    let knot = knots[index];
    let point = knot_point(index);
    let tangent = unit(knot_point(index + 1u) - knot_point(max(index, 1u) - 1u));
    let across = unit(cross(tangent, to_eye(point))) * (f32(vertex % 2u) * 2.0 - 1.0);
    let radius = max(knot.radius, LEAST_RADIUS * pixel_at(lenses.own, point));
    let edge = select(point, point + across * radius, knot.radius > 0.0);
    let lifted = edge + to_eye(edge) * (LAYERS * knot.tone * knot.radius);
    return Ribbon(project(lenses.own, lifted), edge, tangent, across, radius, knot.tone, paint_of(knot.colour));
}

@fragment
fn paint_rope(rope: Ribbon) -> @location(0) vec4f {
    hide_if_sliced(rope.point);
    let bulge = to_eye(rope.point) * sqrt(max(1.0 - dot(rope.across, rope.across), 0.0));
    let point = rope.point + bulge * rope.radius;
    return vec4(shaded(rope.paint, point, unit(rope.across + bulge), 0.05), 1.0);
}

fn sine_of(cosine: f32) -> f32 {
    return sqrt(max(1.0 - cosine * cosine, 1e-6));
}

// A hair has no one normal, so light goes by its tangent (Kajiya and Kay). It has a sharp white
// highlight from its surface, and a broad tinted one from inside.
fn strand_light(paint: vec3f, hair: Ribbon, to_light: vec3f) -> vec3f {
    let tangent = unit(hair.tangent);
    let slant = dot(tangent, unit(to_light + to_eye(hair.point))) + 0.16 * (hair.tone - 0.5);
    let outer = vec3(0.3, 0.27, 0.23) * pow(sine_of(slant - 0.07), 240.0);
    let inner = 1.3 * hair.paint * pow(sine_of(slant + 0.13), 40.0);
    return 0.7 * paint * sine_of(dot(tangent, to_light)) + outer + inner;
}

@fragment
fn paint_hair(hair: Ribbon) -> @location(0) vec4f {
    hide_if_sliced(hair.point);
    let paint = hair.paint * (0.45 + 1.1 * fract(7.0 * hair.tone));
    let light = sunlight(hair.point, GLOW_DEPTH * max(hair.radius, 1e-12));
    // A weak lamp above the eye keeps the shaded side from going flat.
    let lamp = strand_light(paint, hair, unit(to_eye(hair.point) + 0.6 * lenses.own.up));
    let sun = strand_light(paint, hair, -lenses.sun.forward);
    return vec4(0.12 * paint + 0.25 * lamp + light * sun, 1.0);
}
