//! The rows of the CSV files.

use std::io::{self, Write};

use phys_scene::Scene;
use phys_world::{
    AngularVelocity, BodyId, Deformable, Form, Hair, Impact, Mass, Measurements, Orientation,
    Position, Shape, Velocity, glam::DVec3, hecs::Entity,
};

use crate::sink::cells;

pub(super) const FINAL_HEADER: &str =
    "id,name,x,y,z,vx,vy,vz,wx,wy,wz,qx,qy,qz,qw,radius,mass,shape,size_x,size_y,size_z";
pub(super) const POINTS_HEADER: &str = "x,y,z,vx,vy,vz";
pub(super) const STATS_HEADER: &str =
    "time,bodies,contacts,kinetic,potential,elastic,total,max_overlap,removed_mass";
pub(super) const IMPACTS_HEADER: &str = "time,a,b,x,y,z,impulse";

pub(super) fn bodies(file: &mut impl Write, scene: &Scene) -> io::Result<()> {
    let mut order: Vec<_> =
        scene.world.query::<(&BodyId, Entity)>().iter().map(|(&id, entity)| (id, entity)).collect();
    order.sort_unstable();
    let view =
        scene.world.view::<(&Position, &Velocity, &AngularVelocity, &Orientation, &Shape, &Mass)>();
    for (id, (position, velocity, spin, orientation, shape, mass)) in
        order.into_iter().filter_map(|(id, entity)| Some((id, view.get(entity)?)))
    {
        let Some(primitive) = shape.primitive() else { continue };
        let (kind, radius) = match primitive.form() {
            Form::Sphere { radius } => ("sphere", radius),
            Form::Capsule { radius, .. } => ("capsule", radius),
            _ => ("box", primitive.outer_radius()),
        };
        // A name has only letters, digits, `_` and `-`, so it needs no quotes.
        write!(file, "{id},{}", scene.group_of(id).map_or("", |group| &group.name))?;
        cells(file, [position.0, velocity.0, spin.0].map(<[f64; 3]>::from).as_flattened())?;
        cells(file, &orientation.0.to_array())?;
        cells(file, &[radius, mass.get()])?;
        write!(file, ",{kind}")?;
        cells(file, &primitive.size().to_array())?;
        writeln!(file)?;
    }
    Ok(())
}

/// A row for each point of a deformable or a head of hair.
pub(super) fn points(file: &mut impl Write, scene: &Scene, entity: Entity) -> io::Result<()> {
    let mut row = |(position, velocity): (DVec3, DVec3)| {
        write!(file, "{:?}", position.x)?;
        cells(file, &[position.y, position.z, velocity.x, velocity.y, velocity.z])?;
        writeln!(file)
    };
    if let Ok(hair) = scene.world.get::<&Hair>(entity) {
        hair.positions().zip(hair.velocities()).try_for_each(&mut row)?;
    }
    let Ok(deformable) = scene.world.get::<&Deformable>(entity) else { return Ok(()) };
    deformable.positions().zip(deformable.velocities()).try_for_each(row)
}

pub(super) fn stats(file: &mut impl Write, time: f64, measured: &Measurements) -> io::Result<()> {
    let (energy, removed_mass) = (measured.energy, 0.0);
    write!(file, "{time:?},{},{}", measured.bodies, measured.contacts)?;
    cells(
        file,
        &[
            energy.kinetic,
            energy.potential,
            energy.elastic,
            energy.total(),
            measured.max_overlap,
            removed_mass,
        ],
    )?;
    writeln!(file)
}

pub(super) fn impact(file: &mut impl Write, impact: &Impact) -> io::Result<()> {
    write!(file, "{:?},{},{}", impact.time, impact.ids[0], impact.ids[1])?;
    cells(file, &impact.point.extend(impact.impulse).to_array())?;
    writeln!(file)
}
