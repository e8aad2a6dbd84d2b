// Bodies. All but a polyhedron are made from an instance and the number of a vertex.

struct Instance {
    centre: vec3f,
    colour: u32,
    orientation: vec4f,
    half_size: vec3f,
    rounding: f32,
}

@group(1) @binding(0) var<storage> instances: array<Instance>;

const PATCHED = 1u;
const FACE = 2u;

// `Brush::vertices` counts on these. The rings of both caps have the barrel between them.
const AROUND = 16u;
const CAP_RINGS = 4u;
const CYLINDER_SIDES = 48u;

fn turned(turn: vec4f, vector: vec3f) -> vec3f {
    return vector + 2.0 * cross(turn.xyz, cross(turn.xyz, vector) + turn.w * vector);
}

// `own` is a direction in the body's frame, and `blur` the angle that a pixel covers.
fn body_paint(colour: u32, own: vec3f, blur: f32) -> vec3f {
    let paint = paint_of(colour);
    if colour >> 24u == FACE {
        let mirrored = vec3(abs(own.x), own.yz);
        let eye = distance(mirrored, normalize(vec3(0.36, 0.1, 0.93)));
        let smile = max(abs(distance(own, vec3(0.0, 0.0, 1.0)) - 0.48) - 0.018, own.y + 0.38);
        let inside = 1.0 - smoothstep(vec3(-blur), vec3(blur), vec3(smile, eye - 0.115, eye - 0.065));
        let lips = mix(paint, vec3(0.35, 0.08, 0.07), inside.x);
        return mix(mix(lips, vec3(0.85), inside.y), vec3(0.02, 0.03, 0.05), inside.z);
    }
    let sides = clamp(own / blur, vec3(-1.0), vec3(1.0));
    return paint * select(1.0, 0.88 + 0.12 * sides.x * sides.y * sides.z, colour >> 24u == PATCHED);
}

// A sphere is a square that faces the eye, and each pixel of it casts a ray.
struct Ball {
    @builtin(position) clip: vec4f,
    // From the centre, in radii.
    @location(0) offset: vec3f,
    // The centre and the radius.
    @location(1) @interpolate(flat) sphere: vec4f,
    @location(2) @interpolate(flat) orientation: vec4f,
    @location(3) @interpolate(flat) colour: u32,
}

@vertex
fn place_ball(@builtin(vertex_index) index: u32) -> Ball {
    let body = instances[index / 6u];
    let pixel = pixel_at(lenses.own, body.centre);
    let radius = max(body.half_size.x, 0.6 * pixel);
    let back = to_eye(body.centre);
    let right = unit(cross(lenses.own.up, back));
    let sine = min(radius / distance(lenses.own.eye, body.centre), 0.999);
    let reach = inverseSqrt(1.0 - sine * sine) + 0.5 * pixel / radius;
    let corner = (2.0 * vec2f(square_corner(index)) - 1.0) * reach;
    let offset = right * corner.x + cross(back, right) * corner.y;
    let clip = project(lenses.own, body.centre + offset * radius);
    return Ball(clip, offset, vec4(body.centre, radius), body.orientation, body.colour);
}

struct Touch {
    point: vec3f,
    normal: vec3f,
    depth: f32,
    // How far the ray passes from the centre, in radii.
    miss: f32,
}

fn touch(ball: Ball) -> Touch {
    let back = to_eye(ball.sphere.xyz + ball.offset * ball.sphere.w);
    let nearest = ball.offset - back * dot(ball.offset, back);
    let normal = unit(nearest + back * sqrt(max(1.0 - dot(nearest, nearest), 0.0)));
    let point = ball.sphere.xyz + normal * ball.sphere.w;
    let clip = project(lenses.own, point);
    return Touch(point, normal, clip.z / clip.w, length(nearest));
}

