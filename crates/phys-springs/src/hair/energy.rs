//! The energy and the momentum of hair.

use glam::DVec3;
use phys_lanes::{LANES, Vector};

use super::{Hair, frame::Frame, setting::Distances};
use crate::Totals;

/// The joint at the root has half a segment to bend, so it is twice as stiff as the others.
pub(super) const ROOT_JOINT: f32 = 2.0;

impl Hair {
    /// Its energy and momentum. The roots have no mass.
    pub fn totals(&self) -> Totals {
        let (mut totals, mass) = (Totals::default(), self.style.point_mass());
        let distances = self.distances();
        for strand in 0..self.style.strands {
            (1..=self.style.segments)
                .map(|index| self.point(strand, index))
                .for_each(|(position, velocity)| totals.add_point(mass, position, velocity));
            if self.style.bending > 0.0 {
                let mut strain = self.strain(strand);
                if let Some(distances) = &distances {
                    strain += distances.share * (self.strain_of(distances, strand) - strain);
                }
                totals.elastic_energy += self.style.bending / self.length * strain;
            }
        }
        totals
    }

    /// A strand's elastic energy over `EI / l`: about half the square of each joint's angle from rest.
    fn strain(&self, strand: usize) -> f64 {
        let (segments, mut rest) = (self.style.segments, self.root_frame(strand));
        let mut behind = DVec3::from(rest.tangent());
        let joint = |segment: usize| {
            let tangent = self.tangent(strand, segment + 1);
            let energy = match self.frames.get(strand / LANES * segments + segment) {
                Some(rows) => {
                    let frame = Frame::read(rows, strand % LANES).along(tangent.into());
                    frame.strain_energy(std::mem::replace(
                        &mut rest,
                        frame * self.helix.joint.into(),
                    ))
                }
                None => 0.5 * tangent.distance_squared(std::mem::replace(&mut behind, tangent)),
            };
            if segment == 0 { f64::from(ROOT_JOINT) * energy } else { energy }
        };
        (0..segments).map(joint).sum()
    }

    /// The same for a curl that only `distances` hold.
    fn strain_of(&self, distances: &Distances, strand: usize) -> f64 {
        let tangents: Vec<Vector<f64>> =
            (1..=self.style.segments).map(|index| self.tangent(strand, index).into()).collect();
        let root = tangents[0] - self.root_frame(strand).tangent();
        let kinks = tangents.array_windows().map(|&pair| distances.kink_strain(pair));
        let spans = tangents.array_windows().map(|&three| distances.span_strain(three));
        let squares: f64 = kinks.chain(spans).map(|strain| strain.dot(strain)).sum();
        0.5 * (f64::from(ROOT_JOINT) * root.dot(root) + squares)
    }
}
