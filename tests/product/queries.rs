//! Casts and times of impact, asked of a world.

use phys_world::{Cast, glam::DVec3};

use crate::run::{BALL_ON_FLOOR, G, Run, near, near_vector, run};

fn shapes() -> Run {
    let others = "body.box={box=[2,2,2],position=[5,9,0],rotation={axis=[0,0,1],angle_degrees=45}};
        body.pill={capsule={radius=0.5,length=2},position=[9,9,0]}; body.ball.position=[0,9,0]";
    run(BALL_ON_FLOOR, &format!("{others}; simulation.duration=0"))
}

#[test]
fn a_cast_meets_the_nearest_body_that_it_accepts() {
    let mut run = shapes();
    let queries = run.scene.physics.queries(&run.scene.world).unwrap();
    let start = DVec3::new(2.0, 9.0, 0.0);
    let ray = Cast::ray(start, DVec3::X).unwrap();
    let hit = queries.cast(&ray).unwrap();
    assert_eq!(hit.entity, run.entity("box"));
    near(hit.distance, 3.0 - 2_f64.sqrt(), 1e-12);

    let behind = queries.cast_among(&ray, |entity, _| entity != hit.entity).unwrap();
    near_vector(behind.point, [8.5, 9.0, 0.0], 1e-12);
    assert_eq!(queries.cast(&ray.within(1.0).unwrap()), None);

    let dropped = queries.cast(&Cast::sphere(start, DVec3::NEG_Y, 0.25).unwrap()).unwrap();
    assert_eq!((dropped.entity, dropped.normal), (run.entity("floor"), DVec3::Y));
    near(dropped.distance, 8.75, 1e-12);
}

#[test]
fn each_shape_will_reach_the_floor_after_its_free_fall() {
    let mut run = shapes();
    let queries = run.scene.physics.queries(&run.scene.world).unwrap();
    for (name, depth) in [("ball", 0.5), ("box", 2_f64.sqrt()), ("pill", 1.5)] {
        let within = |duration| {
            queries.time_of_impact(run.entity("floor"), run.entity(name), duration).unwrap()
        };
        near(within(5.0).unwrap().time, (2.0 * (9.0 - depth) / G).sqrt(), 1e-8);
        assert_eq!(within(1.0), None);
    }
}
