//! Colours things by a name or a quantity, for pictures and for the viewer.

use std::collections::HashMap;

use glam::DVec3;
use phys_comm::Communicator;
use phys_scene::{ColourBy, Scene};
use phys_world::{
    BodyId, Deformable, EmitterId, Form, Hair, Motion, Orientation, Position, Primitive, Shape,
    StepError, Velocity, hecs::Entity,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    Legend, Rgb, Scale,
    bounds::{STRAY_SHARE, trimmed_extremes},
    paint::{NEUTRAL, ramp},
};

/// Tables take these in turn. If there are more tables, the last line of the legend counts the rest.
const SWATCHES: [Rgb; 12] = [
    [54, 120, 206],
    [245, 140, 36],
    [64, 170, 80],
    [216, 58, 62],
    [150, 100, 200],
    [240, 212, 60],
    [40, 196, 208],
    [236, 128, 196],
    [140, 88, 62],
    [170, 216, 110],
    [30, 52, 120],
    [16, 100, 84],
];

/// The least and the greatest values that earlier pictures have shown. A scale only grows, so that
/// a colour keeps its meaning through a film.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Extremes {
    /// They are forgotten when this changes.
    quantity: String,
    range: Option<[f64; 2]>,
}

impl Extremes {
    fn include(&mut self, by: ColourBy, mut values: Vec<f64>) -> [f64; 2] {
        if self.quantity != by.name() {
            *self = Self { quantity: by.name().to_owned(), range: None };
        }
        values.retain(|value| value.is_finite());
        if !values.is_empty() {
            // One hard knock would leave all else in the lowest colour. But even a rare size matters.
            let least_and_most = |[low, high]: [f64; 2], &own: &f64| [low.min(own), high.max(own)];
            let strays = values.len() / STRAY_SHARE;
            let [low, high] = match (by, trimmed_extremes(&mut values, strays)) {
                (ColourBy::Height, trimmed) if trimmed[0] < trimmed[1] => trimmed,
                (ColourBy::Speed | ColourBy::Load, [_, high]) if high > 0.0 => [0.0, high],
                (_, trimmed) => values.iter().fold(trimmed, least_and_most),
            };
            self.range = Some(self.range.iter().flatten().fold([low, high], least_and_most));
        }
        self.range.unwrap_or_default()
    }
}

/// The colour of each body and each point of a deformable, at one moment.
#[derive(Clone, Debug)]
pub struct Colouring {
    legend: Legend,
    /// In order of id.
    bodies: Vec<(u64, Rgb)>,
    points: HashMap<Entity, Vec<Rgb>>,
}

/// A number for each thing that has one. A name's is its place among those of the bodies' tables
/// and then those of the deformables.
struct Values {
    /// In order of id.
    bodies: Vec<(u64, f64)>,
    points: Vec<(Entity, Vec<f64>)>,
}

impl Colouring {
    /// As the scene's view asks, or `None` if it does not. Heights are along the unit vector `up`.
    /// It widens `extremes`, and changes no later step.
    ///
    /// If ranks share the scene, all must call it, and the leader gets the colours of all bodies.
    pub fn of(
        scene: &mut Scene,
        up: DVec3,
        extremes: &mut Extremes,
    ) -> Result<Option<Self>, StepError> {
        let Some(by) = scene.view.colour_by else { return Ok(None) };
        let mut values =
            Values { bodies: of_bodies(scene, by, up), points: of_points(scene, by, up) };
        if by == ColourBy::Load {
            add_loads(scene, &mut values.bodies)?;
        }
        let unit = match by {
            ColourBy::Name => return Ok(Some(Self::by_name(scene, &values))),
            ColourBy::Speed => "m/s",
            ColourBy::Load => "N",
            _ => "m",
        };
        let points = values.points.iter().flat_map(|(_, values)| values.iter().copied());
        let all = values.bodies.iter().map(|&(_, value)| value).chain(points).collect();
        let scale = Scale::over(format!("{} ({unit})", by.name()), extremes.include(by, all));
        Ok(Some(values.paint(Legend::Scale(scale.clone()), |value| ramp(scale.share(value)))))
    }

    /// What its colours mean.
    pub fn legend(&self) -> &Legend {
        &self.legend
    }

    /// Of a body that has a volume. It is grey if the legend does not cover it.
    pub fn body(&self, id: BodyId) -> Rgb {
        self.of_id(id.get())
    }

    /// Of each point of a rope, a cloth, a jelly or a head of hair, by its index. They are grey if
    /// the legend does not cover them.
    pub fn points(&self, deformable: Entity) -> impl Fn(usize) -> Rgb {
        let colours = self.points.get(&deformable).map_or(&[][..], Vec::as_slice);
        |index| colours.get(index).copied().unwrap_or(NEUTRAL)
    }

    pub(crate) fn of_id(&self, id: u64) -> Rgb {
        place_of(&self.bodies, id).map_or(NEUTRAL, |place| self.bodies[place].1)
    }

