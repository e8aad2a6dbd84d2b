//! Every pair of shapes against parry: distance, depth, normal, manifold, time of impact and casts.

use parry3d_f64::{
    math::{Pose, Vector},
    query::{self, Ray, ShapeCastOptions},
    shape::SharedShape,
};
use phys_collide::{Cast, Contact, Encounter, Flight, Manifold, Path, glam::DVec3};
use phys_core::Rotor;

use crate::{
    Random,
    twin::{Kind, Twin, convert, pose, separation},
};

fn back(vector: Vector) -> DVec3 {
    DVec3::from_array(vector.to_array())
}

fn nearest(other: &Twin, body: &Twin) -> Contact {
    let placed = body.placed_solid().unwrap();
    match other.placed_solid() {
        Some(solid) => placed.nearest(&solid, f64::INFINITY),
        None => placed.nearest_piece(&other.in_world(), f64::INFINITY),
    }
    .unwrap()
}

fn parrys(other: &Twin, body: &Twin) -> (f64, DVec3) {
    separation((other, other.pose()), (body, body.pose()))
}

/// How far `point` is from the surface of one part. Parry's depth of a point just within a hull can be far off.
fn off(twin: &Twin, part: u32, point: DVec3) -> f64 {
    let (pose, shape) = &twin.peer_parts(twin.pose())[part as usize];
    let own = twin.placed_solid().and_then(|solid| solid.part(part as usize));
    let depth = own.map_or(0.0, |own| -own.proximity(point).distance);
    shape.distance_to_point(pose, convert(point), true).max(depth)
}

/// The gap of two parts along `normal`, from parry's support functions.
fn gap_along(other: &Twin, body: &Twin, parts: [u32; 2], normal: DVec3) -> f64 {
    let reach = |twin: &Twin, part: u32, direction: DVec3| {
        let (pose, shape) = &twin.peer_parts(twin.pose())[part as usize];
        let support = shape.as_support_map().map(|map| map.support_point(pose, convert(direction)));
        back(support.unwrap_or(pose.translation)).dot(direction)
    };
    -reach(other, parts[0], normal) - reach(body, parts[1], -normal)
}

/// Two shapes that are clear of each other.
fn apart([other, body]: [Kind; 2], random: &mut Random) -> (Twin, Twin) {
    loop {
        let twins = (Twin::new(other, random, 1.0), Twin::new(body, random, 2.5));
        if parrys(&twins.0, &twins.1).0 > 0.01 {
            return twins;
        }
    }
}

#[test]
fn every_pair_has_parrys_distance_and_normal() {
    let mut random = Random::new(41);
    for case in Kind::pairs() {
        for _ in 0..300 {
            let (other, body) = apart(case, &mut random);
            let (found, (distance, normal)) = (nearest(&other, &body), parrys(&other, &body));
            assert!(
                (found.gap - distance).abs() < 1e-5,
                "{case:?}: {} is not {distance}",
                found.gap
            );
            assert!(
                found.normal.distance(normal) < 0.02,
                "{case:?}: {found:?} is not along {normal}"
            );
            // Parry stops sooner than we do. These two bound the distance from below and from above.
            assert!(
                (gap_along(&other, &body, found.parts, found.normal) - found.gap).abs() < 1e-9,
                "{case:?}"
            );
            assert!(off(&other, found.parts[0], found.point) < 1e-4, "{case:?}");
            assert!(
                off(&body, found.parts[1], found.point + found.normal * found.gap) < 1e-4,
                "{case:?}"
            );
        }
    }
}

#[test]
fn every_pair_that_overlaps_has_parrys_depth() {
    let mut random = Random::new(42);
    for case in Kind::pairs() {
        let (mut compared, mut agreed) = (0, 0);
        while compared < 200 {
            let (other, body) =
                (Twin::new(case[0], &mut random, 0.5), Twin::new(case[1], &mut random, 0.5));
            let (found, (distance, normal)) = (nearest(&other, &body), parrys(&other, &body));
            if found.gap >= 0.0 {
                assert!(distance > -1e-5, "{case:?} overlap by {distance}");
                continue;
            }
            // The way out is real, and no longer than parry's.
            assert!(
                (gap_along(&other, &body, found.parts, found.normal) - found.gap).abs() < 1e-9,
                "{case:?}"
            );
            let by_parry = gap_along(&other, &body, found.parts, normal);
            assert!(
                normal == DVec3::ZERO || found.gap > by_parry - 1e-4,
                "{case:?}: {found:?} against {by_parry}"
            );
            compared += 1;
            agreed += usize::from((found.gap - distance).abs() < 1e-3);
        }
        assert!(agreed >= 198, "{case:?}: {agreed}");
    }
}

