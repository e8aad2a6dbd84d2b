//! The engine among a user's own entities, edits and mistakes.

use phys_world::{
    BodyBuilder, BodyId, BodyState, Mass, Motion, Physics, Position, Shape, Spring, SpringLaw,
    StepError, Velocity, Wrench, apply_impulse,
    glam::DVec3,
    hecs::{Entity, World},
};
use rand_pcg::{Pcg32, rand_core::Rng};

const DT: f64 = 1.0 / 60.0;

fn ball() -> BodyBuilder {
    BodyBuilder::new(Shape::sphere(0.5).unwrap())
}

fn steps(physics: &mut Physics, world: &mut World, count: usize) {
    for _ in 0..count {
        physics.step(world, DT).unwrap();
    }
}

fn position(world: &World, body: Entity) -> DVec3 {
    world.get::<&Position>(body).unwrap().0
}

/// Pours balls into a box, and spawns, edits, ties and despawns them on the way. `meddle` runs
/// before each step.
fn eventful_run(mut meddle: impl FnMut(&mut Physics, &mut World, &[Entity])) -> u64 {
    let (mut world, mut physics, mut random) = (World::new(), Physics::default(), Pcg32::new(7, 0));
    meddle(&mut physics, &mut world, &[]);
    physics
        .spawn(
            &mut world,
            BodyBuilder::new(Shape::container(DVec3::ZERO, DVec3::splat(6.0), true).unwrap()),
        )
        .unwrap();
    let mut balls = Vec::new();
    for step in 0..400 {
        let mut draw = |limit: usize| random.next_u32() as usize % limit;
        if step < 150 {
            let place =
                DVec3::new(0.6 + (step % 5) as f64 * 1.2, 6.0, 0.6 + (step / 5 % 5) as f64 * 1.2)
                    + draw(100) as f64 * 1e-3;
            balls.push(
                physics
                    .spawn(&mut world, ball().position(place).velocity(DVec3::NEG_Y * 3.0))
                    .unwrap(),
            );
        }
        let (chosen, other) = (draw(balls.len()), draw(balls.len()));
        match step % 30 {
            9 => world.despawn(balls.swap_remove(chosen)).unwrap(),
            14 if step < 200 => world.get::<&mut Velocity>(balls[chosen]).unwrap().0.x += 2.0,
            19 => *world.get::<&mut Mass>(balls[chosen]).unwrap() = Mass::new(300.0).unwrap(),
            24 if chosen != other => drop(
                world.spawn((Spring::between(
                    balls[chosen],
                    balls[other],
                    SpringLaw::new(50.0, 1.0).unwrap(),
                )
                .unwrap(),)),
            ),
            _ => {}
        }
        meddle(&mut physics, &mut world, &balls);
        physics.step(&mut world, DT).unwrap();
    }
    let measured = physics.measure(&world).unwrap();
    assert!(measured.contacts > 200 && measured.max_overlap < 0.02);
    measured.state_hash
}

#[test]
fn unrelated_entities_components_and_measurements_change_no_bit() {
    struct Tag;
    let mut random = Pcg32::new(8, 0);
    let cluttered = eventful_run(|physics, world, balls| {
        let litter = world.spawn((Position(DVec3::ZERO), "not a body"));
        if random.next_u32().is_multiple_of(2) {
            world.despawn(litter).unwrap();
        }
        let spring =
            world.query_mut::<(Entity, &Spring)>().into_iter().next().map(|(entity, _)| entity);
        for entity in balls.get(random.next_u32() as usize % 200).copied().into_iter().chain(spring)
        {
            if world.remove_one::<Tag>(entity).is_err() {
                world.insert_one(entity, Tag).unwrap();
            }
        }
        physics.measure(world).unwrap();
    });
    assert_eq!(cluttered, eventful_run(|_, _, _| {}));
}

#[test]
fn a_stack_falls_when_its_base_is_despawned_and_ids_are_not_reused() {
    let (mut world, mut physics) = (World::new(), Physics::default());
    let base = physics.spawn(&mut world, ball().motion(Motion::Fixed)).unwrap();
    let top = world.spawn(("mine",));
    physics.attach(&mut world, top, ball().position(DVec3::Y)).unwrap();
    steps(&mut physics, &mut world, 60);
    let rested = position(&world, top).y;
    assert!((rested - 1.0).abs() < 1e-3);

    world.despawn(base).unwrap();
    steps(&mut physics, &mut world, 60);
    assert!((rested - position(&world, top).y - 0.5 * 9.81).abs() < 1e-5);
    assert_eq!((*world.get::<&&str>(top).unwrap(), physics.time()), ("mine", 2.0));
    let next = physics.spawn(&mut world, ball()).unwrap();
    assert_eq!(world.get::<&BodyId>(next).unwrap().get(), 2);
}

