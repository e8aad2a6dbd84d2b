//! Closed meshes, and scenes that read them from a file.

use std::{collections::HashMap, fmt::Write};

use phys_scene::Checkpoint;
use phys_world::glam::DVec3;
use tempfile::NamedTempFile;

use crate::run::{Run, refusal, run, source};

pub(crate) const SOLVERS: [&str; 3] = ["relaxation", "explicit", "implicit"];

#[derive(Clone)]
pub(crate) struct Closed {
    pub(crate) vertices: Vec<DVec3>,
    pub(crate) triangles: Vec<[u32; 3]>,
}

impl Closed {
    pub(crate) fn cuboid(min: [f64; 3], max: [f64; 3]) -> Self {
        let corner = |corner: usize| [0, 1, 2].map(|axis| [min, max][corner >> axis & 1][axis]);
        let faces =
            [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
        Self {
            vertices: (0..8).map(|index| corner(index).into()).collect(),
            triangles: faces.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect(),
        }
    }

    /// An octahedron, whose faces are quartered this many `times`.
    pub(crate) fn ball(radius: f64, times: u32) -> Self {
        let mut vertices: Vec<_> =
            DVec3::AXES.into_iter().flat_map(|axis| [axis * radius, axis * -radius]).collect();
        let face = |octant: u32| {
            let [x, y, z] = [0, 1, 2].map(|axis| 2 * axis + (octant >> axis & 1));
            if octant.count_ones().is_multiple_of(2) { [x, y, z] } else { [x, z, y] }
        };
        let mut triangles: Vec<_> = (0..8).map(face).collect();
        for _ in 0..times {
            let mut middles = HashMap::new();
            let mut middle = |[a, b]: [u32; 2]| {
                *middles.entry([a.min(b), a.max(b)]).or_insert_with(|| {
                    vertices
                        .push((vertices[a as usize] + vertices[b as usize]).normalize() * radius);
                    vertices.len() as u32 - 1
                })
            };
            let quarters = |[a, b, c]: [u32; 3]| {
                let [x, y, z] = [[a, b], [b, c], [c, a]].map(&mut middle);
                [[a, x, z], [x, b, y], [z, y, c], [x, y, z]]
            };
            triangles = triangles.into_iter().flat_map(quarters).collect();
        }
        Self { vertices, triangles }
    }

    pub(crate) fn and(mut self, other: Self) -> Self {
        let first = self.vertices.len() as u32;
        self.triangles.extend(other.triangles.iter().map(|face| face.map(|corner| first + corner)));
        self.vertices.extend(other.vertices);
        self
    }

    /// With every `step`th face turned over.
    pub(crate) fn flipped(mut self, step: usize) -> Self {
        self.triangles.iter_mut().step_by(step).for_each(|face| face.swap(0, 1));
        self
    }

    /// With vertices of its own for each face.
    pub(crate) fn split(self) -> Self {
        Self {
            vertices: self
                .triangles
                .iter()
                .flatten()
                .map(|&corner| self.vertices[corner as usize])
                .collect(),
            triangles: (0..self.triangles.len() as u32)
                .map(|face| [0, 1, 2].map(|corner| 3 * face + corner))
                .collect(),
        }
    }

    /// With its vertices at `points`.
    pub(crate) fn volume(&self, points: &[DVec3]) -> f64 {
        let corners = self.triangles.iter().map(|face| face.map(|corner| points[corner as usize]));
        corners.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum()
    }

    /// Hands `then` the `scene`, with `FILE` replaced by the path of this mesh.
    fn in_scene<T>(&self, scene: &str, then: impl FnOnce(&str) -> T) -> T {
        let mut text = String::new();
        self.vertices.iter().for_each(|p| writeln!(text, "v {} {} {}", p.x, p.y, p.z).unwrap());
        for [a, b, c] in self.triangles.iter().map(|face| face.map(|corner| corner + 1)) {
            writeln!(text, "f {a} {b} {c}").unwrap();
        }
        let file = NamedTempFile::with_suffix(".obj").unwrap();
        std::fs::write(&file, text).unwrap();
        then(&scene.replace("FILE", file.path().to_str().unwrap()))
    }

    pub(crate) fn run(&self, scene: &str, changes: &str) -> Run {
        self.in_scene(scene, |scene| run(scene, changes))
    }

    pub(crate) fn refusal(&self, scene: &str, changes: &str) -> String {
        self.in_scene(scene, |scene| refusal(scene, changes))
    }

    /// The most that the total energy gets above its first value.
    pub(crate) fn energy_gain(&self, scene: &str, changes: &str) -> f64 {
        let mut scene = self.in_scene(scene, |scene| source(scene, changes).build().unwrap());
        let mut totals = Vec::new();
        while !scene.is_finished() {
            totals.push(scene.physics.measure(&scene.world).unwrap().energy.total());
            scene.step().unwrap();
        }
        totals.iter().map(|total| total - totals[0]).fold(0.0, f64::max)
    }

    /// A run on three threads that is saved halfway, after its file has gone, ends as one on one thread.
    pub(crate) fn check_bits(&self, scene: &str, changes: &str, steps: usize) {
        let [unbroken, resumed] = [1, 3].map(|threads| {
            let (source, mut scene) = self.in_scene(scene, |scene| {
                let source = source(scene, changes);
                let scene = source.build().unwrap();
                (source, scene)
            });
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            for step in 0..steps {
                if threads > 1 && step == steps / 2 {
                    let mut bytes = Vec::new();
                    Checkpoint::write(&scene, &source, "", &mut bytes).unwrap();
                    scene = Checkpoint::from_bytes(&bytes).unwrap().scene;
                }
                pool.install(|| scene.step().map(drop).unwrap());
            }
            scene.physics.measure(&scene.world).unwrap().state_hash
        });
        assert_eq!(unbroken, resumed, "{changes}");
    }
}
