//! Contacts of every pair of shapes against parry, and across the seams of meshes.

use phys_collide::{
    Manifold, Piece, Primitive, Triangle,
    glam::{DQuat, DVec3},
};

use crate::{
    Random,
    twin::{Kind, Twin, convert, separation},
};

#[test]
fn every_pair_has_parrys_depth_and_points_on_both_surfaces() {
    let (mut random, mut manifold) = (Random::new(11), Manifold::default());
    for (piece_kind, body_kind) in
        Kind::ALL.into_iter().flat_map(|piece| Kind::BODIES.map(|body| (piece, body)))
    {
        let mut compared = 0;
        for _ in 0..1500 {
            let (piece, mut body) =
                (Twin::new(piece_kind, &mut random, 1.0), Twin::new(body_kind, &mut random, 2.0));
            let measure = |body: &Twin| separation((&piece, piece.pose()), (body, body.pose()));
            let (distance, normal) = measure(&body);
            manifold.find(&[piece.in_world()], &body.placed(), 0.0);
            let case = format!("{piece_kind:?} and {body_kind:?}");
            assert_eq!(manifold.clearance() > 0.0, distance > 0.0, "{case} at {distance}");
            if distance <= 0.0 {
                assert!(!manifold.contacts().is_empty(), "{case} overlap by {distance}");
                continue;
            }
            assert!(manifold.clearance() <= distance + 1e-6, "{case}");

            // Bring them to a shallow overlap, as at rest.
            body.position -= normal * (distance + 1e-3);
            let (distance, _) = measure(&body);
            manifold.find(&[piece.in_world()], &body.placed(), 0.0);
            let deepest = manifold.contacts().iter().map(|contact| contact.gap).fold(0.0, f64::min);
            assert!((deepest - distance).abs() < 1e-4, "{case}: {deepest} is not {distance}");
            for contact in manifold.contacts() {
                let off = |twin: &Twin, point| {
                    twin.peer.distance_to_point(&twin.pose(), convert(point), false).abs()
                };
                assert!(off(&piece, contact.point) < 2e-3, "{case}");
                assert!(off(&body, contact.point + contact.normal * contact.gap) < 2e-3, "{case}");
                // Moving out along the normal ends the overlap.
                let mut out = body.pose();
                out.translation += convert(contact.normal * 1.2e-3);
                assert!(
                    contact.gap > deepest
                        || separation((&piece, piece.pose()), (&body, out)).0 > -1e-6,
                    "{case}"
                );
            }
            compared += 1;
        }
        assert!(compared > 300);
    }
}

#[test]
fn a_box_on_a_box_touches_at_the_corners_of_their_overlap() {
    let (cube, mut manifold) = (Primitive::cuboid(DVec3::ONE).unwrap(), Manifold::default());
    let below = Piece::Primitive(cube.at(DVec3::ZERO, DQuat::IDENTITY));
    manifold.find(&[below], &cube.at(DVec3::new(0.25, 1.0, -0.5), DQuat::IDENTITY), 0.01);
    let mut corners: Vec<_> =
        manifold.contacts().iter().map(|contact| contact.point.to_array()).collect();
    corners.sort_by(|a, b| a.partial_cmp(b).unwrap());
    assert_eq!(corners, [[-0.25, 0.5, -0.5], [-0.25, 0.5, 0.0], [0.5, 0.5, -0.5], [0.5, 0.5, 0.0]]);
}

#[test]
fn a_flat_mesh_pushes_only_along_its_normal() {
    let corner = |x: i32, z: i32| DVec3::new(f64::from(x), 0.0, f64::from(z)) * 0.4;
    let cells = (-6..6).flat_map(|x| (-6..6).map(move |z| (x, z)));
    let floor: Vec<_> = cells
        .flat_map(|(x, z)| {
            [corner(x, z), corner(x + 1, z + 1)]
                .map(|tip| [tip, corner(x + 1, z), corner(x, z + 1)])
        })
        .map(|corners| Piece::Triangle(Triangle::new(corners).unwrap()))
        .collect();
    let (mut random, mut manifold) = (Random::new(12), Manifold::default());
    for round in 0..3000 {
        let mut body = Twin::new(Kind::BODIES[round % 3], &mut random, 0.5);
        if round % 2 == 0 {
            body.orientation = DQuat::from_rotation_y(random.between(0.0, 6.0))
                * DQuat::from_rotation_x(90_f64.to_radians());
        }
        let depth = random.between(1e-5, 0.02);
        body.position.y = body.placed().half_extents().y - depth;
        manifold.find(&floor, &body.placed(), 0.005);
        let deepest = manifold.contacts().iter().map(|contact| contact.gap).fold(0.0, f64::min);
        assert!((deepest + depth).abs() < 1e-4, "round {round}: {deepest} is not {}", -depth);
        for contact in manifold.contacts() {
            assert!(contact.normal.y > 0.999, "round {round}: {contact:?}");
        }
    }
}

