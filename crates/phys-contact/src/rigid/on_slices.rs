//! The rigid solver's calls for plain slices.

use super::Solver;
use crate::{Bodies, Counts, Outcome, Overlaps, Scenery, SolverError, UniformField};

/// The same on slices. Bodies are then known by their indices.
impl Solver {
    /// Runs one step of `dt` seconds in equal `substeps`. Read the result with [`Self::outcome`].
    pub fn step(
        &mut self,
        bodies: &mut UniformField,
        scenery: &Scenery,
        dt: f64,
        substeps: u32,
    ) -> Result<Counts, SolverError> {
        self.finished = None;
        let step = bodies.step(scenery, dt, substeps);
        let store = self.slices.load(bodies, scenery)?;
        self.on_slices(store, |solver, store| {
            let counts = solver.advance(store, &step)?;
            solver.commit(store, &step);
            solver.slices.keep_outcomes(store);
            if cfg!(debug_assertions) {
                solver.validate(store);
            }
            Ok(counts)
        })
    }

    /// Measures the overlaps of `bodies`. It changes no later step.
    pub fn overlaps(
        &mut self,
        bodies: &UniformField,
        scenery: &Scenery,
    ) -> Result<Overlaps, SolverError> {
        let store = self.slices.look(bodies, scenery)?;
        self.on_slices(store, |solver, store| solver.overlaps_in(store, scenery))
    }

    fn on_slices<T>(
        &mut self,
        mut store: Bodies,
        work: impl FnOnce(&mut Self, &mut Bodies) -> Result<T, SolverError>,
    ) -> Result<T, SolverError> {
        let result = work(self, &mut store);
        self.slices.store = store;
        result
    }

    /// Where the last step left the body of `index`. `None` if there is no such body, or if the
    /// step failed.
    #[inline]
    pub fn outcome(&self, index: usize) -> Option<Outcome> {
        self.slices.outcome(index).filter(|_| self.finished.is_some())
    }

    /// Keeps the contacts' impulses when bodies come, go or change their indices. `previous` gives,
    /// for each index of the next step, the index that its body had in the last one.
    pub fn renumber(&mut self, previous: impl IntoIterator<Item = Option<usize>>) {
        self.slices.renumber(previous.into_iter());
    }
}

#[cfg(test)]
mod tests {
    use glam::DVec3;
    use phys_collide::{Plane, Surface};

    use super::*;
    use crate::{Body, Material, Obstacle};

    fn ball_at(position: DVec3) -> Body {
        Body { position, ..Body::sphere(0.5, 1.0).unwrap() }
    }

    #[test]
    fn a_hundred_thousand_touching_balls_make_over_250_tasks_in_each_large_phase() {
        let place = |n: u32| DVec3::new((n % 100).into(), (n / 100 % 20).into(), (n / 2000).into());
        let (bodies, mut solver): (Vec<_>, _) =
            ((0..100_000).map(|n| ball_at(place(n))).collect(), Solver::default());
        solver
            .step(&mut UniformField::new(&bodies, DVec3::ZERO), &Scenery::default(), 0.01, 1)
            .unwrap();
        solver.validate(&solver.slices.store);

        let (mut cells, mut pairs) = ([0; 32], [0; 32]);
        for (at, cell) in solver.contacts.schedule.iter() {
            cells[at.phase] += 1;
            pairs[at.phase] += cell.page.near.len();
            assert!(cell.page.near.len() < 1000, "{at:?}");
        }
        assert!(cells[0] > 250 && cells[1] > 250, "{cells:?}");
        assert!(10 * (pairs[0] + pairs[1]) > 9 * pairs.iter().sum::<usize>(), "{pairs:?}");
    }

    #[test]
    fn islands_merge_on_touch_split_after_parting_and_bounce_each_on_its_own() {
        let mut scenery = Scenery::default();
        let rubber = scenery.materials.add(Material::new(0.0, 0.5).unwrap()).unwrap();
        scenery.obstacles.push(Obstacle::new(Surface::from_planes([Plane::new(
            DVec3::ZERO,
            DVec3::Y,
        )
        .unwrap()])));
        // Two stacks, of three and of two.
        let mut bodies = [(0.0, 0.5), (0.0, 1.5), (0.0, 2.5), (9.0, 0.5), (9.0, 1.5)]
            .map(|(x, y)| ball_at(DVec3::new(x, y, 0.0)));
        (bodies[3].material, bodies[4].material) = (rubber, rubber);
        let mut solver = Solver::default();
        let mut islands = |bodies: &[Body], steps: usize| {
            for _ in 0..steps {
                solver
                    .step(&mut UniformField::new(bodies, DVec3::NEG_Y), &scenery, 0.01, 1)
                    .unwrap();
            }
            let slots = [0, 1, 2, 3, 4].map(|handle| solver.slices.store.slot(handle).unwrap());
            (
                slots.map(|slot| solver.islands.of(slot)),
                slots.map(|slot| solver.islands.bounces(slot)),
            )
        };
        let ([a, b, c, d, e], bounces) = islands(&bodies, 5);
        assert!(a == b && b == c && c != d && d == e, "{:?}", [a, b, c, d, e]);
        assert_eq!(bounces, [false, false, false, true, true]);

        bodies[2].position.y = 5.0;
        let ([a, b, c, ..], _) = islands(&bodies, 40);
        assert!(a == b && b != c);
    }
}
