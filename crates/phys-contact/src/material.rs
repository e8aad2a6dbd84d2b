//! Friction, restitution and elasticity, and how two materials combine.

use phys_core::{InvalidValue, check};

const MAX_FRICTION: f64 = 1e6;
const YOUNG: std::ops::RangeInclusive<f64> = 1e-6..=1e18;
const MAX_MATERIALS: usize = 1024;

/// How a surface behaves in contact. The default has friction 0.5 and does not bounce.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Material {
    friction: f64,
    restitution: f64,
    rolling_friction: f64,
    young: f64,
    poisson: f64,
}

impl Material {
    /// Takes Coulomb's coefficient of friction, and Newton's of restitution (0 to 1).
    pub fn new(friction: f64, restitution: f64) -> Result<Self, InvalidValue> {
        Ok(Self {
            friction: check::within("friction", friction, 0.0..=MAX_FRICTION)?,
            restitution: check::within("restitution", restitution, 0.0..=1.0)?,
            ..Self::default()
        })
    }

    /// The same, with a torque against rolling of up to `coefficient` times the normal force times
    /// the reduced radius. The default is none.
    pub fn with_rolling_friction(self, coefficient: f64) -> Result<Self, InvalidValue> {
        let rolling_friction = check::within("rolling_friction", coefficient, 0.0..=MAX_FRICTION)?;
        Ok(Self { rolling_friction, ..self })
    }

    /// The same, with Young's modulus in pascals and Poisson's ratio, for Hertz's law. The defaults
    /// are 10⁷ and 0.3. A rigid wall's modulus is infinite.
    pub fn with_elasticity(self, young: f64, poisson: f64) -> Result<Self, InvalidValue> {
        if young != f64::INFINITY {
            check::within("young", young, YOUNG)?;
        }
        if !(poisson > -1.0 && poisson <= 0.5) {
            return Err(InvalidValue::new("poisson", "above -1 and at most 0.5", poisson));
        }
        Ok(Self { young, poisson, ..self })
    }

    /// The greatest ratio of the torque against rolling to the normal force times the reduced radius.
    #[inline]
    pub fn rolling_friction(&self) -> f64 {
        self.rolling_friction
    }

    /// Young's modulus, in pascals.
    pub fn young(&self) -> f64 {
        self.young
    }

    /// Poisson's ratio.
    pub fn poisson(&self) -> f64 {
        self.poisson
    }

    /// The greatest ratio of tangential to normal force.
    #[inline]
    pub fn friction(&self) -> f64 {
        self.friction
    }

    /// The ratio of parting speed to closing speed.
    #[inline]
    pub fn restitution(&self) -> f64 {
        self.restitution
    }

    #[inline]
    pub(crate) fn bounces(&self) -> bool {
        self.restitution > 0.0
    }

    fn resists_rolling(&self) -> bool {
        self.rolling_friction > 0.0
    }

    fn combine(&self, other: &Self) -> Self {
        Self {
            friction: (self.friction * other.friction).sqrt(),
            restitution: self.restitution.max(other.restitution),
            rolling_friction: (self.rolling_friction * other.rolling_friction).sqrt(),
            ..Self::default()
        }
    }
}

impl Default for Material {
    fn default() -> Self {
        Self { friction: 0.5, restitution: 0.0, rolling_friction: 0.0, young: 1e7, poisson: 0.3 }
    }
}

/// Names a material in a [`Materials`]. The default names its default material.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MaterialId(pub(crate) u16);

impl MaterialId {
    /// Materials count from 0, in the order they were added.
    #[inline]
    pub fn index(self) -> usize {
        usize::from(self.0)
    }
}

/// Up to 1024 materials, and the behaviour of each pair of them.
///
/// A pair takes the greater restitution and the geometric means of the frictions, unless
/// [`Materials::set_pair`] says otherwise. Its elasticity always follows from its two materials.
#[derive(Clone, Debug, PartialEq)]
pub struct Materials {
    own: Vec<Material>,
    /// The lower triangle of the table of pairs, row by row.
    pairs: Vec<Material>,
    /// How many pairs have a restitution above zero.
    bouncing: usize,
    /// How many have rolling friction.
    resisting: usize,
}

impl Materials {
    /// A table that holds only its default material.
    pub fn new(default: Material) -> Self {
        let (bouncing, resisting) = (default.bounces().into(), default.resists_rolling().into());
        Self { own: vec![default], pairs: vec![default], bouncing, resisting }
    }

    /// Adds a material.
    pub fn add(&mut self, material: Material) -> Result<MaterialId, InvalidValue> {
        let index = self.own.len();
        if index == MAX_MATERIALS {
            let limit = format!("at most the limit of {MAX_MATERIALS}");
            return Err(InvalidValue::new("the number of materials", limit, index + 1));
        }
        self.pairs.extend(self.own.iter().map(|other| material.combine(other)));
        self.pairs.push(material);
        self.own.push(material);
        for pair in self.pairs.iter().rev().take(index + 1) {
            self.bouncing += usize::from(pair.bounces());
            self.resisting += usize::from(pair.resists_rolling());
        }
        Ok(MaterialId(index as u16))
    }

    /// Sets what happens between two materials.
    pub fn set_pair(
        &mut self,
        a: MaterialId,
        b: MaterialId,
        pair: Material,
    ) -> Result<(), InvalidValue> {
        self.check(a)?;
        self.check(b)?;
        let replaced = std::mem::replace(&mut self.pairs[pair_index(a, b)], pair);
        self.bouncing -= usize::from(replaced.bounces());
        self.bouncing += usize::from(pair.bounces());
        self.resisting -= usize::from(replaced.resists_rolling());
        self.resisting += usize::from(pair.resists_rolling());
        Ok(())
    }

    /// What happens between two materials, if both are in this table.
    #[inline]
    pub fn pair(&self, a: MaterialId, b: MaterialId) -> Option<Material> {
        self.pairs.get(pair_index(a, b)).copied()
    }

    /// Refuses an id that this table did not give out.
    #[inline]
    pub fn check(&self, id: MaterialId) -> Result<(), InvalidValue> {
        if id.index() < self.own.len() {
            return Ok(());
        }
        Err(InvalidValue::new("material", "one that was added to these materials", id))
    }

    /// Every id, with the material that it was added as.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (MaterialId, Material)> {
        self.own.iter().enumerate().map(|(index, &material)| (MaterialId(index as u16), material))
    }

    pub(crate) fn any_bounce(&self) -> bool {
        self.bouncing > 0
    }

    pub(crate) fn any_resist_rolling(&self) -> bool {
        self.resisting > 0
    }

    /// [`Self::pair`], for ids that were checked.
    #[inline]
    pub(crate) fn between(&self, a: MaterialId, b: MaterialId) -> Material {
        self.pair(a, b).unwrap_or_default()
    }
}

impl Default for Materials {
    fn default() -> Self {
        Self::new(Material::default())
    }
}

#[inline]
fn pair_index(a: MaterialId, b: MaterialId) -> usize {
    let (column, row) = (a.index().min(b.index()), a.index().max(b.index()));
    row * (row + 1) / 2 + column
}
