//! Closed meshes cut into convex pieces, against formulas and parry.

use parry3d_f64::{
    query::PointQuery,
    shape::{TriMesh, TriMeshFlags},
};
use phys_collide::{
    Compound, Hull, Outline, SolidShape,
    glam::{DMat3, DQuat, DVec3},
};

use crate::{Random, closed_meshes::*, twin::convert};

pub(crate) fn solid(mesh: &Outline) -> Compound {
    Compound::solid(&mesh.vertices, &mesh.triangles).unwrap()
}

pub(crate) fn hulls(solid: &Compound) -> Vec<Hull> {
    let hull = |shape: &SolidShape| match shape {
        SolidShape::Hull(hull) => hull.clone(),
        other => panic!("a piece is {other:?}"),
    };
    solid.parts().iter().map(|part| hull(&part.shape)).collect()
}

/// The furthest that random points of the pieces' faces are outside the mesh, by parry.
fn sampled_deviation(solid: &Compound, random: &mut Random) -> f64 {
    let Outline { vertices, triangles } = solid.mesh().unwrap().clone();
    let vertices = vertices.into_iter().map(convert).collect();
    let peer = TriMesh::with_flags(vertices, triangles, TriMeshFlags::ORIENTED).unwrap();
    let faces: Vec<_> = hulls(solid).iter().flat_map(|hull| corners(hull.outline())).collect();
    let distance = |&[a, b, c]: &[DVec3; 3]| {
        let point = a.lerp(b, random.between(0.0, 1.0)).lerp(c, random.between(0.0, 0.7));
        let nearest = peer.project_local_point(convert(point), false);
        if nearest.is_inside { 0.0 } else { nearest.point.distance(convert(point)) }
    };
    faces.repeat(3).iter().map(distance).fold(0.0, f64::max)
}

#[test]
fn flat_sides_are_cut_exactly_into_the_fewest_boxes() {
    let mut random = Random::new(1);
    for (name, mesh, count) in flat_sided() {
        for (scale, distance) in [(1.0, 0.0), (1e-5, 0.0), (1e4, 1e5), (0.1, 1e5)] {
            let (turn, shift) =
                (DQuat::from_scaled_axis(random.point(3.0)), random.point(distance));
            let solid = solid(&moved(&mesh, |point| turn * point * scale + shift));
            let (fit, pieces) = (solid.fit().unwrap(), hulls(&solid));
            assert!(
                fit.deviation < 1e-8 * scale && fit.excess_volume.abs() < 1e-8,
                "{name} {fit:?}"
            );
            assert_eq!(pieces.len(), count, "{name}");
            assert!(pieces.iter().all(|piece| piece.vertices().len() == 8), "{name} {pieces:?}");
            let mass = solid.mass_properties(1.0).unwrap().mass();
            assert!((mass / volume(&mesh) / scale.powi(3) - 1.0).abs() < 1e-8, "{name}");
        }
    }
}

#[test]
fn rounding_adds_no_pieces_and_no_corners() {
    let mut random = Random::new(2);
    let single = |point: DVec3| (point + 20.0).as_vec3().as_dvec3();
    let decimal = |point: DVec3| (point * 1e5).round() / 1e5;
    for (name, mesh, count) in flat_sided() {
        for round in [&single as &dyn Fn(DVec3) -> DVec3, &decimal] {
            let turn = DQuat::from_scaled_axis(random.point(3.0));
            let solid = solid(&moved(&mesh, |point| round(turn * point)));
            let (fit, pieces) = (solid.fit().unwrap(), hulls(&solid));
            assert!(fit.deviation < 1e-4 && pieces.len() == count, "{name} {fit:?} {pieces:?}");
            assert!(pieces.iter().all(|piece| piece.vertices().len() == 8), "{name} {pieces:?}");
        }
    }
}

/// Cubes at random meet along edges and at corners, and leave cavities.
#[test]
fn random_cubes_are_filled_exactly() {
    let mut random = Random::new(3);
    for _ in 0..40 {
        let full = [[[(); 4]; 4]; 4].map(|a| a.map(|b| b.map(|()| random.between(0.0, 1.0) < 0.7)));
        let is_full = |[x, y, z]: [i32; 3]| full[x as usize][y as usize][z as usize];
        let turn = DQuat::from_scaled_axis(random.point(3.0));
        let solid = solid(&moved(&voxels([4; 3], is_full), |point| turn * point));
        let fit = solid.fit().unwrap();
        assert!(fit.deviation < 1e-9 && fit.excess_volume.abs() < 1e-9, "{fit:?} {solid:?}");
        for cell in (0..64).map(|n| [n % 4, n / 4 % 4, n / 16]) {
            let point = DVec3::from_array(cell.map(f64::from)) + 0.5 + random.point(0.4);
            assert_eq!(solid.proximity(turn * point).distance < 0.0, is_full(cell));
        }
    }
}

