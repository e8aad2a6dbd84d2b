//! Faulty meshes that make a solid, and those that are refused.

use phys_collide::{
    Compound, Outline,
    glam::{DQuat, DVec3},
};

use crate::{Random, closed_meshes::*, solids::solid};

#[track_caller]
fn assert_mended(mesh: &Outline, expected: f64, pieces: usize) {
    let solid = solid(mesh);
    assert!((solid.mass_properties(1.0).unwrap().mass() - expected).abs() < 1e-9);
    assert!(is_closed(solid.mesh().unwrap()) && solid.fit().unwrap().deviation < 1e-9);
    assert_eq!(solid.parts().len(), pieces);
}

fn refusal(mesh: &Outline) -> String {
    Compound::solid(&mesh.vertices, &mesh.triangles).unwrap_err().to_string()
}

#[test]
fn faces_may_be_wound_either_way() {
    let mut random = Random::new(1);
    for share in [0.1, 0.5, 1.1] {
        let mut mesh = trough();
        let some = mesh.triangles.iter_mut().filter(|_| random.between(0.0, 1.0) < share);
        some.for_each(|triangle| triangle.reverse());
        assert_mended(&mesh, 10.0, 3);
    }
}

#[test]
fn repeats_and_slivers_are_dropped() {
    let all = corners(&trough());
    let [a, b, c] = all[5];
    for extra in
        [all.clone(), vec![[a, b, c]], vec![[c, b, a]], vec![[a, a, b], [a, a.midpoint(b), b]]]
    {
        let mesh = soup([all.clone(), extra].concat());
        assert_mended(&mesh, 10.0, 3);
        assert_eq!(solid(&mesh).mesh().unwrap().triangles.len(), all.len());
    }
}

#[test]
fn t_junctions_are_closed() {
    let (mut random, mut all) = (Random::new(2), corners(&trough()));
    for _ in 0..200 {
        let mut triangle = all.swap_remove(random.between(0.0, all.len() as f64 - 0.5) as usize);
        triangle.rotate_left(random.between(0.0, 2.9) as usize);
        let [a, b, c] = triangle;
        let stop = a.lerp(b, random.between(0.2, 0.8));
        all.extend([[a, stop, c], [stop, b, c]]);
    }
    let turn = DQuat::from_scaled_axis(random.point(3.0));
    assert_mended(&moved(&soup(all), |point| turn * point), 10.0, 3);
}

#[test]
fn shells_may_lie_apart_touch_or_nest() {
    let beside = |shift: DVec3| joined(&cube(), &cube(), |point| point + shift);
    for shift in [DVec3::X * 3.0, DVec3::ONE, DVec3::new(1.0, 1.0, 0.0), DVec3::new(1.0, 0.5, 0.2)]
    {
        assert_mended(&beside(shift), 2.0, 2);
    }
    assert_mended(&beside(DVec3::X), 2.0, 2);
    let hollow = joined(&cube(), &cube(), |point| point * 5.0 - 2.0);
    assert_mended(&hollow, 124.0, 6);
    assert_mended(&joined(&hollow, &cube(), |point| point * 0.5 + 0.25), 124.125, 7);
}

#[test]
fn shells_that_overlap_count_once() {
    let shifted = joined(&cube(), &cube(), |point| point + DVec3::new(0.5, 0.25, 0.2));
    let lying = moved(&cube(), |point| point * DVec3::new(3.0, 1.0, 1.0));
    let on_one_edge = joined(&lying, &cube(), |point| point * DVec3::new(1.5, 2.0, 1.0));
    for (mesh, volume) in [(shifted, 1.7), (on_one_edge, 4.5)] {
        let solid = solid(&mesh);
        assert!((solid.mass_properties(1.0).unwrap().mass() / volume - 1.0).abs() < 2e-4);
        assert!(solid.parts().len() == 2 && solid.fit().unwrap().deviation < 1e-9);
    }
}

#[test]
fn bad_meshes_are_refused_by_name() {
    let changed = |change: fn(&mut Outline)| {
        let mut mesh = cube();
        change(&mut mesh);
        refusal(&mesh)
    };
    let open = changed(|mesh| mesh.triangles.truncate(11));
    assert!(open.contains("must be closed, but is open at the edge from [0, 0, 1]"), "{open}");
    assert!(changed(|mesh| mesh.triangles.clear()).contains("empty"));
    assert!(changed(|mesh| mesh.triangles[0][0] = 99).contains("indices below 36"));
    assert!(changed(|mesh| mesh.vertices[0].x = f64::NAN).contains("NaN"));
    assert!(
        changed(|mesh| mesh.triangles.resize(1_000_001, [0, 1, 2])).contains("limit of 1000000")
    );
    for height in [0.0, 1e-9, 3e-6] {
        let flat = refusal(&moved(&cube(), |point| point.with_y(point.y * height)));
        assert!(flat.contains("flat"), "{flat}");
    }
}
