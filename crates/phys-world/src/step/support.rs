//! What the contact models and periodic boundaries refuse.

use glam::{BVec3, DVec3};
use hecs::World;
use phys_core::{Integrator, tolerance};

use crate::{
    BodyId, ContactModel, Keyframes, Motion, Physics, PointCache, SoftId, StepError, Wrench,
    sync::{Row, Survey, Tables},
};

const SOFTS: &str = "a rope, a cloth, a jelly or hair";
const CACHED: &str = "a mesh with a point cache";

/// A feature, and a body that has it.
type Found = Option<(&'static str, Option<BodyId>)>;

fn first_there<const N: usize>(features: [(bool, &'static str); N]) -> Option<&'static str> {
    features.into_iter().find_map(|(is_there, feature)| is_there.then_some(feature))
}

impl Physics {
    pub(crate) fn check_support(
        &self,
        world: &World,
        tables: &Tables,
        survey: &Survey,
    ) -> Result<(), StepError> {
        let (model, found) = match self.settings.contact {
            ContactModel::Exact => ("exact", self.find_inexact(world, tables, survey)),
            ContactModel::Hertz => ("hertz", self.find_no_grain(world, survey)),
            ContactModel::Hooke => ("hooke", self.find_no_grain(world, survey)),
            _ => ("", None),
        };
        if let Some((feature, body)) = found {
            return Err(StepError::Unsupported { model, feature, body });
        }
        if self.settings.periodic.repeats() { self.check_cell(world, survey) } else { Ok(()) }
    }

    /// The exact model needs every path to be a parabola, and every shape a sphere or still.
    fn find_inexact(&self, world: &World, tables: &Tables, survey: &Survey) -> Found {
        let moving =
            self.mirror.obstacles.iter().find(|member| tables.row(member).motion != Motion::Fixed);
        let of_bodies = [
            (moving.map(|member| member.id), "a kinematic plane, container or mesh"),
            (world.query::<&BodyId>().with::<&Keyframes>().iter().min().copied(), "keyframes"),
            (world.query::<&BodyId>().with::<&Wrench>().iter().min().copied(), "a Wrench"),
            (first_cached(world), CACHED),
        ];
        let of_world = first_there([
            (self.springs.act(), "a spring"),
            (!self.rods.joined.is_empty(), "a rod"),
            (has_softs(world), SOFTS),
            (self.settings.drag > 0.0, "drag"),
            (!self.forces.is_empty(), "a Force"),
            (self.settings.integrator == Integrator::Euler, "the euler integrator"),
            (
                self.settings.integrator == Integrator::SymplecticEuler,
                "the symplectic-euler integrator",
            ),
        ]);
        self.find_solid(survey.first_solid, false)
            .or(of_bodies
                .into_iter()
                .find(|(body, _)| body.is_some())
                .map(|(body, feature)| (feature, body)))
            .or(of_world.map(|feature| (feature, None)))
    }

    fn find_no_grain(&self, world: &World, survey: &Survey) -> Found {
        let of_world =
            first_there([(!self.rods.joined.is_empty(), "a rod"), (has_softs(world), SOFTS)]);
        self.find_solid(survey.first_dynamic_solid, true)
            .or(first_cached(world).map(|id| (CACHED, Some(id))))
            .or(of_world.map(|feature| (feature, None)))
    }

    /// The body `first`, or else one that an emitter makes and that is not a plain sphere.
    fn find_solid(&self, first: Option<(BodyId, &'static str)>, only_dynamic: bool) -> Found {
        let mut coming = self.coming().filter(|row| !only_dynamic || row.motion == Motion::Dynamic);
        let name = first
            .map(|own| own.1)
            .or_else(|| Some(coming.find_map(|row| row.shape.as_solid())?.shape().name()))?;
        let names = match name {
            "box" => ["a box", "a dynamic box"],
            "capsule" => ["a capsule", "a dynamic capsule"],
            "cylinder" => ["a cylinder", "a dynamic cylinder"],
            "hull" => ["a hull", "a dynamic hull"],
            "parts" => ["a body of parts", "a dynamic body of parts"],
            "solid" => ["a solid", "a dynamic solid"],
            _ => ["a sphere with its own inertia or centre of mass"; 2],
        };
        Some((names[usize::from(only_dynamic)], first.map(|(id, _)| id)))
    }

    fn check_cell(&self, world: &World, survey: &Survey) -> Result<(), StepError> {
        let period = self.settings.periodic.shortest();
        let coming = self.coming().map(|row| (row.repeating_width(), None));
        let too_wide =
            |&(diameter, _): &(f64, _)| 2.0 * diameter > period * (1.0 + tolerance::CLOSING_NOISE);
        if let Some((diameter, body)) = std::iter::once(survey.widest).chain(coming).find(too_wide)
        {
            return Err(StepError::ShortPeriod { period, diameter, body });
        }
        let unsupported = first_there([
            (self.springs.act(), "a spring"),
            (!self.rods.joined.is_empty(), "a rod"),
            (has_softs(world), SOFTS),
            (
                self.has_slanted_plane(),
                "a plane that slopes along a periodic axis: tilt gravity in its place",
            ),
        ]);
        unsupported.map_or(Ok(()), |feature| Err(StepError::NotPeriodic(feature)))
    }

    /// A body that wrapped round would land inside such a plane.
    fn has_slanted_plane(&self) -> bool {
        let repeats =
            BVec3::from([0, 1, 2].map(|axis| self.settings.periodic.range(axis).is_some()));
        self.scenery.obstacles.iter().any(|obstacle| {
            let [plane] = obstacle.surface.planes() else { return false };
            let normal = obstacle.orientation * plane.normal();
            [repeats, !repeats].iter().all(|&axes| {
                DVec3::select(axes, normal, DVec3::ZERO).length() > tolerance::TOUCHING
            })
        })
    }

    /// One body of each kind that the emitters make.
    pub(crate) fn coming(&self) -> impl Iterator<Item = Row<'_>> {
        self.flow.feeds.iter().flat_map(|feed| feed.rows())
    }
}

fn first_cached(world: &World) -> Option<BodyId> {
    world.query::<&BodyId>().with::<&PointCache>().iter().min().copied()
}

fn has_softs(world: &World) -> bool {
    world.query::<&SoftId>().iter().len() > 0
}
