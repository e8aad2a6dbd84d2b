//! The grid against a test of every pair.

use phys_collide::{Ball, Grid, NeighbourList, Periodic, glam::DVec3};

use crate::Random;

/// Boxes, sheets and lines of balls; equal or mixed in size; with far clusters and strays.
fn cloud(seed: u64) -> Vec<Ball> {
    let mut random = Random::new(seed);
    let count = [0, 1, 2, 17, 300, 2500][seed as usize % 6];
    let shape = [
        DVec3::splat(7.0),
        DVec3::new(30.0, 0.0, 30.0),
        DVec3::new(0.1, 0.1, 900.0),
        DVec3::splat(60.0),
        DVec3::splat(1.5),
    ];
    let octaves = [0.0, 1.0, 6.0, 14.0][seed as usize / 6 % 4];
    let far = [0.0, 1e3, 1e6, -1e9, 0.0, 0.0, 77.0][seed as usize % 7];
    (0..count)
        .map(|index| {
            let shift = if index % 3 == 0 && seed % 11 < 5 || index == 1 { far } else { 0.0 };
            let radius = 0.5 * random.between(-octaves * 0.7, octaves * 0.3).exp2();
            Ball::new(random.point(1.0) * shape[seed as usize % 5] + shift, radius)
        })
        .collect()
}

fn assert_complete(list: &NeighbourList, balls: &[Ball], case: u64) {
    assert_complete_in(&Periodic::default(), list, balls, case);
}

fn assert_complete_in(periodic: &Periodic, list: &NeighbourList, balls: &[Ball], case: u64) {
    let touch = |&(a, b): &(usize, usize)| periodic.touches(&balls[a], &balls[b]);
    let mut found: Vec<_> = list.pairs().map(|(a, b)| (a.min(b), a.max(b))).collect();
    found.sort_unstable();
    assert!(found.windows(2).all(|pairs| pairs[0] != pairs[1]), "case {case} repeats a pair");
    found.retain(touch);
    let every = (0..balls.len()).flat_map(|a| (a + 1..balls.len()).map(move |b| (a, b)));
    assert!(every.filter(touch).eq(found), "case {case}");
}

#[test]
fn the_list_holds_each_touching_pair_once() {
    let mut list = NeighbourList::default();
    for seed in 0..240 {
        let balls = cloud(seed);
        list.update(&balls, 0.0).unwrap();
        assert_complete(&list, &balls, seed);
    }
}

#[test]
fn a_query_of_any_size_finds_each_touching_ball_once() {
    for seed in 0..240 {
        let (balls, mut random) = (cloud(seed), Random::new(seed + 1000));
        let grid = Grid::new(&balls);
        for near in balls.iter().take(20) {
            let query =
                Ball::new(near.centre + random.point(2.0), random.between(-4.0, 6.0).exp2());
            let mut found = Vec::new();
            grid.for_each_near(&query, |index| found.push(index));
            found.retain(|&index| balls[index].touches(&query));
            found.sort_unstable();
            assert!(
                (0..balls.len()).filter(|&index| balls[index].touches(&query)).eq(found),
                "case {seed}"
            );
        }
    }
}

#[test]
fn a_reused_list_stays_complete_as_balls_wander() {
    let mut random = Random::new(5);
    let mut balls: Vec<_> = (0..600).map(|_| Ball::new(random.point(5.0), 0.5)).collect();
    let (mut list, mut searches) = (NeighbourList::default(), 0);
    for step in 0..60 {
        searches += usize::from(list.update(&balls, 0.2).unwrap());
        assert_complete(&list, &balls, step);
        balls.iter_mut().for_each(|ball| ball.centre += random.point(0.015));
    }
    assert!((2..20).contains(&searches), "{searches} searches");
}

#[test]
fn a_few_fast_balls_cost_no_new_search() {
    let cell = (0..3).fold(Periodic::default(), |cell, axis| cell.along(axis, -5.0..5.0).unwrap());
    for periodic in [Periodic::default(), cell] {
        let mut random = Random::new(6);
        let radius = |index| if index % 50 == 7 { 1.2 } else { 0.4 };
        let mut balls: Vec<_> =
            (0..700).map(|index| Ball::new(random.point(5.0), radius(index))).collect();
        let mut list = NeighbourList::default();
        list.set_periodic(periodic);
        for step in 0..30 {
            assert_eq!(list.update(&balls, 0.1).unwrap(), step == 0);
            assert_complete_in(&periodic, &list, &balls, step);
            for ball in &mut balls[..20] {
                ball.centre = periodic.wrap(ball.centre + random.point(0.03 * step as f64));
            }
        }
    }
}

#[test]
fn a_heap_on_one_point_is_refused() {
    let heap = vec![Ball::new(DVec3::ZERO, 1.0); 100_000];
    assert!(NeighbourList::default().update(&heap, 0.0).unwrap_err().to_string().contains("limit"));
}

#[test]
fn balls_that_are_not_finite_do_not_hide_the_others() {
    let mut balls = cloud(4);
    balls[0].centre.x = f64::NAN;
    balls[1].centre.y = f64::INFINITY;
    balls[2].radius = f64::NAN;
    balls[3].radius = 0.0;
    let mut list = NeighbourList::default();
    list.update(&balls, 0.0).unwrap();
    assert_complete(&list, &balls, 4);
}
