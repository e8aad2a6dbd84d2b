//! The world, as version 1 holds it.

use serde::{Deserialize, Serialize};

use super::softs::Soft;

type Vector = [f64; 3];
type Quaternion = [f64; 4];

/// Tells entities apart within the file.
type Key = u64;

#[derive(Deserialize)]
pub(super) struct World {
    pub(super) settings: Settings,
    pub(super) materials: Materials,
    pub(super) clock: Clock,
    pub(super) next_ids: [u32; 2],
    pub(super) bodies: Bodies,
    pub(super) routes: Vec<Vec<Keyframe>>,
    pub(super) followers: Vec<Follower>,
    pub(super) wrenches: Vec<Wrench>,
    pub(super) springs: Vec<Link<SpringLaw>>,
    /// Their law is a length.
    pub(super) rods: Vec<Link<f64>>,
    pub(super) softs: Vec<Soft>,
    pub(super) intervals: Vec<(Key, Interval)>,
    /// The emitter of each body that has one.
    pub(super) origins: Vec<(Key, u32)>,
    pub(super) emitters: Vec<Emitter>,
    pub(super) sinks: Vec<Sink>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Settings {
    gravity: Vector,
    drag: f64,
    wind: Vector,
    air_density: f64,
    substeps: Option<u32>,
    integrator: u8,
    contact: u8,
    angular_time: u8,
    stiffness: f64,
    periodic: [Option<[f64; 2]>; 3],
}

#[derive(Serialize, Deserialize)]
pub(super) struct Materials {
    default: Material,
    others: Vec<Material>,
    pairs: Vec<MaterialPair>,
}

#[derive(Serialize, Deserialize)]
struct Material {
    friction: f64,
    restitution: f64,
    rolling_friction: f64,
    young: f64,
    poisson: f64,
}

#[derive(Serialize, Deserialize)]
struct MaterialPair {
    a: usize,
    b: usize,
    material: Material,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Clock {
    time: f64,
    excess: f64,
    steps: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Bodies {
    pub(super) meshes: Vec<Vec<[Vector; 3]>>,
    pub(super) bodies: Vec<Body>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Body {
    entity: Key,
    id: u32,
    position: Vector,
    orientation: Quaternion,
    velocity: Vector,
    spin: Vector,
    mass: f64,
    shape: Shape,
    material: usize,
    layers: u32,
    collides_with: u32,
    motion: u8,
}

#[derive(Serialize, Deserialize)]
enum Shape {
    Sphere { radius: f64 },
    Cuboid { size: Vector },
    Capsule { radius: f64, length: f64 },
    Planes(Vec<[Vector; 2]>),
    Mesh(usize),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Grain {
    id: u32,
    position: Vector,
    orientation: Quaternion,
    velocity: Vector,
    spin: Vector,
    radius: f64,
    mass: f64,
    material: usize,
    layers: u32,
    collides_with: u32,
    emitter: Option<u32>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Keyframe {
    time: f64,
    position: Vector,
    rotation: Vector,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Follower {
    entity: Key,
    route: usize,
    offset: Vector,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Wrench {
    entity: Key,
    force: Vector,
    torque: Vector,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Link<Law> {
    entity: Key,
    a: Key,
    b: Option<Key>,
    anchors: Option<Box<[Vector; 2]>>,
    law: Law,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SpringLaw {
    stiffness: f64,
    damping: f64,
    rest_length: f64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Interval {
    from: f64,
    until: f64,
    is_on: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Emitter {
    kinds: Bodies,
    shares: Vec<f64>,
    corners: [Vector; 2],
    rate: f64,
    count: Option<u64>,
    random_velocity: Vector,
    random_rotation: bool,
    seed: u64,
    active: Interval,
    emitted: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Sink {
    corners: [Vector; 2],
    active: Interval,
    removed: u64,
    mass: f64,
}