#[test]
fn every_manifold_has_parrys_depth_and_points_on_both_surfaces() {
    let (mut random, mut manifold) = (Random::new(43), Manifold::default());
    for case in Kind::pairs() {
        // A corner that only just reaches the edge of a triangle, or two boxes, may have no point yet.
        let is_general = case.iter().any(|kind| matches!(kind, Kind::Hull | Kind::Cylinder));
        let depths =
            if is_general && case[0] != Kind::Triangle { [1e-3, 1e-7, 0.0] } else { [1e-3; 3] };
        for depth in depths.repeat(100) {
            let (other, mut body) = apart(case, &mut random);
            let found = nearest(&other, &body);
            body.position -= found.normal * (found.gap + depth);
            let piece = other.solid.is_none().then(|| other.in_world());
            manifold.find_solid(
                piece.as_slice(),
                other.placed_solid(),
                &body.placed_solid().unwrap(),
                0.01,
                0.0,
            );

            let (found, (distance, normal)) = (nearest(&other, &body), parrys(&other, &body));
            // Parry sometimes stops short of the depth. Its own normal then shows that.
            let is_short = || gap_along(&other, &body, found.parts, normal) < found.gap + 1e-6;
            assert!(
                depth < 1e-4 || (found.gap - distance).abs() < 1e-4 || is_short(),
                "{case:?}: {found:?} is not at {distance}"
            );
            let distance = found.gap;
            let deepest = manifold.contacts().iter().map(|contact| contact.gap).fold(1.0, f64::min);
            assert!((deepest - distance).abs() < 1e-4, "{case:?}: {deepest} is not {distance}");
            for contact in manifold.contacts() {
                let on_body = contact.point + contact.normal * contact.gap;
                // A round shape that is nearly over a face touches that face's plane.
                let slack = 1e-2 + contact.gap.abs();
                assert!(
                    off(&other, contact.parts[0], contact.point) < slack,
                    "{case:?}: {contact:?}"
                );
                assert!(off(&body, contact.parts[1], on_body) < slack, "{case:?}: {contact:?}");
            }
        }
    }
}

fn flight(twin: &Twin, velocity: DVec3, spin: DVec3) -> Flight {
    let path = Path { position: twin.position, velocity, ..Path::default() };
    Flight::new(path, Rotor::steady(twin.orientation), spin)
}

fn load(encounter: &mut Encounter, other: &Twin, flight: Flight) {
    encounter.clear();
    match &other.solid {
        Some(solid) => encounter.add_solid(flight, solid, DVec3::ZERO, Default::default()),
        None => encounter.add(flight, [other.piece]),
    }
}

#[test]
fn every_pair_on_a_straight_path_meets_at_parrys_time() {
    let (mut random, mut encounter) = (Random::new(44), Encounter::default());
    for case in Kind::pairs() {
        let (mut hits, mut grazes) = (0, 0);
        for _ in 0..200 {
            let (other, body) = apart(case, &mut random);
            let velocity =
                (other.position + random.point(0.7) - body.position) * random.between(1.0, 500.0);
            load(&mut encounter, &other, flight(&other, DVec3::ZERO, DVec3::ZERO));
            let time =
                encounter.time_of_impact(body.shape(), &flight(&body, velocity, DVec3::ZERO), 1.0);

            let (options, still) = (ShapeCastOptions::with_max_time_of_impact(1.0), Vector::ZERO);
            let cast = |ours: &(Pose, SharedShape), theirs: &(Pose, SharedShape)| {
                let hit = query::cast_shapes(
                    &theirs.0,
                    still,
                    &*theirs.1,
                    &ours.0,
                    convert(velocity),
                    &*ours.1,
                    options,
                );
                hit.unwrap().map_or(1.0, |hit| hit.time_of_impact)
            };
            let (ours, theirs) = (body.peer_parts(body.pose()), other.peer_parts(other.pose()));
            let times = ours.iter().flat_map(|ours| theirs.iter().map(|theirs| cast(ours, theirs)));
            let (time, parrys) = (time.unwrap_or(1.0), times.fold(1.0, f64::min));
            let gap_at = |time: f64| {
                let moved = pose(body.position + velocity * time, body.orientation);
                separation((&other, other.pose()), (&body, moved)).0
            };
            if (time - parrys).abs() * velocity.length() < 2e-3 {
                assert!(time == 1.0 || gap_at(time).abs() < 2e-4, "{case:?}: {}", gap_at(time));
                hits += usize::from(time < 1.0);
                continue;
            }
            // It may brush past the edge of a triangle, by up to a tenth of its thickness.
            let most =
                if case[0] == Kind::Triangle { 0.101 * body.shape().inner_radius() } else { 1e-3 };
            let span = (time - parrys).min(1.0 / velocity.length());
            assert!(
                (0..=50).all(|sample| gap_at(parrys + span * f64::from(sample) / 50.0) > -most),
                "{case:?}"
            );
            grazes += 1;
        }
        assert!(hits > 40 && grazes <= 2, "{case:?}: {hits} hits and {grazes} grazes");
    }
}