/// A square of triangles from `origin`, with `cells` along each of `sides`.
fn sheet(origin: DVec3, sides: [DVec3; 2], cells: i32) -> impl Iterator<Item = Piece> {
    let corner = move |u: i32, v: i32| {
        origin + (sides[0] * f64::from(u) + sides[1] * f64::from(v)) / f64::from(cells)
    };
    (0..cells * cells).map(move |cell| (cell / cells, cell % cells)).flat_map(move |(u, v)| {
        [corner(u, v), corner(u + 1, v + 1)].map(|tip| {
            Piece::Triangle(Triangle::new([tip, corner(u + 1, v), corner(u, v + 1)]).unwrap())
        })
    })
}

#[test]
fn a_fine_mesh_keeps_a_wall_and_hides_a_cliff() {
    let (cube, mut manifold) = (Primitive::cuboid(DVec3::splat(0.5)).unwrap(), Manifold::default());
    for (cells, side) in [1, 10, 80].into_iter().flat_map(|cells| [(cells, 1.0), (cells, -1.0)]) {
        let floor = sheet(DVec3::ZERO, [DVec3::X, DVec3::Z], cells);
        let pieces: Vec<_> =
            floor.chain(sheet(DVec3::ZERO, [DVec3::Y * side, DVec3::Z], cells)).collect();
        // It is sunk in the floor, and touches the wall or hangs over the cliff.
        let centre = DVec3::new(if side > 0.0 { 0.249 } else { 0.2 }, 0.249, 0.5);
        manifold.find(&pieces, &cube.at(centre, DQuat::IDENTITY), 0.02);
        let count = |normal: DVec3| {
            manifold.contacts().iter().filter(|contact| contact.normal.dot(normal) > 0.999).count()
        };
        assert!(count(DVec3::Y) > 0);
        assert_eq!(count(DVec3::X) > 0, side > 0.0, "{cells} cells");
        assert_eq!(count(DVec3::X) + count(DVec3::Y), manifold.contacts().len(), "{cells} cells");
    }
}

#[test]
fn hills_never_hide_an_overlap() {
    let corner = |x: i32, z: i32| {
        let [x, z] = [x, z].map(|own| 0.3 * f64::from(own));
        DVec3::new(x, 0.4 * (1.57 * x).sin() * (1.57 * z).cos(), z)
    };
    let cells = (-9..9).flat_map(|x| (-9..9).map(move |z| (x, z)));
    let halves = cells.flat_map(|(x, z)| {
        [corner(x, z), corner(x + 1, z + 1)].map(|tip| [tip, corner(x + 1, z), corner(x, z + 1)])
    });
    let hills: Vec<_> =
        halves.map(|corners| Piece::Triangle(Triangle::new(corners).unwrap())).collect();
    let (mut random, mut manifold) = (Random::new(13), Manifold::default());
    for kind in [Kind::Cylinder, Kind::Cylinder, Kind::Hull].repeat(200) {
        let mut body = Twin::new(kind, &mut random, 1.0);
        let ball = body.placed_solid().unwrap().bounds();
        let is_near = |piece: &Piece| matches!(piece, Piece::Triangle(own) if (own.corners()[0] - ball.centre).with_y(0.0).length() < ball.radius + 0.5);
        let near: Vec<_> = hills.iter().copied().filter(is_near).collect();
        let gap = |body: &Twin| {
            let nearer = |gap, piece| {
                body.placed_solid().unwrap().nearest_piece(piece, gap).map_or(gap, |own| own.gap)
            };
            near.iter().fold(9.0, nearer)
        };
        body.position.y = 2.5;
        (0..6).for_each(|_| body.position.y -= gap(&body));
        body.position.y -= 0.02;
        manifold.find_solid(&near, [], &body.placed_solid().unwrap(), 0.01, 0.001);
        let deepest = manifold.contacts().iter().map(|contact| contact.gap).fold(1.0, f64::min);
        assert!(
            gap(&body) > -0.005 || deepest < 0.4 * gap(&body),
            "{kind:?}: {deepest} is not {}",
            gap(&body)
        );
    }
}
