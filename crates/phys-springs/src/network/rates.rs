//! How fast a network can move, which limits the step that can follow it.

use glam::DVec3;
use phys_core::laws;
use phys_tasks::prelude::*;

use crate::{Bodies, Network, NetworkError};

/// Upper bounds on the fastest motions of a network.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Rates {
    /// The highest angular frequency, in rad/s.
    pub frequency: f64,
    /// The highest rate at which damping takes speed away, in 1/s.
    pub decay: f64,
}

impl Network {
    /// Bounds the rates by Gershgorin's theorem. The bound is exact for one spring on the world
    /// or between equal masses, and about twice too high inside a lattice.
    ///
    /// `mobility` gives a body's inverse mass and its inverse moments about its own axes.
    pub fn rates(
        &self,
        bodies: &Bodies,
        mobility: impl Fn(usize) -> (f64, DVec3) + Sync,
    ) -> Result<Rates, NetworkError> {
        self.visit_rates(bodies, mobility, &|_, _| ())
    }

    /// The same. It also shows `visit` each body's own share of the bound, from many threads.
    pub fn visit_rates(
        &self,
        bodies: &Bodies,
        mobility: impl Fn(usize) -> (f64, DVec3) + Sync,
        visit: &(impl Fn(usize, Rates) + Sync),
    ) -> Result<Rates, NetworkError> {
        self.check_bodies(bodies)?;
        let greater = |a: [f64; 2], b: [f64; 2]| [a[0].max(b[0]), a[1].max(b[1])];
        let blocks =
            self.blocks().zip(self.plain_sums.par_chunks(self.block_size.max(1))).enumerate();
        let fastest = blocks.map(|(index, (block, sums))| {
            let first = index * self.block_size;
            let plain = (first..)
                .zip(sums)
                .map(|(body, sums)| sums.map(|sum| 2.0 * sum * mobility(body).0));
            let show = |(place, own @ [square, decay]): (usize, [f64; 2])| {
                visit(first + place, Rates { frequency: square.sqrt(), decay });
                own
            };
            if block.anchored.is_empty() {
                return plain.enumerate().map(show).fold([0.0; 2], greater);
            }
            let mut rates: Vec<_> = plain.collect();
            for link in &block.anchored {
                let law = link.law;
                let both_move =
                    link.ends.iter().all(|end| end.body.is_some_and(|body| mobility(body).0 > 0.0));
                let shared = if both_move { 2.0 } else { 1.0 };
                let tension = law.stiffness() * (link.length(bodies) - law.rest_length()).abs();
                for (body, anchor) in
                    link.ends.iter().filter_map(|end| Some((end.body?, end.anchor)))
                {
                    let Some([square, decay]) = rates.get_mut(body.wrapping_sub(first)) else {
                        continue;
                    };
                    let (linear, angular) = mobility(body);
                    let (arms, lever) = (laws::arms_squared(anchor), anchor.length());
                    let turning = angular.dot(arms).min(lever * lever * angular.max_element());
                    let swinging =
                        angular.dot(arms.map(f64::sqrt)).min(lever * angular.max_element());
                    let response = shared * (linear + turning);
                    // A taut spring also swings its body about the anchor, as gravity does a pendulum.
                    *square += law.stiffness() * response + tension * swinging;
                    *decay += law.damping() * response;
                }
            }
            rates.into_iter().enumerate().map(show).fold([0.0; 2], greater)
        });
        let [square, decay] = fastest.reduce(|| [0.0; 2], greater);
        Ok(Rates { frequency: square.sqrt(), decay })
    }
}
