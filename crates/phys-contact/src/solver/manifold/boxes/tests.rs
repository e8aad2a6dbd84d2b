//! Holds one lane of the kernel against the manifolds of `phys-collide`.

use glam::{DQuat, DVec3, Vec3};
use phys_collide::{Manifold, Piece, Primitive};
use phys_core::tolerance;
use rand_pcg::{Pcg32, rand_core::Rng};

use super::{
    axis::{Cuboid, separate},
    corners::{self, REACH},
};
use crate::solver::manifold::batch::FAR;

/// The points in use, each with its gap.
fn reduced(sizes: [DVec3; 2], turns: [DQuat; 2], offset: DVec3) -> Vec<(DVec3, f64)> {
    let boxes = [0, 1].map(|side| {
        let turn = turns[side].as_quat();
        Cuboid::new((turn.xyz().into(), turn.w), (0.5 * sizes[side]).as_vec3().into())
    });
    let offset = offset.as_vec3().into();
    let found = corners::find(&boxes, offset, &separate(&boxes, offset));
    let used = found.points.into_iter().zip(found.gaps).filter(|&(_, gap)| gap < FAR);
    used.map(|(point, gap)| (Vec3::from(point).as_dvec3(), f64::from(gap))).collect()
}

#[test]
fn touching_boxes_have_the_depth_and_the_points_of_their_manifold() {
    let (mut random, mut manifold, mut compared) = (Pcg32::new(4, 0), Manifold::default(), 0);
    let mut vector =
        || DVec3::ZERO.map(|_| f64::from(random.next_u32() as i32) / f64::from(i32::MAX));
    for tilt in [0.0, 0.003, 0.1, 3.0].repeat(1000) {
        let sizes = [(); 2].map(|()| 1.2 + vector());
        let first = DQuat::from_scaled_axis(3.0 * vector());
        let turns = [
            first,
            first * DQuat::from_rotation_y(vector().x) * DQuat::from_scaled_axis(tilt * vector()),
        ];
        let shapes = sizes.map(|size| Primitive::cuboid(size).unwrap());
        let thickness = shapes[0].inner_radius().min(shapes[1].inner_radius());
        let (base, direction) = (shapes[0].at(DVec3::ZERO, first), vector().normalize());
        let mut offset = 4.0 * direction;
        for _ in 0..60 {
            let body = shapes[1].at(offset, turns[1]);
            let (reach, slop) = (REACH * thickness, tolerance::SLOP * thickness);
            manifold.find_sliding(&[Piece::Primitive(base)], &body, reach, slop);
            offset -= direction * (manifold.clearance() + 0.002 * thickness);
        }

        let points = reduced(sizes, turns, offset);
        let deepest = manifold.contacts().iter().map(|contact| contact.gap).fold(1.0, f64::min);
        let found = points.iter().map(|point| point.1).fold(1.0, f64::min);
        // The first point is the deepest only up to the favoured slope.
        assert!((found - deepest).abs() < 0.02 * thickness, "{found} is not {deepest}");
        assert_eq!(points.len().min(2), manifold.contacts().len().min(2));
        for (point, gap) in points {
            assert!(shapes[1].proximity(turns[1].conjugate() * point).distance.abs() < 1e-4);
            assert!(base.proximity(offset + point).distance.abs() < 1.2 * gap.abs() + 1e-4);
            compared += 1;
        }
    }
    assert!(compared > 6000, "{compared}");
}

#[test]
fn equal_cubes_in_line_bear_on_their_four_corners() {
    for turn in [DQuat::IDENTITY, DQuat::from_scaled_axis(DVec3::new(0.3, -1.1, 0.7))] {
        let points = reduced([DVec3::ONE; 2], [turn; 2], turn * DVec3::Y * 0.999);
        let local: Vec<_> = points.iter().map(|point| turn.conjugate() * point.0).collect();
        assert!(local.iter().all(|point| point.abs().abs_diff_eq(DVec3::splat(0.5), 1e-5)));
        assert!(local.iter().sum::<DVec3>().abs_diff_eq(DVec3::new(0.0, -2.0, 0.0), 1e-5));
        assert!(points.iter().all(|point| (point.1 + 0.001).abs() < 1e-6));
    }
}
