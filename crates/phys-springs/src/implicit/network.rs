//! Point masses and springs of the user's own, stepped implicitly.

use glam::DVec3;
use phys_core::{InvalidValue, check};

use super::{
    MOST_CUTS, Newton, Node, Part, Stalled, System,
    elements::{Element, Firmness, Group},
};
use crate::{
    Convergence, Effort, Link, MAX_POINTS, NetworkError,
    fabric::laws::Stretch,
    linear::multigrid::Structure,
    network::{check_length, check_link},
};

/// Point masses and the springs among them, stepped by backward Euler. Any stiffness is stable at
/// any step, and motion that the step cannot follow is damped.
///
/// It works in the rayon pool of its caller, and gives the same bits on any number of threads.
/// It is fastest when linked points have near indices.
pub struct ImplicitNetwork {
    /// The preconditioner and the tolerance.
    pub convergence: Convergence,
    masses: Vec<f64>,
    /// The springs' ends on the world. They are the nodes after the points.
    hooks: Vec<DVec3>,
    /// The nodes of each spring.
    pairs: Vec<[u32; 2]>,
    system: System,
    newton: Newton,
}

impl ImplicitNetwork {
    /// A point of infinite mass is a pin, which keeps its velocity. Points do not turn, so a link
    /// must end on their centres or on the world.
    pub fn new(
        masses: &[f64],
        links: impl IntoIterator<Item = Link>,
    ) -> Result<Self, NetworkError> {
        check::within("the number of points", masses.len() as f64, 0.0..=MAX_POINTS as f64)?;
        for &mass in masses.iter().filter(|&&mass| mass != f64::INFINITY) {
            check::within("mass", mass, check::MASS)?;
        }
        let (mut hooks, mut elements) = (Vec::new(), Vec::new());
        for (index, link) in links.into_iter().enumerate() {
            check_link(index, &link, masses.len())?;
            check::within("the number of links", index as f64, 0.0..=f64::from(u32::MAX / 4))?;
            if link.ends.iter().any(|end| end.has_lever()) {
                return Err(NetworkError::OffCentre { link: index });
            }
            let (stiffness, damping) = (link.law.stiffness(), link.law.damping());
            if stiffness + damping > 0.0 {
                let nodes = link.ends.map(|end| {
                    hooks.extend(end.body.is_none().then_some(end.anchor));
                    end.body.unwrap_or_else(|| masses.len() + hooks.len() - 1) as u32
                });
                let law = Stretch { rest: link.law.rest_length(), compliance: 1.0 / stiffness };
                elements.push(Element { law, nodes, stiffness, damping });
            }
        }
        let (node_count, mut system) = (masses.len() + hooks.len(), System::default());
        let pairs = elements.iter().map(|element| element.nodes).collect();
        let families = vec![Box::new(Group::new(node_count, elements)) as _];
        system.parts.push(Part {
            families,
            node_count,
            structure: Structure::Loose,
            first_tied: usize::MAX,
            spacing: 0.0,
            damping_time: 0.0,
            firmness: Firmness::PLAIN,
        });
        let (convergence, newton) = Default::default();
        Ok(Self { convergence, masses: masses.to_vec(), hooks, pairs, system, newton })
    }

    /// Advances the points by `dt` seconds, under steady `forces` from outside, such as their weights.
    ///
    /// A step that does not converge is cut, and [says so](Effort::cuts). On an error nothing moves.
    pub fn step(
        &mut self,
        positions: &mut [DVec3],
        velocities: &mut [DVec3],
        forces: &[DVec3],
        dt: f64,
    ) -> Result<Effort, NetworkError> {
        check::within("dt", dt, check::DURATION)?;
        self.convergence.check()?;
        self.check_each("positions", positions)?;
        self.check_each("velocities", velocities)?;
        check_length("forces", forces.len(), self.masses.len())?;
        if let Some(force) = forces.iter().find(|force| !force.is_finite()) {
            return Err(InvalidValue::new("forces", "finite", force.to_array()).into());
        }
        let mut effort = Effort::default();
        loop {
            self.system.starts = [&*positions, &self.hooks].concat();
            let (mut trial, count) = (velocities.to_vec(), 1 << effort.cuts);
            let mut substep =
                |_| self.substep(&mut trial, forces, dt / f64::from(count), &mut effort);
            match (0..count).try_for_each(&mut substep) {
                Ok(()) => {
                    self.check_each("the new positions", &self.system.starts[..positions.len()])?;
                    positions.copy_from_slice(&self.system.starts[..positions.len()]);
                    velocities.copy_from_slice(&trial);
                    return Ok(effort);
                }
                Err(Stalled) if effort.cuts < MOST_CUTS.into() => effort.cuts += 1,
                Err(Stalled) => return Err(NetworkError::NotConverged { substeps: count }),
            }
        }
    }

    fn substep(
        &mut self,
        velocities: &mut [DVec3],
        forces: &[DVec3],
        h: f64,
        effort: &mut Effort,
    ) -> Result<(), Stalled> {
        let (system, whole) =
            (&mut self.system, self.masses.iter().filter(|mass| mass.is_finite()).sum());
        system.nodes.clear();
        system.nodes.extend(self.masses.iter().zip(&*velocities).zip(forces).map(
            |((&mass, &velocity), &force)| {
                if mass.is_finite() {
                    Node::point([mass, whole], velocity, force, h)
                } else {
                    Node::driven(velocity * h)
                }
            },
        ));
        system.nodes.resize(system.starts.len(), Node::driven(DVec3::ZERO));
        let length =
            |&[a, b]: &[u32; 2]| system.starts[a as usize].distance(system.starts[b as usize]);
        system.parts[0].spacing =
            self.pairs.iter().map(length).sum::<f64>() / self.pairs.len().max(1) as f64;
        system.begin(h);
        self.newton.solve(system, self.convergence, effort)?;
        for (point, velocity) in velocities.iter_mut().enumerate() {
            system.starts[point] += system.moves[point];
            if self.masses[point].is_finite() {
                *velocity = system.moves[point] / h;
            }
        }
        Ok(())
    }

    fn check_each(&self, name: &'static str, vectors: &[DVec3]) -> Result<(), InvalidValue> {
        check_length(name, vectors.len(), self.masses.len())?;
        vectors.iter().try_for_each(|&vector| check::bounded(name, vector).map(drop))
    }
}

impl std::fmt::Debug for ImplicitNetwork {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("ImplicitNetwork")
            .field("convergence", &self.convergence)
            .finish_non_exhaustive()
    }
}