struct Painted {
    @location(0) colour: vec4f,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn paint_ball(ball: Ball) -> Painted {
    let hit = touch(ball);
    let blur = pixel_at(lenses.own, hit.point) / ball.sphere.w;
    let cover = 0.5 + (1.0 - hit.miss) / blur;
    if cover <= 0.0 {
        discard;
    }
    hide_if_sliced(hit.point);
    let own = turned(ball.orientation * vec4(1.0, 1.0, 1.0, -1.0), hit.normal);
    let gloss = select(0.25, 0.06, ball.colour >> 24u == FACE);
    let colour = shaded(body_paint(ball.colour, own, blur), hit.point, hit.normal, gloss);
    return Painted(vec4(colour, min(cover, 1.0)), hit.depth);
}

@fragment
fn depth_of_ball(ball: Ball) -> @builtin(frag_depth) f32 {
    let hit = touch(ball);
    if hit.miss > 1.0 {
        discard;
    }
    hide_if_sliced(hit.point);
    return hit.depth;
}

// It leaves the depth alone, so the GPU skips the many that are hidden.
@fragment
fn paint_point(ball: Ball) -> @location(0) vec4f {
    let hit = touch(ball);
    if hit.miss > 1.0 {
        discard;
    }
    hide_if_sliced(hit.point);
    return vec4(lit(paint_of(ball.colour), hit.point, hit.normal, 0.0, 1.0), 1.0);
}

struct Solid {
    @builtin(position) clip: vec4f,
    @location(0) point: vec3f,
    @location(1) normal: vec3f,
    // In the body's frame, and in its half sizes.
    @location(2) own: vec3f,
    @location(3) @interpolate(flat) colour: u32,
}

fn solid(body: Instance, own: vec3f, normal: vec3f) -> Solid {
    let point = body.centre + turned(body.orientation, own);
    let outward = turned(body.orientation, normal);
    return Solid(project(lenses.own, point), point, outward, own / body.half_size, body.colour);
}

@vertex
fn place_box(@builtin(vertex_index) index: u32) -> Solid {
    let body = instances[index / 36u];
    let face = index / 6u % 6u;
    let axis = vec3f(vec3(face % 3u) == vec3(0u, 1u, 2u));
    let side = select(1.0, -1.0, face >= 3u);
    let corner = 2.0 * vec2f(square_corner(index)) - 1.0;
    let own = (axis + axis.zxy * corner.x) * side + axis.yzx * corner.y;
    return solid(body, own * body.half_size, axis * side);
}

@vertex
fn place_capsule(@builtin(vertex_index) index: u32) -> Solid {
    let squares = AROUND * (2u * CAP_RINGS + 1u);
    let body = instances[index / 6u / squares];
    let square = index / 6u % squares;
    let place = vec2(square % AROUND, square / AROUND) + square_corner(index);
    let is_upper = place.y > CAP_RINGS;
    let latitude = 0.25 * TAU * (f32(place.y - u32(is_upper)) / f32(CAP_RINGS) - 1.0);
    let longitude = TAU * f32(place.x % AROUND) / f32(AROUND);
    let normal = vec3(cos(latitude) * sin(longitude), sin(latitude), cos(latitude) * cos(longitude));
    let cap = (body.half_size.y - body.half_size.x) * select(-1.0, 1.0, is_upper);
    return solid(body, normal * body.half_size.x + vec3(0.0, cap, 0.0), normal);
}

// Three bands of squares: the lower end, the side and the upper end.
@vertex
fn place_cylinder(@builtin(vertex_index) index: u32) -> Solid {
    let body = instances[index / (18u * CYLINDER_SIDES)];
    let square = index / 6u % (3u * CYLINDER_SIDES);
    let band = square / CYLINDER_SIDES;
    let place = vec2(square % CYLINDER_SIDES, band) + square_corner(index);
    let longitude = TAU * f32(place.x % CYLINDER_SIDES) / f32(CYLINDER_SIDES);
    let outward = vec3(sin(longitude), 0.0, cos(longitude));
    let end = vec3(0.0, select(-1.0, 1.0, place.y >= 2u), 0.0);
    let own = end + outward * f32(place.y == 1u || place.y == 2u);
    return solid(body, own * body.half_size, select(end, outward, band == 1u));
}

@vertex
fn place_polyhedron(
    @builtin(instance_index) index: u32,
    @location(0) own: vec3f,
    @location(1) normal: vec3f,
) -> Solid {
    var corner = solid(instances[index], own, normal);
    // Its faces show how it lies, and patches would pass for more of them.
    corner.own = vec3(1.0);
    return corner;
}

@fragment
fn paint_solid(body: Solid) -> @location(0) vec4f {
    let paint = body_paint(body.colour, body.own, length(fwidth(body.own)) * 0.5 + 1e-6);
    hide_if_sliced(body.point);
    return vec4(shaded(paint, body.point, unit(body.normal), 0.12), 1.0);
}