    /// Every table but the walls has a colour, even while it has no bodies, so that none changes.
    fn by_name(scene: &Scene, values: &Values) -> Self {
        let is_wall = |place: usize| {
            let shape = |first| scene.world.get::<&Shape>(first).ok();
            let shape = scene.groups().get(place).and_then(|group| shape(group.first));
            shape.is_some_and(|shape| shape.surface().is_some())
        };
        let (mut colours, mut lines) = (Vec::new(), Vec::new());
        for (place, name) in scene.names().chain(scene.softs().map(|(name, _)| name)).enumerate() {
            colours.push(SWATCHES.get(lines.len()).copied().unwrap_or(NEUTRAL));
            lines.extend((!is_wall(place)).then(|| (name.to_owned(), colours[place])));
        }
        if let Some(rest @ 2..) = lines.len().checked_sub(SWATCHES.len()) {
            lines.truncate(SWATCHES.len());
            lines.push((format!("{rest} more"), NEUTRAL));
        }
        values.paint(Legend::Names(lines), |place| colours[place as usize])
    }
}

impl Values {
    fn paint(&self, legend: Legend, colour: impl Fn(f64) -> Rgb) -> Colouring {
        let points = self
            .points
            .iter()
            .map(|(entity, values)| (*entity, values.iter().map(|&value| colour(value)).collect()));
        let bodies = self.bodies.iter().map(|&(id, value)| (id, colour(value)));
        Colouring { legend, bodies: bodies.collect(), points: points.collect() }
    }
}

/// Fixed bodies are scenery, and show a quantity only if there is nothing else. Loads start at zero.
fn of_bodies(scene: &Scene, by: ColourBy, up: DVec3) -> Vec<(u64, f64)> {
    let (comm, names) = (scene.physics.comm(), scene.names().count());
    let any_moves = scene.world.query::<&Motion>().iter().any(|&motion| motion != Motion::Fixed);
    let has_others = comm.any(any_moves) || scene.softs().len() + scene.emitters().count() > 0;
    let is_counted = |motion: Motion| match motion {
        Motion::Dynamic => true,
        Motion::Fixed if has_others && by != ColourBy::Name => false,
        // Every rank has these.
        _ => comm.is_leader(),
    };
    let mut query = scene.world.query::<(
        &BodyId,
        &Shape,
        (&Position, &Orientation),
        &Velocity,
        &Motion,
        Option<&EmitterId>,
    )>();
    let own = query.iter().filter_map(|(&id, shape, pose, velocity, &motion, origin)| {
        let solid = shape.solid_shape().filter(|_| is_counted(motion))?;
        let value = match (by, solid.primitive().map(Primitive::form)) {
            (ColourBy::Name, _) => {
                Some(scene.name_index(id, origin.copied())).filter(|&place| place < names)? as f64
            }
            (ColourBy::Speed, _) => velocity.0.length(),
            (ColourBy::Height, _) => {
                let (position, orientation) = pose;
                (position.0 + orientation.0 * shape.centre_of_mass()).dot(up)
            }
            (
                ColourBy::Radius,
                Some(Form::Capsule { radius, .. } | Form::Cylinder { radius, .. }),
            ) => radius,
            (ColourBy::Radius, _) => solid.bounds().radius,
            _ => 0.0,
        };
        Some((id.get(), value))
    });
    let mut all = to_leader(comm, own.collect());
    all.sort_unstable_by_key(|&(id, _)| id);
    all
}

fn add_loads(scene: &mut Scene, bodies: &mut [(u64, f64)]) -> Result<(), StepError> {
    let contacts = scene.physics.contacts(&scene.world)?;
    let ends = contacts.iter().flat_map(|contact| {
        let ids = [Some(contact.body), contact.other].into_iter().flatten();
        ids.map(|id| (id.get(), contact.force.length() as f32))
    });
    // Ranks change the order of the sum. In `f64`, sums of a few like `f32`s are exact in any order.
    for (id, force) in to_leader(scene.physics.comm(), ends.collect()) {
        if let Some(place) = place_of(bodies, id) {
            bodies[place].1 += f64::from(force);
        }
    }
    Ok(())
}

/// Deformables have no radius and no load.
fn of_points(scene: &Scene, by: ColourBy, up: DVec3) -> Vec<(Entity, Vec<f64>)> {
    let first_name = scene.names().count();
    let each = scene.softs().enumerate().filter_map(|(number, (_, entity))| {
        let motions: Vec<_> = match scene.world.get::<&Deformable>(entity) {
            Ok(own) => own.positions().zip(own.velocities()).collect(),
            Err(_) => {
                let hair = scene.world.get::<&Hair>(entity).ok()?;
                hair.positions().zip(hair.velocities()).collect()
            }
        };
        let value = |(position, velocity): (DVec3, DVec3)| match by {
            ColourBy::Name => Some((first_name + number) as f64),
            ColourBy::Speed => Some(velocity.length()),
            ColourBy::Height => Some(position.dot(up)),
            _ => None,
        };
        Some((entity, motions.into_iter().map(value).collect::<Option<_>>()?))
    });
    each.collect()
}

/// In a list that is in order of id. Most lists have no gaps, and then need no search.
fn place_of<T>(list: &[(u64, T)], id: u64) -> Option<usize> {
    let guess = id.checked_sub(list.first()?.0)? as usize;
    match list.get(guess) {
        Some(found) if found.0 == id => Some(guess),
        _ => list.binary_search_by_key(&id, |entry| entry.0).ok(),
    }
}

/// Collective. The leader gets the items of every rank, and the others get none.
pub(crate) fn to_leader<T: Serialize + DeserializeOwned>(
    comm: &Communicator,
    own: Vec<T>,
) -> Vec<T> {
    let mut outgoing = vec![own];
    outgoing.resize_with(comm.count(), Vec::new);
    let joined = comm.all_to_all(outgoing).into_iter().reduce(|mut all, part| {
        all.extend(part);
        all
    });
    joined.unwrap_or_default()
}
