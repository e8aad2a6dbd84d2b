//! Compounds: each of their parts meets whatever is near it.

use glam::DVec3;

use super::{Clearance, Contact, Manifold, Separation, general};
use crate::{Ball, Piece, PlacedSolid, convex::Convex};

/// Parts are looked at up to this many margins away, at least. One clearance stands for all the others.
const HORIZON: f64 = 4.0;

/// What the parts have given so far, and the pieces near the one in hand.
#[derive(Clone, Debug, Default)]
pub(super) struct Gathered {
    contacts: Vec<Contact>,
    clearances: Vec<Clearance>,
    near_body: Vec<usize>,
    near_part: Vec<usize>,
    pieces: Vec<Piece>,
}

impl Manifold {
    /// It must be the first search since the manifold was cleared.
    pub(super) fn compound_on_pieces(&mut self, pieces: &[Piece], body: &PlacedSolid) {
        let (mut all, ball, horizon) =
            (std::mem::take(&mut self.gathered), body.bounds(), self.horizon());
        all.contacts.clear();
        all.clearances.clear();
        all.near_body.clear();
        for (index, piece) in pieces.iter().enumerate() {
            let separation = Separation::of(piece.proximity(ball.centre), ball.radius);
            if separation.gap > horizon {
                all.clearances.push(separation.of_ball(index));
            } else {
                all.clearances.push(Separation::anywhere(horizon).of_ball(index));
                all.near_body.push(index);
            }
        }
        for (part, placed) in (0..).zip(body.parts()).filter(|_| !all.near_body.is_empty()) {
            let reach = placed.bounds().widened(horizon);
            let is_near = |&&index: &&usize| pieces[index].touches(&reach);
            all.near_part.clear();
            all.near_part.extend(all.near_body.iter().filter(is_near));
            all.pieces.clear();
            all.pieces.extend(all.near_part.iter().map(|&index| pieces[index]));
            Convex::of(&placed).iter().for_each(|convex| self.on_pieces(&all.pieces, convex));
            let contacts = self.contacts.drain(..);
            all.contacts.extend(contacts.map(|own| Contact {
                piece: all.near_part[own.piece],
                parts: [0, part],
                ..own
            }));
            let clearances = self.clearances.drain(..);
            all.clearances.extend(
                clearances.map(|own| own.separation.of_part(all.near_part[own.piece], part)),
            );
        }
        self.contacts.append(&mut all.contacts);
        self.clearances.append(&mut all.clearances);
        self.gathered = all;
    }

    /// For two solids of which one is a compound. `piece` is the index of the `other`.
    pub(super) fn parts_on_solid(&mut self, piece: usize, other: &PlacedSolid, body: &PlacedSolid) {
        let (horizon, whole) = (self.horizon(), other.bounds());
        let between =
            |theirs: Ball, ours: Ball| Separation::of(theirs.proximity(ours.centre), ours.radius);
        let separation = between(whole, body.bounds());
        if separation.gap > horizon {
            return self.clearances.push(separation.of_ball(piece));
        }
        self.clearances.push(Separation::anywhere(horizon).of_ball(piece));
        body.for_each_part_near(&whole.widened(horizon), |part, ours| {
            let (Some(convex), ball) = (Convex::of(&ours), ours.bounds()) else { return };
            other.for_each_part_near(&ball.widened(horizon), |other_part, theirs| {
                let (known, mut separation) = (self.contacts.len(), between(theirs.bounds(), ball));
                if let Some(theirs) = Convex::of(&theirs).filter(|_| separation.gap <= self.margin)
                {
                    separation = self.with_convex(&theirs, &convex);
                    let wholes = [(other, other_part), (body, part)];
                    separation = general::leave_by_outside(self, known, [&theirs, &convex], wholes)
                        .unwrap_or(separation);
                }
                for contact in &mut self.contacts[known..] {
                    (contact.piece, contact.parts) = (piece, [other_part as u32, part as u32]);
                }
                if separation.gap <= horizon {
                    self.clearances.push(separation.of_part(piece, part as u32));
                }
            });
        });
    }

    fn horizon(&self) -> f64 {
        self.horizon.max(HORIZON * self.margin)
    }
}

impl Separation {
    /// A gap that may close from any side.
    fn anywhere(gap: f64) -> Self {
        Self { normal: DVec3::ZERO, gap }
    }
}
