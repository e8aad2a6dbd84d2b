//! Shapes of several convex parts.

use std::{fmt, sync::Arc};

use glam::{DMat3, DQuat, DVec3};
use phys_core::{InvalidValue, MassProperties, check, tolerance};

use super::{
    error::ShapeError,
    hull::Hull,
    outline::Outline,
    polyhedron::Moments,
    solid::{PlacedSolid, SolidShape},
};
use crate::{
    aabb::Aabb,
    ball::Ball,
    bvh::{Bvh, Item},
    proximity::Proximity,
};

/// A convex shape, and its place in a [`Compound`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Part {
    /// A primitive or a hull.
    pub shape: SolidShape,
    /// The origin of its frame, in the compound's.
    pub position: DVec3,
    /// The rotation from its frame to the compound's: a unit quaternion.
    pub orientation: DQuat,
    /// Its density over the body's.
    pub relative_density: f64,
    /// The index of what its surface is made of. `None` is the body's own material.
    pub material: Option<u16>,
}

impl Part {
    /// At the origin, and of the same stuff as the body.
    pub fn new(shape: impl Into<SolidShape>) -> Self {
        Self {
            shape: shape.into(),
            position: DVec3::ZERO,
            orientation: DQuat::IDENTITY,
            relative_density: 1.0,
            material: None,
        }
    }

    /// The same part in another place.
    #[must_use]
    pub fn at(self, position: DVec3, orientation: DQuat) -> Self {
        Self { position, orientation, ..self }
    }

    fn check(&self) -> Result<(), InvalidValue> {
        if matches!(self.shape, SolidShape::Compound(_)) {
            return Err(InvalidValue::new("each part", "a convex shape", self.shape.name()));
        }
        check::positive("the thickness of a part", self.shape.inner_radius())?;
        check::bounded("the position of a part", self.position)?;
        check::positive("the density of a part", self.relative_density)?;
        if (self.orientation.length_squared() - 1.0).abs() <= tolerance::UNIT_LENGTH {
            return Ok(());
        }
        let turn = self.orientation.to_array();
        Err(InvalidValue::new("the orientation of a part", "a unit quaternion", turn))
    }

    fn placed(&self) -> PlacedSolid<'_> {
        self.shape.at(self.position, self.orientation.normalize())
    }
}

/// How well the convex pieces of a closed mesh fit it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fit {
    /// The furthest that the pieces stand out from the mesh, in metres.
    pub deviation: f64,
    /// The volume of the pieces over that of the mesh, less one.
    pub excess_volume: f64,
}

/// Convex parts that move as one. They may overlap, and need not touch.
///
/// Clones share their geometry.
#[derive(Clone)]
pub struct Compound(Arc<Assembly>);

struct Assembly {
    parts: Vec<Part>,
    /// The rotation of each.
    axes: Vec<DMat3>,
    bvh: Bvh,
    /// The parts in the order of the tree's leaves.
    leaves: Vec<Item>,
    mesh: Option<(Outline, Fit)>,
    moments: Moments,
    bounds: Ball,
    inner_radius: f64,
    inner_point: DVec3,
}

impl Compound {
    /// The most parts that it may have.
    pub const MAX_PARTS: usize = 4096;

    /// Its mass is that of the union: where parts overlap, the first of them counts.
    pub fn new(parts: impl IntoIterator<Item = Part>) -> Result<Self, ShapeError> {
        let parts = Self::checked(parts)?;
        let mut moments = Moments::about(parts[0].placed().bounds().centre);
        for part in &parts {
            let own = part.shape.mass_properties(part.relative_density)?;
            let centre = part.placed().world(own.centre());
            moments.add(own.mass(), centre, own.world_inertia(part.orientation));
        }
        Self::of(parts, moments, None)
    }

    /// The solid within a closed mesh, which may be concave. It collides as convex pieces, and has
    /// the mesh's own mass properties.
    pub fn solid(vertices: &[DVec3], triangles: &[[u32; 3]]) -> Result<Self, ShapeError> {
        let mesh = Outline { vertices: vertices.to_vec(), triangles: triangles.to_vec() };
        Self::of_pieces(mesh, [Hull::new(vertices)?], Fit::default())
    }

    /// A [solid](Self::solid) that was cut before, from its [mesh](Self::mesh), the hulls of its
    /// parts and their [fit](Self::fit).
    pub fn of_pieces(
        mesh: Outline,
        pieces: impl IntoIterator<Item = Hull>,
        fit: Fit,
    ) -> Result<Self, ShapeError> {
        let parts = Self::checked(pieces.into_iter().map(Part::new))?;
        Self::of(parts, Moments::within(&mesh), Some((mesh, fit)))
    }

    fn checked(parts: impl IntoIterator<Item = Part>) -> Result<Vec<Part>, InvalidValue> {
        let parts: Vec<_> = parts.into_iter().collect();
        if !(1..=Self::MAX_PARTS).contains(&parts.len()) {
            let limits = format!("within the limits of 1 and {}", Self::MAX_PARTS);
            return Err(InvalidValue::new("the number of parts", limits, parts.len()));
        }
        parts.iter().try_for_each(Part::check)?;
        Ok(parts)
    }

