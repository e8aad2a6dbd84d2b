//! Hertzian grains of one material in a container, as LAMMPS takes them.

use std::{f64::consts::PI, fmt::Write};

use anyhow::{Context, Result};
use phys_scene::{
    Scene,
    phys_world::{BodyId, Mass, Plane, Position, Shape, glam::DVec3},
};

/// In metres.
const SKIN: f64 = 1e-3;

/// The container's lowest and highest corner.
fn corners(scene: &Scene) -> Result<[DVec3; 2]> {
    let mut shapes = scene.world.query::<&Shape>();
    let planes =
        shapes.iter().find_map(Shape::surface).context("the scene has no container")?.planes();
    let points = || planes.iter().map(Plane::point);
    Ok([points().fold(DVec3::INFINITY, DVec3::min), points().fold(DVec3::NEG_INFINITY, DVec3::max)])
}

/// The ranks share the bed side by side, which keeps them evenly loaded as it sinks.
pub fn script(scene: &Scene, dt: f64, steps: u64) -> Result<String> {
    let (_, material) = scene.physics.materials().iter().next().context("there is no material")?;
    let (young, poisson, restitution, friction) =
        (material.young(), material.poisson(), material.restitution(), material.friction());
    let law = format!(
        "hertz/material {young} {restitution} {poisson} tangential mindlin NULL 1 {friction} damping coeff_restitution"
    );
    let ([min, max], gravity) = (corners(scene)?, scene.physics.settings.gravity.length());
    Ok(format!(
        "units si
        atom_style sphere
        boundary f f f
        processors * 1 1
        comm_modify vel yes
        read_data scene.data
        pair_style granular
        pair_coeff * * {law}
        neighbor {SKIN} bin
        fix move all nve/sphere
        fix fall all gravity {gravity} vector 0 -1 0
        fix x all wall/gran granular {law} xplane {} {}
        fix y all wall/gran granular {law} yplane {} NULL
        fix z all wall/gran granular {law} zplane {} {}
        timestep {dt}
        run {steps}
        write_dump all custom final.dump id x y z vx vy vz omegax omegay omegaz modify format float %.17g
        ",
        min.x, max.x, min.y, min.z, max.z
    ))
}

pub fn data(scene: &Scene) -> Result<String> {
    let mut atoms = String::new();
    for (id, &Position(DVec3 { x, y, z }), shape, mass) in
        scene.world.query::<(&BodyId, &Position, &Shape, &Mass)>().iter()
    {
        if let Some(diameter) = shape.sphere_radius().map(|radius| 2.0 * radius) {
            let density = mass.get() / (PI / 6.0 * diameter.powi(3));
            writeln!(atoms, "{} 1 {diameter} {density} {x} {y} {z}", id.get() + 1)?;
        }
    }
    let (mut text, [min, max]) =
        (format!("Grains\n\n{} atoms\n1 atom types\n\n", atoms.lines().count()), corners(scene)?);
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        writeln!(text, "{} {} {name}lo {name}hi", min[axis], max[axis])?;
    }
    Ok(format!("{text}\nAtoms\n\n{atoms}"))
}

/// The last dump as a table that starts as phys-sim's does.
pub fn table(dump: &str) -> Result<String> {
    let mut table = "id,name,x,y,z,vx,vy,vz,wx,wy,wz,qx,qy,qz,qw\n".to_owned();
    for line in dump.lines().skip_while(|line| !line.starts_with("ITEM: ATOMS")).skip(1) {
        let (atom, motion) = line.split_once(' ').context("a row of the dump is empty")?;
        writeln!(
            table,
            "{},,{},0,0,0,1",
            atom.parse::<u64>()? - 1,
            motion.trim().replace(' ', ",")
        )?;
    }
    Ok(table)
}
