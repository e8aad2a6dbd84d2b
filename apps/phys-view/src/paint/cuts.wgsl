// The faces that a slice cuts in bodies. Each is a rectangle in its plane, of which the part in the body is kept.

// A cut is unlit, so that it has the legend's own colour. A dark outline parts it from its neighbours.
fn cut_paint(colour: u32, pixels_inside: f32) -> vec4f {
    if pixels_inside < 0.0 {
        discard;
    }
    return vec4(paint_of(colour) * (0.4 + 0.6 * min(pixels_inside, 1.0)), 1.0);
}

// Of a sphere, a box or a capsule.
struct Cut {
    @builtin(position) clip: vec4f,
    // In the body's frame.
    @location(0) own: vec3f,
    // The body is the points within w of a box with the half sizes xyz.
    @location(1) @interpolate(flat) form: vec4f,
    @location(2) @interpolate(flat) colour: u32,
}

@vertex
fn place_cut(@builtin(vertex_index) index: u32) -> Cut {
    let body = instances[index / 6u];
    let normal = lenses.slice.xyz;
    let across = perpendicular(normal);
    let corner = (2.0 * vec2f(square_corner(index)) - 1.0) * length(body.half_size);
    let offset = across * corner.x + cross(normal, across) * corner.y - normal * past_slice(body.centre);
    let own = turned(body.orientation * vec4(1.0, 1.0, 1.0, -1.0), offset);
    let form = vec4(body.half_size - body.rounding, body.rounding);
    return Cut(project(lenses.own, body.centre + offset), own, form, body.colour);
}

// How far inside the body a point of the square is.
fn depth_in(cut: Cut) -> f32 {
    let beyond = abs(cut.own) - cut.form.xyz;
    return cut.form.w - length(max(beyond, vec3(0.0))) - min(max(beyond.x, max(beyond.y, beyond.z)), 0.0);
}

@fragment
fn paint_cut(cut: Cut) -> @location(0) vec4f {
    return cut_paint(cut.colour, depth_in(cut) / length(fwidth(cut.own)));
}

@fragment
fn depth_of_cut(cut: Cut) {
    if depth_in(cut) < 0.0 {
        discard;
    }
}

// Of any other form, from the edges round it.
struct Edge {
    start: vec3f,
    colour: u32,
    end: vec3f,
    // The first edge of a face has the number of its edges, and the others have zero.
    count: u32,
}

@group(1) @binding(0) var<storage> edges: array<Edge>;

struct Section {
    @builtin(position) clip: vec4f,
    // Along the axes of the slice, from the start of the first edge.
    @location(0) place: vec2f,
    @location(1) @interpolate(flat) first: u32,
}

fn slice_axes() -> mat2x3f {
    let across = perpendicular(lenses.slice.xyz);
    return mat2x3(across, cross(lenses.slice.xyz, across));
}

// Only the first edge of a face makes a rectangle with any area.
@vertex
fn place_section(@builtin(vertex_index) index: u32) -> Section {
    let first = index / 6u;
    let origin = edges[first].start;
    let axes = slice_axes();
    var low = vec2(0.0);
    var high = vec2(0.0);
    for (var edge = first; edge < first + edges[first].count; edge++) {
        let place = (edges[edge].end - origin) * axes;
        low = min(low, place);
        high = max(high, place);
    }
    // A side that lay along an edge would leave samples there uncovered.
    let margin = 0.1 * distance(low, high);
    let place = mix(low - margin, high + margin, vec2f(square_corner(index)));
    return Section(project(lenses.own, origin + axes * place), place, first);
}

// How far a point is from the nearest edge. It is negative unless the edges wind round the point.
fn depth_in_section(section: Section) -> f32 {
    let first = edges[section.first];
    let axes = slice_axes();
    var nearest = 1e30;
    var winding = 0;
    for (var edge = section.first; edge < section.first + first.count; edge++) {
        let start = (edges[edge].start - first.start) * axes - section.place;
        let end = (edges[edge].end - first.start) * axes - section.place;
        let run = end - start;
        let share = saturate(-dot(start, run) / max(dot(run, run), 1e-36));
        nearest = min(nearest, length(start + run * share));
        let direction = i32(end.y > 0.0) - i32(start.y > 0.0);
        winding += select(0, direction, f32(direction) * (start.x * end.y - start.y * end.x) > 0.0);
    }
    return select(nearest, -nearest, winding == 0);
}

@fragment
fn paint_section(section: Section) -> @location(0) vec4f {
    let pixel = length(fwidth(section.place));
    return cut_paint(edges[section.first].colour, depth_in_section(section) / pixel);
}

@fragment
fn depth_of_section(section: Section) {
    if depth_in_section(section) < 0.0 {
        discard;
    }
}
