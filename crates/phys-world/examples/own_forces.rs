//! A charged ball circles in a magnetic field, while a steady push stretches another's spring.

use phys_world::{
    BodyBuilder, BodyState, Force, Physics, Position, Shape, Spring, SpringLaw, Wrench,
    apply_impulse, glam::DVec3, hecs::World,
};

struct Name(&'static str);

/// In coulombs.
struct Charge(f64);

/// In teslas.
struct MagneticField(DVec3);

impl Force for MagneticField {
    fn wrench(&self, body: &BodyState, world: &World) -> Wrench {
        let charge = world.get::<&Charge>(body.entity).map_or(0.0, |charge| charge.0);
        Wrench::force(charge * body.velocity.cross(self.0))
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut world, mut physics) = (World::new(), Physics::default());
    physics.settings.gravity = DVec3::ZERO;
    physics.add_force(MagneticField(DVec3::Y * std::f64::consts::PI));
    let ball = BodyBuilder::new(Shape::sphere(0.1)?).mass(1.0);

    let ion = world.spawn((Name("ion"), Charge(1.0)));
    physics.attach(&mut world, ion, ball.clone())?;
    apply_impulse(&mut world, ion, DVec3::X, DVec3::ZERO)?;

    let hook = DVec3::Y * 5.0;
    let kite = world.spawn((Name("kite"), Wrench::force(DVec3::X * 10.0)));
    physics.attach(&mut world, kite, ball.position(hook))?;
    world.spawn((Spring::to_world(kite, hook, SpringLaw::new(100.0, 0.0)?.with_damping(20.0)?)?,));

    // In two seconds the ion is back where it began, and the spring is 0.1 m long.
    for _ in 0..4 {
        (0..30).try_for_each(|_| physics.step(&mut world, 1.0 / 60.0).map(drop))?;
        for (name, position) in world.query_mut::<(&Name, &Position)>() {
            println!("{:.1} s  {:<4} {:.3}", physics.time(), name.0, position.0);
        }
    }
    Ok(())
}