#[test]
fn a_convex_mesh_is_one_piece_with_all_its_corners() {
    let solid = solid(&ball(48));
    assert_eq!(hulls(&solid), [Hull::new(&solid.mesh().unwrap().vertices).unwrap()]);
}

#[test]
fn curved_shapes_fit_and_keep_their_hollows() {
    let mut random = Random::new(4);
    let shapes = [
        ("torus", torus(48), 2.6, DVec3::ZERO, 0.7),
        ("bowl", bowl(48), 2.0, DVec3::NEG_Y * 0.5, 0.4),
        ("tube", tube(96), 2.0, DVec3::ZERO, 0.4),
        ("rock", rock(48), 2.8, DVec3::Y * 9.0, 7.0),
    ];
    for (name, mesh, size, hollow, room) in shapes {
        let turn = DQuat::from_scaled_axis(random.point(3.0));
        let solid = solid(&moved(&mesh, |point| turn * point));
        let (fit, pieces) = (solid.fit().unwrap(), hulls(&solid));
        assert!(fit.deviation < 0.013 * size && pieces.len() <= 130, "{name} {fit:?} {solid:?}");
        assert!(sampled_deviation(&solid, &mut random) <= 1.02 * fit.deviation, "{name}");
        assert!(solid.proximity(turn * hollow).distance > room - 0.02 * size, "{name}");
        assert!(pieces.iter().all(|piece| piece.vertices().len() <= 100), "{name} {pieces:?}");
        assert!(SolidShape::from(solid).inner_radius() > 0.04, "{name}");
    }
}

#[test]
fn a_cup_is_open_and_so_is_its_handle() {
    let cup = solid(&cup(48));
    assert!(cup.proximity(DVec3::Y * 0.6).distance > 0.39);
    assert!(cup.proximity(DVec3::new(0.76, 0.6, 0.0)).distance > 0.15);
}

#[test]
fn a_round_cavity_stays_hollow() {
    let hollow = solid(&joined(&ball(24), &ball(24), |point| point * 0.6));
    assert!(hollow.proximity(DVec3::ZERO).distance > 0.55);
}

#[test]
fn the_mass_is_the_meshs_own() {
    let solid = solid(&rock(24));
    let Outline { vertices, triangles } = solid.mesh().unwrap();
    let vertices: Vec<_> = vertices.iter().copied().map(convert).collect();
    let theirs =
        parry3d_f64::mass_properties::MassProperties::from_trimesh(2.0, &vertices, triangles);
    let ours = solid.mass_properties(2.0).unwrap();
    assert!((ours.mass() - theirs.mass()).abs() < 1e-12);
    assert!(convert(ours.centre()).distance(theirs.local_com) < 1e-12);
    let inertia = DMat3::from_cols_array(&theirs.reconstruct_inertia_matrix().to_cols_array());
    assert!(ours.inertia().abs_diff_eq(inertia, 1e-7));
}

#[test]
fn stored_pieces_make_the_same_solid() {
    for mesh in [trough(), cup(24)] {
        let first = solid(&mesh);
        let pieces = hulls(&first).into_iter().map(|hull| Hull::new(hull.vertices()).unwrap());
        let again =
            Compound::of_pieces(first.mesh().unwrap().clone(), pieces, first.fit().unwrap())
                .unwrap();
        assert!(again == first && again == solid(&mesh) && again.fit() == first.fit());
        assert_eq!(again.mass_properties(1.0), first.mass_properties(1.0));
        let [first, again] = [first, again].map(SolidShape::from);
        assert_eq!((again.bounds(), again.inner_radius()), (first.bounds(), first.inner_radius()));
    }
}

#[test]
fn damaged_pieces_are_refused() {
    let whole = solid(&trough());
    let (mesh, fit) = (whole.mesh().unwrap(), whole.fit().unwrap());
    let damages: [fn(&mut Outline); 8] = [
        |mesh| mesh.triangles[3][1] = u32::MAX,
        |mesh| mesh.vertices[2].y = f64::NAN,
        |mesh| mesh.vertices[2].y = 1e300,
        |mesh| mesh.vertices.clear(),
        |mesh| mesh.triangles.clear(),
        |mesh| mesh.triangles.truncate(9),
        |mesh| mesh.vertices.iter_mut().for_each(|vertex| vertex.z = 0.0),
        |mesh| mesh.triangles.iter_mut().for_each(|triangle| triangle.reverse()),
    ];
    for damage in damages {
        let mut mesh = mesh.clone();
        damage(&mut mesh);
        assert!(Compound::of_pieces(mesh, hulls(&whole), fit).is_err());
    }
    assert!(Compound::of_pieces(mesh.clone(), [], fit).is_err());
    let fit = phys_collide::Fit { deviation: f64::NAN, ..fit };
    assert!(Compound::of_pieces(mesh.clone(), hulls(&whole), fit).is_err());
}
