//! The deformables' part of a step.

use std::collections::HashMap;

use hecs::{Entity, World};
use phys_contact::{Filter, MaterialId, Materials};
use phys_springs::{Deformable, Hair, Partner, SoftError, Ties};
use tracing::info_span;

use crate::{
    Attachment, ContactModel, Physics, SoftId, StepError, StepReport, exchange::Party,
    physics::Softs, sync::Tables,
};

/// What a deformable or a head of hair has beside its points.
#[derive(Clone, Copy)]
struct Tag {
    id: SoftId,
    attachment: Option<Entity>,
    material: MaterialId,
    filter: Filter,
}

type Tagged<'a, T> =
    (&'a SoftId, &'a mut T, Option<&'a Attachment>, Option<&'a MaterialId>, Option<&'a Filter>);

fn in_order<'a, T>(rows: impl Iterator<Item = Tagged<'a, T>>) -> (Vec<Tag>, Vec<&'a mut T>) {
    let tagged = rows.map(|(&id, soft, attachment, material, filter)| {
        let (material, filter) =
            (material.copied().unwrap_or_default(), filter.copied().unwrap_or_default());
        (Tag { id, attachment: attachment.map(|attachment| attachment.0), material, filter }, soft)
    });
    let mut tagged: Vec<_> = tagged.collect();
    tagged.sort_by_key(|(tag, _)| tag.id);
    tagged.into_iter().unzip()
}

struct Pairing<'a> {
    tags: &'a [Tag],
    parties: &'a [Party],
    places: &'a HashMap<Entity, usize>,
    /// `None` if nothing collides.
    materials: Option<&'a Materials>,
}

impl Ties for Pairing<'_> {
    fn carrier(&self, deformable: usize) -> Option<usize> {
        self.places.get(&self.tags[deformable].attachment?).copied()
    }

    fn friction(&self, deformable: usize, partner: Partner, _: f64) -> Option<f64> {
        let (own, (material, filter)) = (
            self.tags[deformable],
            match partner {
                Partner::Collider(other) => {
                    (self.parties[other].material, self.parties[other].filter)
                }
                Partner::Deformable(other) => (self.tags[other].material, self.tags[other].filter),
            },
        );
        let is_itself = matches!(partner, Partner::Deformable(other) if other == deformable);
        let pair = self
            .materials
            .filter(|_| is_itself || own.filter.collides(filter))?
            .pair(own.material, material)?;
        Some(pair.friction())
    }
}

impl Physics {
    /// Steps them among the bodies, which have moved in the store but not yet in the world.
    pub(crate) fn move_deformables(
        &mut self,
        world: &World,
        tables: &Tables,
        dt: f64,
        report: &mut StepReport,
    ) -> Result<(), StepError> {
        let (mut deformables, mut hairs) =
            (world.query::<Tagged<Deformable>>(), world.query::<Tagged<Hair>>());
        let ((tags, mut deformables), (hair_tags, mut hairs)) =
            (in_order(deformables.iter()), in_order(hairs.iter()));
        let (environment, Softs { solver, exchange, .. }) =
            (self.settings.environment(), &mut self.softs);
        if tags.is_empty() && hair_tags.is_empty() && !exchange.is_pushing() {
            exchange.parties.clear();
            return Ok(());
        }

        let span = info_span!("deformables").entered();
        let reaches = deformables
            .iter()
            .map(|deformable| deformable.reach(dt))
            .chain(hairs.iter().map(|hair| hair.reach(dt).grown(2.0)));
        let mut carriers: Vec<_> =
            tags.iter().chain(&hair_tags).filter_map(|tag| tag.attachment).collect();
        carriers.sort_unstable();
        let colliders =
            exchange.gather(&self.mirror, tables, &reaches.collect::<Vec<_>>(), &carriers, dt)?;
        let parties: Vec<_> = exchange.parties.iter().map(|party| party.0).collect();
        let places: HashMap<_, _> = parties
            .iter()
            .map(|party| party.entity)
            .zip(0..)
            .filter(|(entity, _)| carriers.binary_search(entity).is_ok())
            .collect();
        let materials =
            (self.settings.contact != ContactModel::None).then_some(&self.scenery.materials);
        let (pairing, hair_pairing) = (
            Pairing { tags: &tags, parties: &parties, places: &places, materials },
            Pairing { tags: &hair_tags, parties: &parties, places: &places, materials },
        );

        // Hair moves in place, so all that could stop it is checked before anything has moved.
        let heads: Vec<_> =
            (0..hairs.len()).filter_map(|hair| Some((hair, hair_pairing.carrier(hair)?))).collect();
        let blame_hair =
            |hair: usize, reason: SoftError| StepError::Soft { id: hair_tags[hair].id, reason };
        for &(hair, head) in &heads {
            hairs[hair]
                .check_head(colliders.get(head))
                .map_err(|error| blame_hair(hair, error.into()))?;
        }
        let substeps = solver
            .step_tied(&mut deformables, &pairing, &colliders, &environment, dt)
            .map_err(|reason| match reason {
            SoftError::Invalid(invalid) => invalid.into(),
            reason => StepError::Soft { id: tags[reason.index().unwrap_or_default()].id, reason },
        })?;
        exchange
            .parties
            .iter_mut()
            .zip(solver.reactions())
            .for_each(|(party, &reaction)| party.1[1] = reaction);
        span.exit();

        for &(hair, head) in &heads {
            let _span = info_span!("hair").entered();
            let friction = |other| hair_pairing.friction(hair, Partner::Collider(other), 0.0);
            let reactions = hairs[hair]
                .step_tied(head, &colliders, &friction, &environment, dt)
                .map_err(|reason| blame_hair(hair, reason))?;
            for ((_, [total, _]), reaction) in exchange.parties.iter_mut().zip(reactions) {
                total.impulse += reaction.impulse;
                total.angular_impulse += reaction.angular_impulse;
            }
        }
        let loose_pins = (0..tags.len())
            .filter(|&index| tags[index].attachment.is_some() && pairing.carrier(index).is_none());
        report.loose_attachments = loose_pins.count() + hairs.len() - heads.len();
        report.substeps = report.substeps.max(substeps);
        Ok(())
    }
}
