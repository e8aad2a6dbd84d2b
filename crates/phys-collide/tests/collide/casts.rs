//! Casts and times of impact against parry.

use parry3d_f64::{
    math::{Pose, Vector},
    query::{self, Ray, ShapeCastOptions},
    shape::Ball,
};
use phys_collide::{Cast, Encounter, Flight, Mesh, Path, Piece, Surface, glam::DVec3};
use phys_core::Rotor;

use crate::{
    Random,
    twin::{Kind, Twin, convert, pose, separation},
};

#[test]
fn rays_and_spheres_stop_where_parrys_do() {
    let mut random = Random::new(21);
    for kind in Kind::ALL {
        let mut hits = 0;
        for _ in 0..2000 {
            let (twin, origin) = (Twin::new(kind, &mut random, 0.5), random.point(3.0));
            let (direction, radius) =
                ((random.point(0.7) - origin).normalize(), random.between(0.01, 0.5));
            let (from, along) = (convert(origin), convert(direction));
            let ray = twin.peer.cast_ray(&twin.pose(), &Ray::new(from, along), 50.0, true);
            let options = ShapeCastOptions::with_max_time_of_impact(50.0);
            let start = Pose::from_translation(from);
            let sphere = query::cast_shapes(
                &start,
                along,
                &Ball::new(radius),
                &twin.pose(),
                Vector::ZERO,
                &*twin.peer,
                options,
            );
            let casts = [
                (Cast::ray(origin, direction), ray),
                (
                    Cast::sphere(origin, direction, radius),
                    sphere.unwrap().map(|hit| hit.time_of_impact),
                ),
            ];
            for (cast, expected) in casts {
                let cast = cast.and_then(|cast| cast.within(50.0)).unwrap();
                let hit = cast.hit_piece(&twin.in_world());
                assert_eq!(hit.is_some(), expected.is_some(), "{kind:?} {cast:?}");
                let Some((hit, expected)) = hit.zip(expected) else { continue };
                assert!(
                    (hit.distance - expected).abs() < 1e-4,
                    "{kind:?}: {} is not {expected}",
                    hit.distance
                );
                let centre = hit.point + hit.normal * cast.radius();
                assert!(
                    hit.distance == 0.0
                        || centre.distance(cast.at(hit.distance)) < 1e-9
                            && hit.normal.dot(direction) < 0.0
                );
                hits += 1;
            }
        }
        assert!(hits > 500, "{kind:?}");
    }
}

#[test]
fn a_cast_through_a_mesh_finds_the_first_triangle() {
    let mut random = Random::new(22);
    let vertices: Vec<_> = (0..300)
        .flat_map(|_| [random.point(5.0); 3].map(|centre| centre + random.point(1.0)))
        .collect();
    let indices: Vec<_> =
        (0..300).map(|triangle| [0, 1, 2].map(|corner| 3 * triangle + corner)).collect();
    let mesh = Mesh::new(&vertices, &indices).unwrap();
    let surface = Surface::from_mesh(mesh.clone());
    for round in 0..400 {
        let (origin, direction) =
            (random.point(6.0), if round % 4 < 2 { random.point(1.0) } else { DVec3::Z });
        let cast = if round % 2 == 0 {
            Cast::ray(origin, direction)
        } else {
            Cast::sphere(origin, direction, 0.2)
        }
        .unwrap();
        let each = mesh
            .triangles()
            .iter()
            .filter_map(|&triangle| cast.hit_piece(&Piece::Triangle(triangle)));
        assert_eq!(
            cast.hit_surface(&surface).map(|hit| hit.distance),
            each.map(|hit| hit.distance).reduce(f64::min)
        );
    }
}

#[test]
fn tumbling_shapes_meet_when_parrys_distance_first_vanishes() {
    let (mut random, mut encounter) = (Random::new(23), Encounter::default());
    for (piece_kind, body_kind) in
        Kind::ALL.into_iter().flat_map(|piece| Kind::BODIES.map(|body| (piece, body)))
    {
        let mut hits = 0;
        for round in 0..150 {
            let (piece, body) =
                (Twin::new(piece_kind, &mut random, 0.3), Twin::new(body_kind, &mut random, 4.0));
            let path = Path {
                position: body.position,
                velocity: random.point(1.0) - body.position * 1.5,
                acceleration: random.point(2.0),
            };
            let rotor =
                Rotor { orientation: body.orientation, inverse_moments: random.point(0.3) + 1.0 };
            let flight = Flight::new(path, rotor, random.point(4.0));
            let drift =
                Path { position: piece.position, velocity: random.point(0.5), ..Path::default() };
            let carrier = Flight::new(
                drift,
                Rotor::steady(piece.orientation),
                random.point(f64::from(round % 2)),
            );
            let distance = |time: f64| {
                let [first, second] = [carrier, flight]
                    .map(|flight| flight.at(time))
                    .map(|now| pose(now.path.position, now.rotor.orientation));
                separation((&piece, first), (&body, second)).0
            };
            if distance(0.0) <= 0.0 {
                continue;
            }
            encounter.clear();
            encounter.add(carrier, [piece.piece]);
            let time = encounter.time_of_impact(&body.primitive, &flight, 1.0);
            let case = format!("{piece_kind:?} and {body_kind:?}, round {round}");
            assert!(
                time.is_none_or(|time| distance(time).abs() < 1e-4),
                "{case}: {:?}",
                time.map(distance)
            );
            for sample in 0..40 {
                let earlier = distance(time.unwrap_or(1.0) * f64::from(sample) / 40.0);
                assert!(earlier > -1e-3, "{case}: {earlier}");
            }
            hits += usize::from(time.is_some());
        }
        assert!(hits > 20);
    }
}

#[test]
fn no_ray_slips_between_the_triangles_of_a_mesh() {
    const SIDE: u32 = 30;
    let mut random = Random::new(23);
    for (offset, cell) in [(0.0, 1.0), (0.0, 0.1), (1e6, 0.37)] {
        let vertex = |index: u32| {
            let (x, z) = (f64::from(index % SIDE), f64::from(index / SIDE));
            DVec3::new(x, 0.4 * (0.7 * x).sin() * (0.7 * z).cos(), z) * cell + offset
        };
        let vertices: Vec<_> = (0..SIDE * SIDE).map(vertex).collect();
        let corners = (0..SIDE * (SIDE - 1)).filter(|index| index % SIDE < SIDE - 1);
        let quads = corners.flat_map(|a| [[a, a + SIDE, a + 1], [a + 1, a + SIDE, a + SIDE + 1]]);
        let hills = Surface::from_mesh(Mesh::new(&vertices, &quads.collect::<Vec<_>>()).unwrap());
        let is_inner =
            |index: &u32| [index % SIDE, index / SIDE].iter().all(|at| (1..SIDE - 2).contains(at));
        for index in (0..SIDE * SIDE).filter(is_inner) {
            for other in [index, index + 1, index + SIDE, index + SIDE - 1] {
                let target = vertex(index).lerp(vertex(other), random.between(0.0, 0.9));
                // It is steeper than any slope, so it meets nothing sooner.
                let slanted = random.point(1.0).with_y(1.0) * cell * random.between(0.01, 100.0);
                for origin in [target + slanted, target - slanted, target + DVec3::Y] {
                    let hit = Cast::ray(origin, target - origin).unwrap().hit_surface(&hills);
                    assert!(hit.is_some_and(|hit| hit.point.distance(target) < 1e-8), "{target}");
                }
            }
        }
    }
}