#[test]
fn a_spring_whose_body_is_gone_is_skipped_and_counted() {
    let (mut world, mut physics) = (World::new(), Physics::default());
    physics.settings.gravity = DVec3::ZERO;
    let [a, b] =
        [0.0, 5.0].map(|x| physics.spawn(&mut world, ball().position(DVec3::X * x)).unwrap());
    world.spawn((Spring::between(a, b, SpringLaw::new(100.0, 1.0).unwrap()).unwrap(),));
    world.despawn(b).unwrap();
    physics.spawn(&mut world, ball().position(DVec3::X * 5.0)).unwrap();
    assert_eq!(physics.step(&mut world, DT).unwrap().loose_springs, 1);
    assert_eq!(position(&world, a), DVec3::ZERO);
}

#[test]
fn an_edited_spring_acts_at_once() {
    let (mut world, mut physics) = (World::new(), Physics::default());
    let bob = physics.spawn(&mut world, ball().mass(1.0)).unwrap();
    let hanging = |stiffness| SpringLaw::new(stiffness, 0.0).unwrap().with_damping(20.0).unwrap();
    let spring = world.spawn((Spring::to_world(bob, DVec3::X * 1e-9, hanging(1.0)).unwrap(),));
    for stiffness in [100.0, 200.0] {
        world.get::<&mut Spring>(spring).unwrap().set_law(hanging(stiffness));
        physics.settings.drag = 10.0;
        steps(&mut physics, &mut world, 400);
        assert!((position(&world, bob).y + 9.81 / stiffness).abs() < 1e-6);
    }
}

#[test]
fn pushes_blows_and_own_forces_follow_newtons_second_law() {
    let (mut world, mut physics) = (World::new(), Physics::default());
    (physics.settings.gravity, physics.settings.integrator) =
        (DVec3::ZERO, phys_world::Integrator::Rk4);
    physics.add_force(|body: &BodyState, _: &World| {
        Wrench::force(DVec3::Z * 6.0 * body.time * body.mass)
    });
    let body = physics.spawn(&mut world, ball().mass(2.0)).unwrap();
    world.insert_one(body, Wrench::force_at(DVec3::X * 4.0, DVec3::Y * 0.5)).unwrap();
    apply_impulse(&mut world, body, DVec3::Y * 6.0, DVec3::X * 0.5).unwrap();
    steps(&mut physics, &mut world, 60);
    assert!(position(&world, body).abs_diff_eq(DVec3::new(1.0, 3.0, 1.0), 1e-12));
    let spin = world.get::<&phys_world::AngularVelocity>(body).unwrap().0;
    assert!(spin.abs_diff_eq(DVec3::Z * (3.0 - 2.0) / 0.2, 1e-12));
}

#[test]
fn a_failed_step_names_the_body_and_leaves_the_world_as_it_was() {
    let (mut world, mut physics) = (World::new(), Physics::default());
    let [sound, doomed] =
        [0.0, 5.0].map(|x| physics.spawn(&mut world, ball().position(DVec3::X * x)).unwrap());
    let id = *world.get::<&BodyId>(doomed).unwrap();
    let refused = |world: &mut World, physics: &mut Physics| {
        let error = physics.step(world, DT).unwrap_err();
        assert_eq!(
            (error.body(), position(world, sound), physics.time()),
            (Some(id), DVec3::ZERO, 0.0)
        );
        error
    };

    world.get::<&mut Velocity>(doomed).unwrap().0.x = f64::NAN;
    assert!(refused(&mut world, &mut physics).to_string().contains("velocity"));
    world.remove_one::<Velocity>(doomed).unwrap();
    assert!(
        matches!(refused(&mut world, &mut physics), StepError::MissingComponent { id: found, component: "Velocity", .. } if found == id)
    );
    world.insert_one(doomed, Velocity::default()).unwrap();
    physics.add_force(move |body: &BodyState, _: &World| {
        Wrench::force(if body.id == id && body.time > 0.01 { DVec3::NAN } else { DVec3::ZERO })
    });
    assert!(
        matches!(refused(&mut world, &mut physics), StepError::Diverged { id: found, .. } if found == id)
    );
}

#[test]
fn too_few_substeps_are_refused_with_a_step_that_works() {
    let (mut world, mut physics) = (World::new(), Physics::default());
    physics.settings.substeps = Some(2);
    let bob = physics.spawn(&mut world, ball().mass(1.0)).unwrap();
    world.spawn((Spring::to_world(bob, DVec3::Y, SpringLaw::new(1e8, 1.0).unwrap()).unwrap(),));
    let Err(StepError::TooStiff { advised_dt, .. }) = physics.step(&mut world, DT) else {
        panic!("the step was taken")
    };
    for _ in 0..1000 {
        physics.step(&mut world, advised_dt).unwrap();
    }
    assert!(position(&world, bob).length() < 1e-6);
    assert!(matches!(physics.step(&mut world, -1.0), Err(StepError::Invalid(_))));
}
