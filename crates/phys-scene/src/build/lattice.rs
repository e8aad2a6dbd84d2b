//! `[lattice.NAME]`: a grid of bodies, and the springs between neighbours.

use phys_core::check;
use phys_world::{
    Random, Spring, SpringLaw,
    glam::{DVec3, I64Vec3},
    hecs::Entity,
};

use super::{Builder, motion};
use crate::{
    error::Fault,
    fields::{Fields, PerAxis},
    keys,
};

/// How many bodies a lattice has, and at most how many springs.
pub(super) fn size(fields: &Fields) -> Result<(f64, f64), Fault> {
    fields.allow(keys::LATTICE)?;
    let bodies = read_counts(fields)?.as_dvec3().element_product();
    let links =
        fields.child("springs")?.map_or(Ok(Vec::new()), |springs| read_directions(&springs))?.len();
    Ok((bodies, bodies * links as f64))
}

impl Builder<'_> {
    pub(super) fn add_lattice(&mut self, fields: &Fields) -> Result<Vec<Entity>, Fault> {
        let (body, counts) = (self.read_body(fields)?, read_counts(fields)?);
        let spacing = fields.require::<PerAxis>("spacing")?.0;
        check::bounded("spacing", spacing)
            .and(check::positive("spacing", spacing.min_element()))
            .map_err(|error| fields.blame(error))?;
        let vector = |key| {
            check::bounded(key, fields.get(key)?.unwrap_or_default())
                .map_err(|error| fields.blame(error))
        };
        let (corner, velocity) = (vector("origin")?, vector("velocity")?);
        let origin = corner + vector("position")?;
        let (jitter, random_velocity) =
            (read_spread(fields, "jitter")?, read_spread(fields, "random_velocity")?);

        let (keyframes, is_turned) =
            (motion::read_keyframes(fields)?, fields.get("random_rotation")?.unwrap_or(false));
        if let Some(key) =
            ["rotation", "keyframes"].into_iter().find(|key| is_turned && fields.has(key))
        {
            return Err(fields
                .fault("random_rotation", format!("{key} also sets the orientation: keep one")));
        }

        let mut random = Random::named(self.seed, fields.name());
        // No name has a space, so this stream is no other table's.
        let mut turns = Random::named(self.seed, &format!("{} rotation", fields.name()));
        let mut entities = Vec::new();
        for site in sites(counts) {
            // Both are always drawn, so that changing one leaves the other as it was.
            let (shift, kick) = (random.vector() * jitter, random.vector() * random_velocity);
            let offset = site.as_dvec3() * spacing;
            let mut placed =
                body.clone().position(origin + offset + shift).velocity(velocity + kick);
            if is_turned {
                placed = placed.orientation(turns.orientation());
            }
            let own =
                keyframes.as_ref().map(|keyframes| keyframes.shifted(corner + offset + shift));
            let entity = self.spawn(fields, placed, own)?;
            self.list(&mut entities, entity);
        }
        if let Some(springs) = fields.child("springs")? {
            self.link_neighbours(&springs, &entities, counts, spacing)?;
        }
        Ok(entities)
    }

    fn link_neighbours(
        &mut self,
        fields: &Fields,
        entities: &[Entity],
        counts: I64Vec3,
        spacing: DVec3,
    ) -> Result<(), Fault> {
        let (stiffness, damping) =
            (fields.require("stiffness")?, fields.get("damping")?.unwrap_or_default());
        let mut links = Vec::new();
        for direction in read_directions(fields)? {
            let law = SpringLaw::new(stiffness, (direction.as_dvec3() * spacing).length())
                .and_then(|law| law.with_damping(damping));
            links.push((direction, law.map_err(|error| fields.blame(error))?));
        }
        for (site, &entity) in sites(counts).zip(entities) {
            for &(direction, law) in &links {
                let other = site + direction;
                if other.min_element() >= 0 && other.cmplt(counts).all() {
                    let other =
                        entities[(other.x + counts.x * (other.z + counts.z * other.y)) as usize];
                    self.world
                        .spawn((Spring::between(entity, other, law)
                            .map_err(|error| fields.blame(error))?,));
                }
            }
        }
        Ok(())
    }
}

/// `x` varies fastest, then `z`, then `y`.
fn sites(counts: I64Vec3) -> impl Iterator<Item = I64Vec3> {
    let layer = counts.x * counts.z;
    (0..layer * counts.y)
        .map(move |index| I64Vec3::new(index % counts.x, index / layer, index % layer / counts.x))
}

fn read_counts(fields: &Fields) -> Result<I64Vec3, Fault> {
    let counts = I64Vec3::from(fields.require::<[i64; 3]>("counts")?);
    if counts.min_element() < 1 {
        return Err(fields.fault("counts", "each count must be 1 or more"));
    }
    Ok(counts)
}

pub(super) fn read_spread(fields: &Fields, key: &'static str) -> Result<DVec3, Fault> {
    let spread = fields.get(key)?.map_or(DVec3::ZERO, |PerAxis(spread)| spread);
    check::non_negative(key, spread.min_element())
        .and(check::bounded(key, spread))
        .map_err(|error| fields.blame(error))
}

/// The way to each neighbour that comes later in the lattice.
fn read_directions(fields: &Fields) -> Result<Vec<I64Vec3>, Fault> {
    fields.allow(keys::NEIGHBOUR_SPRINGS)?;
    let axes = match fields.get::<i64>("neighbours")?.unwrap_or(18) {
        6 => 1,
        18 => 2,
        26 => 3,
        _ => {
            return Err(fields.fault(
                "neighbours",
                "choose 6 (faces), 18 (faces and edges) or 26 (corners too)",
            ));
        }
    };
    let around = sites(I64Vec3::splat(3)).map(|site| site - 1);
    Ok(around
        .skip_while(|&direction| direction != I64Vec3::ZERO)
        .skip(1)
        .filter(|direction| direction.length_squared() <= axes)
        .collect())
}
