//! Runs a scene to its end, and looks things up by name.

use phys_scene::{BuiltIn, Checkpoint, Scene, Source};
use phys_world::{
    AngularVelocity, Deformable, Hair, Impact, Measurements, Orientation, Position, Velocity,
    Wrench,
    glam::{DQuat, DVec3},
    hecs::Entity,
};

pub(crate) const G: f64 = 9.81;

/// A floor, and a ball of radius 0.5 and 1 kg that rests on it.
pub(crate) const BALL_ON_FLOOR: &str = "
    plane.floor = { normal = [0, 1, 0] }
    body.ball = { sphere = 0.5, mass = 1, position = [0, 0.5, 0] }";

/// A floor, and a unit cube of 1 kg that rests on it.
pub(crate) const BOX_ON_FLOOR: &str = "
    plane.floor = { normal = [0, 1, 0] }
    body.box = { box = [1, 1, 1], mass = 1, position = [0, 0.5, 0] }";

/// Nothing falls, and nothing is lost in an impact.
pub(crate) const ELASTIC_SPACE: &str = "
    simulation = { gravity = [0, 0, 0], duration = 1 }
    material.default = { restitution = 1, friction = 0 }";

pub(crate) struct Run {
    pub(crate) scene: Scene,
    pub(crate) first: Measurements,
    pub(crate) last: Measurements,
    pub(crate) impacts: Vec<Impact>,
}

pub(crate) struct Body {
    pub(crate) position: DVec3,
    pub(crate) velocity: DVec3,
    pub(crate) orientation: DQuat,
    pub(crate) spin: DVec3,
}

/// `scene` is TOML or a built-in name. `changes` are overrides, separated by semicolons.
pub(crate) fn source(scene: &str, changes: &str) -> Source {
    let mut source = BuiltIn::find(scene)
        .map_or_else(|_| Source::parse("test", scene), |scene| scene.source())
        .unwrap();
    for change in changes.split(';').map(str::trim).filter(|change| !change.is_empty()) {
        source.set(change).unwrap();
    }
    source
}

/// Runs what [`source`] reads.
pub(crate) fn run(scene: &str, changes: &str) -> Run {
    Run::watched(scene, changes, |_| {})
}

pub(crate) fn hash(scene: &mut Scene) -> u64 {
    scene.physics.measure(&scene.world).unwrap().state_hash
}

/// Holds 40 steps on one thread against those on three, with a checkpoint before each.
pub(crate) fn same_bits(source: &Source) {
    let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let (one, three) = (on(1), on(3));
    let (mut unbroken, mut resumed) = (source.build().unwrap(), source.build().unwrap());
    for step in 0..40 {
        let mut bytes = Vec::new();
        Checkpoint::write(&resumed, source, "", &mut bytes).unwrap();
        resumed = Checkpoint::from_bytes(&bytes).unwrap().scene;
        one.install(|| unbroken.step()).unwrap();
        three.install(|| resumed.step()).unwrap();
        assert_eq!(hash(&mut resumed), hash(&mut unbroken), "step {step}");
    }
}

/// Why a scene is refused.
pub(crate) fn refusal(scene: &str, changes: &str) -> String {
    source(scene, changes).build().unwrap_err().to_string()
}

impl Run {
    /// [`run`], where `watch` sees every frame, the first and the last too.
    pub(crate) fn watched(scene: &str, changes: &str, mut watch: impl FnMut(&mut Scene)) -> Self {
        let mut scene = source(scene, changes).build().unwrap_or_else(|error| panic!("{error}"));
        watch(&mut scene);
        let (first, mut impacts) = (scene.physics.measure(&scene.world).unwrap(), Vec::new());
        while !scene.is_finished() {
            scene.step().unwrap();
            impacts.extend(scene.physics.impacts());
            watch(&mut scene);
        }
        Self { first, last: scene.physics.measure(&scene.world).unwrap(), scene, impacts }
    }

    pub(crate) fn entity(&self, name: &str) -> Entity {
        let groups = self.scene.groups().iter().map(|group| (group.name.as_str(), group.first));
        groups.chain(self.scene.softs()).find(|named| named.0 == name).unwrap().1
    }

    /// Where each point of a deformable or a head of hair is.
    pub(crate) fn points(&self, name: &str) -> Vec<DVec3> {
        match self.scene.world.get::<&Hair>(self.entity(name)) {
            Ok(hair) => hair.positions().collect(),
            Err(_) => self
                .scene
                .world
                .get::<&Deformable>(self.entity(name))
                .unwrap()
                .positions()
                .collect(),
        }
    }

    pub(crate) fn body(&self, name: &str) -> Body {
        let mut query = self
            .scene
            .world
            .query_one::<(&Position, &Velocity, &Orientation, &AngularVelocity)>(self.entity(name));
        let (position, velocity, orientation, spin) = query.get().unwrap();
        Body {
            position: position.0,
            velocity: velocity.0,
            orientation: orientation.0,
            spin: spin.0,
        }
    }

    /// The centre of each sphere, box and capsule.
    pub(crate) fn centres(&self) -> Vec<DVec3> {
        let mut query = self.scene.world.query::<(&Position, &phys_world::Shape)>();
        query
            .iter()
            .filter(|(_, shape)| shape.primitive().is_some())
            .map(|(position, _)| position.0)
            .collect()
    }

    /// That of each body.
    pub(crate) fn speeds(&self) -> Vec<f64> {
        self.scene.world.query::<&Velocity>().iter().map(|velocity| velocity.0.length()).collect()
    }

    pub(crate) fn fastest(&self) -> f64 {
        self.speeds().into_iter().fold(0.0, f64::max)
    }

    pub(crate) fn force(&self, name: &str) -> DVec3 {
        self.load(name).force
    }

    /// What contact did to a wall in the last step.
    pub(crate) fn load(&self, name: &str) -> Wrench {
        let mut loads = self.scene.physics.contact_forces();
        loads
            .find(|&(entity, _)| entity == self.entity(name))
            .map(|load| load.1)
            .unwrap_or_default()
    }

    /// The energy gained, over that at the start.
    pub(crate) fn energy_error(&self) -> f64 {
        self.last.energy.total() / self.first.energy.total() - 1.0
    }
}

pub(crate) fn mean(points: &[DVec3]) -> DVec3 {
    points.iter().sum::<DVec3>() / points.len() as f64
}

pub(crate) fn least(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::INFINITY, f64::min)
}

#[track_caller]
pub(crate) fn near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected} ± {tolerance}");
}

#[track_caller]
pub(crate) fn near_vector(found: DVec3, expected: impl Into<DVec3>, tolerance: f64) {
    let expected = expected.into();
    assert!(found.abs_diff_eq(expected, tolerance), "{found} is not {expected} ± {tolerance}");
}
