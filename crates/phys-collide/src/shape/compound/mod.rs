//! Shapes of several convex parts.

mod chord;
mod decomposition;
mod field;
mod junctions;
mod mending;
mod overlap;
mod part;
mod rays;
mod symmetry;
mod union;

use std::{fmt, sync::Arc};

use glam::{DMat3, DVec3};
use phys_core::{InvalidValue, MassProperties, check};

use self::field::Field;
pub use self::{decomposition::Fit, part::Part};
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

    /// The most triangles that the mesh of a [solid](Self::solid) may have.
    pub const MAX_TRIANGLES: usize = 1_000_000;

    /// Its mass is that of the union: where parts overlap, the first of them counts.
    ///
    /// That is exact unless parts overlap, and then good to about 0.1%.
    pub fn new(parts: impl IntoIterator<Item = Part>) -> Result<Self, ShapeError> {
        let parts = Self::checked(parts)?;
        let moments = union::moments(&parts)?;
        Self::of(parts, moments, None)
    }

    /// The solid within a closed mesh, which may be concave. It collides as convex pieces, and has
    /// the mesh's own mass properties.
    ///
    /// Repeated vertices and triangles, slivers, T-junctions and faces wound either way are mended.
    /// A shell within another is a cavity, and shells that overlap count once.
    ///
    /// A shape with flat sides is cut exactly. A curved one is cut until its pieces are within 1%
    /// of its size and a quarter of its mean thickness, or there are 128: see [`Self::fit`].
    pub fn solid(vertices: &[DVec3], triangles: &[[u32; 3]]) -> Result<Self, ShapeError> {
        let mesh = mending::mend(vertices, triangles)?;
        let field = Field::new(&mesh);
        let moments = overlap::moments(&mesh, &field)?;
        let (pieces, fit) = decomposition::decompose(&mesh, &field, &moments)?;
        Self::of(Self::checked(pieces.into_iter().map(Part::new))?, moments, Some((mesh, fit)))
    }

    /// A [solid](Self::solid) that was cut before, from its [mesh](Self::mesh), the hulls of its
    /// parts and their [fit](Self::fit).
    pub fn of_pieces(
        mesh: Outline,
        pieces: impl IntoIterator<Item = Hull>,
        fit: Fit,
    ) -> Result<Self, ShapeError> {
        let parts = Self::checked(pieces.into_iter().map(Part::new))?;
        fit.check()?;
        mending::check_mended(&mesh)?;
        Self::of(parts, overlap::moments(&mesh, &Field::new(&mesh))?, Some((mesh, fit)))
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
        // Half the thickness of a wall. A sliver among the pieces is no thin spot of the solid.
        let depth = mesh.as_ref().map_or(0.0, |(mesh, _)| moments.volume / field::area(mesh));
        Ok(Self(Arc::new(Assembly {
            axes: parts.iter().map(|part| part.placed().axes).collect(),
            bounds: Ball::new(centre, radius),
            inner_radius: thinnest.shape.inner_radius().max(depth),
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
