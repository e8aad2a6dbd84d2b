//! What input does to the simulation and to the camera, with no window.

mod camera;
mod files;
mod hands;
mod panels;
mod rig;
mod shapes;
mod thread;
mod view;

const HEAD: &str = r#"
[body.head]
sphere = 0.1
motion = "kinematic"

[hair.style]
head = "head"
strands = 64
segments = 8
segment_length = 0.02
mass = 0.1
"#;

const BALL: &str = r#"
[plane.floor]
point = [0, 0, 0]
normal = [0, 1, 0]

[body.ball]
sphere = 0.5
position = [0, 0.5, 0]
"#;

const SHEET: &str = "
[cloth.sheet]
origin = [0, 0, 0]
u = [1, 0, 0]
v = [0, -1, 0]
points = [9, 9]
mass = 0.2
pin = [0, 8]
";
