//! Throws a ball at a wall of two triangles, and prints when and where it arrives.

use phys_collide::{Mesh, MeshError, Path, glam::DVec3, time_of_impact};

fn main() -> Result<(), MeshError> {
    let corners = [[10.0, 0.0, -2.0], [10.0, 0.0, 2.0], [10.0, 4.0, 2.0], [10.0, 4.0, -2.0]];
    let wall = Mesh::new(&corners.map(DVec3::from), &[[0, 1, 2], [0, 2, 3]])?;
    let throw = Path {
        position: DVec3::new(0.0, 1.5, 0.5),
        velocity: DVec3::new(12.0, 4.0, 0.0),
        acceleration: DVec3::new(0.0, -9.81, 0.0),
    };
    for (index, triangle) in wall.triangles().iter().enumerate() {
        match time_of_impact(&throw, 0.1, 2.0, |point| triangle.proximity(point)) {
            Some(hit) => {
                println!("triangle {index}: {:.4} s, {:.3}", hit.time, throw.at(hit.time).position)
            }
            None => println!("triangle {index}: missed"),
        }
    }
    Ok(())
}
