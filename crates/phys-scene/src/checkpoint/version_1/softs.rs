//! Ropes, cloth, jelly and hair, as version 1 holds them.

use serde::{Deserialize, Serialize};

type Vector = [f64; 3];

#[derive(Serialize, Deserialize)]
pub(super) struct Soft {
    entity: u64,
    id: u32,
    deformable: Option<Box<Deformable>>,
    hair: Option<Box<Hair>>,
    attachment: Option<u64>,
    material: Option<usize>,
    filter: Option<Filter>,
}

#[derive(Serialize, Deserialize)]
struct Filter {
    layers: u32,
    collides_with: u32,
}

#[derive(Serialize, Deserialize)]
struct Deformable {
    make: Make,
    method: u8,
    preconditioner: u8,
    tolerance: f64,
    damping_time: f64,
    thickness: f64,
    friction: f64,
    self_collision: bool,
    may_be_sunk: bool,
    points: Vec<Point>,
}

#[derive(Serialize, Deserialize)]
enum Make {
    Rope {
        ends: [Vector; 2],
        segments: usize,
        mass: f64,
        length: f64,
        stiffness: f64,
        bending: f64,
        clamp: bool,
    },
    Grid {
        weave: Weave,
        corner_and_edges: [Vector; 3],
        points: [usize; 2],
    },
    Mesh {
        weave: Weave,
        vertices: Vec<Vector>,
        triangles: Vec<[u32; 3]>,
    },
    Jelly {
        origin: Vector,
        size: Vector,
        points: [usize; 3],
        mass: f64,
        young: f64,
        poisson: f64,
    },
}

#[derive(Serialize, Deserialize)]
struct Weave {
    mass: f64,
    stiffness: f64,
    shear: Option<f64>,
    bending: f64,
}

#[derive(Serialize, Deserialize)]
struct Point {
    position: Vector,
    velocity: Vector,
    is_pinned: bool,
    is_touched: bool,
    grip: Option<Vector>,
}

#[derive(Serialize, Deserialize)]
struct Hair {
    style: HairStyle,
    length: f64,
    head_position: Vector,
    head_orientation: [f64; 4],
    head_radius: f64,
    is_fresh: bool,
    points: Vec<HairPoint>,
}

#[derive(Serialize, Deserialize)]
struct HairStyle {
    strands: usize,
    segments: usize,
    segment_length: f64,
    mass: f64,
    drag: f64,
    iterations: u32,
    bending: f64,
    curl: Option<Curl>,
    thickness: f64,
    friction: f64,
    crown: Vector,
    scalp: f64,
}

#[derive(Serialize, Deserialize)]
struct Curl {
    radius: f64,
    pitch: f64,
}

#[derive(Serialize, Deserialize)]
struct HairPoint {
    position: Vector,
    velocity: [f32; 3],
}