    fn of(
        parts: Vec<Part>,
        moments: Moments,
        mesh: Option<(Outline, Fit)>,
    ) -> Result<Self, ShapeError> {
        let boxes: Vec<_> = parts.iter().map(|part| part.placed().aabb()).collect();
        let item = |(index, aabb): (usize, &Aabb)| Item { centre: aabb.centre(), index };
        let (mut bvh, mut leaves) =
            (Bvh::default(), boxes.iter().enumerate().map(item).collect::<Vec<_>>());
        bvh.rebuild(&mut leaves, |index| boxes[index]);

        let centre = check::bounded("the centre of mass", moments.centroid())?;
        let reaches = parts.iter().map(|part| furthest_from(&part.placed(), centre));
        let radius = check::within("the radius", reaches.fold(0.0, f64::max), check::RADIUS)?;
        let by_thickness =
            |a: &&Part, b: &&Part| a.shape.inner_radius().total_cmp(&b.shape.inner_radius());
        let [thinnest, thickest] =
            [parts.iter().min_by(by_thickness), parts.iter().max_by(by_thickness)]
                .map(|part| part.unwrap_or(&parts[0]));
        Ok(Self(Arc::new(Assembly {
            axes: parts.iter().map(|part| part.placed().axes).collect(),
            bounds: Ball::new(centre, radius),
            inner_radius: thinnest.shape.inner_radius(),
            inner_point: thickest.placed().bounds().centre,
            parts,
            bvh,
            leaves,
            mesh,
            moments,
        })))
    }

    /// The parts as they were given, or the pieces of a solid.
    #[inline]
    pub fn parts(&self) -> &[Part] {
        &self.0.parts
    }

    /// The surface of a [solid](Self::solid), mended and facing outwards.
    pub fn mesh(&self) -> Option<&Outline> {
        self.0.mesh.as_ref().map(|(mesh, _)| mesh)
    }

    /// How well the pieces of a [solid](Self::solid) fit it.
    pub fn fit(&self) -> Option<Fit> {
        self.0.mesh.as_ref().map(|&(_, fit)| fit)
    }

    /// The smallest ball about its centre of mass that holds it.
    #[inline]
    pub fn bounds(&self) -> Ball {
        self.0.bounds
    }

    /// Its mass, centre of mass and inertia at this `density`, in kg/m³.
    pub fn mass_properties(&self, density: f64) -> Result<MassProperties, InvalidValue> {
        self.0.moments.mass_properties(density)
    }

    /// Where `point` is, seen from the nearest part. Inside, the distance is negative.
    pub fn proximity(&self, point: DVec3) -> Proximity {
        let nearest = std::cell::Cell::new(Proximity::NOWHERE);
        let may_be_nearer = |aabb: &Aabb| aabb.distance(point) <= nearest.get().distance.max(0.0);
        self.0.bvh.search(may_be_nearer, |leaf| {
            let own = self.part(self.0.leaves[leaf].index).map(|part| part.proximity(point));
            nearest.set(
                own.filter(|own| own.distance < nearest.get().distance).unwrap_or(nearest.get()),
            );
        });
        nearest.get()
    }

    /// Calls `found` with the index of each part whose box `enters` accepts, and perhaps with others.
    #[inline]
    pub(crate) fn search(&self, enters: impl Fn(&Aabb) -> bool, mut found: impl FnMut(usize)) {
        self.0.bvh.search(enters, |leaf| found(self.0.leaves[leaf].index));
    }

    #[inline]
    pub(crate) fn for_each_near(&self, ball: &Ball, found: impl FnMut(usize)) {
        self.search(|aabb| aabb.touches(ball), found);
    }

    /// In the compound's frame.
    #[inline]
    pub(crate) fn part(&self, index: usize) -> Option<PlacedSolid<'_>> {
        let Part { shape, position, .. } = self.0.parts.get(index)?;
        Some(PlacedSolid { shape, position: *position, axes: self.0.axes[index] })
    }

    #[inline]
    pub(super) fn inner_radius(&self) -> f64 {
        self.0.inner_radius
    }

    #[inline]
    pub(super) fn inner_point(&self) -> DVec3 {
        self.0.inner_point
    }

    pub(super) fn outline(&self, sides: u32) -> Outline {
        self.mesh().cloned().unwrap_or_else(|| {
            let mut all = Outline::default();
            for part in self.parts().iter().map(Part::placed) {
                all.append(&part.shape.outline(sides), |vertex| part.world(vertex));
            }
            all
        })
    }

    #[inline]
    pub(super) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

/// How far a convex shape reaches from `point`.
fn furthest_from(part: &PlacedSolid, point: DVec3) -> f64 {
    let point = part.local(point);
    match part.shape {
        SolidShape::Primitive(shape) => shape.support(-point).distance(point) + shape.rounding,
        SolidShape::Hull(hull) => {
            hull.vertices().iter().map(|vertex| vertex.distance(point)).fold(0.0, f64::max)
        }
        SolidShape::Compound(compound) => {
            compound.bounds().centre.distance(point) + compound.bounds().radius
        }
    }
}

impl PartialEq for Compound {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || (self.parts(), self.mesh()) == (other.parts(), other.mesh())
    }
}

impl fmt::Debug for Compound {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "a compound of {} parts", self.parts().len())
    }
}
