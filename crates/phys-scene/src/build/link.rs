//! `[spring.NAME]` and `[rod.NAME]`.

use phys_core::check;
use phys_world::{Orientation, Position, Rod, Spring, SpringLaw, glam::DVec3, hecs::Entity};

use super::Builder;
use crate::{
    error::{Fault, quote, unknown},
    fields::Fields,
    keys,
};

/// What a link is tied to.
struct Ends {
    a: Entity,
    b: Option<Entity>,
    anchors: [DVec3; 2],
    starting_length: f64,
}

/// The name in `NAME` or `NAME[INDEX]`, and any index.
pub(crate) fn split_reference(reference: &str) -> (&str, Option<&str>) {
    let indexed = reference.strip_suffix(']').and_then(|reference| reference.split_once('['));
    indexed.map_or((reference, None), |(name, index)| (name, Some(index.trim())))
}

impl Builder<'_> {
    pub(super) fn add_spring(&mut self, fields: &Fields) -> Result<(), Fault> {
        fields.allow(keys::SPRING)?;
        let (Ends { a, b, anchors, starting_length }, blame) =
            (self.read_ends(fields, "spring")?, |error| fields.blame(error));
        let law = SpringLaw::new(
            fields.require("stiffness")?,
            fields.get("rest_length")?.unwrap_or(starting_length),
        )
        .map_err(blame)?;
        let law = law.with_damping(fields.get("damping")?.unwrap_or_default()).map_err(blame)?;
        let spring =
            b.map_or_else(|| Spring::to_world(a, anchors[1], law), |b| Spring::between(a, b, law));
        self.world.spawn((spring
            .and_then(|spring| spring.with_anchors(anchors[0], anchors[1]))
            .map_err(blame)?,));
        Ok(())
    }

    pub(super) fn add_rod(&mut self, fields: &Fields) -> Result<(), Fault> {
        fields.allow(keys::ROD)?;
        let Ends { a, b, anchors, starting_length } = self.read_ends(fields, "rod")?;
        let length = fields.get("length")?.unwrap_or(starting_length);
        let rod =
            b.map_or_else(|| Rod::to_world(a, anchors[1], length), |b| Rod::between(a, b, length));
        self.world.spawn((rod
            .and_then(|rod| rod.with_anchors(anchors[0], anchors[1]))
            .map_err(|error| fields.blame(error))?,));
        Ok(())
    }

    fn read_ends(&self, fields: &Fields, kind: &str) -> Result<Ends, Fault> {
        let a = self.find_body(fields, "a", fields.require("a")?)?;
        let b = fields.get("b")?.map(|name| self.find_body(fields, "b", name)).transpose()?;
        if b == Some(a) {
            let name = quote(fields.require("a")?);
            return Err(fields.fault("b", format!("the {kind} ties {name} to itself: name another body, or leave b out to tie it to the world")));
        }
        let anchor = |key| {
            check::bounded(key, fields.get(key)?.unwrap_or_default())
                .map_err(|error| fields.blame(error))
        };
        let anchors = [anchor("anchor_a")?, anchor("anchor_b")?];
        let starting_length = self.locate(Some(a), anchors[0]).distance(self.locate(b, anchors[1]));
        Ok(Ends { a, b, anchors, starting_length })
    }

    /// Takes a body's name, or `NAME[INDEX]` for one body of a lattice or an import.
    pub(super) fn find_body(
        &self,
        fields: &Fields,
        key: &str,
        reference: &str,
    ) -> Result<Entity, Fault> {
        let (name, index) = split_reference(reference);
        let Some(entities) = self.bodies.get(name) else {
            let mut names: Vec<_> = self.bodies.keys().copied().collect();
            names.sort_unstable();
            return Err(fields.fault(key, unknown("body", name, names)));
        };
        let index =
            index.map_or((entities.len() == 1).then_some(0), |index| index.parse::<usize>().ok());
        index.and_then(|index| entities.get(index).copied()).ok_or_else(|| {
            fields.fault(
                key,
                format!(
                    "{} is not one body: choose from {name}[0] to {name}[{}]",
                    quote(reference),
                    entities.len() - 1
                ),
            )
        })
    }

    /// Where an anchor is in the world.
    fn locate(&self, body: Option<Entity>, anchor: DVec3) -> DVec3 {
        let on_body = |body| {
            Some(
                self.world.get::<&Position>(body).ok()?.0
                    + self.world.get::<&Orientation>(body).ok()?.0 * anchor,
            )
        };
        body.and_then(on_body).unwrap_or(anchor)
    }
}