#[test]
fn every_pair_that_spins_meets_when_parry_first_finds_it_touching() {
    const SAMPLES: u32 = 60;
    let (mut random, mut encounter) = (Random::new(45), Encounter::default());
    for case in Kind::pairs() {
        let mut hits = 0;
        for _ in 0..40 {
            let (other, body) = apart(case, &mut random);
            let flights = [
                flight(&other, random.point(0.3), random.point(2.0)),
                flight(&body, other.position - body.position, random.point(8.0)),
            ];
            load(&mut encounter, &other, flights[0]);
            let time = encounter.time_of_impact(body.shape(), &flights[1], 1.0);
            let gap_at = |time: f64| {
                let [a, b] = flights
                    .map(|own| own.at(time))
                    .map(|now| pose(now.path.position, now.rotor.orientation));
                separation((&other, a), (&body, b)).0
            };
            if let Some(time) = time {
                assert!(gap_at(time).abs() < 2e-4, "{case:?}: {}", gap_at(time));
                hits += 1;
            }
            for sample in 0..SAMPLES {
                let earlier = gap_at(time.unwrap_or(1.0) * f64::from(sample) / f64::from(SAMPLES));
                assert!(earlier > -2e-3, "{case:?}: {earlier}");
            }
        }
        assert!(hits > 15, "{case:?}: {hits}");
    }
}

#[test]
fn rays_and_spheres_meet_every_solid_where_parrys_do() {
    let mut random = Random::new(46);
    for kind in Kind::SOLIDS {
        let mut hits = 0;
        for round in 0..1000 {
            let (body, origin) =
                (Twin::new(kind, &mut random, 1.0), random.point(1.0).normalize() * 6.0);
            let direction = (body.position + random.point(0.7) - origin).normalize();
            let (placed, pose) = (body.placed_solid().unwrap(), body.pose());
            let (hit, parrys) = if round % 2 == 0 {
                let ray = Ray::new(convert(origin), convert(direction));
                let hit = Cast::ray(origin, direction).unwrap().hit_solid(&placed);
                (hit, body.peer.cast_ray(&pose, &ray, 99.0, true))
            } else {
                let (ball, options) =
                    (SharedShape::ball(0.2), ShapeCastOptions::with_max_time_of_impact(99.0));
                let start = Pose::from_translation(convert(origin));
                let parrys = query::cast_shapes(
                    &pose,
                    Vector::ZERO,
                    &*body.peer,
                    &start,
                    convert(direction),
                    &*ball,
                    options,
                );
                let hit = Cast::sphere(origin, direction, 0.2).unwrap().hit_solid(&placed);
                (hit, parrys.unwrap().map(|hit| hit.time_of_impact))
            };
            assert_eq!(hit.is_some(), parrys.is_some(), "{kind:?}");
            if let Some((hit, distance)) = hit.zip(parrys) {
                assert!(
                    (hit.distance - distance).abs() < 2e-3,
                    "{kind:?}: {hit:?} is not at {distance}"
                );
                assert!(off(&body, hit.part as u32, hit.point) < 1e-5, "{kind:?}");
                let outside = hit.point + hit.normal * 0.1;
                assert!((off(&body, hit.part as u32, outside) - 0.1).abs() < 1e-5, "{kind:?}");
                hits += 1;
            }
        }
        assert!(hits > 200, "{kind:?}: {hits}");
    }
}
