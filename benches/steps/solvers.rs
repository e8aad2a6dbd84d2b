//! Sets the deformables' solvers side by side. Arguments pick tables: `scaling`, `jelly`, `cloth`, `rope`.

use std::{
    env,
    process::Command,
    time::{Duration, Instant},
};

use phys_scene::Source;
use phys_world::{Deformable, Effort};
use sysinfo::{ProcessesToUpdate, System};

/// A run that is still short of its end after this long is timed as far as it got.
const PATIENCE: Duration = Duration::from_secs(30);

const SOLVERS: [&str; 4] = [
    "solver = 'relaxation'",
    "solver = 'explicit'",
    "solver = 'implicit', preconditioner = 'jacobi'",
    "solver = 'implicit'",
];

/// A cubic metre as dense as water, let go with one face pinned.
fn jelly(points: u32, young: f64, solver: &str) -> String {
    format!(
        "jelly.it = {{ size = 1, points = [{points}, {points}, {points}], young = {young:e}, pin_box = {{ min = [0, 0, 0], max = [0, 1, 1] }}, {solver} }}"
    )
}

/// A square metre, let go level with one edge pinned.
fn cloth(points: u32, stiffness: f64, solver: &str) -> String {
    format!(
        "cloth.it = {{ u = [1, 0, 0], v = [0, 0, 1], points = [{points}, {points}], mass = 0.3, stiffness = {stiffness:e}, shear = {:e}, pin_box = {{ min = [0, 0, 0], max = [1, 0, 0] }}, {solver} }}",
        0.5 * stiffness
    )
}

/// A metre, let go level with one end pinned.
fn rope(points: u32, stiffness: f64, solver: &str) -> String {
    format!(
        "rope.it = {{ from = [0, 0, 0], to = [1, 0, 0], segments = {}, mass = 1, stiffness = {stiffness:e}, pin = [0], {solver} }}",
        points - 1
    )
}

#[derive(Default)]
struct Timing {
    seconds: f64,
    /// The share of the steps that were taken.
    share: f64,
    effort: Effort,
    bytes: u64,
}

fn resident_bytes() -> u64 {
    let mut system = System::new().expect("a known system");
    let own = sysinfo::get_current_pid().expect("a process id");
    system.refresh_processes(ProcessesToUpdate::Some(&[own]), false);
    system.process(own).expect("this process").memory()
}

/// `None` if the solver refuses the scene or fails on it.
fn time(text: &str) -> Option<Timing> {
    let before = resident_bytes();
    let mut scene = Source::parse("bench", text).and_then(|source| source.build()).ok()?;
    let (start, mut timing, (_, entity)) =
        (Instant::now(), Timing::default(), scene.softs().next()?);
    for step in (1..=scene.step_count()).take_while(|_| start.elapsed() < PATIENCE) {
        scene.physics.step(&mut scene.world, scene.dt).ok()?;
        timing.effort += scene.world.get::<&Deformable>(entity).ok()?.effort();
        timing.share = step as f64 / scene.step_count() as f64;
    }
    let seconds = start.elapsed().as_secs_f64();
    Some(Timing { seconds, bytes: resident_bytes().saturating_sub(before), ..timing })
}

fn scaling_row(points: u32, preconditioner: &str) {
    let solver =
        format!("solver = 'implicit', tolerance = 1e-6, preconditioner = '{preconditioner}'");
    let text =
        format!("simulation = {{ dt = 0.02, duration = 0.04 }}\n{}", jelly(points, 1e8, &solver));
    let Timing { seconds, share, effort, bytes } = time(&text).expect("a sound run");
    let (count, step) = (f64::from(points.pow(3)), seconds / (2.0 * share));
    println!(
        "| {points}³ | {preconditioner} | {:.1} | {step:.3} | {:.1} | {:.1} |",
        effort.iterations as f64 / effort.solves as f64,
        1e6 * step / count,
        1e-3 * bytes as f64 / count
    );
}

fn scaling() {
    println!(
        "| Points | Preconditioner | Iterations a solve | s a step | µs a point | kB a point |"
    );
    for (points, preconditioner) in
        [16, 32, 48, 64].into_iter().flat_map(|points| [(points, "multigrid"), (points, "jacobi")])
    {
        // A process of its own, so that it reuses no memory.
        let mut row = Command::new(env::current_exe().expect("this program"));
        assert!(
            row.args(["row", &points.to_string(), preconditioner])
                .status()
                .is_ok_and(|status| status.success())
        );
    }
}

fn race(scene: fn(u32, f64, &str) -> String, sizes: [u32; 2], stiffnesses: &[f64]) {
    println!("| Points | Stiffness | relaxation | explicit | implicit, jacobi | implicit |");
    for (points, &stiffness) in sizes
        .into_iter()
        .flat_map(|points| stiffnesses.iter().map(move |stiffness| (points, stiffness)))
    {
        let cells =
            SOLVERS.map(|solver| {
                time(&format!("simulation.duration = 1\n{}", scene(points, stiffness, solver)))
                    .map_or("fails".to_owned(), |timing| {
                        format!(
                            "{:.3}{}",
                            timing.seconds / timing.share,
                            if timing.share < 1.0 { "†" } else { "" }
                        )
                    })
            });
        println!("| {points} | {stiffness:e} | {} |", cells.join(" | "));
    }
}

fn main() {
    let arguments: Vec<_> = env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if let [row, points, preconditioner] = &arguments[..]
        && row == "row"
    {
        return scaling_row(points.parse().expect("a count"), preconditioner);
    }
    let tables: [(_, fn()); 4] = [
        ("scaling", scaling),
        ("jelly", || race(jelly, [16, 48], &[1e5, 1e7, 1e8, 1e10])),
        ("cloth", || race(cloth, [32, 96], &[1e3, 1e5, 1e7])),
        ("rope", || race(rope, [21, 201], &[1e3, 1e6, 1e9])),
    ];
    for (name, table) in tables {
        if arguments.is_empty() || arguments.iter().any(|argument| argument == name) {
            println!("\n{name}");
            table();
        }
    }
}
