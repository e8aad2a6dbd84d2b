//! One moment of a scene, copied out of the world in the order that files list it.

use phys_world::{
    Active, AngularVelocity, BodyId, Deformable, EmitterId, Hair, Mass, Motion, Orientation,
    PointCache, Position, Shape, Surface, Velocity,
    glam::{DQuat, DVec3},
    hecs::{Entity, World},
    phys_collide::Ball,
};
use rayon::prelude::*;

use super::figure::{Figure, Figures};
use crate::{Scene, shape_file::Records};

/// Anything that has a volume.
pub(super) struct Body {
    pub(super) id: u32,
    /// The place of its table among the scene's names.
    pub(super) group: u32,
    pub(super) position: DVec3,
    pub(super) velocity: DVec3,
    pub(super) spin: DVec3,
    pub(super) orientation: DQuat,
    pub(super) figure: Figure,
    pub(super) mass: f64,
}

impl Body {
    /// Where a point of its frame is.
    pub(super) fn place(&self, local: DVec3) -> DVec3 {
        self.position + self.orientation * local
    }

    pub(super) fn centre_of_mass(&self) -> DVec3 {
        self.figure.centre_of_mass().map_or(self.position, |centre| self.place(centre))
    }
}

/// What a table of bodies is written from.
pub(super) struct Bodies {
    /// In order of id. What every rank has is the leader's to write.
    pub(super) present: Vec<Body>,
    /// What each emitter makes, with its place among the scene's names.
    pub(super) coming: Vec<(u32, Figure)>,
    /// Of the shapes of both that have ids. They are the same on every rank.
    pub(super) records: Records,
}

impl Bodies {
    pub(super) fn of(scene: &Scene) -> Self {
        let mut query = scene.world.query::<(
            &BodyId,
            &Position,
            &Velocity,
            &AngularVelocity,
            &Orientation,
            &Shape,
            &Mass,
            &Motion,
            Option<&EmitterId>,
        )>();
        let (rows, is_leader) = (query.iter(), scene.physics.comm().is_leader());
        let mut figures = Figures::new(&scene.material_names);
        let mut present = Vec::with_capacity(rows.len());
        present.extend(rows.filter_map(
            |(&id, position, velocity, spin, orientation, shape, mass, &motion, origin)| {
                Some(Body {
                    id: id.get() as u32,
                    group: scene.name_index(id, origin.copied()) as u32,
                    position: position.0,
                    velocity: velocity.0,
                    spin: spin.0,
                    orientation: orientation.0,
                    figure: figures.of(shape).filter(|_| is_leader || motion == Motion::Dynamic)?,
                    mass: mass.get(),
                })
            },
        ));
        present.par_sort_unstable_by_key(|body| body.id);
        let coming = scene.physics.emitter_shapes().filter_map(|(emitter, shape)| {
            Some(((scene.groups().len() as u64 + emitter.get()) as u32, figures.of(shape)?))
        });
        Self { present, coming: coming.collect(), records: figures.records }
    }
}

/// A plane, a container or a mesh.
pub(super) struct Wall<'a> {
    pub(super) id: u64,
    pub(super) name: &'a str,
    pub(super) surface: Surface,
    pub(super) position: DVec3,
    pub(super) orientation: DQuat,
    pub(super) is_fixed: bool,
    /// Whether it follows a point cache.
    pub(super) deforms: bool,
    /// `None` for one that is always there.
    pub(super) is_on: Option<bool>,
}

/// A rope, a cloth, a jelly or a head of hair.
pub(super) struct Soft<'a> {
    pub(super) name: &'a str,
    pub(super) positions: Vec<DVec3>,
    pub(super) velocities: Vec<DVec3>,
    pub(super) triangles: Vec<[u32; 3]>,
    /// The points in each strand, if it has no triangles.
    pub(super) strand: Option<usize>,
    pub(super) thickness: f64,
}

impl<'a> Soft<'a> {
    pub(super) fn of(world: &World, (name, entity): (&'a str, Entity)) -> Option<Self> {
        if let Ok(hair) = world.get::<&Hair>(entity) {
            let (positions, velocities) = (hair.positions().collect(), hair.velocities().collect());
            let (strand, thickness) = (Some(hair.style().segments + 1), hair.style().thickness);
            return Some(Self {
                name,
                positions,
                velocities,
                triangles: Vec::new(),
                strand,
                thickness,
            });
        }
        let body = world.get::<&Deformable>(entity).ok()?;
        Some(Self {
            name,
            positions: body.positions().collect(),
            velocities: body.velocities().collect(),
            triangles: body.triangles().to_vec(),
            strand: body.triangles().is_empty().then(|| body.positions().len()),
            thickness: body.handling.thickness,
        })
    }
}

pub(super) struct Frame<'a> {
    pub(super) scene: &'a Scene,
    pub(super) bodies: Vec<Body>,
    /// As in [`Bodies`].
    coming: Vec<(u32, Figure)>,
    pub(super) records: Records,
    pub(super) walls: Vec<Wall<'a>>,
    pub(super) softs: Vec<Soft<'a>>,
}

impl<'a> Frame<'a> {
    pub(super) fn of(scene: &'a Scene) -> Self {
        let walls = scene.groups().iter().filter_map(|group| {
            let mut query = scene
                .world
                .query_one::<(&Shape, &Position, &Orientation, &Motion, Option<&Active>)>(
                    group.first,
                );
            let (shape, &Position(position), &Orientation(orientation), &motion, active) =
                query.get().ok()?;
            let (name, surface) = (&group.name, shape.surface()?.clone());
            let deforms = scene.world.satisfies::<&PointCache>(group.first);
            let (is_fixed, is_on) =
                (motion == Motion::Fixed && !deforms, active.map(Active::is_on));
            Some(Wall {
                id: group.ids.start,
                name,
                surface,
                position,
                orientation,
                is_fixed,
                deforms,
                is_on,
            })
        });
        let softs = scene.softs().filter_map(|soft| Soft::of(&scene.world, soft));
        let Bodies { present: bodies, coming, records } = Bodies::of(scene);
        Self { scene, bodies, coming, records, walls: walls.collect(), softs: softs.collect() }
    }

    /// The group and the figure of each body, and of what each emitter makes.
    pub(super) fn figures(&self) -> impl Iterator<Item = (u32, &Figure)> {
        let coming = self.coming.iter().map(|(group, figure)| (*group, figure));
        self.bodies.iter().map(|body| (body.group, &body.figure)).chain(coming)
    }

    /// The corners of a box around the bodies, the emitters and the deformables. It always has a volume.
    pub(super) fn bounds(&self) -> [DVec3; 2] {
        let bodies = self.bodies.iter().map(|body| {
            let Ball { centre, radius } = body.figure.solid.bounds();
            (body.place(centre), radius)
        });
        let points = self
            .softs
            .iter()
            .flat_map(|soft| soft.positions.iter().map(|&point| (point, soft.thickness)));
        let emitters = self.scene.physics.emitters().flat_map(|emitter| {
            [emitter.min, emitter.max].map(|corner| (corner, emitter.shape.outer_radius()))
        });
        let boxes = bodies
            .chain(points)
            .chain(emitters)
            .map(|(centre, reach)| [centre - reach, centre + reach]);
        let join = |a: [DVec3; 2], b: [DVec3; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        self.scene
            .physics
            .comm()
            .all_gather(boxes.reduce(join))
            .into_iter()
            .flatten()
            .reduce(join)
            .unwrap_or([DVec3::NEG_ONE, DVec3::ONE])
    }
}
